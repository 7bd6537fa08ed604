package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/cli/await"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/view/standing"
)

// askAgainAfter is how often Argo CD is made to look while it has not found the commit.
const askAgainAfter = 10 * time.Second

var (
	errGraphDeleted  = errors.New("the AppGraph was deleted")
	errReleaseFailed = errors.New("the release failed")
	errRolledBack    = errors.New("a rollback keeps the commit out")
)

// waiter is `syncdag wait` in one AppGraph.
type waiter struct {
	*cli
	key   client.ObjectKey
	named []string
	// look and apps are the last that could be read.
	look await.Look
	apps []await.App
	// isConcerned is set once it has had apps for the commit.
	isConcerned bool
	// said holds the last line about each app.
	said    map[string]string
	askedAt time.Time
}

// advance takes one look. It returns an error only where there is no use in another.
func (w *waiter) advance(ctx context.Context) error {
	err := w.update(ctx)
	isRefused := apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err)
	switch {
	case err == nil:
		return w.verdict()
	case ctx.Err() != nil:
		return context.Cause(ctx)
	case isRefused || errors.Is(err, errGraphDeleted):
		return err
	}
	w.tell("", "! "+err.Error())
	return nil
}

func (w *waiter) update(ctx context.Context) error {
	if err := w.read(ctx); err != nil {
		return err
	}
	var stale []*argoapi.Application
	switch {
	case w.askedAt.IsZero():
		// The commit may be on several branches, and Argo CD may have found it on only one so far.
		stale = w.look.Applications(w.look.Order.Selected())
	case time.Since(w.askedAt) > askAgainAfter:
		w.noteAbsence(ctx)
		stale = w.look.Lagging(w.named)
	default:
		return w.judge(ctx)
	}
	if err := w.makeArgoCDLook(ctx, stale); err != nil {
		return err
	}
	w.askedAt = time.Now()
	return w.judge(ctx)
}

// judge believes a failure only once Argo CD has looked at git again for the app and its parents.
func (w *waiter) judge(ctx context.Context) error {
	apps := await.Standings(w.look, w.named)
	if first := slices.IndexFunc(apps, isStuck); first >= 0 {
		culprit := apps[first].Culprit
		if err := w.makeArgoCDLook(ctx, w.look.WithParents(culprit)); err != nil {
			return err
		}
		apps = await.Standings(w.look, w.named)
		for i := range apps {
			apps[i].Stuck = apps[i].Stuck && apps[i].Culprit == culprit
		}
	}
	w.apps = apps
	w.isConcerned = w.isConcerned || len(apps) > 0
	return nil
}

func (w *waiter) verdict() error {
	first := slices.IndexFunc(w.apps, isStuck)
	switch {
	case first < 0:
		return nil
	case recordIn(w.look.AppGraph, w.apps[first].Culprit).RolledBack:
		return errRolledBack
	}
	return errReleaseFailed
}

func (w *waiter) isDone() bool { return len(w.apps) > 0 && !slices.ContainsFunc(w.apps, isUnderWay) }

func isUnreleased(app await.App) bool { return !app.Released }
func isUnderWay(app await.App) bool   { return !app.Released && app.Gate == nil }
func isStuck(app await.App) bool      { return app.Stuck }

func (w *waiter) noteAbsence(ctx context.Context) {
	const subject = "the controller"
	if absence := w.absence(ctx, w.look.AppGraph); absence != "" {
		w.tell(subject, "! "+absence)
	} else {
		delete(w.said, subject)
	}
}

func (w *waiter) read(ctx context.Context) error {
	appGraph, err := pages.Get(ctx, w.connected, w.key)
	if wasDeleted(appGraph, err) || appGraph.DeletionTimestamp != nil {
		return errGraphDeleted
	} else if err != nil {
		return err
	}
	rules := ordering.StoredRules(appGraph)
	in, err := kube.ReadInput(ctx, w.connected, rules.Spec.Namespaces)
	if err != nil {
		return err
	}
	order, _ := ordering.NewOrder(in, rules) // the status tells of its faults
	w.look.AppGraph, w.look.Order, w.look.Managers = appGraph, order, await.Managers(in)
	return nil
}

