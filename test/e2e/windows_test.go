package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func closedSchedule() string { return fmt.Sprintf("0 %d * * *", (time.Now().UTC().Hour()+12)%24) }

// withGlobalWindow gives the world's project a global project that has one allow window. The test must not be parallel.
func (w *world) withGlobalWindow(schedule string) {
	w.Helper()
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: AppProject, metadata: {name: @-global, namespace: argocd},
  spec: {syncWindows: [{kind: allow, schedule: "` + schedule + `", duration: 2m, applications: ["*"]}]}}`)
	w.kubectl("label appproject @ --overwrite world=@")
	w.withSettings(w.expand("data: {globalProjects: '[{projectName: @-global, labelSelector: {matchLabels: {world: @}}}]'}"))
}

func TestWindowOfAGlobalProjectHoldsAHeldApp(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.bootstrap()
	w.automate()
	w.withGlobalWindow(closedSchedule())
	w.syncdag("hold @ --apply", 2, "project @-global has an allow window")
	w.wantChecked("project @-global has an allow window")
	w.commit()
	w.notice()
	w.awaitState("a", v1alpha1.StateWaiting, "of project @-global is closed")
	w.syncdag("run @ --dry-run", 0, "of project @-global is closed")
	w.run("--steps pod --timeout 9s", 1, "timed out: argocd/@-a waits for a sync window")
	w.wantAt(1, "a")
	w.withGlobalWindow("* * * * *")
	w.awaitReleased()
}

// The released Role has no right to read argocd-cm.
func TestThoseWhoMayNotReadTheSettingsSaySo(t *testing.T) {
	w := parallelWorld(t, "a")
	w.start()
	w.kubectl("-n syncdag create serviceaccount @")
	w.kubectl("-n syncdag create rolebinding @ --role syncdag-step --serviceaccount syncdag:@")
	w.kubectl("create role @ --verb get,list,watch,patch --resource applications,appprojects,applicationsets")
	w.kubectl("create rolebinding @ --role @ --serviceaccount syncdag:@")
	const warning = "global projects were not checked, as reading argocd-cm is forbidden"
	w.run("--service-account @", 0)
	logs, _ := filepath.Glob(filepath.Join(cluster.Dir, w.expand("pod-@-*-sync-and-wait-*.log"))) // the pattern is valid
	if len(logs) != 1 {
		t.Fatalf("want the log of one step, got %v", logs)
	}
	log, err := os.ReadFile(logs[0])
	w.must(err)
	w.wantText(string(log), "@-a is Healthy", warning)

	w.apps["a"].policy = automated
	w.create()
	const restricted = " --live -l world=@ --as system:serviceaccount:syncdag:@"
	w.syncdag("graph"+restricted, 0, "reading argocd-cm is forbidden")
	w.syncdag("hold"+restricted, 2, warning)
	w.syncdag("hold --force"+restricted, 0)
}

// Auto-sync is the judge: Argo CD 2 knows the cluster by name and URL, and Argo CD 3 only as the spec writes it.
func TestWindowsMatchClustersAsAutoSyncDoes(t *testing.T) {
	w := parallelWorld(t, "auto", "ours")
	w.apps["auto"].policy = automated
	w.tool("kubectl", "patch", "appproject", w.id, "--type", "merge", "-p",
		`{"spec":{"syncWindows":[{"kind":"deny","schedule":"* * * * *","duration":"2m","manualSync":true,"clusters":["in-cluster"]}]}}`)
	w.start()
	w.notice()
	time.Sleep(quiet)
	code := 1
	if w.live("auto").LastOperation() != nil {
		code = 0
	}
	w.syncdag("step sync-and-wait --app @-ours --timeout 20s", code)
	w.wantAt(1-code, "ours")
}
