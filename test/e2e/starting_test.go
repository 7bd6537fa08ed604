package e2e

// These are the traps in starting a sync.

import (
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

const (
	syncA       = "step sync-and-wait --app @-a "
	planA       = "step plan --plan @ --apps @-a "
	extraConfig = "{apiVersion: v1, kind: ConfigMap, metadata: {name: @-extra}}"
	automated   = "{automated: {prune: true, selfHeal: true}}"
)

func (w *world) remove(path string) { w.must(os.Remove(filepath.Join(w.repo.Dir, path))) }

func TestSyncInheritsNothingFromTheLastOperation(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("a/extra.yaml", extraConfig)
	w.start()
	w.syncByHand("a", `{"prune":true,"resources":[{"kind":"ConfigMap","name":"@-extra"}]}`)
	w.syncdag(syncA, 0)
	w.awaitCurrent()
	live := w.live("a")
	if asked := live.LastOperation().Operation; asked.Sync.Prune || asked.Sync.Resources != nil || asked.InitiatedBy.Username != argoapi.Username || !live.LastOperation().Ours() {
		t.Errorf("our operation is %+v", asked)
	}
}

func TestSyncCopiesOptionsAndAnEndlessRetryMeetsTheDeadline(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].policy = "{syncOptions: [Validate=false], retry: {limit: -1, backoff: {duration: 1s, factor: 1}}}"
	w.write("a/unknown.yaml", "{apiVersion: nothing.example.com/v1, kind: Nothing, metadata: {name: x}}")
	w.start()
	w.notice()
	w.syncdag(syncA+"--timeout 12s", 1, "timed out: argocd/@-a is syncing")
	w.eventually("the operation to be terminated", func() bool { w.notice(); return w.live("a").LastOperation().Failed() })
	if asked := w.live("a").LastOperation().Operation; asked.Retry.Limit != -1 || len(asked.Sync.SyncOptions) != 1 {
		t.Errorf("our operation is %+v", asked)
	}
}

func TestSpecEditDuringASyncIsNotMixedIn(t *testing.T) {
	w := parallelWorld(t, "a")
	w.hook("a", "PreSync", "6s", false)
	w.write("other/deployment.yaml", deployment("@-a", 99, &app{}))
	w.start()
	step := w.begin(syncA)
	step.awaitSaying("hook")
	w.patch("a", `{"spec":{"source":{"path":"other"}}}`)
	step.ends(1, "superseded", "spec changed")
	w.awaitCurrent()
}

func TestEverySourceIsPinnedAndAChartAtItsVersion(t *testing.T) {
	w := parallelWorld(t, "a")
	charts := t.TempDir()
	server := httptest.NewServer(http.FileServer(http.Dir(charts)))
	defer server.Close()
	publish := func(version, values string) {
		w.write("chart/Chart.yaml", "{apiVersion: v2, name: web, version: "+version+"}")
		w.write("chart/templates/c.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: web}\ndata: {is: 'chart {{ .Chart.Version }} with {{ .Values.colour }}'}")
		w.write("values.yaml", "colour: "+values)
		w.tool("helm", "package", w.repo.Dir+"/chart", "-d", charts)
		w.tool("helm", "repo", "index", charts)
	}
	w.apps["a"].source = `sources: [{repoURL: "` + server.URL + `", chart: web, targetRevision: "1.*", helm: {valueFiles: [$values/values.yaml], valuesObject: {off: false}}},
    {repoURL: "$REPO", targetRevision: main, ref: values}, {repoURL: "$REPO", targetRevision: main, path: a}]`
	publish("1.0.0", "red")
	w.start()
	w.syncdag(planA, 0)
	publish("1.1.0", "blue")
	w.commit()
	w.syncdag(syncA+"--plan @", 0)
	w.wantText(w.kubectl("-n @ get configmap web -o yaml"), "chart 1.0.0 with red")
	w.wantAt(1, "a")

	w.syncdag("step refresh --hard=true --app @-a", 0, "OutOfSync at 1.1.0")
	w.syncdag(syncA, 0)
	w.wantText(w.kubectl("-n @ get configmap web -o yaml"), "chart 1.1.0 with blue")
	w.wantAt(2, "a")
}

func TestPruningNeverEmptiesAnApp(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("a/extra.yaml", extraConfig)
	w.write("a/README", "keeps the folder")
	w.start()
	w.syncdag(syncA, 0)
	w.remove("a/extra.yaml")
	w.commitFiles()
	w.syncdag(syncA, 0) // a leftover is tolerated, and stays
	w.kubectl("-n @ get configmap @-extra")
	w.wantSyncs(1)

	w.syncdag(syncA+"--prune=true", 0)
	if left := w.kubectl("-n @ get configmap @-extra --ignore-not-found"); left != "" {
		t.Errorf("not pruned: %s", left)
	}
	w.remove("a/deployment.yaml")
	w.commitFiles()
	w.syncdag(syncA+"--prune=true", 1, "pruning would delete all of it")
	w.kubectl("-n @ get deployment @-a")
}

