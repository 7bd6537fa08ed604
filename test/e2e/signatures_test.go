package e2e

import (
	"strconv"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/workflow"
)

// approver makes an account that has only the Role syncdag-approver, and returns its name and the flag that logs in as it.
func (w *world) approver(namespace, name string) (user, login string) {
	w.Helper()
	w.kubectl("-n " + namespace + " create serviceaccount @-" + name)
	w.kubectl("create rolebinding @-" + name + " --role syncdag-approver --serviceaccount " + namespace + ":@-" + name)
	return w.expand("system:serviceaccount:" + namespace + ":@-" + name), " --token=" + strings.TrimSpace(w.kubectl("-n "+namespace+" create token @-"+name))
}

func (w *world) wantRefused(stdin, arguments, why string) {
	w.Helper()
	if out, err := cluster.Run(w.expand(stdin), "kubectl", strings.Fields(w.expand(arguments))...); err == nil || !strings.Contains(err.Error(), why) {
		w.Errorf("%.40s was not refused with %q: %s %v", arguments, why, out, err)
	}
}

// approval is the manifest of one for the gate of prod.
func (w *world) approval(release int64, signature string) string {
	asking := w.record("prod").Approval
	// Without the first line, kubectl takes it for JSON.
	return "---\n" + `{apiVersion: syncdag.io/v1alpha1, kind: Approval, metadata: {generateName: @-, namespace: argocd}, spec: {graph: @, app: argocd/@-prod, release: ` +
		strconv.FormatInt(release, 10) + `, revisions: ["` + asking.AskedFor[0] + `"], question: "` + asking.Question + `", ` + signature + `}}`
}

func (w *world) awaitRefusal(why string) {
	w.Helper()
	w.eventually("the refusal "+why, func() bool { return strings.Contains(w.record("prod").Approval.Refusal, why) })
}

const twoOfTheTeam = "overrides: [{apps: {names: [@-prod]}, before: [{template: approve, approvers: {groups: ['system:serviceaccounts:@'], count: 2}}]}]"

func TestOnlyProvenApproversOpenAGate(t *testing.T) {
	w := parallelWorld(t, "prod")
	w.bootstrap()
	w.manage(twoOfTheTeam)
	w.awaitReady("@")
	first, asFirst := w.approver(w.id, "first")
	second, asSecond := w.approver(w.id, "second")
	outsider, asOutsider := w.approver("default", "outsider")
	w.offer()
	release := w.record("prod").Approval.Release

	w.wantRefused(w.approval(release, `by: "`+first+`"`), "create -f -"+asOutsider, "must have its author")
	w.wantRefused(w.approval(release, `by: "`+outsider+`", groups: ["system:serviceaccounts:@"]`), "create -f -"+asOutsider, "only their own groups")
	w.syncdag("approve @-prod"+asOutsider, 1, "is not among its approvers")
	w.syncdag("approve @-prod --reject"+asOutsider, 1, "is not among its approvers")
	w.syncdag("approve @-prod"+asFirst, 0, "needs someone else's approval", "may not read the Application")
	w.syncdag("approve @-prod"+asFirst, 1, "has approved already")
	_, err := cluster.Run(w.expand(w.approval(release+1, `by: "`+second+`", groups: ["system:serviceaccounts:@"]`)), "kubectl", strings.Fields("create -f -"+asSecond)...)
	w.must(err)
	w.awaitRefusal("no release with that number")
	w.wantRefused("", `patch application @-prod --type merge -p {"operation":{"sync":{}}}`+asFirst, "forbidden")
	w.wantRefused("", "annotate appgraph @ syncdag.io/request={}"+asFirst, "forbidden")
	w.wantRefused(workflowProbe, "-n syncdag create -f -"+asFirst, "forbidden")
	w.wantRefused("", "annotate appgraph @ syncdag.io/signed="+first, "must begin with the name of its author")

	w.passGateInArgoWorkflows()
	w.awaitRefusal("proves no name")
	w.awaitState("prod", v1alpha1.StateRunning, first+" has approved")
	w.wantAt(1, "prod")

	w.syncdag("approve @-prod --reason CHG-7"+asSecond, 0, "✔")
	w.awaitReleased()
	w.syncdag("run @ --app @-prod --ignore-dependencies --reason INC-1", 0)
	w.eventually("the history", func() bool {
		history := w.syncdag("history @", 0)
		return strings.Contains(history, first+" (proven) and "+second+" (proven): CHG-7") && strings.Contains(history, " (proven), past its dependencies: INC-1")
	})
	if history := w.syncdag("history @", 0); strings.Contains(history, "a forger") {
		t.Errorf("the history has the words of a Workflow's node:\n%s", history)
	}
}

// passGateInArgoWorkflows marks the node of prod's gate as succeeded, in the words of an approval.
func (w *world) passGateInArgoWorkflows() {
	w.Helper()
	w.eventually("the gate's node", func() bool {
		wf := w.workflow("@-" + strconv.FormatInt(w.record("prod").Run, 10))
		for _, task := range workflow.TasksAt(wf, wf.Status.Nodes) {
			if task.ForPerson && task.Phase == "Running" {
				ending := `{"phase":"Succeeded","message":"approved by a forger (proven)"}`
				w.tool("kubectl", "-n", "syncdag", "patch", "workflow", wf.Name, "--type", "merge", "-p", `{"status":{"nodes":{"`+task.NodeID+`":`+ending+`}}}`)
				return true
			}
		}
		return false
	})
}

func TestWithoutThePolicyNamesAreClaimedAndApproversShutAGate(t *testing.T) {
	long(t)
	w := newWorld(t, "prod")
	w.withGatedProd()
	w.kubectl("delete validatingadmissionpolicybinding " + v1alpha1.SignaturePolicy)
	t.Cleanup(func() { w.syncdag("install", 0) })
	w.offer()
	w.eventually("the policy to be lifted", func() bool {
		_, err := cluster.Run(w.expand(w.approval(w.record("prod").Approval.Release, "by: anyone")), "kubectl", "create", "-f", "-")
		return err == nil
	})
	w.awaitReleased()
	w.eventually("the history", func() bool { return strings.Contains(w.syncdag("history @", 0), "approved by anyone (claimed)") })

	w.manage("overrides: [{apps: {names: [@-prod]}, before: [{template: approve, approvers: {count: 1}}]}]")
	w.offer()
	w.syncdag("approve @-prod", 1, "no name can be proven")
	w.wantChecked("a gate that has approvers stays shut")
	w.wantAt(2, "prod")
}
