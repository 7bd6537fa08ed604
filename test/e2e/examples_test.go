package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncdag/syncdag/test/stack"
)

// example is a world whose repository is one of the examples. Its workloads have no prefix.
type example struct {
	*world
	name  string
	edges []stack.Edge
}

// newExample takes the order to expect as chains, such as "a b c".
func newExample(t *testing.T, name string, chains ...string) *example {
	t.Helper()
	e := &example{world: newWorld(t), name: name}
	var err error
	e.repo, err = cluster.NewExample(name)
	e.must(err)
	e.observer = cluster.Observe(t.Context(), nil,
		schema.GroupVersionKind{Group: "scheduling.k8s.io", Version: "v1", Kind: "PriorityClass"},
		schema.GroupVersionKind{Group: "kyverno.io", Version: "v1", Kind: "ClusterPolicy"},
		schema.GroupVersionKind{Group: "postgres.example.com", Version: "v1", Kind: "Cluster"})
	for _, chain := range chains {
		names := strings.Fields(chain)
		for i := range names[1:] {
			e.edges = append(e.edges, stack.Edge{From: names[i], To: names[i+1]})
		}
	}
	t.Cleanup(func() {
		if t.Failed() {
			status, _ := cluster.Run("", "syncdag", "status", name)
			t.Log(status)
		}
		e.kubectl("delete appgraph --ignore-not-found " + name)
		e.kubectl("delete applications --wait=false -l example=" + name)
	})
	return e
}

// sharing is for examples that several tests use: it also removes the workloads.
func (e *example) sharing(namespaces string) *example {
	e.Cleanup(func() {
		e.kubectl("delete appgraph --ignore-not-found " + e.name)
		e.kubectl("delete applications -l example=" + e.name)
		for namespace := range strings.FieldsSeq(namespaces) {
			e.kubectl("delete deployments --all -n " + namespace)
		}
	})
	return e
}

func (e *example) path(name string) string { return filepath.Join(e.repo.Dir, name) }

func (e *example) read(name string) string {
	e.Helper()
	content, err := os.ReadFile(e.path(name))
	e.must(err)
	return string(content)
}

func (e *example) changeAll() {
	e.must(e.repo.Replace(`release: "1"`, `release: "2"`))
	e.commitFiles()
}

func (e *example) wantReleased(release int) {
	e.Helper()
	for _, edge := range e.edges {
		e.eventually(edge.To+" to be ready", func() bool {
			last := e.observer.Last(edge.To)
			return last.Release == release && last.Ready.Order != 0
		})
	}
	crossings := e.observer.Crossings(e.edges, nil)
	if wrong := stack.OutOfOrder(crossings); len(wrong) > 0 || len(crossings) != release*len(e.edges) {
		e.Errorf("%d edges crossed, and out of order: %v", len(crossings), wrong)
	}
}

// twiceByWorkflow bootstraps with a generated workflow, and runs it again after a commit that no one has noticed.
func (e *example) twiceByWorkflow(apply, generate string) {
	e.Helper()
	e.kubectl("apply -f " + e.path(apply))
	workflow := e.syncdag("generate "+generate, 0)
	e.awaitWorkflow(e.submit(workflow), wfv1.WorkflowSucceeded)
	e.wantReleased(1)
	e.changeAll()
	e.awaitWorkflow(e.submit(workflow), wfv1.WorkflowSucceeded)
	e.wantReleased(2)
	e.wantSameGraph(e.path(apply), "example="+e.name)
}

// twiceByController does the same with the example's AppGraph. Argo CD notices the commit for the last apps first.
func (e *example) twiceByController(root string, last ...string) {
	e.Helper()
	e.kubectl("apply -f " + e.path("appgraph.yaml"))
	e.wantReleased(1)
	e.awaitReady(e.name)
	e.changeAll()
	e.kubectl("annotate --overwrite applications " + strings.Join(last, " ") + " argocd.argoproj.io/refresh=normal")
	e.wantReleased(2)
	e.awaitReady(e.name)
	e.wantSameGraph(e.path(root), "example="+e.name)
}

func TestExampleKyverno(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "kyverno", "priority-classes kyverno kyverno-policies", "kyverno overprovisioner")
	e.twiceByWorkflow("apps", "--steps runner "+e.path("apps"))
}

func TestExamplePostgres(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "postgres", "postgres-operator orders-db")
	e.twiceByWorkflow("apps", "--inline "+e.path("apps"))
}

