package main

import (
	"context"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/diagnose"
	"github.com/syncdag/syncdag/internal/kube"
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
			if line := doctor.LastLine(ctx, record.Failure); line != "" && !strings.Contains(record.Message, line) {
				record.Message += "; its last line: " + line
			}
			record.Message = diagnose.Amend(record.Message, record.Name, doctor.Clause(ctx, record.Name))
			return nil
		})
	}
	_ = group.Wait() // a diagnosis has no error
}
