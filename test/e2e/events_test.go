package e2e

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/argoproj/argo-workflows/v3/pkg/client/clientset/versioned"
	"github.com/argoproj/argo-workflows/v3/server/auth"
	"github.com/argoproj/argo-workflows/v3/server/event/dispatch"
	"github.com/argoproj/argo-workflows/v3/util/instanceid"
	"k8s.io/client-go/tools/record"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/test/stack"
)

// startedBy returns the Workflow that an event has started, or "".
func (w *world) startedBy(event func()) string {
	w.Helper()
	names := func() []string {
		return strings.Fields(w.kubectl("-n syncdag get workflows -l workflows.argoproj.io/workflow-event-binding=@ -o jsonpath={.items[*].metadata.name}"))
	}
	before := names()
	event()
	return strings.Join(slices.DeleteFunc(names(), func(name string) bool { return slices.Contains(before, name) }), " ")
}

// send passes an event to the code behind Argo's event API, which spares a short test the build of its server.
func (w *world) send(payload string) string {
	w.Helper()
	binding := wfv1.WorkflowEventBinding{}
	w.must(cluster.Client.Get(w.Context(), client.ObjectKey{Namespace: "syncdag", Name: w.id}, &binding))
	item, err := wfv1.ParseItem(w.expand(payload))
	w.must(err)
	ctx := context.WithValue(w.Context(), auth.WfKey, versioned.NewForConfigOrDie(cluster.Config))
	operation, err := dispatch.NewOperation(ctx, instanceid.NewService(""), record.NewFakeRecorder(10), []wfv1.WorkflowEventBinding{binding}, "syncdag", w.id, &item)
	w.must(err)
	return w.startedBy(func() { w.must(operation.Dispatch(ctx)) })
}

// postEvent posts to the server of Argo Workflows as a service account, and returns the Workflow that it started, or "".
func (w *world) postEvent(server, account, payload string, wantStatus int) string {
	w.Helper()
	request, err := http.NewRequestWithContext(w.Context(), http.MethodPost, "http://"+server+"/api/v1/events/syncdag/"+w.id, strings.NewReader(w.expand(payload)))
	w.must(err)
	request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(w.kubectl("-n syncdag create token "+account)))
	// This is what the manual's `curl -d` sends.
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	return w.startedBy(func() {
		response, err := http.DefaultClient.Do(request)
		w.must(err)
		body, err := io.ReadAll(response.Body)
		w.must(errors.Join(err, response.Body.Close()))
		if response.StatusCode != wantStatus {
			w.Fatalf("the answer to %s is %s: %s", payload, response.Status, body)
		}
	})
}

var hostilePayloads = []string{`{"changed": "{{workflow.uid}}"}`, `{"changed": "@-b; reboot"}`, `{"changed": "@-b\n"}`, `{"changed": ["@-b"]}`, `{"changed": "nobody"}`}

func TestAnEventPostedToArgosServerReleasesWhatChanged(t *testing.T) {
	long(t)
	server, address, err := cluster.StartWorkflowsServer()
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(server.Kill)
	w := parallelWorld(t, "a", "b:a", "c:b", "other")
	w.start()
	w.tool("kubectl", "apply", "-f", filepath.Join(stack.Root(), "examples", "events", "sender.yaml"))
	post := func(payload string) string { return w.postEvent(address, "syncdag-events", payload, http.StatusOK) }
	w.must(cluster.Apply(w.syncdag("generate --live -l world=@ --name @ --trigger binding", 0)))
	first, second := post(`{}`), post(`{"changed": "$REPO"}`)
	w.awaitWorkflow(first, wfv1.WorkflowSucceeded)
	w.awaitWorkflow(second, wfv1.WorkflowSucceeded)
	// Either may get the lock first.
	began := func(name string) int64 {
		return w.workflow(name).Status.Nodes.FindByDisplayName("plan").StartedAt.Unix()
	}
	if began(first) < w.workflow(second).Status.FinishedAt.Unix() && began(second) < w.workflow(first).Status.FinishedAt.Unix() {
		t.Error("two overlapping events did not queue")
	}
	w.wantSyncs(1)

	w.commit("b", "c", "other")
	w.awaitWorkflow(post(`{"changed": "@-b"}`), wfv1.WorkflowSucceeded)
	w.wantAt(2, "b", "c")
	w.wantAt(1, "other")
	w.wantOrder()
	for _, payload := range hostilePayloads {
		if started := post(payload); started != "" {
			t.Errorf("%s started %s", payload, started)
		}
	}
	w.kubectl("-n syncdag create serviceaccount @")
	if started := w.postEvent(address, "@", `{}`, http.StatusForbidden); started != "" {
		t.Errorf("an account with no rights started %s", started)
	}
}

func TestTheEventOfADependentAlsoReleasesItsChangedDependency(t *testing.T) {
	w := parallelWorld(t, "db", "web:db", "other")
	w.start()
	w.must(cluster.Apply(w.syncdag("generate --live -l world=@ --name @ --steps controller --trigger binding", 0)))
	w.awaitWorkflow(w.send(`{}`), wfv1.WorkflowSucceeded)

	w.commit()
	ofWeb := w.send(`{"changed": "@-web"}`)
	w.eventually("the run of web to hold the mutex", func() bool { return w.workflow(ofWeb).Status.Phase != "" })
	ofDB := w.send(`{"changed": "@-db"}`)
	w.awaitWorkflow(ofWeb, wfv1.WorkflowSucceeded)
	w.awaitWorkflow(ofDB, wfv1.WorkflowSucceeded)
	w.wantAt(2, "db", "web")
	w.wantAt(1, "other")
	w.wantSyncs(2, "db", "web")
	w.wantOrder()
}

// Not parallel: the first run builds a program.
func TestSensorPassesArgoEventsValidation(t *testing.T) {
	long(t)
	w := newWorld(t, "a", "b:a")
	w.start()
	oracle, err := stack.Program("events", "./oracle")
	w.must(err)
	var list struct{ Items []json.RawMessage }
	w.must(json.Unmarshal([]byte(w.syncdag("generate --live -l world=@ --name @ --trigger sensor -o json", 0)), &list))
	command := exec.Command(oracle)
	for _, payload := range append([]string{`{"changed": "@-b"}`, `{"changed": "all"}`}, hostilePayloads...) {
		command.Args = append(command.Args, w.expand(payload))
	}
	command.Stdin = strings.NewReader(string(list.Items[1]))
	out, err := command.CombinedOutput()
	if want := "true\ntrue\n" + strings.Repeat("false\n", len(hostilePayloads)); err != nil || string(out) != want {
		t.Fatalf("Argo Events says %s%v", out, err)
	}
	var sensor struct {
		Spec struct {
			Triggers []struct {
				Template struct {
					K8s struct {
						Source struct{ Resource json.RawMessage }
					}
				}
			}
		}
	}
	w.must(json.Unmarshal(list.Items[1], &sensor))
	w.must(cluster.Apply(string(list.Items[0])))
	w.awaitWorkflow(w.submit(string(sensor.Spec.Triggers[0].Template.K8s.Source.Resource)), wfv1.WorkflowSucceeded)
	w.wantOrder()
}
