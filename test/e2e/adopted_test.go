package e2e

// These have the set-up that `syncdag init` makes: automated apps under a hold, chosen by parents, with their project in git.

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/api/meta"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

const pruning = "{automated: {prune: true, selfHeal: true}}"

// writeProject puts the world's project into the root's folder, with further fields of its spec.
func (w *world) writeProject(fields string) {
	w.write("root/project.yaml", `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: @, namespace: argocd},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}], `+fields+`}}`)
}

// writeChild puts an app into the root's folder. Its resources go when it does.
func (w *world) writeChild(name string) {
	w.write("root/"+name+".yaml", strings.Replace(w.manifest(name), "labels:", "finalizers: [resources-finalizer.argocd.argoproj.io], labels:", 1))
}

// autoSyncedShop has Argo CD deploy the world's apps by itself, under a root with that sync policy.
func (w *world) autoSyncedShop(rootPolicy string) {
	w.Helper()
	for _, name := range w.names {
		w.apps[name].policy = cmp.Or(w.apps[name].policy, pruning)
		w.writeChild(name)
	}
	w.writeProject("")
	w.apps["root"], w.names = &app{policy: rootPolicy}, append(w.names, "root")
	w.commit()
	w.create("root")
	w.Cleanup(func() { _, _ = cluster.Run("", "kubectl", "delete", "appgraph", "--wait=false", w.id) })
	w.awaitAutoSynced()
}

// byRootAlone is the selection that `syncdag init` writes in a cluster that has no other test's apps.
const byRootAlone = `"selector":null,"parents":["@-root"]`

const gateBeforeProd = `"overrides":[{"apps":{"names":["@-prod"]},"before":[{"template":"approve"}]}]`

// editGraph merges fields, which are JSON, into the spec.
func (w *world) editGraph(fields string) {
	w.Helper()
	w.tool("kubectl", "patch", "appgraph", w.id, "--type", "merge", "-p", w.expand(`{"spec":{`+fields+`}}`))
}

// adoptShop returns a commit that waits at the gate of prod.
func (w *world) adoptShop(rootPolicy string) (waiting string) {
	w.Helper()
	w.autoSyncedShop(rootPolicy)
	w.syncdag("init -l world=@ --name @", 0)
	w.editGraph(byRootAlone + "," + gateBeforeProd)
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.awaitReady("@")
	return w.offer("staging", "prod")
}

func gatedShop(t *testing.T) (w *world, waiting string) {
	t.Helper()
	w = parallelWorld(t, "staging", "prod:staging")
	return w, w.adoptShop(pruning)
}

// wantKeptOut gives auto-sync its chance at the apps, which must stay at the first release.
func (w *world) wantKeptOut(names ...string) {
	w.Helper()
	w.notice(names...)
	time.Sleep(quiet)
	w.wantAt(1, names...)
}

func (w *world) awaitAutoSyncOf(name string) {
	w.Helper()
	w.awaitCurrent(name)
	if by := w.live(name).LastOperation().Initiator(); by != "auto-sync" {
		w.Errorf("%s was synced by %s", name, by)
	}
}

func (w *world) awaitNote(text string) {
	w.Helper()
	w.eventually("Ordered to be true, and say "+text, func() bool {
		ordered := meta.FindStatusCondition(w.appGraph("@").Status.Conditions, v1alpha1.ConditionOrdered)
		return ordered.Status == "True" && strings.Contains(ordered.Message, w.expand(text))
	})
}

// forget leaves an app out of what the world commits and waits for.
func (w *world) forget(name string) {
	w.names = slices.DeleteFunc(w.names, func(other string) bool { return other == name })
}

func (w *world) approveAndAwait(commit string) {
	w.Helper()
	w.awaitAsking(commit)
	w.approveAtGate("prod", "")
	w.awaitReleased()
}

func TestChildrenKeepTheirHoldAndRecordsWhileTheRootDoesNotParse(t *testing.T) {
	w, _ := gatedShop(t)
	released := w.record("prod").Revisions
	w.write("root/typo.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: [")
	w.commitFiles()
	w.notice()
	w.awaitState("root", v1alpha1.StateInvalid, "ComparisonError")
	w.wantKeptOut("prod")
	w.wantText(w.windows(), "@-prod", "@-staging")
	if record := w.record("prod"); !slices.Equal(record.Revisions, released) {
		t.Errorf("the record of prod is now %+v", record)
	}
	w.remove("root/typo.yaml")
	mended := w.commitFiles()
	w.notice()
	w.approveAndAwait(mended)
}

