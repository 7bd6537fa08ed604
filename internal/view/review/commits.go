package review

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/repo/git"
)

// Commit is one that an approval ships.
type Commit struct {
	Revision string `json:"revision"`
	// Subject and Author are known only in a checkout.
	Subject string `json:"subject,omitempty"`
	Author  string `json:"author,omitempty"`
	// Dropped marks one that is deployed, and that the new revision lacks.
	Dropped bool `json:"dropped,omitempty"`
}

var commitID = regexp.MustCompile(`^[0-9a-f]{40,64}$`)

// releasedCommits are the new ones that the releases name.
func (f Facts) releasedCommits(changes []Change) (commits []Commit) {
	for _, change := range changes {
		candidates := slices.Clone(change.Revisions)
		for _, release := range slices.Backward(f.Releases) {
			for _, commit := range release.Spec.Commits {
				if slices.Contains(change.Sources, commit.Source) {
					candidates = append(candidates, commit.Revision)
				}
			}
		}
		for _, revision := range onlyIn(candidates, change.Released) {
			if commitID.MatchString(revision) {
				commits = withCommits(commits, Commit{Revision: revision})
			}
		}
	}
	return commits
}

// withCommits adds those that are not listed yet.
func withCommits(commits []Commit, more ...Commit) []Commit {
	for _, commit := range more {
		if !slices.ContainsFunc(commits, func(known Commit) bool { return known.Revision == commit.Revision }) {
			commits = append(commits, commit)
		}
	}
	return commits
}

// offline keeps a partial clone from fetching.
var offline = []string{"GIT_NO_LAZY_FETCH=1"}

// mostCommits bounds the search between two branches that have little in common.
const mostCommits = "1000"

// commitsBetween returns those that one revision has and the other lacks, in both directions.
func commitsBetween(ctx context.Context, folder, released, offered string) (commits []Commit, err error) {
	log, err := git.Run(ctx, folder, offline, "log", "--no-show-signature", "--left-right", "--max-count="+mostCommits,
		"--format=%m%x00%H%x00%an%x00%s", released+"..."+offered, "--")
	for line := range strings.Lines(log) {
		if parts := strings.SplitN(strings.TrimSuffix(line, "\n"), "\x00", 4); len(parts) == 4 {
			commits = append(commits, Commit{Revision: parts[1], Author: argoapi.OneLine(parts[2]), Subject: argoapi.OneLine(parts[3]), Dropped: parts[0] == "<"})
		}
	}
	return commits, err
}
