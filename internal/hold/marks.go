package hold

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// A mark is a condition on an Application that has the API server refuse some syncs of it. The policy that reads it
// needs no AppGraph, which an API server cannot read for its first 30 s. Argo CD keeps conditions that it does not
// know, and no ApplicationSet strips them.

// MarksPolicy is the admission policy in deploy/policy.yaml that reads the marks.
const MarksPolicy = "syncdag-marks"

const (
	// holdMark refuses auto-sync.
	holdMark = "SyncdagHold"
	// guardMark refuses a person's sync of anything new.
	guardMark = "SyncdagGuard"
)

// Marking is an app whose marks from one AppGraph are not those that it should have.
type Marking struct {
	App    *argoapi.Application
	Wanted []argoapi.Condition
}

func newMark(kind, owner, predicate string) argoapi.Condition {
	return argoapi.Condition{Type: kind, Message: "AppGraph " + owner + " " + predicate}
}

// markOwner returns the AppGraph that has set a mark, or "" for any other condition.
func markOwner(condition argoapi.Condition) string {
	if condition.Type != holdMark && condition.Type != guardMark {
		return ""
	}
	owner, _, _ := strings.Cut(strings.TrimPrefix(condition.Message, "AppGraph "), " ")
	return owner
}

func marksOf(app *argoapi.Application, owner string) (marks []argoapi.Condition) {
	for _, condition := range app.Status.Conditions {
		if markOwner(condition) == owner {
			marks = append(marks, condition)
		}
	}
	return marks
}

func hasKind(marks []argoapi.Condition, kind string) bool {
	return slices.ContainsFunc(marks, func(mark argoapi.Condition) bool { return mark.Type == kind })
}

// Traces sums up the marks and the refusals that an app shows, which may be of an AppGraph that does not select it.
func Traces(app *argoapi.Application) (traces string) {
	for _, condition := range app.Status.Conditions {
		if markOwner(condition) != "" || condition.Type == "SyncError" && !app.LastOperation().InFlight() {
			traces += condition.Type + " "
		}
	}
	return traces
}

// markings compares each app's marks with those that it should have. The hold is nil where there is none.
func (k keeper) markings(hold *v1alpha1.HoldStatus) (markings []Marking) {
	for i := range k.Apps {
		app := &k.Apps[i]
		present := marksOf(app.Application, k.owner)
		var wanted []argoapi.Condition
		if k.needsHoldMark(app, hold, present) {
			wanted = append(wanted, newMark(holdMark, k.owner, "holds this app, and syncs it in its turn"))
		}
		if k.needsGuardMark(app, hold, present) {
			wanted = append(wanted, newMark(guardMark, k.owner, "refuses a sync by hand that could skip the order or a gate"))
		}
		// Argo CD sorts an app's conditions.
		lacks := func(mark argoapi.Condition) bool { return !slices.Contains(present, mark) }
		if len(present) != len(wanted) || slices.ContainsFunc(wanted, lacks) {
			markings = append(markings, Marking{app.Application, wanted})
		}
	}
	return markings
}

func (k keeper) needsHoldMark(app *ordering.App, hold *v1alpha1.HoldStatus, present []argoapi.Condition) bool {
	if !hold.Covers(app.ID()) || !argoapi.RunsAhead(app.Application, k.Project(app.Application)) {
		return false
	}
	// An app that is left to finish its auto-sync may get a window after that.
	return !app.LastOperation().AutoSyncing() || hasKind(present, holdMark)
}

// Write sets the marks, unless the app has changed since it was read. It wakes an app that auto-sync may have back.
func (m Marking) Write(ctx context.Context, c client.Client, owner string) error {
	if err := c.Patch(ctx, named(m.App.ID()), m.patch(owner)); err != nil {
		return fmt.Errorf("marking %s: %w", m.App.ID(), err)
	}
	if hasKind(marksOf(m.App, owner), holdMark) && !hasKind(m.Wanted, holdMark) {
		return Refresh(ctx, c, []string{m.App.ID()})
	}
	return nil
}

// patch goes by position, so that the other conditions keep their times.
func (m Marking) patch(owner string) client.Patch {
	patch, conditions := jsonpatch.LockedTo(m.App.ResourceVersion), m.App.Status.Conditions
	if len(conditions) == 0 && len(m.Wanted) > 0 {
		patch.Add("add", "/status/conditions", m.Wanted)
		return patch
	}
	for i, condition := range slices.Backward(conditions) {
		if markOwner(condition) == owner {
			patch.Add("remove", "/status/conditions/"+strconv.Itoa(i), nil)
		}
	}
	for _, mark := range m.Wanted {
		patch.Add("add", "/status/conditions/-", mark)
	}
	return patch
}

// unmark takes off all apps the marks whose owner matches.
func unmark(ctx context.Context, c client.Client, in ordering.Input, matches func(owner string) bool) error {
	for _, app := range in.Apps {
		for _, condition := range app.Status.Conditions {
			if owner := markOwner(condition); owner != "" && matches(owner) {
				if err := unmarkApp(ctx, c, app.Application, owner); client.IgnoreNotFound(err) != nil {
					return err
				}
			}
		}
	}
	return nil
}

func unmarkApp(ctx context.Context, c client.Client, app *argoapi.Application, owner string) error {
	return retry.OnError(retry.DefaultBackoff, jsonpatch.Overtaken, func() error {
		live := &argoapi.Application{}
		if err := c.Get(ctx, client.ObjectKeyFromObject(app), live); err != nil {
			return err
		}
		return Marking{App: live}.Write(ctx, c, owner)
	})
}
