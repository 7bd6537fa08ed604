package e2e

// These hold Argo CD to what a probe shows: a dry run, pinned to the deployed commit, that applies only what differs and runs no hooks.

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/test/stack"
)

// tasksNotValid is what a probe says of a cluster that does not answer, and also of a kind that is not served.
const tasksNotValid = "one or more synchronization tasks are not valid"

// isArgoCD2 goes by the variable, as a release that is built from source does not know its version.
func isArgoCD2() bool { return os.Getenv("ARGOCD") == "2.14" }

// operate starts an operation on app a, pinned to a commit for each of its sources, and returns how it has ended.
func (w *world) operate(commit string, adjust func(*argoapi.Operation)) *argoapi.OperationState {
	w.Helper()
	w.eventually("the operation to start", func() bool {
		app := w.live("a")
		operation := app.PinnedOperation("contract", "contract", slices.Repeat([]string{commit}, len(app.Sources())))
		adjust(operation)
		err := cluster.Client.Patch(w.Context(), app, app.StartPatch(operation))
		if !jsonpatch.Overtaken(err) {
			w.must(err)
		}
		return err == nil
	})
	var last *argoapi.OperationState
	touchAt := time.Now().Add(2 * time.Second)
	w.eventually("the operation to end", func() bool {
		app := w.live("a")
		if last = app.NewestOperation(); last.Pending() && time.Now().After(touchAt) {
			_ = cluster.Client.Patch(w.Context(), app, app.TouchPatch(time.Now())) // it is tried again
			touchAt = time.Now().Add(2 * time.Second)
		}
		return !last.InFlight()
	})
	return last
}

// deployPinned creates app a, syncs it to all that has been written, and returns that commit.
func (w *world) deployPinned() string {
	w.Helper()
	commit := w.start()
	if sync := w.operate(commit, func(*argoapi.Operation) {}); !sync.Succeeded() {
		w.Fatalf("the sync has failed: %s", sync.Message)
	}
	w.awaitShownReady("a")
	return commit
}

func (w *world) probe(commit string) *argoapi.OperationState {
	w.Helper()
	began := time.Now()
	result := w.operate(commit, func(operation *argoapi.Operation) {
		*operation = *w.live("a").ProbeOperation("contract", (&argoapi.OperationState{Operation: *operation}).Revisions(), began)
	})
	shown, err := json.Marshal(result)
	w.must(err)
	w.Logf("after %s: %s", time.Since(began).Round(10*time.Millisecond), shown)
	return result
}

// listedBy has "Kind name" for each resource of a result, and the status of one that is not Synced.
func listedBy(probe *argoapi.OperationState) (listed []string) {
	if probe.SyncResult != nil {
		for _, resource := range probe.SyncResult.Resources {
			listed = append(listed, strings.TrimSuffix(resource.Kind+" "+resource.Name+" "+resource.Status, " Synced"))
		}
	}
	slices.Sort(listed)
	return listed
}

// wantProbe tries again, as a probe compares with a cache of the cluster, which lags while CRDs come and go.
func (w *world) wantProbe(commit, phase string, listed ...string) (probe *argoapi.OperationState) {
	w.Helper()
	want := w.expand(phase + ": " + strings.Join(listed, ", "))
	w.must(stack.Poll(patience, func() error {
		probe = w.probe(commit)
		if got := probe.Phase + ": " + strings.Join(listedBy(probe), ", "); got != want {
			time.Sleep(time.Second)
			return fmt.Errorf("the probe has %q, want %q", got, want)
		}
		return nil
	}))
	return probe
}

func (w *world) writeConfig(name, annotations string) {
	w.write("a/"+name+".yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: "+name+", annotations: {"+annotations+"}}, data: {key: git}}")
}

func (w *world) driftConfig(name string) {
	w.Helper()
	w.kubectl(`-n @ patch configmap ` + name + ` -p {"data":{"key":"drift"}}`)
}

// moveOn leaves app a behind its branch.
func (w *world) moveOn() {
	w.Helper()
	w.commit()
	w.notice()
}

