package controller

import (
	"context"
	"fmt"
	"reflect"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/jsonpatch"
	"github.com/syncdag/syncdag/internal/release"
)

// Unless the core asks for it at once, a change is written after this time for each app in
// the graph. That gathers changes, and keeps the write out of the hand-off that caused it.
const (
	pausePerApp   = 3 * time.Millisecond
	shortestPause = 600 * time.Millisecond
)

// remember makes a verdict the one that later passes go on from.
func (p *pass) remember(verdict release.Verdict) {
	m := p.memory
	m.status, m.core = verdict.Status, verdict.Memory
	if m.changedAt.IsZero() && !reflect.DeepEqual(m.status, m.stored) {
		m.changedAt = p.began
	}
}

// storeDue is when the remembered status must be written, or zero if it has been.
func (p *pass) storeDue() time.Time {
	if p.memory.changedAt.IsZero() {
		return time.Time{}
	}
	return p.memory.changedAt.Add(max(shortestPause, time.Duration(len(p.memory.status.Apps))*pausePerApp))
}

// store is the one place where status is written. It writes nothing while nothing changes.
func (p *pass) store(ctx context.Context, status v1alpha1.AppGraphStatus) error {
	m := p.memory
	if reflect.DeepEqual(status, m.stored) {
		m.changedAt = time.Time{}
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
	m.stored, m.storedVersion, m.changedAt = status, version(target), time.Time{}
	return nil
}