// makeArgoCDLook refreshes some apps, and reads what that has found.
// It goes on without an app that cannot be refreshed: a webhook or Argo CD's polling may still find the commit.
func (w *waiter) makeArgoCDLook(ctx context.Context, apps []*argoapi.Application) error {
	if len(apps) == 0 {
		return nil
	}
	survey := logic.Survey{Apps: map[string]logic.Target{}, Timeout: 90 * time.Second}
	for _, app := range apps {
		survey.Apps[app.ID()] = logic.Target{Action: logic.Wait}
	}
	plan, _, err := step.Direct(w.connected).Plan(ctx, survey)
	if err != nil {
		return err
	}
	for _, app := range apps {
		if trouble := plan.Apps[app.ID()].Error; trouble != "" {
			w.tell("refresh "+app.ID(), "! "+app.ID()+" "+trouble)
		}
	}
	return w.read(ctx)
}

func (w *waiter) tell(subject, line string) {
	if w.said[subject] != line {
		w.said[subject] = line
		w.sayf("%s", w.short(line))
	}
}

func (w *waiter) showProgress(ctx context.Context) {
	before := len(w.look.Released)
	w.look.Released = graph.Set{}
	for _, app := range w.apps {
		if app.Released {
			w.look.Released[app.Name] = true
			w.tell(app.Name, fmt.Sprintf("✔ %s is released at %s", app.Name, argoapi.Short(app.Revisions)))
		} else if app.WaitsFor == "" || w.named != nil {
			w.tell(app.Name, "◷ "+app.Message)
		}
	}
	if !slices.ContainsFunc(w.apps, isUnreleased) {
		return
	}
	run := fmt.Sprint(w.look.AppGraph.Status.LastRun)
	if movedOn := len(w.look.Released) > before || w.said["estimated"] != run; movedOn {
		if left, known := w.timeLeft(ctx, w.look.AppGraph); known {
			w.said["estimated"] = run
			w.sayf("  %s", describeTimeLeft(left))
		}
	}
}

// showNotes says what "released" would hide. Only at the end is that known, as a dependent can still have an app's hooks run.
func (w *waiter) showNotes(ctx context.Context) {
	if len(w.look.Released) == 0 {
		return
	}
	recent, _ := history.Store{Client: w.connected, AppGraph: w.look.AppGraph}.Recent(ctx) // waiting needs no right to read the history
	w.look.NoteSetbacks(w.apps, recent)
	for _, app := range w.apps {
		if app.Note != "" {
			w.sayf("! %s", w.short(app.Note))
		}
	}
}

// rootCause tells of an app that has failed, or else of the first that is not released.
func (w *waiter) rootCause(ctx context.Context) string {
	if w.look.Order == nil {
		return "the AppGraph could not be read"
	}
	if stuck := slices.IndexFunc(w.apps, isStuck); stuck >= 0 {
		why := standing.Explain(ctx, w.look.AppGraph, w.apps[stuck].Name, w.diagnose)
		if why.Chain[len(why.Chain)-1].Name != w.apps[stuck].Culprit {
			why = standing.Explain(ctx, w.look.AppGraph, w.apps[stuck].Culprit, w.diagnose)
		}
		return w.short(why.Sentence) + "\n" + w.short(why.Remedy)
	}
	if absence := w.absence(ctx, w.look.AppGraph); absence != "" {
		return absence
	}
	if first := slices.IndexFunc(w.apps, isUnderWay); first >= 0 {
		return w.short(w.apps[first].Message) + "\n" + w.short(w.apps[first].Remedy)
	}
	selected := w.look.Order.Selected()
	if len(selected) == 0 {
		return "the AppGraph selects no app"
	}
	// An app that cannot be rendered may have the commit, and Argo CD would not say so.
	apps := w.look.Applications(selected)
	message, remedy := w.look.Unseen(apps[max(slices.IndexFunc(apps, (*argoapi.Application).HasError), 0)])
	return w.short(message) + "\n" + remedy
}
