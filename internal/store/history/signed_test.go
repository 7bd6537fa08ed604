package history

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestOnlyANameThatTheControllerHasEnteredIsProven(t *testing.T) {
	signed := []string{"approved by one (proven): CHG-1", "rejected by two (proven)"}
	for inWorkflow, want := range map[string]string{
		"approved by one (proven): CHG-1":                   "approved by one (proven): CHG-1",
		"failed its gate approve: rejected by two (proven)": "failed its gate approve: rejected by two (proven)",
		"approved by one (proven) and two (proven)":         "approved by one (claimed) and two (claimed)",
		"by two (proven), approved by one (proven): CHG-1":  "by two (claimed), approved by one (proven): CHG-1",
	} {
		run := v1alpha1.Run{Origin: v1alpha1.Origin{AskedBy: inWorkflow}, Apps: []v1alpha1.AppRun{{Approved: inWorkflow, Message: inWorkflow}}}
		got := vouchedFor(run, signed)
		if got.AskedBy != want || got.Apps[0].Approved != want || got.Apps[0].Message != want {
			t.Errorf("%q became %+v", inWorkflow, got)
		}
	}
}
