package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/order/packed"
)

// twoSets is YAML of two ApplicationSets, the second after the first. Their apps are like the world's.
func twoSets(size int) string {
	var sets []string
	for set, annotations := range map[string]string{"first": "", "second": `argocd.argoproj.io/depends-on: "applicationset:@-first"`} {
		var elements []string
		for i := range size {
			elements = append(elements, fmt.Sprintf("{app: %s%d}", set, i))
		}
		sets = append(sets, `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @-`+set+`, namespace: argocd}
spec:
  generators: [{list: {elements: [`+strings.Join(elements, ", ")+`]}}]
  template:
    metadata: {name: "@-{{app}}", annotations: {`+annotations+`}}
    spec: {project: @, source: {repoURL: "$REPO", path: "{{app}}"}, destination: {name: in-cluster, namespace: @}}
`)
	}
	return strings.Join(sets, "---\n")
}

func TestAPIServerTakesAThousandAppsInEveryKindAndMode(t *testing.T) {
	long(t)
	w := newWorld(t, randomGraph(rand.New(rand.NewPCG(1, 2)), 1000)...)
	for _, name := range w.names {
		w.write("tangle/"+name+".yaml", w.manifest(name))
	}
	w.write("sets/sets.yaml", twoSets(500))
	for folder, warning := range map[string]string{"tangle": "[nesting-adds-waits]", "sets": ""} {
		w.syncdag("generate "+w.repo.Dir+"/"+folder, 0, warning)
		for _, flags := range []string{"", "--kind WorkflowTemplate --steps controller", "--kind ClusterWorkflowTemplate --trigger binding", "--kind CronWorkflow --schedule=@daily --inline"} {
			generated := w.tool("syncdag", strings.Fields("generate "+w.repo.Dir+"/"+folder+" "+flags)...)
			_, err := cluster.Run(generated, "kubectl", "create", "--dry-run=server", "--validate=false", "-o", "name", "-f", "-")
			w.must(err)
		}
	}
}

// The names are long, so that few apps fill a Workflow.
func TestNestedRunWithPackedDependenciesKeepsTheOrder(t *testing.T) {
	long(t)
	const size = 101
	var first, declarations []string
	name := func(set string, i int) string {
		return fmt.Sprintf("%s-%d-of-a-set-whose-names-are-as-long-as-can-be", set, i)
	}
	for i := range size {
		first = append(first, name("first", i))
	}
	for i := range size {
		declarations = append(declarations, first[i], name("second", i)+":"+strings.Join(first, ","))
	}
	w := newWorld(t, declarations...)
	w.commit()
	w.createAll(len(w.names), func(i int) string { return w.manifest(w.names[i]) })
	defer func(usual time.Duration) { patience = usual }(patience)
	patience = 10 * time.Minute
	generated := w.syncdag("generate --live -l world=@ --steps controller", 0, "packed:plan", "stage-2")
	w.awaitWorkflow(w.submit(generated), wfv1.WorkflowSucceeded)
	w.wantOrder()
}

func TestStepTakesPackedDependenciesFromItsPlan(t *testing.T) {
	w := parallelWorld(t, "a", "b")
	w.start()
	needs := packed.Pack(map[string][]string{"argocd/" + w.full("b"): {"argocd/" + w.full("a")}})
	w.tool("syncdag", "step", "plan", "--plan", w.id, "--apps", w.full("a")+","+w.full("b"), "--order", packed.Pack(nil)+" "+needs)
	w.syncdag("step sync-and-wait --app @-b --plan @ --depends-on packed:plan --timeout 5s", 1, "waits for argocd/@-a")
}
