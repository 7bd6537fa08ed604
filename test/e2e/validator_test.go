package e2e

import (
	"context"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-workflows/v3/workflow/templateresolution"
	"github.com/argoproj/argo-workflows/v3/workflow/validate"
	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/test/stack"
)

// argoLint does what `argo lint` does, with the installed templates.
func argoLint(document string) error {
	argo := versioned.NewForConfigOrDie(kube.Unthrottled(cluster.Config)).ArgoprojV1alpha1()
	namespaced := templateresolution.WrapWorkflowTemplateInterface(argo.WorkflowTemplates("syncdag"))
	clusterWide := templateresolution.WrapClusterWorkflowTemplateInterface(argo.ClusterWorkflowTemplates())
	options := validate.ValidateOpts{Lint: true}
	var (
		workflow        wfv1.Workflow
		template        wfv1.WorkflowTemplate
		clusterTemplate wfv1.ClusterWorkflowTemplate
		cron            wfv1.CronWorkflow
	)
	is := func(kind string, into any) bool {
		return strings.Contains(document, "\nkind: "+kind+"\n") && yaml.UnmarshalStrict([]byte(document), into) == nil
	}
	switch {
	case is("Workflow", &workflow):
		return validate.ValidateWorkflow(namespaced, clusterWide, &workflow, nil, options)
	case is("WorkflowTemplate", &template):
		return validate.ValidateWorkflowTemplate(namespaced, clusterWide, &template, nil, options)
	case is("ClusterWorkflowTemplate", &clusterTemplate):
		return validate.ValidateClusterWorkflowTemplate(namespaced, clusterWide, &clusterTemplate, nil, options)
	case is("CronWorkflow", &cron):
		return validate.ValidateCronWorkflow(context.Background(), namespaced, clusterWide, &cron, nil)
	}
	return fmt.Errorf("no kind of Argo's can hold:\n%s", document)
}

func TestArgosValidatorAcceptsEveryKindOfOutput(t *testing.T) {
	w := parallelWorld(t)
	examples := filepath.Join(stack.Root(), "examples")
	w.kubectl("apply -f " + examples + "/gates/checks.yaml")
	documents := []string{strings.Split(w.syncdag("templates", 0), "---\n")[1]}
	for _, input := range []string{examples + "/app-of-apps", examples + "/gates/apps --config " + examples + "/gates/appgraph.yaml"} {
		for _, kind := range []string{"Workflow", "WorkflowTemplate", "ClusterWorkflowTemplate", "CronWorkflow --schedule=@daily", "WorkflowTemplate --trigger binding"} {
			for _, mode := range []string{"", "--inline", "--steps controller", "--image example.com/s:1 --timeout 5m --prune --max-failures 2"} {
				out, err := cluster.Run("", "syncdag", strings.Fields("generate "+input+" --kind "+kind+" "+mode)...)
				w.must(err)
				documents = append(documents, strings.Split(out, "---\n")[0])
			}
		}
	}
	for _, document := range documents {
		if err := argoLint(document); err != nil {
			t.Fatalf("%v:\n%s", err, document)
		}
	}
	if argoLint(strings.Replace(documents[1], "template: plan", "template: nothing", 1)) == nil {
		t.Error("the validator accepts anything")
	}
}

// `go install module@version` refuses a module that has a replace or an exclude.
func TestModuleCanBeInstalled(t *testing.T) {
	command := exec.Command("go", "mod", "edit", "-json")
	command.Dir = stack.Root()
	out, err := command.Output()
	if err != nil || strings.Contains(string(out), `"Replace": [`) || strings.Contains(string(out), `"Exclude": [`) {
		t.Errorf("%v\n%s", err, out)
	}
}
