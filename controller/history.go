package controller

import (
	"context"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/history"
	"github.com/syncdag/syncdag/internal/store/migrate/configmaps"
	"github.com/syncdag/syncdag/internal/store/migrate/workflows"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// historyRetry keeps a history that cannot be written from slowing the releases down.
const historyRetry = 10 * time.Second

func (p *pass) history() history.Store { return history.Store{Client: p.Direct, AppGraph: p.graph} }

// writeHistory is the last effect, and its failure stops nothing else.
func (p *pass) writeHistory(ctx context.Context, result release.Result) {
	if p.Now().Before(p.memory.historyRetryAt) {
		return
	}
	for _, entry := range result.Runs.History {
		if err := p.history().Add(ctx, entry.Run, entry.Commits); err != nil {
			log.FromContext(ctx).Error(err, "could not write the history")
			p.memory.historyRetryAt = p.Now().Add(historyRetry)
			return
		}
		if entry.Outcome != v1alpha1.OutcomeRunning {
			p.memory.core.InHistory[entry.Run.Run] = true
			measureRelease(client.ObjectKeyFromObject(p.graph), entry.Run)
			// The ledger can now forget it.
			p.Wake(client.ObjectKeyFromObject(p.graph))
		}
	}
}

// historyDue is when to try the history again, or zero.
func (p *pass) historyDue() time.Time {
	if p.Now().Before(p.memory.historyRetryAt) {
		return p.memory.historyRetryAt
	}
	return time.Time{}
}

// importRuns gives the history the runs that an earlier release of syncdag has left only in their Workflows.
func (p *pass) importRuns(ctx context.Context, snapshot model.Snapshot) error {
	for number, view := range snapshot.Runs {
		isInLedger := slices.ContainsFunc(snapshot.State.Runs(), func(run record.Run) bool { return run.Number == number })
		if isInLedger || view.Workflow.Annotations[v1alpha1.AnnotationRecorded] != "" {
			continue
		}
		if err := p.importRun(ctx, client.ObjectKeyFromObject(view.Workflow)); client.IgnoreNotFound(err) != nil {
			return err
		}
	}
	return nil
}

func (p *pass) importRun(ctx context.Context, key client.ObjectKey) error {
	// The cache keeps little of a finished Workflow.
	wf := &wfv1.Workflow{}
	if err := p.Direct.Get(ctx, key, wf); err != nil {
		return err
	}
	wf, err := runs.WithSpec(ctx, p.Direct, wf)
	if err != nil {
		return err
	}
	tasks, _ := workflow.Tasks(wf) // those whose nodes cannot be read count as never reached
	run := workflows.RunOf(wf, tasks, func(string, record.Stage, int) int { return 0 })
	run.Ended = p.Now()
	entry := run.History()
	configmaps.Store(p.history()).FillFromPlan(ctx, wf, &entry)
	isKnown, err := p.history().Has(ctx, entry)
	if err == nil && !isKnown {
		err = p.history().Add(ctx, entry, run.Commits)
	}
	if err != nil {
		return err
	}
	return runs.Annotate(ctx, p.Direct, key, v1alpha1.AnnotationRecorded, "true")
}