func TestAutomatedAppIsOnlyWaitedFor(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].policy, w.apps["a"].readyAfter = automated, "2s"
	w.start()
	w.run("", 0)
	w.commit()
	w.run("", 0)
	w.awaitCurrent()
	w.wantOrder()
	if by := w.live("a").LastOperation().Initiator(); by != "auto-sync" {
		t.Errorf("a was synced by %s", by)
	}
}

func TestSomeoneElsesOperationIsNotOverwritten(t *testing.T) {
	w := parallelWorld(t, "a")
	w.hook("a", "PreSync", "5s", false)
	commit := w.start()
	w.syncdag(planA, 0)
	w.patch("a", `{"operation":{"initiatedBy":{"username":"admin"},"sync":{"revision":"`+commit+`"}}}`)
	w.syncdag(syncA+"--plan @", 0, "is being synced by admin")
	w.wantSyncs(1)
	if w.live("a").LastOperation().Ours() || !w.current("a") {
		t.Error("the step did not simply wait for the other sync")
	}
}

func TestKubernetesRBACIsTheBoundary(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.kubectl("-n syncdag create serviceaccount @")
	w.kubectl("-n syncdag create rolebinding @ --role syncdag-step --serviceaccount syncdag:@")
	w.run("--service-account @", 1, "forbidden")
	w.wantAt(0, "a")
	for _, action := range []string{"get secrets -n argocd", "delete applications -n argocd", "patch appprojects -n argocd", "create pods -n syncdag"} {
		if answer, _ := cluster.Run("", "kubectl", strings.Fields("auth can-i --as system:serviceaccount:syncdag:syncdag-step "+action)...); answer != "no\n" {
			t.Errorf("may a step %s? %s", action, answer)
		}
	}
}

func TestStepWaitsForItsSyncWindowAndItsDependencies(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.start()
	w.syncdag("step sync-and-wait --app @-b --depends-on @-a --timeout 9s", 1, "timed out: argocd/@-b waits for argocd/@-a, which is OutOfSync")
	w.setWindow("deny", "* * * * *")
	step := w.begin(syncA)
	step.awaitSaying("waits for a sync window")
	w.wantAt(0, "a", "b")
	w.kubectl(`patch appproject @ --type merge -p {"spec":{"syncWindows":null}}`)
	step.ends(0)
}

// setWindow adds a window that Argo CD would let a sync like ours through.
func (w *world) setWindow(kind, schedule string) {
	w.Helper()
	if w.kubectl("get appproject @ -o jsonpath={.spec.syncWindows}") == "" {
		w.kubectl(`patch appproject @ --type merge -p {"spec":{"syncWindows":[]}}`)
	}
	w.tool("kubectl", "patch", "appproject", w.id, "--type", "json", "-p",
		`[{"op":"add","path":"/spec/syncWindows/-","value":{"kind":"`+kind+`","schedule":"`+schedule+`","duration":"2m","manualSync":true,"applications":["*"]}}]`)
}

// It kills every pod on the node.
func TestLostPodIsRetriedAndAdoptsItsSync(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.hook("a", "PreSync", "4s", false)
	w.start()
	name := w.submit(w.syncdag("generate --live -l world=@", 0))
	w.eventually("the sync to start", func() bool { return w.live("a").LastOperation().InFlight() })
	if cluster.Node.KillPods() == 0 {
		t.Fatal("no pod was running")
	}
	w.awaitWorkflow(name, wfv1.WorkflowSucceeded)
	w.wantSyncs(1)
	w.wantOrder()
}

func TestSyncOfAHeldAppWithSeveralSourcesInheritsNothing(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].source = `sources: [{repoURL: "$REPO", targetRevision: main, path: a}, {repoURL: "$REPO", targetRevision: main, path: more}]`
	w.write("more/extra.yaml", extraConfig)
	w.bootstrap()
	w.automate()
	w.syncByHand("a", `{"prune":true,"resources":[{"kind":"ConfigMap","name":"@-extra"}]}`)
	w.awaitReady("@")
	commit := w.commit()
	w.notice()
	w.awaitCurrent()
	w.awaitReady("@")
	last := w.live("a").LastOperation()
	if !last.Full() || !last.Ours() || !slices.Equal(last.SyncResult.Revisions, []string{commit, commit}) {
		t.Errorf("our operation is %+v", last)
	}
}
