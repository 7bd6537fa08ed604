// Package workflows reads the runs that syncdag 0.3 and earlier have recorded only in their Workflows.
package workflows

import (
	"encoding/json"
	"strconv"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/workflow"
)

// annotationOrigin holds, as JSON, what caused a run and who asked.
const annotationOrigin = "syncdag.io/origin"

type provenance struct {
	v1alpha1.Origin
	Commits  []v1alpha1.Commit `json:"commits"`
	Approved map[string]string `json:"approved"`
}

// RunOf reads a Workflow with its tasks. Anyone who may patch that can write any name, so each counts as claimed.
func RunOf(wf *wfv1.Workflow, tasks []workflow.Task, gatesPassed func(app string, stage record.Stage, has int) int) record.Run {
	var told provenance
	_ = json.Unmarshal([]byte(wf.Annotations[annotationOrigin]), &told) // without it the run only has no cause
	told.Cause, told.AskedBy, told.Reason = record.Unproven(told.Cause), record.Unproven(told.AskedBy), record.Unproven(told.Reason)
	run := record.Run{Started: wf.CreationTimestamp.Time, Origin: told.Origin, Commits: told.Commits, Parts: record.PartsOf(tasks, gatesPassed)}
	run.Number, _ = strconv.ParseInt(wf.Labels[v1alpha1.LabelRun], 10, 64)      // with none it is 0
	run.Release, _ = strconv.ParseInt(wf.Labels[v1alpha1.LabelRelease], 10, 64) // with none it is 0
	byName := map[string]workflow.Task{}
	for _, task := range tasks {
		byName[task.Name] = task
	}
	for i := range run.Parts {
		part := &run.Parts[i]
		part.Approved = record.Unproven(told.Approved[part.App])
		for j := range part.Tasks {
			part.Tasks[j].Verdict = verdictOf(byName[part.Tasks[j].Node])
		}
	}
	return run
}

func verdictOf(task workflow.Task) record.Verdict {
	verdict := record.Verdict{Result: record.Failed, Started: task.Started, Finished: task.Finished, ByPerson: task.ForPerson}
	verdict.Message = argoapi.OneLine(record.Unproven(strings.TrimPrefix(task.Message, workflow.SupersededPrefix)))
	switch {
	case !task.Ended():
		return record.Verdict{}
	case task.Phase == wfv1.NodeOmitted:
		return record.Verdict{Result: record.Superseded}
	case task.Superseded():
		verdict.Result = record.Superseded
	case task.Phase == wfv1.NodeSucceeded:
		verdict.Result = record.Passed
	}
	return verdict
}