func TestExampleIngress(t *testing.T) {
	long(t)
	t.Parallel()
	t.Run("generated", func(t *testing.T) {
		e := newExample(t, "ingress", "cert-manager ingress-controller").sharing("cert-manager ingress")
		e.twiceByWorkflow("apps", "-o json --parallelism 1 "+e.path("apps"))
	})
	t.Run("hand-written", func(t *testing.T) {
		e := newExample(t, "ingress", "cert-manager ingress-controller").sharing("cert-manager ingress")
		e.kubectl("apply -f " + e.path("apps"))
		e.awaitWorkflow(e.submit(e.read("hand-written.yaml")), wfv1.WorkflowSucceeded)
		e.wantReleased(1)
	})
	t.Run("with the argocd CLI", testArgoCDCLI)
}

func TestExampleBranches(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "branches", "r1 r2 r3", "r1 r4 r5")
	e.twiceByWorkflow("apps", "--steps runner "+e.path("apps"))
	for i, fast := range e.observer.Rollouts("r3") {
		if slow := e.observer.Rollouts("r4")[i]; fast.Changed.Order > slow.Ready.Order {
			t.Errorf("release %d of r3 waited for r4", fast.Release)
		}
	}
}

const applicationHealth = `resource.customizations.health.argoproj.io_Application: |
    local health = {status = "Progressing"}
    if obj.status ~= nil and obj.status.health ~= nil and obj.status.health.status ~= nil then
      health.status = obj.status.health.status
    end
    return health`

// withSettings changes argocd-cm for the rest of a test, which must not be parallel.
func (w *world) withSettings(patch string) {
	w.Helper()
	_, err := cluster.Run("", "kubectl", "patch", "configmap", "argocd-cm", "--patch", patch)
	w.must(err)
	w.Cleanup(func() { w.must(cluster.ResetArgoCDSettings()) })
}

func testAppOfApps(t *testing.T, lua bool) {
	for _, by := range []string{"workflow", "controller"} {
		t.Run(by, func(t *testing.T) {
			e := newExample(t, "app-of-apps", "secrets gateway shop").sharing("nested")
			if lua {
				e.withSettings("data:\n  " + applicationHealth)
			}
			if by == "workflow" {
				e.twiceByWorkflow("root.yaml", e.repo.Dir)
			} else {
				e.kubectl("apply -f " + e.path("root.yaml"))
				e.twiceByController("root.yaml", "shop", "gateway")
			}
			// The commit changed gateway's spec and its files, which must arrive in one sync.
			e.wantText(e.kubectl("-n nested get deployment gateway -o jsonpath={.metadata.annotations}"), `spec-release":"2"`)
			if generation := e.kubectl("-n nested get deployment gateway -o jsonpath={.metadata.generation}"); generation != "2" {
				t.Errorf("gateway is at generation %s, want 2", generation)
			}
		})
	}
}

func TestExampleAppOfAppsWithHealthCheck(t *testing.T) {
	long(t)
	testAppOfApps(t, true)
}

func TestExampleAppOfApps(t *testing.T) {
	long(t)
	t.Parallel()
	testAppOfApps(t, false)
}

func TestExampleSelfManaged(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "self-managed", "dns mesh")
	e.kubectl("apply -f " + e.path("apps/bootstrap.yaml"))
	e.twiceByController("apps/bootstrap.yaml", "mesh")
	e.awaitWorkflow(e.submit(e.syncdag("generate "+e.repo.Dir, 0)), wfv1.WorkflowSucceeded)
}

func TestExampleOperatorSet(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "operator-set", "queue-operator billing-queue dispatcher", "queue-operator email-queue dispatcher")
	t.Cleanup(func() { e.kubectl("delete applicationset queues") })
	e.kubectl("apply -f " + e.path("apps"))
	e.twiceByController("apps", "dispatcher")
}

// eastAndWest selects the clusters of addClusters. Other tests add and remove their own at any time.
const eastAndWest = "{matchLabels: {shared: east-and-west}}"

// addClusters registers the one API server under two more names.
func (w *world) addClusters() {
	for _, name := range []string{"east", "west"} {
		w.apply(`apiVersion: v1
kind: Secret
metadata: {name: ` + name + `, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, shared: east-and-west}}
stringData:
  name: ` + name + `
  server: "` + cluster.Config.Host + `?` + name + `"
  config: '{"bearerToken": "` + cluster.Config.BearerToken + `", "tlsClientConfig": {"insecure": true}}'`)
	}
}

func TestExampleFleet(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "fleet", "cache-operator-east cache-east", "cache-operator-west cache-west")
	e.addClusters()
	t.Cleanup(func() { e.kubectl("delete -f " + e.path("apps")) })
	e.kubectl("apply -f " + e.path("apps"))
	e.twiceByController("apps", "cache-east", "cache-west")
	if e.observer.Last("cache-east").Changed.Order > e.observer.Last("cache-operator-west").Ready.Order {
		t.Error("the east cluster waited for the west cluster's operator")
	}
}