func TestHoldStaysBesideAnAllowWindow(t *testing.T) {
	w, _ := gatedShop(t)
	for apps, meaning := range map[string]string{"another": "matches no held app", "@-prod": "people can sync argocd/@-prod by hand while it is closed"} {
		w.kubectl(`patch appproject @ --type json -p [{"op":"add","path":"/spec/syncWindows/0","value":{"kind":"allow","schedule":"*\u0020*\u0020*\u0020*\u0020*","duration":"1h","applications":["` + apps + `"]}}]`)
		w.awaitNote(meaning)
		w.wantKeptOut("prod")
		w.wantText(w.windows(), "syncdag-hold:argocd/@")
		w.kubectl(`patch appproject @ --type json -p [{"op":"test","path":"/spec/syncWindows/0/kind","value":"allow"},{"op":"remove","path":"/spec/syncWindows/0"}]`)
	}
}

func freeze(schedule string) string {
	return fmt.Sprintf(`syncWindows: [{kind: deny, schedule: %q, duration: 1h, applications: ["@-staging"]}]`, schedule)
}

func TestHoldOutlastsAFreezeThatIsCommittedToItsProject(t *testing.T) {
	w, _ := gatedShop(t)
	w.writeProject(freeze("* * * * *"))
	w.apps["new"] = &app{after: []string{"prod"}, policy: pruning}
	w.writeChild("new")
	w.commit("new")
	w.notice()
	w.awaitNote("only the admission policy holds some apps, as argocd/@-root applies the windows of project @ from git")
	w.commit("staging")
	w.notice()
	w.awaitState("staging", v1alpha1.StateWaiting, "waits for a sync window")
	w.wantKeptOut("prod")
	w.wantAt(2, "staging")
	w.wantAt(0, "new")
	w.awaitState("root", v1alpha1.StateReleased, "")
	w.syncdag("lint --live @", 0)

	w.writeProject(freeze(closedSchedule()))
	w.names = append(w.names, "new")
	thawed := w.commitFiles()
	w.notice()
	w.approveAndAwait(thawed)
	for _, name := range w.names {
		if last := w.live(name).LastOperation(); !last.Ours() {
			t.Errorf("%s was synced by %s", name, last.Initiator())
		}
	}

	w.writeProject("")
	w.offer("prod")
	w.eventually("the window to be back, and the policy's refusal gone", func() bool {
		return strings.Contains(w.windows(), w.full("prod")) && !hasRefusal(w.live("prod"))
	})
}

func hasRefusal(app *argoapi.Application) bool {
	return slices.ContainsFunc(app.Status.Conditions, func(condition argoapi.Condition) bool { return condition.Type == "SyncError" })
}

// It takes the admission policy away from every test.
func TestWithNoPolicyAChangeToTheProjectWaits(t *testing.T) {
	w := newWorld(t, "staging", "prod:staging")
	w.kubectl("delete validatingadmissionpolicybinding syncdag-hold")
	t.Cleanup(func() { w.syncdag("install", 0) })
	w.adoptShop(pruning)
	w.wantChecked("the admission policy syncdag-hold cannot be found")
	w.writeProject(freeze(closedSchedule()))
	w.commitFiles()
	w.notice()
	w.awaitState("root", v1alpha1.StateWaiting, "would rewrite project @")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionOrdered, "HoldIncomplete"), "is not in force")
	w.wantKeptOut("prod")
	w.syncdag("install", 0)
	w.awaitNote("only the admission policy holds")
	w.wantKeptOut("prod")
}

