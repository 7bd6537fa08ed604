package release

import (
	"cmp"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

const (
	// refreshesAtOnce matches Argo CD's default number of status processors. A refresh counts against it for slowRefresh.
	refreshesAtOnce = 20
	// A large graph has a larger Argo CD, and gets one refresh at a time for so many apps.
	appsForEachRefresh = 20
	slowRefresh        = 2 * time.Second
	// hydrateAgainAfter is how long a request to hydrate may have no effect. A refresh can erase one.
	hydrateAgainAfter = 2 * time.Second
)

func (r *round) refresh(refreshAt map[*model.App]time.Time, written map[*model.App]bool) {
	underWay := 0
	for _, a := range r.Watched() {
		if r.Now.Sub(a.Notes.Asked.At) < slowRefresh {
			underWay++
		}
	}
	for _, a := range r.Watched() {
		at, wanted := refreshAt[a]
		inHandOff := a.Record != nil && a.Record.Attempt != nil
		switch {
		case written[a] || a.Live == nil || a.Live.SkipsReconcile():
		case a.Notes.Asked.Hydration != nil:
			r.followHydration(a)
		case a.Live.RefreshPending() || !wanted:
			// A refresh that is asked for while another runs is swallowed.
			r.nudge(a, wanted)
		case at.After(r.Now):
			r.WakeAt(at)
			r.nudge(a, wanted)
		case underWay >= max(refreshesAtOnce, len(r.Apps)/appsForEachRefresh) && !inHandOff:
			r.WakeAt(r.Now.Add(slowRefresh))
		default:
			underWay++
			r.askForRefresh(a, model.Refresh{At: r.Now, Release: r.Newest()}, a.Live.Spec.SourceHydrator != nil)
		}
	}
}

func (r *round) askForRefresh(a *model.App, refresh model.Refresh, hydrates bool) {
	refresh.Epoch, refresh.Spec, refresh.Shown, refresh.Hydration = a.Live.Epoch(), a.Spec, a.Live.Revisions(), nil
	write := AppWrite{App: a.Live, Patch: a.Live.RefreshPatch(ptr.Deref(a.Node.Policy.HardRefresh, false)), Refresh: &refresh}
	if last := a.Live.Status.SourceHydrator.CurrentOperation; hydrates && last.Phase == argoapi.PhaseHydrating {
		return
	} else if hydrates {
		write.Patch, refresh.Hydration, refresh.HydrationAsked = a.Live.HydratePatch(), &last, r.Now
	}
	r.result.Writes = append(r.result.Writes, write)
	r.WakeAt(r.Now.Add(slowRefresh))
}

// followHydration asks for the refresh itself once a hydration that began after the request has ended.
func (r *round) followHydration(a *model.App) {
	asked, last := a.Notes.Asked, a.Live.Status.SourceHydrator.CurrentOperation
	switch again := asked.HydrationAsked.Add(hydrateAgainAfter); {
	case last.Phase == argoapi.PhaseHydrating || a.Live.RefreshPending():
	case last != *asked.Hydration || a.Live.Spec.SourceHydrator == nil:
		r.askForRefresh(a, asked, false)
	case again.After(r.Now):
		r.WakeAt(again)
	default:
		r.askForRefresh(a, asked, true)
	}
}

// nudge touches an app that Argo CD leaves waiting.
func (r *round) nudge(a *model.App, wanted bool) {
	silence := a.Notes.Unanswered
	isOurs := wanted || !a.Notes.Asked.At.IsZero() || a.Live.IsOperating() && a.Live.NewestOperation().Ours()
	if silence.Since.IsZero() || !isOurs {
		return
	}
	if due := silence.TouchAt(); due.After(r.Now) {
		r.WakeAt(due)
		return
	}
	a.Notes.Unanswered = silence.Touched(r.Now)
	r.result.Writes = append(r.result.Writes, AppWrite{App: a.Live, Patch: a.Live.TouchPatch(r.Now)})
}

// refreshOutsiders asks the apps outside the order that an app's prune waits for, and nudges those that Argo CD leaves waiting. The prune has the round woken.
func (r *round) refreshOutsiders(a *model.App, outsiders []*argoapi.Application, written graph.Set) {
	silence := &a.Notes.Neighbours
	if outsiders == nil {
		*silence = model.Silence{}
		return
	}
	silence.Since = cmp.Or(silence.Since, r.Now)
	isTouchDue := !silence.TouchAt().After(r.Now)
	if isTouchDue {
		*silence = silence.Touched(r.Now)
	}
	for _, app := range outsiders {
		if written[app.ID()] || len(written) >= refreshesAtOnce || app.RefreshPending() && !isTouchDue {
			continue
		}
		write := AppWrite{App: app, Patch: app.RefreshPatch(false)}
		if app.RefreshPending() {
			write.Patch = app.TouchPatch(r.Now)
		}
		written[app.ID()] = true
		r.result.Writes = append(r.result.Writes, write)
	}
}
