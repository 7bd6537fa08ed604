package e2e

import (
	"slices"
	"sync"
	"time"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// fullQueue is how many syncs Argo CD may have yet to pick up before syncdag asks for no more.
const fullQueue = 3

// moment is a time, with how long Argo CD had had a full queue by then.
type moment struct {
	time.Time
	full time.Duration
}

// timedSync says when a sync was asked for, and when Argo CD then showed the app Ready.
type timedSync struct{ asked, ready moment }

// timeline has the syncs of all apps. It tells a way's own share of a release from Argo CD's and the node's, which vary far more.
type timeline struct {
	mutex  sync.Mutex
	now    moment
	syncs  map[string][]timedSync
	queued graph.Set
}

func (w *world) watchTimeline() *timeline {
	t := &timeline{syncs: map[string][]timedSync{}, queued: graph.Set{}}
	go cluster.Watch(w.Context(), func() client.ObjectList { return &argoapi.ApplicationList{} }, t.see)
	return t
}

func (t *timeline) see(object client.Object, _ bool) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.queued) >= fullQueue {
		t.now.full += time.Since(t.now.Time)
	}
	t.now.Time = time.Now()
	app := object.(*argoapi.Application)
	if app.LastOperation().Pending() {
		if !t.queued[app.Name] {
			t.syncs[app.Name] = append(t.syncs[app.Name], timedSync{asked: t.now})
		}
		t.queued[app.Name] = true
		return
	}
	delete(t.queued, app.Name)
	if syncs := t.syncs[app.Name]; len(syncs) > 0 && syncs[len(syncs)-1].ready.IsZero() && app.NotReady(argoapi.Accept{}) == "" {
		syncs[len(syncs)-1].ready = t.now
	}
}

// first returns an app's first sync, or a zero one.
func (t *timeline) first(app string) timedSync {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	if len(t.syncs[app]) == 0 {
		return timedSync{}
	}
	return t.syncs[app][0]
}

func (t *timeline) last(app string) timedSync {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	return t.syncs[app][len(t.syncs[app])-1]
}

// reactions are the times from one app being shown Ready to each sync of the next being asked for.
func (t *timeline) reactions(earlier, later string) (times []time.Duration) {
	t.mutex.Lock()
	defer t.mutex.Unlock()
	for _, next := range t.syncs[later] {
		for _, before := range slices.Backward(t.syncs[earlier]) {
			if before.asked.After(next.asked.Time) {
				continue
			}
			if waited := !before.ready.IsZero() && before.ready.Before(next.asked.Time); waited {
				times = append(times, next.asked.Sub(before.ready.Time))
			}
			break
		}
	}
	return times
}