func TestAChildThatIsTakenOutStaysAsItIsUntilItIsPruned(t *testing.T) {
	w := parallelWorld(t, "db", "staging:db", "prod:staging")
	w.write("db/extra.yaml", extraConfig)
	w.adoptShop(pruning)
	w.remove("root/db.yaml")
	w.remove("db/extra.yaml")
	commit := w.commit("db", "staging")
	w.notice()
	w.awaitAsking(commit)
	w.wantKeptOut("db", "prod")
	w.kubectl("-n @ get configmap @-extra")
	w.forget("db")
	w.approveAtGate("prod", "")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "PruneStalled"), "keeps Application @-db")
	w.editGraph(`"pruneAnyway":["@-db"]`)
	w.eventually("the app and its hold to be gone", func() bool { return !w.exists("application @-db") && !strings.Contains(w.windows(), w.full("db")) })
}

func (w *world) rename(from, to string) {
	renamed := *w.apps[from]
	renamed.source = `source: {repoURL: "$REPO", targetRevision: main, path: "` + from + `"}`
	w.apps[to] = &renamed
	w.remove("root/" + from + ".yaml")
	w.writeChild(to)
}

func TestARenamedChildKeepsItsResourcesAndEscapesNoGate(t *testing.T) {
	w := parallelWorld(t, "cache", "staging", "prod:staging")
	w.adoptShop(pruning)
	const identities = "-n @ get deployments -o jsonpath={.items[*].metadata.uid}"
	before := w.kubectl(identities)
	w.rename("cache", "redis")
	w.rename("prod", "live")
	w.commitFiles()
	w.notice()
	w.awaitState("live", v1alpha1.StateRunning, "it takes the place of argocd/@-prod, and after this release it will lack that one's gate approve")
	w.awaitState("redis", v1alpha1.StateReleased, "")
	w.wantKeptOut("prod")

	w.approveAtGate("live", "")
	w.eventually("the old apps to be gone", func() bool { return !w.exists("application @-cache @-prod") })
	w.awaitReady("@")
	w.wantAt(2, "prod")
	if after := w.kubectl(identities); after != before {
		t.Errorf("the Deployments were %s, and are %s", before, after)
	}
}

func (w *world) rejectProd() {
	w.Helper()
	w.approveAtGate("prod", "--reject --reason risky")
	w.awaitState("prod", v1alpha1.StateFailed, "rejected by")
}

func TestDeletingAnAppGraphDeploysNoRejectedCommitUnasked(t *testing.T) {
	w, rejected := gatedShop(t)
	w.rejectProd()
	w.kubectl("delete appgraph @ --wait=false")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "DeletionWaits"), "argocd/@-prod at "+rejected[:7], "risky", "syncdag unhold @")
	w.syncdag("unhold @", 1, "argocd/@-prod at "+rejected[:7], "nothing was changed")
	w.wantKeptOut("prod")
	w.syncdag("unhold @ --yes", 0, "auto-sync has these back")
	w.awaitAutoSyncOf("prod")
	w.eventually("the AppGraph to go", func() bool { return !w.exists("appgraph @") })
}

// It asks uninstall, which must see no other test's AppGraphs.
func TestUninstallRefusesARejectedCommitAndAnAppGraphInGit(t *testing.T) {
	w := newWorld(t, "staging", "prod:staging")
	rejected := w.adoptShop(pruning)
	w.rejectProd()
	w.syncdag("uninstall --yes", 1, "nothing was changed", "argocd/@-prod at "+rejected[:7], "syncdag unhold")

	w.write("root/graph.yaml", `{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @, namespace: argocd}, spec: {parents: ["@-root"], hold: {}}}`)
	w.commitFiles()
	w.notice()
	w.eventually("the root to apply the AppGraph", func() bool { return w.appGraph("@").Annotations["argocd.argoproj.io/tracking-id"] != "" })
	w.beginIn(w.repo.Dir, "uninstall --yes").ends(1, "nothing was changed", "argocd/@-root applies AppGraph @ from", "in root/graph.yaml")
	w.wantKeptOut("prod")
}

func TestARefusedAppGraphKeepsItsOwnHoldAndNoOther(t *testing.T) {
	w, _ := gatedShop(t)
	w.editGraph(`"workflow":{"namespace":"typo"}`)
	w.awaitCondition("@", v1alpha1.ConditionStalled, "InvalidSpec")
	w.apps["theirs"] = &app{policy: pruning}
	w.commit("theirs")
	w.create("theirs")
	w.awaitAutoSyncOf("theirs")
	w.wantKeptOut("prod")
	w.editGraph(`"hold":null`)
	w.awaitAutoSyncOf("prod")
	if windows := w.windows(); strings.Contains(windows, "syncdag") {
		t.Errorf("the hold is left: %s", windows)
	}
}

