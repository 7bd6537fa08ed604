package gates_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/internal/release/status"
)

func TestApproversAreAskedOnceAndTheCommandOutlastsOtherCommits(t *testing.T) {
	scene.ForAppsAndRings(t, func(t *testing.T, s *scene.Shop) {
		s.Push("staging", "prod")
		asked := s.WantTold("a change", "on-started 1", "on-approval-needed 1")[1]
		// These are more than there are offers, or live releases.
		for range 40 {
			s.Restart()
			s.Push()
		}
		s.WantTold("READMEs and restarts")
		s.ApproveAsTold(asked)
		if synced := s.Applications[1].LastOperation().Revisions(); synced[0] != scene.CommitID(1) || !status.IsReady(s.Status) {
			t.Errorf("prod is at %s: %+v", synced, s.Status.Conditions)
		}
	})
}

func TestEachOfManyAppsKeepsTheReleaseThatItsApproversWereSent(t *testing.T) {
	names := strings.Split("abcdefghijklmnop", "")
	s := scene.NewShop(t, "before: [{template: approve}]", names...)
	var want []string
	for i, name := range names {
		s.Push(name)
		want = append(want, fmt.Sprint("on-approval-needed ", i+1))
	}
	for range 20 {
		s.Push()
	}
	s.WantTold("a change to each, and then READMEs", want...)
}

func TestApproversAreAskedAgainForAnotherChangeAndAfterADay(t *testing.T) {
	scene.ForAppsAndRings(t, func(_ *testing.T, s *scene.Shop) {
		prod := s.Applications[1]
		differ := func(name string) {
			prod.Status.Resources = append(prod.Status.Resources, argoapi.Resource{ResourceRef: argoapi.ResourceRef{Kind: "ConfigMap", Name: name}, Status: argoapi.OutOfSync})
		}
		s.Push("prod")
		s.WantTold("a change", "on-approval-needed 1")
		differ("drifted")
		s.Settle()
		s.Push()
		s.WantTold("drift, and a README")
		differ("new")
		s.Push("prod")
		s.WantTold("another resource", "on-approval-needed 3")
		s.Push("staging", "prod")
		s.WantTold("the same resources, by way of staging", "on-started 4", "on-approval-needed 4")
		s.Push()
		s.Now = s.Now.Add(23 * time.Hour)
		s.Restart()
		s.Settle()
		s.WantTold("within a day")
		s.Pass(2 * time.Hour)
		s.WantTold("after a day", "on-approval-needed 5")
	})
}

func TestApproversAreAskedAboutWhatTheirAnswerLeftAtTheGate(t *testing.T) {
	s := scene.NewShop(t, scene.GatedProd)
	s.Push("prod")
	s.Push("prod")
	s.ApproveAsTold(s.WantTold("two changes to one resource", "on-approval-needed 1")[0])
	s.WantTold("the first is approved", "on-started 1", "on-complete 1", "on-approval-needed 2")
}