// holdByWindow comes before app a is created.
func (w *world) holdByWindow() {
	w.Helper()
	w.apps["a"].policy = automated
	window, err := json.Marshal(argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", ManualSync: true, Applications: []string{"*"}})
	w.must(err)
	w.tool("kubectl", "patch", "appproject", w.id, "--type", "merge", "-p", `{"spec":{"syncWindows":[`+string(window)+`]}}`)
}

func (w *world) liftWindow() {
	w.Helper()
	w.kubectl(`patch appproject @ --type merge -p {"spec":{"syncWindows":null}}`)
}

func TestTheProbeListsDriftAndRunsNoHook(t *testing.T) {
	w := parallelWorld(t, "a")
	w.hook("a", "PreSync", "100ms", false)
	w.writeConfig("edited", "")
	w.writeConfig("replaced", "argocd.argoproj.io/sync-options: Replace=true")
	w.writeConfig("forced", `argocd.argoproj.io/sync-options: "Replace=true,Force=true"`)
	w.writeConfig("same", "")
	deployed := w.deployPinned()
	const identities = "-n @ get jobs,configmaps -o jsonpath={.items[*].metadata.uid}"
	before := w.kubectl(identities)
	w.moveOn()

	quietProbe := w.wantProbe(deployed, "Succeeded")
	w.wantText(quietProbe.Message, "(no more tasks)")
	// Argo CD shows this as its last sync, and its stock notifications go by the phase and this revision. The probe carries the sync's hook.
	if app := w.live("a"); quietProbe.SyncResult.Revision != deployed || len(app.Hooks()) != 1 || app.Deployments() != 1 {
		t.Errorf("the last operation is to %s with the hooks %v, after %d syncs", quietProbe.SyncResult.Revision, app.Hooks(), app.Deployments())
	}

	w.driftConfig("edited")
	w.driftConfig("replaced")
	w.kubectl("-n @ delete deployment @-a")
	w.wantProbe(deployed, "Succeeded", "ConfigMap edited", "ConfigMap replaced", "Deployment @-a")
	if missing, edited := w.live("a").LastProbe().Drift(); len(missing) != 1 || len(edited) != 2 {
		t.Errorf("%v are taken for missing, and %v for edited", missing, edited)
	}
	values := w.kubectl("-n @ get configmap edited replaced -o jsonpath={.items[*].data.key}")
	if after := w.kubectl(identities); after != before || values != "drift drift" || w.exists("-n @ deployment @-a") {
		t.Errorf("the probe has changed something: the objects were %s and are %s, with %q", before, after, values)
	}

	w.driftConfig("forced")
	w.wantProbe(deployed, "Succeeded", "ConfigMap edited", "ConfigMap forced", "ConfigMap replaced", "Deployment @-a")
	if recreated := w.kubectl(identities) != before; recreated != isArgoCD2() {
		t.Errorf("that the dry run has deleted and recreated a resource with Force=true is %t", recreated)
	}
}

// A CRD that comes or goes can hold up all of Argo CD.
func TestTheProbeOfAnAppWithItsOwnCRD(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.write("a/crd.yaml", `{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: gauges.@.example.com}, spec: {
  group: @.example.com, scope: Namespaced, names: {kind: Gauge, plural: gauges},
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}]}}`)
	w.write("a/gauge.yaml", `{apiVersion: @.example.com/v1, kind: Gauge, metadata: {name: own}, spec: {size: 1}}`)
	w.write("a/role.yaml", `{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: @}}`)
	t.Cleanup(func() { w.kubectl("delete --ignore-not-found crd gauges.@.example.com") })
	deployed := w.deployPinned()
	w.moveOn()
	const crd = "CustomResourceDefinition gauges.@.example.com"
	var always []string
	if isArgoCD2() {
		// It lists every resource that has no namespace.
		always = []string{"ClusterRole @", crd}
	}
	w.wantProbe(deployed, "Succeeded", always...)
	w.kubectl(`-n @ patch gauges.@.example.com own --type merge -p {"spec":{"size":2}}`)
	w.wantProbe(deployed, "Succeeded", append(always, "Gauge own")...)
	w.kubectl("delete crd gauges.@.example.com")
	w.kubectl("delete clusterrole @")
	w.wantProbe(deployed, "Succeeded", "ClusterRole @", crd)
}

func TestTheProbeOfAResourceWhoseKindIsNotServed(t *testing.T) {
	w := parallelWorld(t, "a")
	w.deployPinned()
	const gauge = `{apiVersion: @.example.com/v1, kind: Gauge, metadata: {name: own, annotations: {%s}}}`
	w.write("a/gauge.yaml", fmt.Sprintf(gauge, ""))
	w.wantText(w.wantProbe(w.commitFiles(), "Failed", "Gauge own SyncFailed").Message, tasksNotValid)

	// Only the message tells this from an app that has all its resources.
	w.write("a/gauge.yaml", fmt.Sprintf(gauge, "argocd.argoproj.io/sync-options: SkipDryRunOnMissingResource=true"))
	w.wantText(w.wantProbe(w.commitFiles(), "Succeeded").Message, "(all tasks run)")
}

func TestTheProbeOfALargeAppInWaves(t *testing.T) {
	w := parallelWorld(t, "a")
	for i := range 100 {
		w.writeConfig(fmt.Sprint("config-", i), fmt.Sprintf(`argocd.argoproj.io/sync-wave: "%d"`, i%2))
	}
	deployed := w.deployPinned()
	w.moveOn()
	w.wantProbe(deployed, "Succeeded")
	w.kubectl("-n @ delete configmap config-0")
	w.driftConfig("config-99")
	w.wantProbe(deployed, "Succeeded", "ConfigMap config-0", "ConfigMap config-99")
}

func TestTheProbeOfTwoSourcesPinsTheValues(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].source = `sources: [{repoURL: "$REPO", targetRevision: main, path: chart, helm: {valueFiles: [$values/values.yaml]}},
    {repoURL: "$REPO", targetRevision: main, ref: values}]`
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	w.write("chart/templates/config.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: config}\ndata:\n  key: {{ .Values.key }}")
	w.write("values.yaml", "key: first")
	deployed := w.deployPinned()
	w.write("values.yaml", "key: second")
	w.moveOn()
	// With no revision here, the stock notifications' oncePer holds nothing back.
	if result := w.wantProbe(deployed, "Succeeded").SyncResult; result.Revision != "" || !slices.Equal(result.Revisions, []string{deployed, deployed}) {
		t.Errorf("the result names %q and %v", result.Revision, result.Revisions)
	}
	w.driftConfig("config")
	w.wantProbe(deployed, "Succeeded", "ConfigMap config")
}

