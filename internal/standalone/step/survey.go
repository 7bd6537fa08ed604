package step

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
)

// refreshesAtOnce matches Argo CD's default number of status processors.
const refreshesAtOnce = 20

// Refreshed is an app as a refresh left it.
type Refreshed struct {
	// App is nil where it does not exist.
	App *argoapi.Application
	// Unsettled means that an operation was under way, so the status may be from before its end.
	Unsettled bool
}

// Refresh has Argo CD compare the app with its sources as they are now, hydrated first if need be, and waits for that.
// A refresh asked for while another runs is swallowed, so it lets that one end first.
func (c Cluster) Refresh(ctx context.Context, id string, hard bool) (Refreshed, error) {
	if err := c.hydrate(ctx, id); err != nil {
		app, _ := c.App(context.WithoutCancel(ctx), id) // only its spec is of use now
		return Refreshed{App: app}, inTime(err, "was not hydrated by Argo CD in time; is its hydrator enabled?")
	}
	var result Refreshed
	asked := ""
	err := c.follow(ctx, id, func(h *handle) (bool, error) {
		switch result.App = h.app; {
		case h.app == nil:
			return true, nil
		case h.app.SkipsReconcile():
			return true, errors.New(h.app.AwaitedRefresh())
		case h.app.RefreshPending():
			return false, nil
		case asked != "":
			result.Unsettled = asked != h.app.Epoch()
			if h.app.StatusIsCurrent() || !result.Unsettled {
				return true, nil
			}
		}
		if err := h.patch(ctx, h.app.RefreshPatch(hard)); err != nil {
			return false, err
		}
		asked = h.app.Epoch()
		return false, nil
	})
	return result, inTime(err, "was not refreshed by Argo CD in time")
}

// inTime turns a wait's deadline into the error that the wait was retrying, or else into the message.
func inTime(err error, message string) error {
	if stopped := (*interrupted)(nil); errors.As(err, &stopped) && errors.Is(err, context.DeadlineExceeded) {
		return cmp.Or(stopped.trouble, errors.New(message))
	}
	return err
}

// Plan refreshes the apps and picks one commit for each branch. An app that
// cannot be planned gets an Error and spoils no other. It also returns the apps as it saw them.
func (c Cluster) Plan(ctx context.Context, survey logic.Survey) (*logic.Plan, map[string]*argoapi.Application, error) {
	// A hydrated commit cannot be picked as others are, so a dry commit that lands between two hydrations means planning again.
	const mostAttempts = 3
	for attempt := 1; ; attempt++ {
		plan, seen, err := c.planOnce(ctx, survey)
		split := argoapi.SplitByHydration(seen)
		if err == nil && split != nil && attempt < mostAttempts {
			continue
		}
		for _, id := range split {
			target := plan.Apps[id]
			target.Error = cmp.Or(target.Error, "could not be planned: new commits kept it from being hydrated from the same one as the other apps")
			plan.Apps[id] = target
		}
		return plan, seen, err
	}
}

func (c Cluster) planOnce(ctx context.Context, survey logic.Survey) (*logic.Plan, map[string]*argoapi.Application, error) {
	plan := &logic.Plan{Apps: maps.Clone(survey.Apps)}
	seen := map[string]*argoapi.Application{}
	var mutex sync.Mutex
	pending := slices.DeleteFunc(slices.Sorted(maps.Keys(plan.Apps)), func(id string) bool { return plan.Apps[id].Action == logic.Skip })
	for i, app := range c.readAll(ctx, pending, survey.Timeout) {
		plan.NoteOperation(pending[i], app)
	}
	// A commit may land between two refreshes. Refreshing again those that saw
	// another commit than the one picked leaves every app at it or past it.
	for range 2 {
		var disagree []string
		var group errgroup.Group
		group.SetLimit(refreshesAtOnce)
		for _, id := range pending {
			group.Go(func() error {
				ctx, cancel := context.WithTimeout(ctx, survey.Timeout)
				defer cancel()
				refreshed, err := c.Refresh(ctx, id, slices.Contains(survey.Hard, id))
				mutex.Lock()
				defer mutex.Unlock()
				seen[id] = refreshed.App
				if err != nil {
					target := plan.Apps[id]
					target.Error = fmt.Sprintf("could not be planned: %v", err)
					if refreshed.App != nil {
						target.Spec = refreshed.App.SpecHash()
					}
					plan.Apps[id] = target
					return nil
				}
				if !plan.Observe(id, refreshed.App) {
					disagree = append(disagree, id)
				}
				target := plan.Apps[id]
				target.Unsettled = target.Unsettled || refreshed.Unsettled
				plan.Apps[id] = target
				return nil
			})
		}
		if err := cmp.Or(group.Wait(), ctx.Err()); err != nil {
			return nil, nil, err
		}
		pending = disagree
	}
	return plan, seen, nil
}

// readAll gives nil for an app that cannot be read in time. That counts as having no operation, which is the careful thing, and its refresh reports the cause.
func (c Cluster) readAll(ctx context.Context, ids []string, timeout time.Duration) []*argoapi.Application {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	apps := make([]*argoapi.Application, len(ids))
	var group errgroup.Group
	group.SetLimit(refreshesAtOnce)
	for i, id := range ids {
		group.Go(func() (err error) {
			apps[i], err = c.App(ctx, id)
			return err
		})
	}
	_ = group.Wait()
	return apps
}
