package record_test

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/record"
)

var started = time.Date(2026, 1, 1, 12, 0, 0, 0, time.UTC)

// verdict takes its times in seconds from the start of the run.
func verdict(result record.Result, message string, from, to time.Duration) record.Verdict {
	return record.Verdict{Result: result, Message: message, Started: started.Add(from * time.Second), Finished: started.Add(to * time.Second)}
}

func byPerson(v record.Verdict) record.Verdict {
	v.ByPerson = true
	return v
}

func TestWhatTheHistorySaysOfAnApp(t *testing.T) {
	synced := verdict(record.Passed, "", 10, 15)
	for name, c := range map[string]struct {
		gate, step record.Verdict
		rollback   bool
		want       v1alpha1.AppRun
	}{
		"approved": {
			gate: byPerson(verdict(record.Passed, "approved by one", 2, 10)), step: synced,
			want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeReleased, After: 2, Seconds: 13, Waited: 8, Approved: "approved by one"},
		},
		"asked since an earlier run": {
			gate: byPerson(verdict(record.Passed, "approved by one", -60, 10)), step: synced,
			want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeReleased, Seconds: 15, Waited: 10, Approved: "approved by one"},
		},
		"a pod's words are no approval": {
			gate: verdict(record.Passed, "approved by one", 0, 10), step: synced, want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeReleased, Seconds: 15},
		},
		"a failed gate": {
			gate: verdict(record.Failed, "exit 1", 0, 3), want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeFailed, Seconds: 3, Message: "failed its gate check: exit 1"},
		},
		"stopped before its gate began": {
			gate: record.Verdict{Result: record.Failed, Message: "a was stopped"}, want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeFailed, Message: "was stopped"},
		},
		"overtaken": {
			gate: record.Verdict{Result: record.Superseded, Message: "a has gone on"}, want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeSuperseded, Message: "has gone on"},
		},
		"rolled back": {
			gate: record.Verdict{Result: record.Passed}, step: synced, rollback: true, want: v1alpha1.AppRun{Outcome: v1alpha1.OutcomeRolledBack, After: 10, Seconds: 5},
		},
	} {
		tasks := []record.Task{{Name: "before-1", Gate: "check", Verdict: c.gate}, {Name: record.Step, Verdict: c.step}}
		run := record.Run{Started: started, Ended: started.Add(time.Minute), Parts: []record.Part{{App: "a", Rollback: c.rollback, Tasks: tasks}}}
		c.want.Name = "a"
		if got := run.History().Apps[0]; !reflect.DeepEqual(got, c.want) {
			t.Errorf("%s: got %+v", name, got)
		}
	}
}

func TestARunIsNamedForItsWeightiestOutcome(t *testing.T) {
	for want, results := range map[v1alpha1.Outcome][]record.Result{
		v1alpha1.OutcomeRunning:    {record.Failed, ""},
		v1alpha1.OutcomeFailed:     {record.Passed, record.Failed, record.Superseded},
		v1alpha1.OutcomeReleased:   {record.Superseded, record.Passed},
		v1alpha1.OutcomeSuperseded: {record.Superseded},
	} {
		run := record.Run{Started: started}
		for _, result := range results {
			run.Parts = append(run.Parts, record.Part{Tasks: []record.Task{{Name: record.Step, Verdict: record.Verdict{Result: result}}}})
		}
		if !slices.Contains(results, "") {
			run.Ended = started
		}
		if got := run.History().Outcome; got != want {
			t.Errorf("%v: got %s", results, got)
		}
	}
}