func TestTheProbeAlwaysListsANamespaceWithManagedMetadata(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].policy = "{syncOptions: [CreateNamespace=true, ServerSideApply=true]}"
	deployed := w.deployPinned()
	w.moveOn()
	w.wantProbe(deployed, "Succeeded")
	w.patch("a", `{"spec":{"syncPolicy":{"managedNamespaceMetadata":{"labels":{"team":"git"}}}}}`)
	w.operate(deployed, func(*argoapi.Operation) {})
	w.wantProbe(deployed, "Succeeded", "Namespace @")
	w.kubectl("label namespace @ team=drift --overwrite")
	w.wantProbe(deployed, "Succeeded", "Namespace @")
	w.wantText(w.kubectl("get namespace @ -o jsonpath={.metadata.labels.team}"), "drift")
}

func TestTheProbePassesAHoldAndAutoSyncGoesOnAfterIt(t *testing.T) {
	w := parallelWorld(t, "a")
	w.holdByWindow()
	deployed := w.deployPinned()
	w.moveOn()
	w.wantProbe(deployed, "Succeeded")
	w.wantAt(1, "a")
	w.liftWindow()
	w.eventually("auto-sync to take the newer commit", func() bool { w.notice(); return w.current("a") })
	w.awaitAutoSyncOf("a")
}

