package live

import (
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestAReleaseIsGreenOnlyIfEveryAppGotIt(t *testing.T) {
	released := outcomeLook(v1alpha1.OutcomeReleased)
	for atProd, want := range map[v1alpha1.Outcome]string{v1alpha1.OutcomeReleased: released.Label, v1alpha1.OutcomeSuperseded: "Released in part"} {
		run := v1alpha1.Run{Run: 1, Release: 7, Outcome: v1alpha1.OutcomeReleased, Apps: []v1alpha1.AppRun{
			{Name: "team/staging", Outcome: v1alpha1.OutcomeReleased}, {Name: "team/prod", Outcome: atProd},
		}}
		releases := []v1alpha1.Release{{Status: v1alpha1.ReleaseStatus{Runs: []v1alpha1.Run{run}}}}
		got := words{"team"}.timeline(releases)[0].Outcome
		if got.Label != want || (got.Tone == released.Tone) != (atProd == v1alpha1.OutcomeReleased) {
			t.Errorf("with prod %s, the timeline has %+v, want %q", atProd, got, want)
		}
		if own := (words{"team"}).historyOf("team/staging", releases)[0].Outcome; own != released {
			t.Errorf("with prod %s, the history of staging has %+v", atProd, own)
		}
	}
}
