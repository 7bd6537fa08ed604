package step

import (
	"context"
	"fmt"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/status"
)

// Claim is what AppGraphs have to say to a run that is not theirs, about one app.
type Claim struct {
	Held bool
	// Forbidden is a clause that says why the run may not sync the app, unless it is told to ignore gates.
	Forbidden string
}

// Claims looks at the AppGraphs beside the apps and beside their Argo CD. An app may be nil.
func (c Cluster) Claims(ctx context.Context, apps map[string]*argoapi.Application) (map[string]Claim, error) {
	graphs, complete, err := c.appGraphsIn(ctx, namespacesOf(apps))
	if err != nil {
		return nil, err
	}
	claims := map[string]Claim{}
	for _, appGraph := range graphs {
		var selected graph.Set
		if appGraph.doubt() != "" {
			if selected, err = c.selectedBy(ctx, appGraph.AppGraph, apps); err != nil {
				return nil, err
			}
		}
		for id := range apps {
			claim := claims[id]
			claim.Held = claim.Held || appGraph.holds(id)
			if isItsOwn := selected[id] || appGraph.holds(id) || appGraph.Status.Record(id) != nil; isItsOwn && claim.Forbidden == "" {
				claim.Forbidden = appGraph.forbids(id)
			}
			claims[id] = claim
		}
	}
	if complete {
		return claims, nil
	}
	for id, app := range apps {
		if app != nil && claims[id] == (Claim{}) {
			if claims[id], err = c.claimByWindow(ctx, app); err != nil {
				return nil, err
			}
		}
	}
	return claims, nil
}

// claimant is an AppGraph as a step could read it.
type claimant struct {
	*v1alpha1.AppGraph
	// pagesUnread says why the records that it has on StatusPages are missing.
	pagesUnread error
}

func (g claimant) holds(id string) bool { return g.Spec.Hold != nil && g.Status.Hold.Covers(id) }

// doubt says why the records may not tell what the spec keeps out, or returns "".
func (g claimant) doubt() string {
	stalled := meta.FindStatusCondition(g.Status.Conditions, v1alpha1.ConditionStalled)
	switch {
	case g.pagesUnread != nil:
		return "whose records cannot be read: " + g.pagesUnread.Error()
	case g.Status.ObservedGeneration != g.Generation:
		return "whose spec the controller has yet to see"
	case stalled != nil && stalled.Reason == status.ReasonInvalidSpec:
		return "whose spec is invalid"
	}
	return ""
}

// suspends reads the spec, so that a suspension counts at once, and also while the controller is down.
func (g claimant) suspends(id string) bool {
	isAboutToBeSuspended := g.Spec.StartSuspended && g.Status.Conditions == nil
	return g.Spec.Suspend || isAboutToBeSuspended || ordering.StoredRules(g.AppGraph).Names(g.Spec.SuspendedApps, id)
}

// forbids returns the Forbidden of one of the AppGraph's own apps.
func (g claimant) forbids(id string) string {
	const behind = "behind a gate, a rollback or a suspension of AppGraph"
	record := g.Status.Record(id)
	recordKeepsOut := record != nil && record.MayKeepOut()
	isHeldWithNoRecord := record == nil && g.holds(id)
	specMayKeepOut := len(g.Spec.Gates()) > 0 || len(g.Spec.SuspendedApps) > 0
	switch {
	case g.suspends(id), recordKeepsOut, isHeldWithNoRecord && g.pagesUnread == nil:
		return fmt.Sprintf("is %s %s; release it with `syncdag run --live %[2]s`, or pass --ignore-gates", behind, g.Name)
	case g.pagesUnread != nil, specMayKeepOut && g.doubt() != "":
		return fmt.Sprintf("may be %s %s, %s; see to that, or pass --ignore-gates", behind, g.Name, g.doubt())
	}
	return ""
}

// claimByWindow is all that can be told without the right to list AppGraphs: a controller keeps a window over the app.
func (c Cluster) claimByWindow(ctx context.Context, app *argoapi.Application) (Claim, error) {
	project, err := c.Project(ctx, app)
	if err != nil || project == nil {
		return Claim{}, err
	}
	for _, window := range project.Windows {
		if window.Maintained() && window.Matches(app) {
			return Claim{Forbidden: "is held by AppGraph " + window.HoldOwner() +
				", whose gates cannot be checked, as listing AppGraphs is forbidden; get that right, or pass --ignore-gates"}, nil
		}
	}
	return Claim{}, nil
}