// Auto-sync takes a probe for its own attempt at that commit.
func TestTheProbeOfACommitThatIsNotDeployedKeepsAutoSyncFromIt(t *testing.T) {
	w := parallelWorld(t, "a")
	w.holdByWindow()
	w.apps["a"].policy = "{automated: {}}"
	w.deployPinned()
	w.wantProbe(w.commit(), "Succeeded", "Deployment @-a")
	w.liftWindow()
	w.wantKeptOut("a")
	w.patch("a", `{"status":{"operationState":null}}`)
	w.eventually("auto-sync to take the commit", func() bool { w.notice(); return w.current("a") })
}

// deployElsewhere puts app a into a cluster of its own, whose name is the world's with -far.
func (w *world) deployElsewhere(prepare func()) (far *stack.Cluster, deployed string) {
	w.Helper()
	far, err := cluster.AddCluster(w.full("far"), "")
	w.must(err)
	w.Cleanup(func() { w.kubectl("delete secret cluster-@-far") })
	prepare()
	deployed = w.commit()
	w.apply(strings.Replace(w.manifest("a"), `server: "https://kubernetes.default.svc", namespace: @`, "name: @-far, namespace: @-far", 1))
	w.operate(deployed, func(*argoapi.Operation) {})
	w.awaitShownReady("a")
	w.wantProbe(deployed, "Succeeded")
	return far, deployed
}

// wantOnlyTheProbeToTell is for a cluster that does not answer.
func (w *world) wantOnlyTheProbeToTell(deployed string) {
	w.Helper()
	w.notice()
	if reason := w.live("a").NotReady(argoapi.Accept{}); reason != "" {
		w.Errorf("the status tells: %s", reason)
	}
	w.wantText(w.wantProbe(deployed, "Failed", "Deployment @-a SyncFailed").Message, tasksNotValid)
}

func TestTheProbeFailsWhereTheClusterRefuses(t *testing.T) {
	w := parallelWorld(t, "a")
	far, deployed := w.deployElsewhere(w.holdByWindow)
	far.Refuse()
	w.wantOnlyTheProbeToTell(deployed)

	// Auto-sync takes the failure for its own, and heals nothing until another operation has replaced that.
	w.must(far.Restore())
	w.liftWindow()
	w.kubectl("-n @-far delete deployment @-a")
	w.eventually("auto-sync to give up", func() bool { w.notice(); return hasRefusal(w.live("a")) })
	w.wantText(fmt.Sprint(w.live("a").Status.Conditions), "Failed", tasksNotValid)
	if w.exists("-n @-far deployment @-a") {
		t.Error("auto-sync has healed the app after a failed probe")
	}
	w.probe(deployed)
	w.eventually("auto-sync to heal the app", func() bool { w.notice(); return w.exists("-n @-far deployment @-a") })
}

func TestTheProbeFailsWhereTheClusterAnswers401(t *testing.T) {
	w := parallelWorld(t, "a")
	var token string
	_, deployed := w.deployElsewhere(func() {
		w.kubectl("-n @-far create serviceaccount argocd")
		w.kubectl("-n @-far create rolebinding argocd --clusterrole cluster-admin --serviceaccount @-far:argocd")
		token = strings.TrimSpace(w.kubectl("-n @-far create token argocd"))
		config := fmt.Sprintf(`{"bearerToken": %q, "tlsClientConfig": {"insecure": true}}`, token)
		w.tool("kubectl", "patch", "secret", "cluster-"+w.full("far"), "-p", fmt.Sprintf(`{"stringData":{"config":%q}}`, config))
	})
	w.kubectl("-n @-far delete serviceaccount argocd")
	w.eventually("the token to be refused", func() bool {
		time.Sleep(time.Second)
		_, err := cluster.Run("", "kubectl", "--token", token, "get", "--raw", "/api")
		return err != nil
	})
	w.wantOnlyTheProbeToTell(deployed)
}
