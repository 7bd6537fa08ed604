package e2e

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/test/stack"
)

func (w *world) readFile(path ...string) string {
	w.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	w.must(err)
	return string(content)
}

// actionJob does what GitHub's runner does with action.yml.
type actionJob struct {
	*world
	checkout, temp string
	// env is added to the runner's own variables.
	env []string
}

func (w *world) newActionJob() *actionJob {
	w.Helper()
	job := &actionJob{world: w, checkout: w.TempDir(), temp: w.TempDir()}
	_, err := w.repo.Git("clone", "--quiet", w.repo.URL, job.checkout)
	w.must(err)
	return job
}

type actionInputs map[string]string

var inputExpression = regexp.MustCompile(`\$\{\{ inputs\.(\w+) \}\}`)

// put replaces expressions as the runner does: as text, wherever they stand.
func (inputs actionInputs) put(text string) string {
	return inputExpression.ReplaceAllStringFunc(text, func(expression string) string {
		return inputs[inputExpression.FindStringSubmatch(expression)[1]]
	})
}

// use runs the action, checks its exit code, and returns its log, which must have the parts.
func (j *actionJob) use(inputs actionInputs, code int, parts ...string) string {
	j.Helper()
	var action struct {
		Runs struct {
			Steps []struct {
				Run string
				Env map[string]string
			}
		}
	}
	j.must(yaml.Unmarshal([]byte(j.readFile(stack.Root(), "action.yml")), &action))
	step := action.Runs.Steps[0]
	ctx, cancel := context.WithTimeout(j.Context(), 3*patience)
	defer cancel()
	command := exec.CommandContext(ctx, "bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", inputs.put(step.Run))
	command.Dir = j.checkout
	command.Env = append(cluster.Env(), "GITHUB_ACTION_PATH="+stack.Root(), "RUNNER_TEMP="+j.temp)
	for _, name := range []string{"GITHUB_OUTPUT", "GITHUB_PATH", "GITHUB_STEP_SUMMARY"} {
		command.Env = append(command.Env, name+"="+filepath.Join(j.temp, name))
	}
	for name, value := range step.Env {
		command.Env = append(command.Env, name+"="+inputs.put(value))
	}
	command.Env = append(command.Env, j.env...)
	log, err := command.CombinedOutput()
	if got := command.ProcessState.ExitCode(); got != code {
		j.Fatalf("%v exited %d, want %d: %v\n%s", inputs, got, code, err, log)
	}
	j.wantText(string(log), parts...)
	return string(log)
}

func TestTheActionAndItsExamplePassActionlint(t *testing.T) {
	w := parallelWorld(t)
	actionlint, err := stack.Actionlint()
	w.must(err)
	action := w.readFile(stack.Root(), "action.yml")
	example := w.readFile(stack.Root(), "examples", "pull-request", "syncdag.yaml")
	// actionlint reads only an action that is local. Its steps it checks only in a workflow, with the same inputs.
	_, inputs, _ := strings.Cut(action, "\ninputs:\n")
	inputs, _, _ = strings.Cut(inputs, "\noutputs:\n")
	_, steps, _ := strings.Cut(action, "\n  steps:\n")
	indent := func(text string) string { return regexp.MustCompile(`(?m)^`).ReplaceAllString(text, "    ") }
	asWorkflow := "on:\n  workflow_dispatch:\n    inputs:\n" + indent(inputs) + "\njobs:\n  steps:\n    runs-on: ubuntu-latest\n    steps:\n" + indent(steps)
	local := strings.ReplaceAll(example, "OWNER/syncdag@COMMIT", "./")
	w.must(w.repo.Write("action.yml", action))
	lint := func(workflow string) (string, error) {
		w.must(w.repo.Write(".github/workflows/check.yaml", workflow))
		command := exec.Command(actionlint)
		command.Dir = w.repo.Dir
		findings, err := command.CombinedOutput()
		return string(findings), err
	}
	for _, workflow := range []string{local, asWorkflow} {
		if findings, err := lint(workflow); err != nil {
			t.Errorf("%v\n%s", err, findings)
		}
	}
	if findings, _ := lint(strings.Replace(local, "command:", "comand:", 1)); !strings.Contains(findings, `input "comand" is not defined`) {
		t.Errorf("actionlint did not read action.yml:\n%s", findings)
	}
}

func TestTheActionLintsAndComparesAndKeepsItsInputsText(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	const folder = "my apps; touch ran $(touch ran) *"
	for _, name := range w.names {
		w.write(folder+"/"+name+".yaml", w.manifest(name))
	}
	w.commit()
	job := w.newActionJob()
	job.use(actionInputs{"command": "lint"}, 0)
	job.use(actionInputs{"command": "lint", "paths": folder + "/a.yaml\n" + folder + "/b.yaml\n"}, 0)
	alone := actionInputs{"command": "lint", "paths": folder + "/b.yaml"}
	log := job.use(alone, 1, "@-a")
	if marks := regexp.MustCompile(`(?s)^::stop-commands::(\w{32})\n.*\n::(\w{32})::\n$`).FindStringSubmatch(log); marks == nil || marks[1] != marks[2] {
		t.Errorf("the runner would obey what is printed, or obey nothing afterwards:\n%s", log)
	}
	alone["flags"] = "--external=wait"
	job.use(alone, 0)

	changed := deployment(w.full("b"), 2, w.apps["b"])
	w.must(os.WriteFile(filepath.Join(job.checkout, "b", "deployment.yaml"), []byte(changed), 0o600))
	job.use(actionInputs{"command": "diff"}, 2, "needs the input base")
	job.env = []string{"GITHUB_BASE_REF=main"}
	job.use(actionInputs{"command": "diff"}, 0)
	report := strings.TrimSpace(strings.TrimPrefix(w.readFile(job.temp, "GITHUB_OUTPUT"), "report="))
	w.wantText(w.readFile(report), "@-b", "its manifests change")
	w.wantText(w.readFile(job.temp, "GITHUB_STEP_SUMMARY"), w.readFile(report))

	const code = `"; touch ran; $(touch ran) "`
	job.use(actionInputs{"command": code}, 2, "must be lint, diff or wait")
	job.use(actionInputs{"command": "diff", "base": code}, 2, "$(touch ran)")
	job.use(actionInputs{"command": "lint", "flags": code}, 2, "$(touch ran)")
	job.use(actionInputs{"command": "lint", "paths": "--help"}, 2, "--help")
	if _, err := os.Stat(filepath.Join(job.checkout, "ran")); err == nil {
		t.Error("the shell ran an input")
	}
}

func TestTheActionWaitsForTheWorkflowsCommit(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap("grace: 1s")
	commit := w.commit()
	job := w.newActionJob()
	job.env = []string{"GITHUB_SHA=" + commit}
	job.use(actionInputs{"command": "wait", "graph": w.id}, 0, "@-a is released at "+commit[:7])
	w.apps["a"].fails = true
	job.use(actionInputs{"command": "wait", "graph": w.id, "revision": w.commit()}, 1, "Degraded")
}
