package cli

import (
	"bytes"
	"encoding/json"
	"strings"
	"testing"
)

func syncdag(t *testing.T, stdin string, args ...string) (code int, stdout, stderr string) {
	t.Helper()
	t.Setenv("KUBECONFIG", t.TempDir()+"/none")
	t.Setenv("KUBERNETES_SERVICE_HOST", "")
	var out, diagnostics bytes.Buffer
	code = Execute(t.Context(), args, strings.NewReader(stdin), &out, &diagnostics)
	return code, out.String(), diagnostics.String()
}

const kyverno = " ../../examples/kyverno/apps"

func app(name, annotation string) string {
	return "---\napiVersion: argoproj.io/v1alpha1\nkind: Application\nmetadata:\n  name: " + name + "\n  annotations: {argocd.argoproj.io/" + annotation + "}\n"
}

func TestBadInputExitsTwoWithEveryFaultAndNothingOnStdout(t *testing.T) {
	faulty := app("a", "depends-on: b") + app("b", "depends-on: a") + app("c", "depends-on: aa") + app("d", "sync-wave: x") + app("d", "sync-wave: 1")
	for _, c := range []struct {
		command, stdin string
		want           []string
	}{
		{"generate -", faulty, []string{"stdin:12: cycle: argocd/a → argocd/b → argocd/a", "stdin:18: argocd/c depends on argocd/aa", "stdin:24: sync-wave", "stdin:26: argocd/d is defined twice"}},
		{"graph -", faulty, []string{"[cycle]", "[bad-wave]"}},
		{"generate -", "kind: Service", []string{"no Applications found"}},
		{"generate -", "kind: Application\n  x: [", []string{"stdin:2: broken YAML"}},
		{"generate", "", []string{"name files or folders"}},
		{"generate --live", "", []string{"no kubeconfig"}},
		{"generate --kind Job" + kyverno, "", []string{"use one of Workflow"}},
		{"generate --kind CronWorkflow" + kyverno, "", []string{"--schedule"}},
		{"generate --order-by size --timeout 5 --image {{x}} --name A" + kyverno, "", []string{"orderBy", "timeout", "workflow.image", "not a valid name"}},
		{"generate --config main.go" + kyverno, "", []string{"main.go"}},
		{"generate -l a=b" + kyverno, "", []string{"none of the 4 Applications is selected"}},
		{"lint nowhere", "", []string{"nowhere: cannot be read"}},
		{"templates --workflow-namespace a:b", "", []string{"not a valid namespace"}},
		{"step wait --app A", "", []string{"not an app's name"}},
		{"step wiat", "", []string{"unknown command"}},
		{"rollback --revision v1", "", []string{"exactly one --app", "use --to v1"}},
		{"rollback --app a --revision v1 --dry-run", "", []string{"none of --to, --dry-run and --all-at-once"}},
		{"rollback --app a --revision=", "", []string{"needs a commit"}},
		{"genrate", "", []string{"generate"}},
	} {
		code, stdout, stderr := syncdag(t, c.stdin, strings.Fields("syncdag "+c.command)...)
		for _, want := range c.want {
			if code != exitBadInput || stdout != "" || !strings.Contains(stderr, want) {
				t.Errorf("%s: exit %d, stdout %q, and want %q in:\n%s", c.command, code, stdout, want, stderr)
			}
		}
	}
}

func holding(fields string) string {
	return "---\napiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nmetadata: {name: g}\nspec: {selector: {}, hold: {}, " + fields + "}\n"
}

func TestResults(t *testing.T) {
	automated := app("a", "sync-wave: 1") + "spec: {syncPolicy: {automated: {}}}\n" + app("b", "sync-wave: 0")
	for _, c := range []struct {
		command, stdin string
		code           int
		stdout, stderr string
	}{
		{"syncdag generate -", automated, 0, "kind: Workflow", "warning: argocd/a has automated sync"},
		{"syncdag lint -", automated, 1, "[automated-runs-ahead]", "1 error, 0 warnings"},
		{"syncdag lint -", automated + holding(""), 0, "", "0 errors, 0 warnings"},
		{"syncdag lint -", automated + holding("holdExcept: [a]"), 1, "[automated-runs-ahead]", ""},
		{"syncdag lint - --ignore automated-runs-ahead -o json", automated, 0, `"findings": []`, ""},
		{"syncdag hold - --name g", automated, 0, "syncdag-hold:argocd/g", "do not sync while"},
		{"syncdag generate - --external wait -n cd", app("a", "depends-on: x"), 0, "template: wait", ""},
		{"syncdag generate -l example!=x --config ../../examples/kyverno/appgraph.yaml" + kyverno, "", 0, "generateName: kyverno-", ""},
		{"syncdag graph" + kyverno, "", 0, "critical path: priority-classes → kyverno → kyverno-policies", ""},
		{"syncdag graph -o dot" + kyverno, "", 0, "wave -20 comes after wave -25", ""},
		{"syncdag templates", "", 0, "kind: ClusterWorkflowTemplate", "is in no registry"},
		{"syncdag completion bash", "", 0, "__start_syncdag", ""},
		{"syncdag __complete graph -o m", "", 0, "mermaid", ""},
		{"/bin/kubectl-syncdag graph --help", "", 0, "kubectl syncdag graph PATH", ""},
		{"syncdag version", "", 0, "syncdag ", ""},
	} {
		if code, stdout, stderr := syncdag(t, c.stdin, strings.Fields(c.command)...); code != c.code || !strings.Contains(stdout, c.stdout) || !strings.Contains(stderr, c.stderr) {
			t.Errorf("%s: exit %d\n%s%s", c.command, code, stdout, stderr)
		}
	}
}

func TestEverythingThatPrintsDataTakesJSON(t *testing.T) {
	for _, command := range []string{"generate" + kyverno, "generate --trigger binding" + kyverno, "graph" + kyverno, "lint" + kyverno, "hold" + kyverno, "templates", "install --export", "version"} {
		if code, stdout, stderr := syncdag(t, "", strings.Fields("syncdag "+command+" -o json")...); code != 0 || !json.Valid([]byte(stdout)) {
			t.Errorf("%s: exit %d\n%s%s", command, code, stdout, stderr)
		}
	}
}
