package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/test/stack"
)

// twoWaves has the apps low and high.
func twoWaves(t *testing.T) *world {
	t.Helper()
	w := heldWorld(t, "low", "high")
	w.inWaves(2)
	return w
}

func TestSelfHealWaitsForNoLowerWave(t *testing.T) {
	w := twoWaves(t)
	w.adoptAll(`"grace":"1s"`)
	w.apps["low"].fails = true
	w.push("low")
	w.awaitState("low", v1alpha1.StateFailed, "Degraded")
	w.kubectl("-n @ delete deployment @-high")
	w.eventually("the Deployment to come back", func() bool { return w.uid("deployment @-high") != "" })
}

func TestALeftoverThatKeepsItsAppUnwellIsPruned(t *testing.T) {
	long(t)
	t.Parallel()
	for name, manifest := range map[string]string{
		"a paused Deployment": deployment("extra", 1, &app{deployment: "paused: true"}),
		"a broken ApplicationSet": `{apiVersion: argoproj.io/v1alpha1, kind: ApplicationSet, metadata: {name: @, namespace: argocd},
  spec: {generators: [{git: {repoURL: "$REPO-missing", revision: main, directories: [{path: "*"}]}}], template: {metadata: {name: x}, spec: {project: @, destination: {}}}}}`,
	} {
		t.Run(name, func(t *testing.T) {
			w := heldWorld(t, "a", "b:a")
			w.adoptAll(`"grace":"4s"`)
			w.write("a/extra.yaml", manifest)
			w.push()
			w.eventually("a to be unwell", func() bool {
				health := w.live("a").Status.Health.Status
				return health == argoapi.Suspended || health == argoapi.Degraded
			})
			w.remove("a/extra.yaml")
			w.push("b")
			w.awaitReleased()
			if w.uid("deployment extra") != "" || w.exists("applicationset @") {
				t.Error("it is not pruned")
			}
		})
	}
}

func TestARemovalThatIsRevertedInMidDeletionComesBack(t *testing.T) {
	w := heldWorld(t, "a")
	w.apps["a"].policy = "{automated: {prune: true}}"
	w.write("a/extra.yaml", extraConfig)
	w.adoptAll()
	first := w.uid(extra)
	w.setFinalizers(extra, `["example.com/operator"]`)
	w.remove("a/extra.yaml")
	w.push()
	w.eventually("the deletion", func() bool { return w.kubectl("-n @ get "+extra+" -o jsonpath={.metadata.deletionTimestamp}") != "" })
	w.write("a/extra.yaml", extraConfig)
	w.push()
	time.Sleep(quiet)
	w.setFinalizers(extra, "null")
	w.eventually("it to come back", func() bool { return !slices.Contains([]string{"", first}, w.uid(extra)) })
	w.awaitReady("@")
}

func TestAChangeOfManagedNamespaceMetadataIsApplied(t *testing.T) {
	w := heldWorld(t, "a")
	withTeam := func(team string) string {
		return "{automated: {prune: true, selfHeal: true}, syncOptions: [CreateNamespace=true], managedNamespaceMetadata: {labels: {team: " + team + "}}}"
	}
	w.apps["a"].policy = withTeam("red")
	w.adoptAll()
	w.apps["a"].policy = withTeam("blue")
	w.writeChild("a")
	w.push()
	w.eventually("the label", func() bool { return w.kubectl("get namespace @ -o jsonpath={.metadata.labels.team}") == "blue" })
	w.awaitReleased()
}

func TestAChildThatIsOverriddenByHandShipsWithItsSiblings(t *testing.T) {
	w := twoWaves(t)
	w.rootPolicy = "{automated: {prune: true}}"
	w.adoptAll()
	w.write("trial/deployment.yaml", deployment("@-low", 1, &app{}))
	w.write("trial/extra.yaml", extraConfig)
	w.write("root/extra.yaml", "{apiVersion: v1, kind: ConfigMap, metadata: {name: of-root}}")
	w.push()
	w.eventually("the root's sync", func() bool { return w.uid("configmap of-root") != "" })
	w.awaitReleased()
	w.patch("low", `{"spec":{"source":{"path":"trial"}}}`)
	w.patch("high", `{"spec":{"source":{"path":"high/."}}}`)
	w.eventually("the override to ship", func() bool { return w.uid(extra) != "" })
	w.awaitState("high", v1alpha1.StateReleased, "")
	w.push("high")
	w.awaitCurrent("high")
}

func TestALowerWaveThatIsStuckDeletingHoldsUpNothing(t *testing.T) {
	w := twoWaves(t)
	w.adoptAll()
	w.setFinalizers("deployment @-low", `["example.com/never"]`)
	t.Cleanup(func() { w.setFinalizers("deployment @-low", "null") })
	w.kubectl("delete application @-low --wait=false")
	w.commit("high")
	w.notice("root", "high")
	w.awaitCurrent("high")
}

func TestADependencyThatIsScaledByHandHoldsUpNothing(t *testing.T) {
	w := heldWorld(t, "db", "web:db")
	w.apps["db"].policy, w.apps["db"].deployment = "{automated: {}}", "replicas: 1"
	w.adoptAll()
	w.kubectl("-n @ scale deployment @-db --replicas 2")
	w.eventually("the difference", func() bool { return w.live("db").Differs(false) })
	w.push("web")
	w.awaitCurrent("web")
}

func TestStalledNamesTheCommandThatPassesALowerWaveOver(t *testing.T) {
	long(t)
	t.Parallel()
	for name, breakLow := range map[string]func(*world){
		"its folder is gone": func(w *world) { w.must(os.RemoveAll(filepath.Join(w.repo.Dir, "low"))) },
		"its claim waits for a consumer": func(w *world) {
			w.write("low/claim.yaml", `{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {name: data, annotations: {`+stack.Fails+`: "true"}},
  spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Mi}}}}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := twoWaves(t)
			w.adoptAll(`"overrides":[{"apps":{"names":["@-low"]},"timeout":"5s"}]`)
			breakLow(w)
			w.push("high")
			var command []string
			w.eventually("Stalled to name a command", func() bool {
				command = namedCommand.FindStringSubmatch(meta.FindStatusCondition(w.appGraph("@").Status.Conditions, v1alpha1.ConditionStalled).Message)
				return command != nil
			})
			w.wantAt(1, "high")
			w.syncdag(command[1], 0)
			w.awaitCurrent("high")
			w.push("high")
			w.awaitCurrent("high")
		})
	}
}

func TestAServiceIsRenamedWithItsNodePort(t *testing.T) {
	w := heldWorld(t, "a", "b:a")
	writeService := func(name string) {
		w.write("a/service.yaml", "{apiVersion: v1, kind: Service, metadata: {name: "+name+"}, spec: {type: NodePort, ports: [{port: 80, nodePort: 30022}]}}")
	}
	writeService("old")
	w.adoptAll()
	writeService("new")
	w.push("b")
	w.awaitReleased()
	if w.uid("service new") == "" || strings.Contains(w.kubectl("get events --field-selector reason=AppFailed,involvedObject.name=@ -o name"), w.id) {
		t.Error("the Service is missing, or a failure was reported")
	}
}
