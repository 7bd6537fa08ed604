package release

import (
	"fmt"
	"testing"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/templates"
)

func TestAGateGetsItsReleaseUnlessItsParametersSayOtherwise(t *testing.T) {
	s := atGate(t, "before: [{workflowTemplate: own, template: check, parameters: {release-cluster: mine}}]")
	got := map[string]string{}
	for _, task := range s.Runs[1].Workflow.Spec.Templates[0].DAG.Tasks {
		for _, parameter := range task.Arguments.Parameters {
			if task.TemplateRef != nil {
				got[parameter.Name] += parameter.GetValue()
			}
		}
	}
	release := s.Status.LastRelease
	if got[templates.ReleaseNumber] != fmt.Sprint(release) || got[templates.ReleaseRevision] != "c1" || got[templates.ReleaseCluster] != "mine" {
		t.Errorf("release %d: got %v", release, got)
	}
}

// A stored approval counts only for gates with the same hash.
func TestGatesKeepTheHashOfEarlierVersions(t *testing.T) {
	s := atGate(t, "before: [{template: approve}, {workflowTemplate: own, template: check}]")
	const stored = `[{"template":"approve"},{"template":"check","workflowTemplate":"own"}]`
	if got := model.GatesHash(s.Layout.Nodes["argocd/a"].Policy.Before); got != argoapi.Hash(stored) {
		t.Errorf("got %s", got)
	}
}
