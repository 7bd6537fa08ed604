package controller

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/status"
)

// apply goes on past any failure but that of the status, so a fault in one app stops nothing else.
func (p *pass) apply(ctx context.Context, result release.Result) error {
	p.remember(result.State)
	p.memory.core = result.Memory
	var failures []error
	for i := range result.Keep {
		failures = append(failures, client.IgnoreAlreadyExists(p.Direct.Create(ctx, &result.Keep[i])))
	}
	failures = append(failures, p.writeToApps(ctx, result.Writes))
	if due := p.storeDue(); result.Store || !due.IsZero() && !due.After(p.Now()) {
		if err := p.store(ctx); err != nil {
			return err
		}
	}
	failures = append(failures, p.writeToApps(ctx, result.LateWrites))
	failures = append(failures, p.writeWorkflows(ctx, result))
	failures = append(failures, p.deleteSpent(ctx, result))
	for _, bypass := range result.Bypasses {
		failures = append(failures, p.history().AddBypass(ctx, result.Status.LastRelease, bypass, p.Now()))
	}
	for _, rejection := range result.Rejections {
		failures = append(failures, p.history().AddRejection(ctx, rejection, p.Now()))
	}
	p.tell(result)
	p.writeHistory(ctx, result)
	return errors.Join(failures...)
}

func (p *pass) writeToApps(ctx context.Context, writes []release.AppWrite) (failures error) {
	var group errgroup.Group
	var mutex sync.Mutex
	group.SetLimit(p.AtOnce)
	for _, write := range writes {
		group.Go(func() error {
			patched := &argoapi.Application{ObjectMeta: metav1.ObjectMeta{Namespace: write.App.Namespace, Name: write.App.Name}}
			err := p.Direct.Patch(ctx, patched, write.Patch)
			mutex.Lock()
			defer mutex.Unlock()
			failures = errors.Join(failures, p.noteWrite(write, patched, err))
			return nil
		})
	}
	_ = group.Wait() // none returns an error
	return failures
}

// noteWrite returns the error, unless the app's own change will bring another pass.
func (p *pass) noteWrite(write release.AppWrite, patched *argoapi.Application, err error) error {
	id := write.App.ID()
	switch {
	case jsonpatch.Overtaken(err) || apierrors.IsNotFound(err):
		return nil
	case err != nil:
		cause := write.App.Redact(err.Error())
		if isSync := write.Operation != nil && write.Event == nil && !write.Operation.Sync.DryRun; isSync && isRefusal(err) {
			p.memory.core.Refused(id, cause)
		}
		p.announce(status.Warning("WriteFailed", id+": "+cause))
		return errors.New(cause)
	}
	patched.Trim()
	p.memory.written[id] = patched
	if write.Refresh != nil {
		p.memory.core.Asked(id, *write.Refresh)
	}
	if write.Event != nil {
		p.announce(*write.Event)
	}
	return nil
}

func isRefusal(err error) bool {
	return apierrors.IsInvalid(err) || apierrors.IsForbidden(err) || apierrors.IsBadRequest(err) || apierrors.IsRequestEntityTooLargeError(err)
}

func (p *pass) deleteSpent(ctx context.Context, result release.Result) (failures error) {
	remove := func(object client.Object, options ...client.DeleteOption) {
		if err := p.Direct.Delete(ctx, object, options...); !apierrors.IsConflict(err) {
			failures = errors.Join(failures, client.IgnoreNotFound(err))
		}
	}
	for _, name := range result.SpentApprovals {
		remove(&v1alpha1.Approval{ObjectMeta: metav1.ObjectMeta{Namespace: p.graph.Namespace, Name: name}})
	}
	for i := range result.SpentSpecs {
		remove(&result.SpentSpecs[i])
	}
	for _, wf := range result.Runs.Spent {
		// One that the cache shows as unfinished may just have ended.
		remove(wf, client.Preconditions{ResourceVersion: &wf.ResourceVersion})
	}
	return failures
}

func (p *pass) tell(result release.Result) {
	for _, event := range result.Events {
		p.announce(event)
	}
	for _, notice := range result.Notices {
		p.Notify(p.graph, notice)
		p.measureLeadTime(notice)
	}
	for _, app := range result.Diagnose {
		p.Diagnose(app, func(clause string) {
			p.mutex.Lock()
			p.memory.diagnoses[app] = clause
			p.mutex.Unlock()
			p.Wake(client.ObjectKeyFromObject(p.graph))
		})
	}
}

func (p *pass) announce(event status.Event) {
	p.Events.Event(p.graph, event.Type, event.Reason, event.Message)
	p.count(event)
}
