package cli

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/pages"
	"github.com/syncdag/syncdag/internal/view/progress"
	"github.com/syncdag/syncdag/internal/workflow"
)

// admittedWithin is how long the engine gets to take a run's Workflow up.
const admittedWithin = 10 * time.Second

// followRun shows an AppGraph's run by its Workflow or, where the engine does not take that up, by its records.
func (f *follower) followRun(ctx context.Context, appGraph *v1alpha1.AppGraph, number int64) error {
	key := client.ObjectKey{Namespace: workflow.Namespace(appGraph.Spec), Name: model.RunName(appGraph.Name, number)}
	if f.detach || f.isAdmittedSoon(ctx, key) || ctx.Err() != nil {
		return f.follow(ctx, key)
	}
	f.sayf("Argo Workflows has not taken %s up; `syncdag check` tells why. Its apps are released all the same.", key.Name)
	ended, err := f.awaitEnd(ctx, appGraph, number)
	if err != nil {
		return err
	}
	run := progress.FromHistory(key.Namespace, key.Name, ended)
	if err := printAs(f.cli, f.format, run, run.Summary()); err != nil || run.Phase == wfv1.WorkflowSucceeded {
		return err
	}
	return errReported
}

func (f *follower) isAdmittedSoon(ctx context.Context, key client.ObjectKey) bool {
	return wait.PollUntilContextTimeout(ctx, lookEvery, admittedWithin, true, func(ctx context.Context) (bool, error) {
		wf := &wfv1.Workflow{}
		isThere := f.connected.Get(ctx, key, wf) == nil
		return isThere && wf.Status.Phase != "" && wf.Status.Phase != wfv1.WorkflowPending, nil
	}) == nil
}

// awaitEnd reads the ledger, which keeps a run at least until the history has it.
func (f *follower) awaitEnd(ctx context.Context, appGraph *v1alpha1.AppGraph, number int64) (ended v1alpha1.Run, err error) {
	err = wait.PollUntilContextCancel(ctx, time.Second, true, func(ctx context.Context) (bool, error) {
		now, err := pages.Get(ctx, f.connected, client.ObjectKeyFromObject(appGraph))
		if err != nil {
			return false, err
		}
		for _, run := range record.Open(now.Status).Runs() {
			if run.Number == number {
				ended = run.History()
				return !run.Ended.IsZero(), nil
			}
		}
		recent, err := history.Store{Client: f.connected, AppGraph: now}.Recent(ctx)
		if i := slices.IndexFunc(recent, func(run v1alpha1.Run) bool { return run.Run == number }); i >= 0 {
			ended = recent[i]
			return true, nil
		}
		return false, cmp.Or(err, fmt.Errorf("%s no longer has its run %d; `syncdag status` shows where its apps stand", now.Name, number))
	})
	return ended, err
}
