package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// syncButton is Sync in Argo CD's UI, for a person who may sync the world's apps and do no more.
type syncButton struct {
	w       *world
	session stack.ArgoCDSession
}

func (w *world) signInToSync() syncButton {
	w.Helper()
	w.must(cluster.AddArgoCDUser(w.id, w.expand("p, @, applications, get, @/*, allow\np, @, applications, sync, @/*, allow")))
	server, err := cluster.StartArgoCDServer()
	w.must(err)
	w.Cleanup(server.Kill)
	session, err := server.SignIn(w.id)
	w.must(err)
	return syncButton{w, session}
}

func (b syncButton) press(name, request string) (status int, answer string) {
	b.w.Helper()
	status, answer, err := b.session.Call("POST", "/api/v1/applications/"+b.w.full(name)+"/sync", request, nil)
	b.w.must(err)
	return status, answer
}

func (b syncButton) wantRefused(name, request string, parts ...string) {
	b.w.Helper()
	status, answer := b.press(name, request)
	if status == http.StatusOK {
		b.w.Fatalf("%s was synced with %s", name, request)
	}
	b.w.wantText(answer, append(parts, "syncdag bypass argocd/@-"+name+" --reason")...)
}

func (b syncButton) wantSynced(name, request string) {
	b.w.Helper()
	if status, answer := b.press(name, request); status != http.StatusOK {
		b.w.Fatalf("syncing %s with %s: %d %s", name, request, status, answer)
	}
	b.w.eventually("the sync to succeed", func() bool { return b.w.live(name).LastOperation().Succeeded() })
}

// grant gives a user of Kubernetes some verbs on Applications.
func (w *world) grant(user, verbs string) {
	w.Helper()
	w.kubectl("create role " + user + " --verb " + verbs + " --resource applications.argoproj.io")
	w.kubectl("create rolebinding " + user + " --role " + user + " --user " + user)
}

// It stops the controller.
func TestTheSyncButtonIsRefusedAndBypassIsRecorded(t *testing.T) {
	long(t)
	w := newWorld(t, "staging", "prod:staging")
	w.apps["staging"].source = `sources: [{repoURL: "$REPO", targetRevision: main, path: staging}, {repoURL: "$REPO", targetRevision: main, ref: values}]`
	button := w.signInToSync()
	waiting := w.adoptShop(pruning)
	w.editGraph(`"refuseManualSync":true`)
	w.awaitMark("staging", "SyncdagGuard")
	w.awaitMark("prod", "SyncdagGuard")
	w.awaitMark("prod", "SyncdagInfo")

	button.wantRefused("prod", `{}`, "argocd/@-prod is at its gate approve", "syncdag approve")
	button.wantRefused("prod", `{"infos":[{"name":"syncdag.io/run","value":"1"},{"name":"syncdag.io/kind","value":"sync"}]}`)
	button.wantRefused("prod", w.expand(`{"resources":[{"group":"apps","kind":"Deployment","name":"@-prod"}]}`))
	button.wantRefused("prod", `{"dryRun":true,"strategy":{"hook":{"force":true}},"syncOptions":{"items":["Replace=true"]}}`)
	button.wantSynced("prod", `{"dryRun":true,"strategy":{"hook":{}}}`)
	// An account of Argo CD's may have our name, but its API server has only these rights.
	w.grant("@-server", "get,list,patch,update")
	_, err := cluster.Run("", "kubectl", "--as", w.id+"-server", "patch", "application", w.full("prod"), "--type", "merge",
		"-p", `{"operation":{"initiatedBy":{"username":"syncdag"},"sync":{}}}`)
	w.wantText(fmt.Sprint(err), "is at its gate approve")
	w.wantAt(1, "prod")

	w.approveAndAwait(waiting)
	w.eventually("nothing to wait", func() bool { return w.live("prod").Advice().Type+w.live("staging").Advice().Type == "" })
	w.stopController()
	button.wantSynced("staging", `{}`)
	button.wantSynced("prod", `{}`)
	button.wantRefused("prod", `{"prune":true}`)
	hotfix := w.commit("staging", "prod")
	button.wantRefused("prod", `{}`, "AppGraph argocd/@ refuses a sync by hand", "syncdag why argocd/@-prod")
	button.wantRefused("staging", `{}`)

	w.grant("@-oncall", "get,patch")
	w.kubectl("create rolebinding @-oncall-reads --role syncdag-approver --user @-oncall")
	w.grant("@-reader", "get")
	w.syncdag("bypass @-prod --reason INC-1 --yes --as @-reader", 1, "forbidden")
	w.syncdag("bypass @-prod --yes", 2, "--reason")
	w.syncdag("bypass @-staging --reason INC-1 --revision main --yes", 2, "one --revision for each source")
	w.syncdag("bypass @-prod --reason INC-1", 1, "past the order and the gates?", "nothing was changed")
	w.wantAt(2, "prod")
	w.syncdag("bypass @-prod --reason INC-1 --yes --as @-oncall", 0, "in the name of @-oncall")
	w.syncdag("bypass @-staging --reason INC-1 --yes --revision "+hotfix+","+hotfix, 0)
	w.awaitCurrent("staging", "prod")
	w.wantText(w.kubectl("get application @-prod -o jsonpath={.status.operationState.operation.info}"), "INC-1")

	w.must(cluster.Controller.Start())
	w.awaitEvent("Bypassed", "by @-oncall, outside its AppGraph")
	w.eventually("the history", func() bool {
		history := w.syncdag("history @ --app @-prod", 0)
		return strings.Contains(history, w.expand("by @-oncall")) && strings.Contains(history, hotfix[:7])
	})
	w.awaitState("prod", v1alpha1.StateReleased, "")
	w.kubectl("delete appgraph @")
	if left := w.conditionsOf("prod") + w.conditionsOf("staging"); strings.Contains(left, "SyncdagGuard") {
		t.Errorf("the apps still have %s", left)
	}
}
