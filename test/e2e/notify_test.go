package e2e

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
)

type notification struct{ Trigger, Graph, App, Commit, Cause, Repository, Revision string }

// inbox is a webhook. Its path /dead never answers.
type inbox struct {
	mutex    sync.Mutex
	received []notification
}

func (i *inbox) ServeHTTP(_ http.ResponseWriter, request *http.Request) {
	var sent notification
	if err := json.NewDecoder(request.Body).Decode(&sent); err != nil {
		sent.Trigger = "no JSON: " + err.Error()
	}
	if request.URL.Path == "/dead" {
		<-request.Context().Done()
		return
	}
	i.mutex.Lock()
	defer i.mutex.Unlock()
	i.received = append(i.received, sent)
}

func (i *inbox) all(trigger string) []notification {
	i.mutex.Lock()
	defer i.mutex.Unlock()
	return slices.DeleteFunc(slices.Clone(i.received), func(sent notification) bool { return sent.Trigger != trigger })
}

// hostile is text that would break out of JSON, a Go template or one of the engine's.
const hostile = `"}, {{workflow.name}} {{ .graph }} \ <!channel>`

func TestNotificationsAndExitHandlersTellFailedFromSuperseded(t *testing.T) {
	long(t)
	w := parallelWorld(t, "a", "prod:a")
	received := &inbox{}
	server := httptest.NewServer(received)
	t.Cleanup(func() {
		server.CloseClientConnections()
		_ = server.Listener.Close()
	})
	w.apply(`{apiVersion: v1, kind: Secret, metadata: {name: syncdag-notifications-secret, namespace: argocd}, stringData: {url: "` + server.URL + `"}}
---
{apiVersion: v1, kind: ConfigMap, metadata: {name: syncdag-notifications-cm, namespace: argocd},
  data: {service.webhook.team: "url: $url", service.webhook.dead: "url: ` + server.URL + `/dead"}}
---
{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [{name: exit, suspend: {duration: "0"},
  inputs: {parameters: [{name: status}, {name: release-outcome}, {name: release-cause}, {name: release-commit}, {name: release-apps}, {name: release-graph}]}}]}}`)
	w.withGatedProd("workflow: {onExit: {workflowTemplate: @, template: exit}}")
	w.kubectl("annotate appgraph @ notifications.argoproj.io/subscribe.dead= notifications.argoproj.io/subscribe.team= notifications.argoproj.io/subscribe.on-complete.team=")
	w.kubectl("annotate appgraph @ notifications.argoproj.io/subscribe.on-started.team=")
	await := func(trigger, app, commit string) (found notification) {
		w.Helper()
		w.eventually(trigger+" for "+app, func() bool {
			return slices.ContainsFunc(received.all(trigger), func(sent notification) bool {
				found = sent
				return sent.Graph == w.id && sent.App == "argocd/"+w.full(app) && sent.Commit == commit[:7]
			})
		})
		return found
	}

	passedOver := w.offer()
	supersededRun := w.record("prod").Run
	await("on-approval-needed", "prod", passedOver)
	if started := received.all("on-started"); len(started) != 1 || started[0].Revision != passedOver || started[0].Repository != w.expand("$REPO") {
		t.Errorf("the starts are %+v", started)
	}
	w.write("README.md", "Nothing to release.")
	readme := w.commitFiles()
	w.notice()
	w.awaitAsking(readme)
	rejected := w.offer()
	await("on-released", "a", rejected)
	await("on-approval-needed", "prod", rejected)
	if questions := received.all("on-approval-needed"); len(questions) != 2 {
		t.Errorf("a README has asked again: %+v", questions)
	}
	failedRun := w.record("prod").Run
	w.tool("syncdag", "approve", w.full("prod"), "--revision", rejected, "--reject", "--reason", hostile)
	if cause := await("on-failed", "prod", rejected).Cause; !strings.Contains(cause, hostile) || len(received.all("on-failed")) != 1 {
		t.Errorf("the failures are %+v", received.all("on-failed"))
	}
	w.awaitIdle()
	for run, want := range map[int64]string{
		1: "Succeeded release-cause= ", supersededRun: "Superseded release-cause= release-commit=" + passedOver[:7], failedRun: "Failed release-cause=argocd/@-prod rejected by",
	} {
		w.wantText(w.exitHandlersInputs(w.workflow(model.RunName(w.id, run))), "release-outcome="+want, "release-graph=@", "release-apps=argocd/@-a")
	}

	w.patch("a", `{"metadata":{"annotations":{"argocd.argoproj.io/sync-wave":"x"}}}`)
	w.wantText(await("on-stalled", "a", rejected).Cause, "sync-wave")
	w.kubectl("annotate appgraph @ notifications.argoproj.io/subscribe.on-approval-needed.unknown=")
	w.kubectl("annotate application @-a argocd.argoproj.io/sync-wave-")
	last := w.offer()
	w.awaitEvent("NotificationFailed", `has no service "unknown"`)
	w.awaitState("a", v1alpha1.StateReleased, "")
	w.syncByHand("prod", "{}")
	w.wantText(await("on-bypassed", "prod", last).Cause, "by admin", "past its gates approve")
	w.eventually("one message for the release", func() bool { return len(received.all("on-complete")) > 0 })
	if complete := received.all("on-complete"); len(complete) != 1 || complete[0].Commit != last[:7] {
		t.Errorf("got %+v", complete)
	}
}

func (w *world) exitHandlersInputs(wf *wfv1.Workflow) (inputs string) {
	for _, node := range wf.Status.Nodes {
		if node.TemplateRef == nil || node.TemplateRef.Template != "exit" || node.Inputs == nil {
			continue
		}
		for _, parameter := range node.Inputs.Parameters {
			inputs += parameter.Name + "=" + parameter.GetValue() + " "
		}
	}
	return inputs
}

func TestAnExitHandlerRunsWhateverAFailureSays(t *testing.T) {
	w := parallelWorld(t, "a")
	w.apply(`{apiVersion: argoproj.io/v1alpha1, kind: WorkflowTemplate, metadata: {name: @, namespace: syncdag}, spec: {templates: [
  {name: exit, suspend: {duration: "0"}, inputs: {parameters: [{name: release-outcome}, {name: release-cause}]}},
  {name: check, inputs: {parameters: [{name: target}]}, container: {image: any, terminationMessagePolicy: FallbackToLogsOnError,
    command: [sh, -c, 'printf "\033[31mnaïve\033[0m te\177st\007failed in C:\134x41"; exit 1']}}]}}`)
	w.start()
	w.manage("after: [{workflowTemplate: @, template: check}]", "workflow: {onExit: {workflowTemplate: @, template: exit}}")
	w.awaitWorkflow("@-1", wfv1.WorkflowFailed)
	w.wantText(w.exitHandlersInputs(w.workflow("@-1")), "release-outcome=Failed", `naïve test failed in C:\x41`)
}
