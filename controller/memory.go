package controller

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
)

// memory is what is kept of an AppGraph between reconciles. Losing it costs only time.
type memory struct {
	uid types.UID
	// state is the newest. Large graphs write it less often than it changes.
	state record.State
	// changedAt is since when it differs from what is stored.
	changedAt time.Time
	// expectedLastRun is what the next write tests the stored LastRun against. It is nil where no status is stored.
	expectedLastRun *int64
	// storedVersion is the resourceVersion that the last write gave.
	storedVersion uint64
	// pages are those that the stored status lists.
	pages         []string
	releasesTaken int64
	core          model.Memory
	trials        policyTrials
	proven        map[string]bool
	// written holds the apps as our own last write left them, until the cache has that.
	written map[string]*argoapi.Application
	// historyRetryAt is set after the history could not be written.
	historyRetryAt time.Time
	// read holds each run of the ledger as it was last read, and those that the API server has not taken.
	read map[int64]model.RunView
	// The rest is guarded by the reconciler's mutex. diagnoses are those that core has yet to get.
	diagnoses map[string]string
	busyUntil time.Time
	// records are the stored ones, for those who read a status that has them on pages.
	records []v1alpha1.AppStatus
}

// recall returns an AppGraph's memory, brought up to date with what has happened since the last reconcile.
func (r *Reconciler) recall(ctx context.Context, appGraph *v1alpha1.AppGraph) (m *memory, err error) {
	key := client.ObjectKeyFromObject(appGraph)
	r.mutex.Lock()
	m = r.memories[key]
	r.mutex.Unlock()
	if m == nil || m.uid != appGraph.UID {
		if m, err = r.readMemory(ctx, appGraph); err != nil {
			return nil, err
		}
	}
	r.mutex.Lock()
	defer r.mutex.Unlock()
	r.memories[key] = m
	if version(appGraph) > m.storedVersion {
		m.noteLoss(appGraph.Status, r.Now())
	}
	for app, clause := range m.diagnoses {
		m.core.Diagnosed(app, clause)
	}
	clear(m.diagnoses)
	return m, nil
}

// noteLoss has the state written again, where someone else has cleared the status or its hold.
func (m *memory) noteLoss(found v1alpha1.AppGraphStatus, now time.Time) {
	if found.Conditions == nil {
		m.expectedLastRun = nil
	}
	if found.Conditions == nil || found.Hold == nil && m.state.Status.Hold != nil {
		m.changedAt = cmp.Or(m.changedAt, now)
	}
}

// lastRunOf returns nil for a status that was never written, or has been cleared.
func lastRunOf(status v1alpha1.AppGraphStatus) *int64 {
	if status.Conditions == nil {
		return nil
	}
	return ptr.To(status.LastRun)
}

// readMemory asks the API server, as a cache may lack the last write.
func (r *Reconciler) readMemory(ctx context.Context, appGraph *v1alpha1.AppGraph) (*memory, error) {
	live := &v1alpha1.AppGraphList{}
	if err := r.Direct.List(ctx, live, client.InNamespace(appGraph.Namespace), client.MatchingFields{"metadata.name": appGraph.Name}); err != nil {
		return nil, err
	}
	if len(live.Items) == 0 || live.Items[0].UID != appGraph.UID {
		return nil, errStaleRules
	}
	m := &memory{uid: appGraph.UID, storedVersion: version(&live.Items[0]), written: map[string]*argoapi.Application{}, diagnoses: map[string]string{}}
	// Without its pages, it is a status whose records are lost.
	if err := pages.Fill(ctx, r.Direct, &live.Items[0]); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	m.pages, live.Items[0].Status.Pages = live.Items[0].Status.Pages, nil
	m.state, m.records = record.Open(live.Items[0].Status), live.Items[0].Status.Apps
	m.expectedLastRun = lastRunOf(m.state.Status)
	if m.state.Ledger != nil {
		return m, nil
	}
	var err error
	m.releasesTaken, err = history.Store{Client: r.Direct, AppGraph: appGraph}.LastNumber(ctx)
	return m, err
}

func version(object client.Object) uint64 {
	number, _ := strconv.ParseUint(object.GetResourceVersion(), 10, 64) // one that is no number counts as old
	return number
}

func (r *Reconciler) forget(key types.NamespacedName) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	if known := r.memories[key]; known != nil {
		r.layouts.forget(known.uid)
	}
	delete(r.memories, key)
	forgetMetrics(key)
}

// Unless the core asks for it at once, a change is written after this time for each app in
// the graph. That gathers changes, and keeps the write out of the hand-off that caused it.
const (
	pausePerApp   = 3 * time.Millisecond
	shortestPause = 600 * time.Millisecond
	longestPause  = 10 * time.Second
)

// remember makes a state the one that later passes go on from.
func (p *pass) remember(state record.State) {
	m := p.memory
	if m.changedAt.IsZero() && !reflect.DeepEqual(state, m.state) {
		m.changedAt = p.began
	}
	m.state = state
}

// storeDue is when the remembered state must be written, or zero if it has been.
func (p *pass) storeDue() time.Time {
	if p.memory.changedAt.IsZero() {
		return time.Time{}
	}
	return p.memory.changedAt.Add(min(max(shortestPause, time.Duration(len(p.memory.state.Status.Apps))*pausePerApp), longestPause))
}

// store is the one place where status is written. It writes nothing while nothing changes.
// After a failure the next pass goes on from what is really stored, as after a crash.
func (p *pass) store(ctx context.Context) error {
	m := p.memory
	if m.changedAt.IsZero() {
		return nil
	}
	status, onPages := pages.Split(p.graph, m.state.Stored())
	for i := range onPages {
		if err := p.Direct.Create(ctx, &onPages[i]); client.IgnoreAlreadyExists(err) != nil {
			p.dropMemory(client.ObjectKeyFromObject(p.graph))
			return fmt.Errorf("writing a page of the status: %w", err)
		}
	}
	// The test makes two controllers that both believe they lead unable to number the same run.
	var patch jsonpatch.Patch
	patch.Add("test", "/metadata/uid", m.uid)
	if m.expectedLastRun != nil {
		patch.Add("test", "/status/lastRun", *m.expectedLastRun)
	}
	patch.Add("add", "/status", status)
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: p.graph.Namespace, Name: p.graph.Name}}
	target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AppGraph"))
	if err := p.Direct.Status().Patch(ctx, target, patch); err != nil {
		p.dropMemory(client.ObjectKeyFromObject(p.graph))
		return fmt.Errorf("writing status: %w", err)
	}
	before := m.pages
	m.expectedLastRun, m.storedVersion, m.changedAt, m.pages = lastRunOf(m.state.Status), version(target), time.Time{}, status.Pages
	p.mutex.Lock()
	m.records = m.state.Status.Apps
	p.mutex.Unlock()
	if before == nil {
		return nil
	}
	// Those of the status before stay, for whoever is reading them. Any that are left go with the next write.
	_ = pages.DeleteAllBut(ctx, p.Direct, p.graph, slices.Concat(before, status.Pages))
	return nil
}

// dropMemory has the next reconcile go on from what is stored.
func (r *Reconciler) dropMemory(key types.NamespacedName) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	delete(r.memories, key)
}
