package controller

import (
	"cmp"
	"context"
	"fmt"
	"reflect"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/jsonpatch"
)

// Unless a run depends on it, a change is written after this time for each app in
// the graph. That gathers changes, and keeps the write out of the hand-off that caused it.
const (
	pausePerApp   = 3 * time.Millisecond
	shortestPause = 600 * time.Millisecond
)

// store is the one place where status is written. It writes nothing while nothing changes.
func (p *pass) store(ctx context.Context, status v1alpha1.AppGraphStatus, now bool) error {
	m := p.memory
	if reflect.DeepEqual(status, m.stored) {
		m.status, m.changedAt = status, time.Time{}
		return nil
	}
	m.changedAt = cmp.Or(m.changedAt, p.began)
	next := m.changedAt.Add(max(shortestPause, time.Duration(len(status.Apps))*pausePerApp))
	if !now && next.After(time.Now()) && status.ObservedGeneration == m.stored.ObservedGeneration {
		p.remember(status)
		p.wakeAt(next)
		return nil
	}
	// The test makes two controllers that both believe they lead unable to number the same run.
	var patch jsonpatch.Patch
	patch.Add("test", "/metadata/uid", m.uid)
	if m.stored.Conditions != nil {
		patch.Add("test", "/status/lastRun", m.stored.LastRun)
	}
	patch.Add("add", "/status", status)
	target := &metav1.PartialObjectMetadata{ObjectMeta: metav1.ObjectMeta{Namespace: p.graph.Namespace, Name: p.graph.Name}}
	target.SetGroupVersionKind(v1alpha1.GroupVersion.WithKind("AppGraph"))
	if err := p.direct.Status().Patch(ctx, target, patch); err != nil {
		if apierrors.IsInvalid(err) || apierrors.IsNotFound(err) {
			p.forget(client.ObjectKeyFromObject(p.graph))
		}
		return fmt.Errorf("writing status: %w", err)
	}
	p.remember(status)
	m.stored, m.changedAt = status, time.Time{}
	return nil
}

// remember makes a status the one that later passes go on from.
func (p *pass) remember(status v1alpha1.AppGraphStatus) {
	p.announce(p.memory.status, status)
	p.memory.status = status
}

// runsAreStored reports whether the stored status lacks no app of the next one, and no start or end of a step so far.
func (m *memory) runsAreStored(next v1alpha1.AppGraphStatus) bool {
	sameApp := func(a, b v1alpha1.AppStatus) bool { return a.Name == b.Name }
	sameRun := func(a, b v1alpha1.AppStatus) bool { return a.Name == b.Name && a.Run == b.Run }
	return m.stored.LastRun == m.status.LastRun && slices.EqualFunc(m.stored.Apps, next.Apps, sameApp) && slices.EqualFunc(m.stored.Apps, m.status.Apps, sameRun)
}

// announce leaves an Event for each app that newly needs a person.
func (p *pass) announce(before, after v1alpha1.AppGraphStatus) {
	var previous map[string]v1alpha1.State
	for i := range after.Apps {
		record := &after.Apps[i]
		if record.State != v1alpha1.StateFailed && record.State != v1alpha1.StateInvalid && !record.RolledBack {
			continue
		}
		if previous == nil {
			previous = map[string]v1alpha1.State{}
			for _, old := range before.Apps {
				previous[old.Name] = old.State
			}
		}
		if previous[record.Name] != record.State && record.State != v1alpha1.StateRunning {
			p.events.Event(p.graph, corev1.EventTypeWarning, "App"+string(record.State), record.Sentence())
			if record.State == v1alpha1.StateFailed {
				appFailures.WithLabelValues(p.graph.Namespace, p.graph.Name).Inc()
			}
		}
	}
	if !meta.IsStatusConditionTrue(before.Conditions, v1alpha1.ConditionReady) && meta.IsStatusConditionTrue(after.Conditions, v1alpha1.ConditionReady) {
		p.events.Event(p.graph, corev1.EventTypeNormal, "Released", after.Released+" apps are released")
	}
}
