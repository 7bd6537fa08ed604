package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

func (w *world) drift(name string) {
	w.Helper()
	w.kubectl("-n @ set image deployment/@-" + name + " main=drifted")
}

func (w *world) drifted(name string) bool {
	return strings.Contains(w.kubectl("-n @ get deployment @-"+name+" -o jsonpath={.spec}"), "drifted")
}

func TestDriftIsHealedWithBackoffAndRerunsNoHooks(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "b:a", "unhealed")
	w.apps["unhealed"].policy = "{automated: {}}"
	w.hook("a", "PreSync", "100ms", false)
	w.hook("b", "PreSync", "100ms", false)
	w.bootstrap()
	w.automate()
	hooks := w.kubectl("-n @ get jobs -o jsonpath={.items[*].metadata.uid}")
	w.drift("unhealed")
	var healed []time.Time
	for attempt := 1; attempt <= 2; attempt++ {
		w.drift("a")
		w.eventually("the drift to be healed", func() bool { return !w.drifted("a") })
		healed = append(healed, time.Now())
		w.eventually("the heal to be recorded", func() bool { return w.record("a").Attempts == attempt })
	}
	if gap := healed[1].Sub(healed[0]); gap < 4*time.Second {
		t.Errorf("the second heal came after only %s", gap)
	}
	if now := w.kubectl("-n @ get jobs -o jsonpath={.items[*].metadata.uid}"); now != hooks || !w.drifted("unhealed") {
		t.Error("a hook was rerun, or an app without selfHeal was healed")
	}
	w.wantSyncs(1, "b")
}

func TestClosedWindowHoldsTheReleaseAlsoUnderTheHold(t *testing.T) {
	w := parallelWorld(t, "a")
	w.bootstrap()
	w.automate()
	w.setWindow("allow", closedSchedule())
	w.syncdag("hold @ --apply", 2, "has an allow window")
	w.syncdag("hold @ --force", 0, "kind: allow", "syncdag-hold:argocd/@")
	w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateWaiting, "waits for a sync window")
	time.Sleep(quiet)
	w.wantAt(1, "a")
	w.setWindow("allow", "* * * * *")
	w.awaitReleased()
}

func TestHeldAppsAreNeverLeftFrozen(t *testing.T) {
	long(t)
	t.Parallel()
	for name, giveBack := range map[string]func(*world){
		"unhold": func(w *world) { w.syncdag("unhold @", 0, "auto-sync has these back") },
		"delete": func(w *world) {
			w.kubectl("delete appgraph @")
			w.awaitEvent("HoldLifted", "argocd/@-a")
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t, "a", "b:a")
			w.bootstrap()
			w.automate()
			w.syncdag("suspend @", 0)
			w.commit()
			w.notice()
			w.awaitState("b", v1alpha1.StateDue, "it differs")
			w.wantAt(1, "a", "b")
			giveBack(w)
			w.awaitCurrent()
			if by := w.live("b").LastOperation().Initiator(); by != "auto-sync" {
				t.Errorf("b was synced by %s", by)
			}
		})
	}
}

func TestUnheldAndExceptedAppsAreReported(t *testing.T) {
	w := parallelWorld(t, "a", "b:a")
	w.apps["a"].policy, w.apps["b"].policy = automated, automated
	w.bootstrap()
	w.wantText(w.awaitCondition("@", v1alpha1.ConditionOrdered, "NotHeld"), "argocd/@-b")
	if window := w.syncdag("hold @ --except @-a", 0, "- @-b"); strings.Contains(window, w.full("a")) {
		t.Errorf("a is held:\n%s", window)
	}
}

func TestAutomatedEnabledFalse(t *testing.T) {
	long(t)
	if !cluster.CRDsHave("andOperator") {
		t.Skip("Argo CD 2 has no automated.enabled; run without ARGOCD")
	}
	w := parallelWorld(t, "a", "b:a")
	for _, a := range w.apps {
		a.policy = "{automated: {enabled: false, selfHeal: true}}"
	}
	w.bootstrap()
	w.commit()
	w.notice("b")
	w.awaitReleased()
	w.wantOrder()
	w.drift("a")
	w.eventually("the drift to be healed", func() bool { return !w.drifted("a") })
	w.kubectl("delete appgraph @")
	w.awaitEvent("AppsLeftManual", "argocd/@-a")
}

func (w *world) rollingSet(steps ...[]string) {
	var elements, rules []string
	for i, names := range steps {
		rules = append(rules, fmt.Sprintf(`{matchExpressions: [{key: step, operator: In, values: ["%d"]}]}`, i))
		for _, name := range names {
			elements = append(elements, fmt.Sprintf(`{app: %q, step: "%d"}`, name, i))
		}
	}
	w.apply(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @, namespace: argocd, labels: {world: @}}
spec:
  generators: [{list: {elements: [` + strings.Join(elements, ", ") + `]}}]
  strategy: {type: RollingSync, rollingSync: {steps: [` + strings.Join(rules, ", ") + `]}}
  syncPolicy: {preserveResourcesOnDeletion: true}
  template:
    metadata: {name: "@-{{app}}", labels: {world: @, step: "{{step}}"}}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: "{{app}}"}
      destination: {server: "https://kubernetes.default.svc", namespace: @}`)
}

func TestRollingSyncIsImportedAndNotHeld(t *testing.T) {
	w := parallelWorld(t, "a", "b")
	w.commit()
	w.rollingSet([]string{"a"}, []string{"b"})
	w.live("b")
	w.live("a")
	w.syncdag("graph --live -l world=@", 0, "after @-a (rolling-sync)")
	w.syncdag("hold --live -l world=@ --apply", 2, "Remove spec.strategy")
	w.syncdag("teardown --live -l world=@ --yes", 2, "ApplicationSet argocd/@ would recreate")
}

// It removes syncdag for a while, and needs to see no other test's holds.
func TestCheckUninstallAndInstall(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a", "stray")
	w.bootstrap()
	w.showEngine("v3.7.14", stack.EngineSettings{})
	w.syncdag("unhold", 0)
	w.syncdag("check", 0, "✔ the controller is running", "✔ syncdag-step has its access in namespace argocd", "✔ Argo Workflows is v3.7.14", "version of Argo CD is unknown")
	w.apps["b"].policy = automated
	w.create("b")
	w.syncdag("check", 1, "these run ahead of their order: argocd/@-b")
	w.automate()
	w.manage("suspend: true", "exclude: [{names: [@-stray]}]")
	w.kubectl("delete rolebinding syncdag-step-apps")
	w.syncdag("check -o json", 1, "held but in no AppGraph, so nothing syncs them: argocd/@-stray", "syncdag-step may not get applications")

	w.commit()
	w.notice()
	cluster.Controller.Kill()
	w.syncdag("uninstall", 1, "nothing was changed")
	w.syncdag("uninstall --yes", 0, "auto-sync has these back")
	w.awaitCurrent()
	w.kubectl("wait --for=delete crd/appgraphs.syncdag.io")
	w.syncdag("check", 1, "the CRD of AppGraph is missing", "the template library cannot be read")
	w.syncdag("status", 1, "syncdag install")
	w.kubectl("-n syncdag delete lease syncdag-controller")
	w.must(cluster.Install())
}
