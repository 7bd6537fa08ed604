package e2e

import (
	"slices"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestCommitReleasesUpstreamAndResyncsItsDependents(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "never:a", "other")
	w.bootstrap("overrides: [{apps: {names: [@-never]}, resync: Never}]")
	commit := w.commit("a")
	w.notice()
	w.eventually("b's resync", func() bool { return w.syncs("b") == 2 })
	w.awaitReleased()
	w.wantSyncs(2, "a", "b")
	w.wantSyncs(1, "never", "other")
	if a, b := w.observer.Last(w.full("a")), w.live("b").LastOperation(); b.StartedAt.Add(time.Second).Before(a.Ready.Time) {
		t.Error("b was resynced before a was ready")
	}
	w.eventually("other's record to move on", func() bool { return slices.Equal(w.record("other").Revisions, []string{commit}) })
}

func TestOrderHoldsWhenTheLastAppIsNoticedFirst(t *testing.T) {
	t.Parallel()
	for _, held := range []bool{false, true} {
		t.Run(map[bool]string{false: "manual", true: "held"}[held], func(t *testing.T) {
			w := parallelWorld(t, "a", "b:a", "c", "d:c")
			w.apps["b"].wave, w.apps["c"].wave = "1", "2"
			w.expectOrder("b", "c")
			w.bootstrap()
			if held {
				w.automate()
			}
			w.commit()
			w.notice("d", "c")
			w.awaitReleased()
			w.wantOrder()
			w.wantSyncs(2)
		})
	}
}

// automate makes all the apps automated, and holds them.
func (w *world) automate() {
	w.Helper()
	for _, a := range w.apps {
		if a.policy == "" {
			a.policy = automated
		}
	}
	w.create()
	w.syncdag("hold @ --apply", 0, "do not sync while the syncdag controller is down")
	w.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
}

func TestAppsCreatedInReverseOrderWaitAndGoOn(t *testing.T) {
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.commit()
	w.manage()
	w.create("c")
	w.awaitState("c", v1alpha1.StateWaiting, "depends on argocd/@-b, which does not exist")
	w.create("b")
	w.awaitState("b", v1alpha1.StateWaiting, "depends on argocd/@-a, which does not exist")
	w.awaitState("c", v1alpha1.StateWaiting, "waits for argocd/@-b")
	w.create("a")
	w.awaitReleased()
	w.wantOrder()
}

func TestNewAppWaitsForLowerWavesToBeCreated(t *testing.T) {
	w := parallelWorld(t, "a", "b")
	w.apps["b"].wave = "1"
	w.expectOrder("a", "b")
	w.commit()
	w.manage("newAppDelay: 10s")
	w.create("b")
	w.awaitState("b", v1alpha1.StateWaiting, "is new")
	w.create("a")
	w.awaitReleased()
	w.wantOrder()
}

func TestChildWaitsForALowerWaveThatTheSameCommitAdds(t *testing.T) {
	w := parallelWorld(t, "old", "new")
	w.apps["old"].wave, w.apps["new"].wave, w.apps["root"] = "1", "0", &app{}
	w.write("root/old.yaml", w.manifest("old"))
	w.commit("old")
	w.create("root")
	w.manage()
	w.awaitCurrent("old")
	w.awaitReady("@")
	w.write("root/new.yaml", w.manifest("new"))
	w.commit()
	w.notice("old")
	w.awaitReleased()
	if added, changed := w.observer.Last(w.full("new")), w.observer.Last(w.full("old")); changed.Changed.Order < added.Ready.Order {
		t.Error("wave 1 went before the new app of wave 0")
	}
}