func TestAppsThatDropOutOfTheSelectionStayHeldUntilTheyAreNamed(t *testing.T) {
	long(t)
	t.Parallel()
	for name, dropOut := range map[string]func(*world){
		"a mistyped parent":   func(w *world) { w.editGraph(`"parents":["@-rot"]`) },
		"an excluded app":     func(w *world) { w.editGraph(`"exclude":[{"names":["@-prod"]}]`) },
		"a root that is gone": func(w *world) { w.kubectl("delete application @-root") },
		"a root that does not prune": func(w *world) {
			w.remove("root/prod.yaml")
			w.commitFiles()
			w.notice()
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t, "staging", "prod:staging")
			w.adoptShop("{automated: {}}")
			dropOut(w)
			w.wantText(w.awaitCondition("@", v1alpha1.ConditionStalled, "HoldStalled"), "argocd/@-prod", "spec.holdExcept")
			w.wantKeptOut("prod")
			w.editGraph(`"holdExcept":["@-prod"]`)
			w.awaitAutoSyncOf("prod")
		})
	}
}

func TestAnExportedAppGraphIsAdoptedAndCanBeMendedFromGit(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	w.autoSyncedShop(pruning)
	exported := w.syncdag("init -l world=@ --name @ --export", 0, "syncdag resume @")
	exported = strings.Replace(exported, "  workflow: {}\n", "", 1)
	commitGraph := func(fields string) {
		w.write("root/graph.yaml", strings.Replace(exported, "spec:\n", "spec:\n  "+fields+"\n", 1))
		w.commitFiles()
		w.notice("root")
	}
	commitGraph("")
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "NotHeld")
	w.syncdag("lint "+w.repo.Dir+"/root", 0)
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.commit()
	w.notice()
	w.awaitReleased()
	if last := w.live("prod").LastOperation(); !last.Ours() || w.appGraph("@").Spec.Suspend {
		t.Fatalf("prod was synced by %s, or the AppGraph is suspended again", last.Initiator())
	}

	commitGraph("suspend: true")
	w.eventually("the suspension", func() bool {
		return w.appGraph("@").Spec.Suspend && w.live("root").Status.Sync.Status == "Synced" && w.record("root").Run == 0
	})
	w.beginIn(w.repo.Dir, "resume @").ends(1, "self-heal would suspend it again", "root/graph.yaml")
	w.commit("staging")
	commitGraph("workflow: {namespace: typo}")
	w.awaitCondition("@", v1alpha1.ConditionStalled, "InvalidSpec")
	w.wantAt(2, "staging")
	commitGraph("")
	w.notice()
	w.awaitReleased()
}

func TestNoRunFromFilesPassesTheGatesUnlessItIsToldTo(t *testing.T) {
	w, _ := gatedShop(t)
	w.must(os.Symlink("root", filepath.Join(w.repo.Dir, w.id)))
	const hotfix = " --app @-prod --ignore-dependencies --reason INC-1"
	w.beginIn(w.repo.Dir, "run @"+hotfix).ends(2, "@ is both an AppGraph and a path")
	w.beginIn(w.repo.Dir, "teardown @ --yes").ends(2, "@ is both an AppGraph and a path")
	w.beginIn(w.repo.Dir, "run ./root"+hotfix).ends(2, "argocd/@-prod is behind a gate", "--ignore-gates")
	w.syncdag("step sync-and-wait --app @-prod", 1, "is behind a gate")
	for _, steps := range []string{"pod", "runner", "controller"} {
		workflow := w.submit(w.syncdag("generate "+w.repo.Dir+"/root --steps "+steps, 0))
		w.wantText(w.awaitWorkflow(workflow, wfv1.WorkflowFailed), "✖ @-prod", "is behind a gate")
	}
	w.wantKeptOut("prod")
	w.beginIn(w.repo.Dir, "run ./root --ignore-gates"+hotfix).ends(0)
	w.awaitCurrent("prod")
}

