package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"golang.org/x/crypto/bcrypt"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

const prometheusPassword = "open-sesame"

// prometheus is a real one that asks for a password. It scrapes what the test sets, and its Secret has the world's name.
type prometheus struct {
	metrics atomic.Value
	url     string
	process *exec.Cmd
}

func (w *world) startPrometheus(metrics string) *prometheus {
	program, err := stack.Prometheus()
	w.must(err)
	hash, err := bcrypt.GenerateFromPassword([]byte(prometheusPassword), bcrypt.MinCost)
	w.must(err)
	address, _ := stack.FreeAddress()
	p, dir := &prometheus{url: "http://" + address}, w.TempDir()
	p.metrics.Store(metrics)
	target := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprintln(out, p.metrics.Load()) }))
	w.Cleanup(target.Close)
	for name, content := range map[string]string{
		"prometheus.yml": "scrape_configs: [{job_name: shop, scrape_interval: 1s, static_configs: [{targets: ['" + target.Listener.Addr().String() + "']}]}]",
		"web.yml":        "basic_auth_users: {gate: '" + string(hash) + "'}",
	} {
		w.must(os.WriteFile(filepath.Join(dir, name), []byte(content), 0o600))
	}
	p.process = exec.CommandContext(w.Context(), program, "--web.listen-address", address, "--web.config.file", "web.yml")
	p.process.Dir = dir
	w.must(p.process.Start())
	w.Cleanup(func() { _ = p.process.Wait() })
	w.kubectl("-n syncdag create secret generic @ --from-literal username=gate --from-literal password=" + prometheusPassword + " --from-literal url=" + p.url)
	return p
}

// callLibrary submits a Workflow that calls one template. The parameters are names and values in turn.
func (w *world) callLibrary(template string, parameters ...string) (workflow string) {
	var arguments []string
	for i := 0; i < len(parameters); i += 2 {
		arguments = append(arguments, fmt.Sprintf("{name: %s, value: %q}", parameters[i], parameters[i+1]))
	}
	return w.submit(w.expand(`---
{apiVersion: argoproj.io/v1alpha1, kind: Workflow, metadata: {generateName: @-, namespace: syncdag}, spec: {
  serviceAccountName: syncdag-step, entrypoint: main, templates: [{name: main, dag: {tasks: [{
    name: gate, templateRef: {name: syncdag, template: ` + template + `, clusterScope: true},
    arguments: {parameters: [{name: target, value: argocd/@}, ` + strings.Join(arguments, ", ") + `]}}]}}]}}`))
}

func TestPrometheusPassesOnlyOnData(t *testing.T) {
	w := parallelWorld(t)
	p := w.startPrometheus(`errors{v="1.0+a"} 0` + "\n" + `errors{v="1x00a"} 7` + "\n" + `errors{v="q\"}"} 3`)
	ask := func(query, timeout string, more ...string) string {
		return w.callLibrary("prometheus", append([]string{"query", query, "max", "1", "duration", "2s", "interval", "1s", "timeout", timeout}, more...)...)
	}
	// The others need the data that this one waits for.
	w.awaitWorkflow(ask(`errors{v=~"$revision"}`, "1m", "secret", "@", "release-revision", "1.0+a"), wfv1.WorkflowSucceeded)
	for name, want := range map[string]string{
		ask(`max(errors{v="$revision"})`, "1m", "secret", "@", "release-revision", `q"}`): "the query is 3, above the max of 1",
		ask(`sum(erors) or vector(0)`, "2s", "secret", "@"):                               "no data: none of the query's metrics",
		ask(`min(errors) / min(errors)`, "2s", "secret", "@"):                             "no data: the query is NaN",
		ask(`errors[1m]`, "1m", "secret", "@"):                                            "gives a range",
		ask(`errors + *`, "1m", "secret", "@"):                                            "refuses the query",
		ask(`errors`, "1m", "url", p.url):                                                 "denies access",
		ask(`errors`, "1m", "secret", "@-none"):                                           "does not exist",
	} {
		w.wantText(w.awaitWorkflow(name, wfv1.WorkflowFailed), want)
	}
	if strings.Contains(w.kubectl("-n syncdag get workflow,pod -o yaml"), prometheusPassword) {
		t.Error("the password is in a Workflow or a pod")
	}

	// The server goes on answering from a sample that is never renewed.
	p.metrics.Store(fmt.Sprint("frozen 0 ", time.Now().UnixMilli()))
	frozen := ask("frozen", "6s", "secret", "@")
	w.wantText(w.awaitWorkflow(frozen, wfv1.WorkflowFailed), "timed out: waits for newer data")
	w.must(p.process.Process.Kill())
	w.wantText(w.awaitWorkflow(ask("up", "1s", "secret", "@"), wfv1.WorkflowFailed), "timed out: no answer from Prometheus")
}