func TestTenQuickCommitsTakeFewRuns(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.bootstrap()
	before := len(w.runs())
	for range 10 {
		w.commit()
		w.patch("a", `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
	}
	w.notice()
	w.awaitReleased()
	w.wantOrder()
	if runs := len(w.runs()) - before; runs > 5 {
		t.Errorf("ten commits took %d runs", runs)
	}
}

func TestSteadyCommitsDoNotStarveTheLastApp(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "c:b")
	w.bootstrap()
	w.eventually("the last app to be released twice during the stream", func() bool {
		w.commit()
		w.notice()
		time.Sleep(time.Second)
		return len(w.observer.Rollouts(w.full("c"))) >= 3
	})
	w.awaitReleased()
	w.wantOrder()
}

func TestSlowOrFailedBranchDelaysNoOther(t *testing.T) {
	long(t)
	w := parallelWorld(t, "root", "slow:root", "after:slow", "bad:root", "free:root")
	w.bootstrap()
	w.apps["slow"].readyAfter = "9m"
	w.hook("bad", "PreSync", "100ms", true)
	w.commit("slow", "after", "bad")
	w.notice()
	w.awaitState("bad", v1alpha1.StateFailed, "hook")
	w.awaitState("slow", v1alpha1.StateRunning, "is Progressing")
	w.commit("free")
	w.notice("free")
	w.awaitCurrent("free")
	w.wantAt(1, "after")

	// Nor does a fix wait for the stuck step's deadline.
	w.apps["slow"].readyAfter = ""
	w.commit("slow")
	w.notice("slow")
	w.awaitCurrent("slow", "after")
}

func TestFailedRevisionIsTriedOnceAndAFixResumesAll(t *testing.T) {
	long(t)
	w := parallelWorld(t, "operator", "db:operator", "web:db")
	w.bootstrap()
	w.hook("operator", "PreSync", "100ms", true)
	w.commit()
	w.notice("web")
	w.awaitState("operator", v1alpha1.StateFailed, "PreSync hook @-operator-migrate failed")
	w.awaitState("web", v1alpha1.StateWaiting, "waits for")
	w.awaitCondition("@", v1alpha1.ConditionStalled, "Failed")
	w.awaitEvent("AppFailed", "@-operator failed to sync")
	w.syncdag("why @-web", 0, "@-web waits for @-db, which waits for @-operator, which failed to sync: PreSync hook", "syncdag retry --app @-operator")
	w.syncdag("why @-webb", 2, "the nearest name is argocd/@-web")
	w.syncdag("status @", 0, "Failed", "0/3 released")
	runs := len(w.runs())
	time.Sleep(8 * time.Second) // past the first backoff
	if now := len(w.runs()); now != runs {
		t.Errorf("the failed revision was tried %d more times", now-runs)
	}
	w.syncdag("retry @", 1, "PreSync hook")

	w.hook("operator", "PreSync", "100ms", false)
	w.commitFiles()
	w.notice("operator")
	w.awaitReleased()
	w.wantOrder()
	w.syncdag("retry @", 0, "No app of @ has failed")
}

func TestAnUpdateThatStaysOutOfSyncIsOneRun(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apps["a"].policy = "{syncOptions: [Validate=false]}"
	w.bootstrap("grace: 1s")
	w.apps["a"].deployment = droppedField
	w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateFailed, "even after its sync")
	w.notice()
	time.Sleep(8 * time.Second)
	if runs := len(w.runs()); runs != 2 {
		t.Errorf("%d runs", runs)
	}
	w.manage("acceptOutOfSync: true")
	w.awaitReleased()
	w.wantSyncs(2)
}

func TestUpstreamSyncedByOthersReleasesItsDependents(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a")
	commit := w.bootstrap()
	w.syncByHand("a", `{"revision":"`+commit+`"}`)
	w.eventually("a resync after the sync by hand", func() bool { return w.syncs("b") == 2 })
	w.awaitReleased()

	w.apps["a"].policy = automated
	w.create("a")
	w.commit("a")
	w.notice("a")
	w.eventually("a resync after the auto-sync", func() bool { return w.syncs("b") == 3 })
	w.awaitReleased()
	w.wantSyncs(3)
}

func TestAppRolledBackByHandStaysBack(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "other")
	first := w.bootstrap()
	w.commit()
	w.notice()
	w.awaitReleased()
	w.syncByHand("a", `{"revision":"`+first+`"}`)
	w.awaitState("a", v1alpha1.StateSuspended, "was rolled back to "+first[:7])
	w.commit()
	w.notice()
	w.awaitCurrent("other")
	w.awaitIdle()
	w.wantAt(1, "a")
	w.syncdag("resume --app @-a", 0)
	w.awaitReleased()
}

func (w *world) degrade(name string) {
	w.Helper()
	w.kubectl(`-n @ patch deployment @-` + name + ` --subresource status -p {"status":{"conditions":[{"type":"Progressing","status":"False","reason":"ProgressDeadlineExceeded"}]}}`)
	w.awaitState(name, v1alpha1.StateReleased, "is Degraded")
}

func TestDegradedBlocksDependsOnButNotLaterWaves(t *testing.T) {
	w := parallelWorld(t, "monitoring", "hotfix", "needy:monitoring")
	w.apps["hotfix"].wave, w.apps["needy"].wave = "1", "1"
	w.bootstrap()
	w.degrade("monitoring")
	w.commit("hotfix", "needy")
	w.notice()
	w.awaitCurrent("hotfix")
	w.awaitState("needy", v1alpha1.StateWaiting, "waits for argocd/@-monitoring, which is Degraded")
	w.wantAt(1, "needy")

	w.syncdag("run @ --app @-needy", 1, "Not released", "which is Degraded")
	w.syncdag("run @ --app @-needy --ignore-dependencies", 2, "needs --reason")
	w.syncdag("run @ --app @-needy --ignore-dependencies --reason incident-@", 0)
	w.wantAt(2, "needy")
	w.awaitEvent("DependenciesIgnored", "incident-@")
}

func TestFaultsStopOnlyTheAppsThatTheyAffect(t *testing.T) {
	w := parallelWorld(t, "x:y", "y:x", "behind:x", "wave", "typo:helthy", "healthy", "lost", "needs-lost:lost", "removed", "orphan:removed")
	w.apps["wave"].wave = "soon"
	w.start()
	w.patch("lost", `{"spec":{"destination":{"server":"https://127.0.0.1:1"}}}`)
	w.manage()
	w.awaitCurrent("healthy", "orphan")
	w.awaitState("x", v1alpha1.StateInvalid, "cycle: argocd/@-x → argocd/@-y → argocd/@-x")
	w.awaitState("behind", v1alpha1.StateWaiting, "waits for argocd/@-x")
	w.awaitState("wave", v1alpha1.StateInvalid, `"soon" is not an integer`)
	w.awaitState("typo", v1alpha1.StateWaiting, "the nearest name is argocd/@-healthy")
	w.awaitState("lost", v1alpha1.StateInvalid, "127.0.0.1:1")
	w.awaitState("needs-lost", v1alpha1.StateWaiting, "waits for argocd/@-lost")
	w.kubectl("delete application @-removed")
	w.awaitState("orphan", v1alpha1.StateWaiting, "depends on argocd/@-removed, which does not exist")
	w.wantAt(0, "x", "y", "behind", "wave", "typo", "needs-lost")
}

func TestTwoAppGraphsOnOneAppAreReported(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap()
	w.apply("{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: @-second, namespace: argocd, labels: {world: @}}, spec: {projects: [@]}}")
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionOrdered, "Overlap"), "argocd/@-second also selects argocd/@-a")
	w.wantText(w.awaitCondition("@-second", v1alpha1.ConditionReady, "Invalid"), "is left to the older AppGraph argocd/@")
	w.commit()
	w.notice()
	w.awaitReleased()
	if runs := w.appGraph("@-second").Status.LastRun; runs != 0 {
		t.Errorf("the second AppGraph started %d runs", runs)
	}
}

func TestAdoptingAHealthyClusterSyncsAndWritesNothing(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.start()
	w.run("", 0)
	w.manage()
	w.kubectl("wait --for=condition=Ready --timeout=2m appgraph/@")
	before := w.appGraph("@").ResourceVersion
	w.notice()
	time.Sleep(quiet)
	if after := w.appGraph("@"); after.ResourceVersion != before || after.Status.LastRun != 0 {
		t.Errorf("the controller wrote while nothing changed: %+v", after.Status)
	}
	w.wantSyncs(1)
	w.wantText(w.kubectl("get appgraph @"), "RELEASED", "2/2", "all 2 apps are released")
}

func TestSpecChangeAndAnyRevisionTrigger(t *testing.T) {
	w := parallelWorld(t, "a")
	w.write("other/deployment.yaml", deployment("@-a", 7, &app{}))
	w.bootstrap("trigger: AnyRevision")
	w.commitFiles()
	w.notice()
	w.eventually("a sync for a commit that changes nothing", func() bool { return w.syncs("a") == 2 })
	w.patch("a", `{"spec":{"source":{"path":"other"}}}`)
	w.eventually("the new spec to be released", func() bool { return w.at("a") == 7 })
	w.awaitIdle()
	w.wantSyncs(3)
}
