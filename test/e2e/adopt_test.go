package e2e

import (
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// automatedFamily has Argo CD deploy the world's apps by itself, as the children of a root.
func (w *world) automatedFamily() {
	w.Helper()
	for _, name := range w.names {
		if w.apps[name].policy == "" {
			w.apps[name].policy = automated
		}
		w.write("root/"+name+".yaml", w.manifest(name))
	}
	w.apps["root"], w.names = &app{policy: automated}, append(w.names, "root")
	w.commit()
	w.create("root")
	// The CRD may be gone by then.
	w.Cleanup(func() { _, _ = cluster.Run("", "kubectl", "delete", "appgraph", "--wait=false", w.id) })
}

// awaitAutoSynced waits until Argo CD is done with the apps.
func (w *world) awaitAutoSynced(names ...string) {
	w.Helper()
	w.awaitCurrent(names...)
	for _, name := range w.orAll(names) {
		w.awaitShownReady(name)
	}
}

// awaitShownReady asks for refreshes, as Argo CD can miss a workload's change and then looks again only after minutes.
func (w *world) awaitShownReady(name string) {
	w.Helper()
	const refreshEvery = 10 * time.Second
	refreshAt := time.Now().Add(refreshEvery)
	w.eventually(name+" to be Ready", func() bool {
		if time.Now().After(refreshAt) {
			w.notice(name)
			refreshAt = time.Now().Add(refreshEvery)
		}
		return w.live(name).NotReady(argoapi.Accept{}) == ""
	})
}

func (w *world) windows() string {
	return w.kubectl("get appproject @ -o jsonpath={.spec.syncWindows}")
}

func TestInitAndResumeAdoptAnAutomatedFamilyAndHoldItsNewApps(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "argo", "manual")
	w.apps["manual"].policy = noRetries
	w.write("argo/engine.yaml", deployment("@-workflow-controller", 1, &app{}))
	w.automatedFamily()
	w.awaitAutoSynced("root", "a", "b", "argo")

	w.wantText(w.syncdag("init --name @ "+w.repo.Dir+"/root", 0, "@-b", "after @-a"), "startSuspended: true", "hold: {}")
	w.syncdag("init -l world=@ --name @", 0, "after @-a", "and syncdag: @-argo", "run --app`: @-manual", "@-manual  Due", "is created, and suspended")
	w.syncdag("init -l world=@", 1, "in an AppGraph already")
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "NotHeld")
	if windows := w.windows(); windows != "" {
		t.Errorf("a suspended AppGraph has frozen its apps: %s", windows)
	}
	w.syncdag("resume @", 0)
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	w.observer = cluster.Observe(t.Context(), nil)

	w.apps["new"], w.names = &app{after: []string{"b"}, policy: automated}, append(w.names, "new")
	w.apps["b"].readyAfter = "3s"
	w.expectOrder("b", "new")
	w.write("root/new.yaml", w.manifest("new"))
	commit := w.commit("a", "b", "new", "argo")
	w.syncdag("wait @ --revision "+commit+" --app @-b,@-argo", 0)
	w.awaitCurrent("new")
	for name, held := range map[string]bool{"root": true, "a": true, "b": true, "new": true, "argo": false} {
		if last := w.live(name).LastOperation(); last.Ours() != held {
			t.Errorf("%s was synced by %s", name, last.Initiator())
		}
	}
	if w.observer.Last(w.full("new")).Changed.Order < w.observer.Last(w.full("b")).Ready.Order {
		t.Error("the new app did not wait for b")
	}
	w.wantSyncs(0, "manual")

	w.syncdag("unhold @", 0, "no longer has spec.hold", "auto-sync has these back")
	time.Sleep(quiet)
	if windows := w.windows(); strings.Contains(windows, "syncdag") {
		t.Errorf("the hold came back: %s", windows)
	}
}

func TestHoldLapsesWithNoController(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.apps["a"].policy = automated
	w.start()
	w.awaitAutoSynced()
	w.manage("hold: {lapseAfter: 10s}", "trigger: Manual")
	w.eventually("the hold", func() bool { return w.windows() != "" })
	w.commit()
	for range 5 {
		w.notice()
		time.Sleep(quiet)
	}
	w.wantAt(1, "a")
	w.stopController()
	w.eventually("auto-sync to take over", func() bool {
		w.notice()
		return w.current("a")
	})
}

// It asks uninstall, which must see no other test's holds.
func TestHoldInGitIsNamedAndNothingIsFrozen(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.bootstrap()
	w.automate()
	project := `{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: @, namespace: argocd},
  spec: {sourceRepos: ["*"], destinations: [{server: "*", namespace: "*"}], clusterResourceWhitelist: [{group: "*", kind: "*"}]`
	w.write("projects/project.yaml", project+",\n  syncWindows: "+w.windows()+"}}")
	w.commitFiles()
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: Application, metadata: {name: @-projects, namespace: argocd}, spec: {project: default,
  source: {repoURL: "$REPO", path: projects}, destination: {server: "https://kubernetes.default.svc"}, syncPolicy: {automated: {selfHeal: true}}}}`)
	t.Cleanup(func() { w.kubectl("delete application @-projects") })
	w.eventually("the project to be applied", func() bool { return w.live("projects").LastOperation().Succeeded() })

	w.syncdag("unhold @", 1, "argocd/@-projects puts the hold of project argocd/@ back", "- syncdag-hold:argocd/@")
	w.beginIn(w.repo.Dir, "uninstall --yes").ends(1, "nothing was changed", "projects/project.yaml:4:")
	w.commit()
	w.notice()
	w.awaitReleased()

	w.write("projects/project.yaml", project+"}}")
	w.commitFiles()
	w.notice("projects")
	w.eventually("the hold to go", func() bool { return w.windows() == "" })
	w.syncdag("unhold @", 0, "No app was held")
}

func TestExampleShop(t *testing.T) {
	long(t)
	t.Parallel()
	e := newExample(t, "shop")
	t.Cleanup(func() { e.kubectl("delete appgraph --ignore-not-found storefront") })
	e.kubectl("apply -f " + e.path("root.yaml") + " -f " + e.path("checks.yaml"))
	e.wantText(e.syncdag("init "+e.repo.Dir, 0), "name: storefront", "- storefront")
	e.eventually("auto-sync", func() bool { return e.observer.Last("shop-production").Ready.Order != 0 })
	e.syncdag("init -l example=shop", 0)
	e.kubectl("patch appgraph storefront --type merge --patch-file " + e.path("gates.yaml"))
	e.syncdag("resume storefront", 0)
	e.awaitCondition("storefront", v1alpha1.ConditionOrdered, "Ordered")
	e.changeAll()
	e.beginIn(e.repo.Dir, "wait --revision HEAD --app shop-staging").ends(0)
	e.eventually("the gate", func() bool {
		return strings.Contains(e.kubectl("get appgraph storefront"), "waits for a person to approve")
	})
	e.syncdag("approve shop-production", 0, "differs: Deployment shop-production")
	e.beginIn(e.repo.Dir, "wait storefront --revision HEAD").ends(0, "is released in 4 apps")
}
