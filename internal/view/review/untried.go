package review

import (
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Untried is a revision that some earlier apps or rings never ran, although they take the same repository or chart.
type Untried struct {
	Revision string `json:"revision"`
	// Source is the repository or chart.
	Source string   `json:"source"`
	By     []string `json:"by"`
	// OnlyRecently means that one of them may have run it before the syncs that Argo CD still lists.
	OnlyRecently bool `json:"onlyRecently,omitempty"`
}

// origin is the same for all branches of a repository, and for all versions of a chart.
func origin(source argoapi.Source) string {
	if source.Chart != "" {
		return "chart " + source.Chart + " of " + argoapi.Repository(source.RepoURL)
	}
	return argoapi.Repository(source.RepoURL)
}

func (f Facts) untried(earlier []stage, changes []Change) (all []Untried) {
	for _, change := range changes {
		for i, source := range change.after {
			isListed := func(u Untried) bool { return u.Source == origin(source) && u.Revision == change.Revisions[i] }
			if !change.isNew(i) || slices.ContainsFunc(all, isListed) {
				continue
			}
			if untried := f.whoNeverRan(earlier, source, change.Revisions[i]); untried.By != nil {
				all = append(all, untried)
			}
		}
	}
	return all
}

// whoNeverRan leaves out parents, which only pass Applications on. A ring has run what any of its apps has.
func (f Facts) whoNeverRan(earlier []stage, source argoapi.Source, revision string) Untried {
	untried := Untried{Revision: revision, Source: origin(source)}
	isUnrelated := func(node *ordering.Node) bool {
		hasOrigin := func(other argoapi.Source) bool { return origin(other) == untried.Source }
		return node.App == nil || node.Children != nil || !slices.ContainsFunc(node.App.Sources(), hasOrigin)
	}
	for _, s := range earlier {
		related := slices.DeleteFunc(slices.Clone(s.apps), isUnrelated)
		hasTried := func(node *ordering.Node) bool {
			return f.hasRun(node.App.Application, revision) || f.hasPassed(s) && f.hadNothingToChange(node.App.Application, source)
		}
		if len(related) == 0 || slices.ContainsFunc(related, hasTried) {
			continue
		}
		untried.By = append(untried.By, s.name)
		for _, node := range related {
			untried.OnlyRecently = untried.OnlyRecently || node.App.Deployments() > int64(len(node.App.Status.History))
		}
	}
	return untried
}

func (f Facts) hasRun(app *argoapi.Application, revision string) bool {
	known := slices.Clone(f.recordOf(app.ID()).Revisions)
	if app.Status.Sync.Status == argoapi.Synced {
		known = append(known, app.Revisions()...)
	}
	for _, deployment := range app.Status.History {
		known = append(append(known, deployment.Revision), deployment.Revisions...)
	}
	for _, part := range partsOf(app.ID(), f.Releases...) {
		if part.Outcome == v1alpha1.OutcomeReleased {
			known = append(known, part.Revisions...)
		}
	}
	return slices.Contains(known, revision)
}

// hadNothingToChange is for an app that has passed the release. If it follows the same branch and
// no run of the release had it, then what it ran at the time was the same as at that revision.
func (f Facts) hadNothingToChange(app *argoapi.Application, source argoapi.Source) bool {
	followsIt := slices.ContainsFunc(app.Sources(), func(other argoapi.Source) bool { return other.Branch() == source.Branch() })
	return followsIt && partsOf(app.ID(), f.offeredRelease()) == nil
}

func partsOf(id string, releases ...v1alpha1.Release) (parts []v1alpha1.AppRun) {
	for _, release := range releases {
		for _, run := range release.Status.Runs {
			if i := slices.IndexFunc(run.Apps, func(app v1alpha1.AppRun) bool { return app.Name == id }); i >= 0 {
				parts = append(parts, run.Apps[i])
			}
		}
	}
	return parts
}
