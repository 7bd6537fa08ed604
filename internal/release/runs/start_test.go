package runs_test

import (
	"fmt"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/scene"
	"github.com/syncdag/syncdag/templates"
)

func TestAGateGetsItsReleaseUnlessItsParametersSayOtherwise(t *testing.T) {
	s := scene.AtGate(t, "before: [{workflowTemplate: own, template: check, parameters: {release-cluster: mine}}]")
	got := map[string]string{}
	for _, task := range s.Runs[1].Workflow.Spec.Templates[0].DAG.Tasks {
		for _, parameter := range task.Arguments.Parameters {
			if task.TemplateRef != nil {
				got[parameter.Name] += parameter.GetValue()
			}
		}
	}
	number := s.Status.LastRelease
	if got[templates.ReleaseNumber] != fmt.Sprint(number) || got[templates.ReleaseRevision] != "c1" || got[templates.ReleaseCluster] != "mine" {
		t.Errorf("release %d: got %v", number, got)
	}
}

func TestALargeRingGetsAllItsRunsInOneRound(t *testing.T) {
	var apps []*argoapi.Application
	for i := range 501 {
		apps = append(apps, scene.NewAppOnItsOwnCluster(fmt.Sprint("addon-", i)))
	}
	s := scene.New(t, "rings: [{name: prod, apps: {selector: {}}}]", apps...)
	for _, app := range apps {
		scene.Compare(app, "c1", argoapi.OutOfSync)
	}
	for range 100 {
		result := s.Decide()
		if result.Runs.Submit != nil {
			if len(result.Runs.Submit) != 2 {
				t.Errorf("%d runs", len(result.Runs.Submit))
			}
			return
		}
		for _, write := range result.Writes {
			s.Write(write)
		}
		s.Now = s.Now.Add(time.Second)
	}
	t.Error("no run is submitted")
}