const quickQuery = `"secret":"@","max":"1","duration":"1s","interval":"1s","timeout":"1m"`

func TestAQueryJudgesTheNewRevisionOfAnApp(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	const gate = `overrides: [{apps: {names: [@-a]}, after: [{template: prometheus, parameters: {` + quickQuery +
		`, query: 'errors{app="$app", version="$short_revision", cluster="$cluster"}'}}]}]`
	errorsAt := func(commit string, value int) string {
		return fmt.Sprintf("errors{app=%q, version=%q, cluster=\"in-cluster\"} %d\n", w.full("a"), commit[:7], value)
	}
	good := errorsAt(w.start(), 0)
	p := w.startPrometheus(good)
	w.write("gates.yaml", "{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, spec: {selector: {matchLabels: {world: @}}, "+gate+"}}")
	w.run("--steps local --config "+w.repo.Dir+"/gates.yaml", 0, "3 succeeded")

	p.metrics.Store(good + errorsAt(w.commit(), 5))
	w.manage(gate)
	w.notice()
	w.awaitState("a", v1alpha1.StateFailed, "is 5, above the max of 1; its log: `kubectl -n syncdag logs @-")
	w.wantAt(1, "b")
	_, command, _ := strings.Cut(w.record("a").Message, "`kubectl -n syncdag logs ")
	pod, _, _ := strings.Cut(command, "`")
	w.kubectl("-n syncdag get pod " + pod)
}

func TestARingsQueryMustHoldOnEachCluster(t *testing.T) {
	long(t)
	t.Parallel()
	f := newFleet(t, []string{"a"}, "c1:canary", "c2:canary", "c3:prod")
	p := f.startPrometheus("")
	f.adoptFleet(ring("canary") + "," + ring("prod"))
	gate := `"after":[{"template":"prometheus","parameters":{` + quickQuery + `,"query":"max(errors{c=\"$cluster\",v=\"$revision\"})"}}]`
	f.editGraph(`"rings":[` + ring("canary", gate) + "," + ring("prod") + "]")
	p.metrics.Store(f.expand(fmt.Sprintf("errors{c=\"@-c1\",v=%q} 0\nerrors{c=\"@-c2\",v=%[1]q} 4", f.ship())))
	f.awaitRing("canary", "cluster @-c2: the query is 4")
	f.wantAt(1, f.on("c3")...)
}

func TestKubeletMountsTheSecretOfAQuery(t *testing.T) {
	long(t)
	needKubelet(t)
	w := parallelWorld(t)
	// Nothing listens on the pod's own loopback, so the error shows that the Secret was read.
	w.kubectl("-n syncdag create secret generic @ --from-literal url=http://127.0.0.1:9090")
	name := w.callLibrary("prometheus", "query", "up", "min", "1", "duration", "1s", "interval", "1s", "timeout", "1s", "secret", "@")
	w.wantText(w.awaitWorkflow(name, wfv1.WorkflowFailed), "no answer from Prometheus", "127.0.0.1:9090")
}
