package review

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/repo/git"
	"github.com/syncdag/syncdag/internal/repo/impact"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// AddCheckout adds what the git checkout that holds a folder can tell: the commits, and how the manifests differ.
// It reads only what is committed, and fetches nothing. Outside a checkout it says what is missing.
func (r *Review) AddCheckout(ctx context.Context, folder string) { AddCheckoutToEach(ctx, folder, r) }

// AddCheckoutToEach is AddCheckout with one copy of each commit for all the reviews.
func AddCheckoutToEach(ctx context.Context, folder string, reviews ...*Review) {
	if len(reviews) == 0 {
		return
	}
	c := &checkout{copies: map[string]string{}, known: map[string]bool{}}
	c.top, _ = manifest.Checkout(ctx, folder)
	defer c.removeCopies()
	for _, r := range reviews {
		r.addFrom(ctx, c)
	}
}

func (r *Review) addFrom(ctx context.Context, c *checkout) {
	if c.top == "" {
		r.Missing = append(r.Missing, "commit messages and how the manifests differ; run this in a checkout of the repository")
		return
	}
	r.addCommits(ctx, c)
	for i := range r.Changes[:min(len(r.Changes), mostListed)] {
		if change := &r.Changes[i]; change.app != nil {
			change.addManifests(ctx, c)
		}
	}
}

// checkout writes each commit that is asked for to a folder of its own, once.
type checkout struct {
	top    string
	copies map[string]string
	known  map[string]bool
}

func (c *checkout) has(ctx context.Context, revision string) bool {
	if _, wasAsked := c.known[revision]; !wasAsked && commitID.MatchString(revision) {
		_, err := git.Run(ctx, c.top, offline, "cat-file", "-e", revision+"^{commit}")
		c.known[revision] = err == nil
	}
	return c.known[revision]
}

func (c *checkout) copyOf(ctx context.Context, revision string) (string, error) {
	if folder := c.copies[revision]; folder != "" {
		return folder, nil
	}
	if !c.has(ctx, revision) {
		return "", fmt.Errorf("this checkout lacks %s; run `git fetch`, or use a checkout of that repository", argoapi.Short([]string{revision}))
	}
	folder, err := os.MkdirTemp("", "syncdag-review-")
	if err != nil {
		return "", err
	}
	if err := (impact.Base{Commit: revision}).WriteTo(ctx, c.top, folder); err != nil {
		_ = os.RemoveAll(folder)
		return "", err
	}
	c.copies[revision] = folder
	return folder, nil
}

func (c *checkout) removeCopies() {
	for _, folder := range c.copies {
		_ = os.RemoveAll(folder)
	}
}

// move is from the revision that a source has to the one on offer.
type move struct{ from, to string }

// moves has each once. Where sources were added or removed, it pairs those that follow the same branch.
func moves(changes []Change) (all []move) {
	for _, change := range changes {
		for i, revision := range change.Revisions {
			was := i
			if len(change.Released) != len(change.Revisions) {
				was = slices.IndexFunc(change.before, func(source argoapi.Source) bool {
					return i < len(change.Sources) && source.Branch() == change.Sources[i]
				})
			}
			if was >= 0 && was < len(change.Released) && !slices.Contains(all, move{change.Released[was], revision}) {
				all = append(all, move{change.Released[was], revision})
			}
		}
	}
	return all
}

func (r *Review) addCommits(ctx context.Context, c *checkout) {
	var logged []Commit
	unlogged := moves(r.Changes)
	for _, moved := range moves(r.Changes) {
		if !c.has(ctx, moved.from) || !c.has(ctx, moved.to) {
			continue
		}
		// With an error they stay without subjects.
		if commits, err := commitsBetween(ctx, c.top, moved.from, moved.to); err == nil {
			logged, unlogged = withCommits(logged, commits...), slices.DeleteFunc(unlogged, func(other move) bool { return other == moved })
		}
	}
	if logged != nil && len(unlogged) == 0 {
		// Git knows better than the releases in between, which a force push may have dropped.
		r.Commits = nil
	}
	r.Commits = withCommits(logged, r.Commits...)
	lacks := func(commit Commit) bool { return !c.has(ctx, commit.Revision) }
	lacksStart := func(moved move) bool {
		return moved.from != moved.to && commitID.MatchString(moved.from) && !c.has(ctx, moved.from)
	}
	if slices.ContainsFunc(r.Commits[len(logged):], lacks) || slices.ContainsFunc(moves(r.Changes), lacksStart) {
		r.Missing = append(r.Missing, "some commits, as this checkout lacks them; run `git fetch`, or use a checkout of their repository")
	}
}

// render has one entry for each source, or none where those or their revisions are not known.
func (c *checkout) render(ctx context.Context, app *argoapi.Application, sources []argoapi.Source, revisions []string) []manifest.Rendered {
	if len(sources) == 0 || len(sources) != len(revisions) {
		return nil
	}
	copyOf := func(revision string) (string, error) { return c.copyOf(ctx, revision) }
	return manifest.RenderSources(ctx, app, sources, revisions, copyOf)
}

func (c *Change) addManifests(ctx context.Context, from *checkout) {
	before, after := from.render(ctx, c.app, c.before, c.Released), from.render(ctx, c.app, c.after, c.Revisions)
	if after == nil || before == nil && c.Released != nil {
		c.Missing = append(c.Missing, "how the manifests differ, as its sources or revisions in one of the two releases are not known")
		return
	}
	var deployed, target []json.RawMessage
	var values []FieldChange
	var gaps []string
	for i := range max(len(before), len(after)) {
		old, current := renderedAt(before, i), renderedAt(after, i)
		// What is rendered on one side only would look added or removed.
		if !old.Failed && !current.Failed {
			deployed, target = append(deployed, old.Objects...), append(target, current.Objects...)
		}
		if old.Values != nil && current.Values != nil {
			values = append(values, changedFields(field{inValues: true}, decoded(old.Values), decoded(current.Values))...)
		}
		if gap := cmp.Or(current.Gap, old.Gap); gap != "" {
			gaps = append(gaps, "the manifests of "+cmp.Or(current.Name, old.Name)+": "+c.redacted(gap))
		}
	}
	compared := Compare(deployed, target)
	compared.Values, compared.Partial = values, gaps != nil
	c.Manifests, c.Missing = &compared, append(c.Missing, slices.Compact(gaps)...)
}

func renderedAt(sources []manifest.Rendered, i int) manifest.Rendered {
	if i >= len(sources) {
		return manifest.Rendered{}
	}
	return sources[i]
}

// redacted is for a renderer's complaint, which may quote a value of either spec.
func (c *Change) redacted(text string) string {
	both := argoapi.Application{Spec: argoapi.Spec{Sources: slices.Concat(c.before, c.after)}}
	return argoapi.OneLine(both.Redact(text))
}