func TestALapseGoesPastNoGate(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod:staging")
	w.adoptShop(pruning)
	w.editGraph(`"hold":{"lapseAfter":"4s"}`)
	w.eventually("a window that lapses", func() bool { return strings.Count(w.windows(), "syncdag-hold") == 2 })
	w.stopController()
	w.commit("staging", "prod")
	w.eventually("auto-sync to take over", func() bool {
		w.notice()
		return w.current("staging")
	})
	w.wantKeptOut("prod")
}

func (w *world) writeSet(names ...string) {
	w.write("root/set.yaml", `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @, namespace: argocd, labels: {world: @}}
spec:
  generators: [{list: {elements: [{app: `+strings.Join(names, "}, {app: ")+`}]}}]
  template:
    metadata: {name: "@-{{app}}", labels: {world: @}, annotations: {argocd.argoproj.io/depends-on: "@-prod"}}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: "{{app}}"}
      destination: {server: "https://kubernetes.default.svc", namespace: @}
      syncPolicy: `+pruning)
}

func TestTheNewAppOfASetIsHeldAndTeardownListsAllThatGoes(t *testing.T) {
	long(t)
	w := parallelWorld(t, "staging", "prod:staging")
	w.apps["east"], w.apps["west"] = &app{}, &app{}
	w.writeSet("east")
	w.commit("east", "west")
	w.adoptShop(pruning)
	w.writeSet("east", "west")
	commit := w.commitFiles()
	w.notice()
	w.awaitState("west", v1alpha1.StateWaiting, "waits for argocd/@-prod")
	w.wantKeptOut("east")
	w.wantAt(0, "west")
	w.approveAndAwait(commit)
	w.awaitCurrent("west")
	if west := w.live("west"); !west.LastOperation().Ours() || hasRefusal(west) {
		t.Errorf("west was synced by %s, and has %v", west.LastOperation().Initiator(), west.Status.Conditions)
	}

	config := filepath.Join(t.TempDir(), "graph.yaml")
	w.must(os.WriteFile(config, []byte(w.expand("apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nspec: {parents: [@-root]}")), 0o600))
	w.syncdag("teardown --live --yes --config "+config, 2, "would also delete argocd/@-east, argocd/@-west", "ApplicationSet @")
	// Argo CD keeps a project while it has apps, and an app needs its project to be deleted.
	// Self-heal would have the root track it again.
	w.syncdag("suspend @", 0)
	w.remove("root/project.yaml")
	w.kubectl("annotate appproject @ argocd.argoproj.io/tracking-id-")
	w.commitFiles()
	w.notice()
	w.syncdag("teardown @ --yes", 0, "first: ApplicationSet argocd/@\n1. argocd/@-east, argocd/@-west\n2. argocd/@-prod\n")
	if left := w.kubectl("get applications,applicationsets -l world=@ -o name") + w.kubectl("-n @ get deployments -o name"); left != "" {
		t.Errorf("these are left: %s", left)
	}
}

func TestARenamedAppGraphTakesTheHoldOverBeforeTheOldOneGoes(t *testing.T) {
	w, waiting := gatedShop(t)
	w.approveAndAwait(waiting)
	renamed := w.expand(`{"apiVersion":"syncdag.io/v1alpha1","kind":"AppGraph","metadata":{"name":"@-new","namespace":"argocd"},
		"spec":{"startSuspended":true,"hold":{},"parents":["@-root"],` + gateBeforeProd + `}}`)
	if out, err := cluster.Run(renamed, "kubectl", "create", "-f", "-"); err != nil {
		t.Fatal(out, err)
	}
	w.Cleanup(func() { _, _ = cluster.Run("", "kubectl", "delete", "appgraph", "--wait=false", w.id+"-new") })
	w.tool("kubectl", "delete", "appgraph", "--wait=false", w.id)
	w.awaitCondition("@", v1alpha1.ConditionStalled, "DeletionWaits")
	w.syncdag("resume @-new", 0)
	w.tool("kubectl", "wait", "--for=delete", "--timeout=60s", "appgraph/"+w.id)
	w.commit("prod")
	w.notice()
	w.awaitCondition("@-new", v1alpha1.ConditionOrdered, "Ordered")
	time.Sleep(quiet)
	w.wantAt(2, "prod")
}
