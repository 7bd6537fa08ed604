package cli

import (
	"context"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/diagnose"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/view/progress"
)

// mostDiagnoses bounds the time that a large graph's status takes.
const mostDiagnoses = 20

// diagnose adds to the messages of unwell apps what the user's own rights show of the cause.
func (c *cli) diagnose(ctx context.Context, records []v1alpha1.AppStatus) {
	config, err := c.restConfig()
	if err != nil {
		return
	}
	doctor, left := diagnose.New(kube.Unthrottled(config)), mostDiagnoses
	var group errgroup.Group
	for i := range records {
		record := &records[i]
		settled := record.State == v1alpha1.StateFailed || record.State == v1alpha1.StateReleased && record.Message != ""
		atWork := record.State == v1alpha1.StateRunning && record.Gate == "" && record.WaitsFor == ""
		if !settled && !atWork || left == 0 {
			continue
		}
		left--
		group.Go(func() error {
			record.Message = doctor.WithLastLine(ctx, record.Message, record.Name, record.Failure)
			record.Message = diagnose.Amend(record.Message, record.Name, doctor.Clause(ctx, record.Name))
			return nil
		})
	}
	_ = group.Wait() // a diagnosis has no error
}

// addLastLines adds to a run's failed tasks what the user's own rights show of the logs of their gates and hooks.
func (c *cli) addLastLines(ctx context.Context, run progress.Run) {
	config, err := c.restConfig()
	if err != nil {
		return
	}
	doctor, left := diagnose.New(kube.Unthrottled(config)), mostDiagnoses
	var group sync.WaitGroup
	for i := range run.Tasks {
		task := &run.Tasks[i]
		if !task.Phase.FailedOrError() || task.App == "" || task.Superseded() || left == 0 {
			continue
		}
		left--
		failure := &v1alpha1.Failure{Message: task.Message, Node: task.FailedPodNodeID}
		if failure.Node != "" {
			failure.Workflow = argoapi.ID(run.Namespace, run.Name)
		}
		group.Go(func() { task.Message = doctor.WithLastLine(ctx, task.Message, task.App, failure) })
	}
	group.Wait()
}
