package await

import (
	"cmp"
	"context"
	"regexp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/repo/git"
)

// Commit is the revision that is waited for, and what a checkout tells of others.
type Commit struct {
	// Revision is a full commit ID where the checkout knows it, and else what the user gave.
	Revision string
	folder   string
	fetches  bool
	known    map[string]Relation
	isOn     map[string]bool
}

// Relation is how another revision stands to the one that is waited for.
type Relation int

// The relations. Unknown is that of a commit which the checkout lacks.
const (
	Unknown Relation = iota
	Lacks
	Contains
)

var commitID = regexp.MustCompile(`^[0-9a-f]{7,64}$`)

// FindCommit looks the revision up in a folder, which need not be a checkout. With fetches, commits that it lacks are got from origin.
func FindCommit(ctx context.Context, folder, revision string, fetches bool) *Commit {
	commit := &Commit{revision, folder, fetches, map[string]Relation{revision: Contains}, map[string]bool{}}
	if full, err := commit.git(ctx, "rev-parse", "--verify", "--end-of-options", revision+"^{commit}"); err == nil {
		commit.Revision = full
	}
	return commit
}

func (c *Commit) git(ctx context.Context, args ...string) (string, error) {
	return git.Run(ctx, c.folder, []string{"GIT_TERMINAL_PROMPT=0", "GIT_NO_LAZY_FETCH=1"}, args...)
}

// Relation asks git once about each revision.
func (c *Commit) Relation(ctx context.Context, revision string) Relation {
	if _, asked := c.known[revision]; !asked {
		c.known[revision] = c.lookUp(ctx, revision)
	}
	return c.known[revision]
}

func (c *Commit) lookUp(ctx context.Context, revision string) Relation {
	switch {
	case !commitID.MatchString(revision) || !commitID.MatchString(c.Revision):
		return Lacks
	case strings.HasPrefix(revision, c.Revision) || strings.HasPrefix(c.Revision, revision):
		return Contains
	}
	has := func(commit string) bool {
		_, err := c.git(ctx, "cat-file", "-e", commit+"^{commit}")
		return err == nil
	}
	if !has(revision) && c.fetches {
		_, _ = c.git(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "origin", revision) // it may be another repository's
	}
	if !has(revision) || !has(c.Revision) {
		return Unknown
	}
	if _, err := c.git(ctx, "merge-base", "--is-ancestor", c.Revision, revision); err != nil {
		return Lacks
	}
	return Contains
}

// IsOn reports whether the checkout knows the commit to have been pushed to the branch that a source follows.
func (c *Commit) IsOn(ctx context.Context, source argoapi.Source) bool {
	if _, asked := c.isOn[source.Branch()]; !asked {
		c.isOn[source.Branch()] = c.lookForBranch(ctx, source)
	}
	return c.isOn[source.Branch()]
}

func (c *Commit) lookForBranch(ctx context.Context, source argoapi.Source) bool {
	branch := cmp.Or(strings.TrimPrefix(source.TargetRevision, "refs/heads/"), "HEAD")
	remotes, _ := c.git(ctx, "remote") // outside a checkout there are none
	return slices.ContainsFunc(strings.Fields(remotes), func(remote string) bool {
		url, _ := c.git(ctx, "config", "remote."+remote+".url") // without one it is not the source's
		if argoapi.Repository(url) != argoapi.Repository(source.RepoURL) {
			return false
		}
		_, err := c.git(ctx, "merge-base", "--is-ancestor", "--end-of-options", c.Revision, "refs/remotes/"+remote+"/"+branch)
		return err == nil
	})
}
