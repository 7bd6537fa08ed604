package e2e

// What `syncdag init` writes must stay right for the apps that come after it.

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// serveOnePullRequest plays a GitHub that has pull request 7 open.
func serveOnePullRequest(t *testing.T) (url string) {
	server := httptest.NewServer(http.HandlerFunc(func(response http.ResponseWriter, _ *http.Request) {
		const sha = "0123456789abcdef0123456789abcdef01234567"
		const list = `[{"number": 7, "title": "x", "user": {"login": "x"}, "head": {"ref": "x", "sha": "` + sha + `"}, "base": {"ref": "main"}}]`
		_ = json.NewEncoder(response).Encode(json.RawMessage(list)) // the test notices a missing preview
	}))
	t.Cleanup(server.Close)
	return server.URL
}

func TestALaterManualChildWaitsAndABrokenPreviewHoldsNothingUp(t *testing.T) {
	w := parallelWorld(t, "web")
	w.apps["web"].wave = "1"
	w.adoptAll()

	generators := fmt.Sprintf("[{pullRequest: {github: {owner: shop, repo: web, api: %q}}}]", serveOnePullRequest(t))
	w.write("root/previews.yaml", applicationSet("previews", "", generators, "pr-{{ .number }}", "preview")+"      syncPolicy: "+pruning)
	w.write("preview/deployment.yaml", deployment(w.full("pr-7"), 1, &app{fails: true}))
	w.apps["restore"] = &app{}
	w.writeChild("restore")
	w.commit("restore")
	w.notice()
	w.eventually("auto-sync to deploy the preview", func() bool { return w.at("pr-7") == 1 })
	w.awaitState("root", v1alpha1.StateReleased, "")

	w.push("web")
	w.awaitCurrent("web")
	w.awaitState("restore", v1alpha1.StateWaiting, "has the trigger Manual")
	w.wantSyncs(0, "restore")
	if preview := w.live("pr-7"); preview.LastOperation().Ours() || hasRefusal(preview) || w.record("pr-7").Name != "" {
		t.Errorf("the preview was synced by %s, and has %v", preview.LastOperation().Initiator(), preview.Status.Conditions)
	}

	w.apps["restore"].policy = pruning
	w.writeChild("restore")
	w.push()
	w.awaitCurrent("restore")
}

func TestALaterSetWithTheSameLabelsGoesRingByRing(t *testing.T) {
	long(t)
	t.Parallel()
	f := newFleet(t, []string{"dns"}, "c1:canary", "c2:prod")
	f.adoptFleet(ring("canary") + "," + ring("prod", `"before":[{"template":"approve"}]`))

	f.apps["logs"], f.addOns = &app{}, append(f.addOns, "logs")
	f.write("logs/kustomization.yaml", "resources: [deployment.yaml]")
	f.commit("logs")
	f.applySets(heldPolicy, "")
	f.eventually("the canary to have it", func() bool { return f.at("logs-c1") == 2 })
	f.eventually("prod to ask", func() bool {
		return strings.Contains(f.kubectl("get appgraph @"), "waits for a person to approve")
	})
	f.wantAt(0, "logs-c2")
	f.approveRing("prod")
	f.eventually("prod to have it", func() bool { return f.at("logs-c2") == 2 })
	for _, name := range []string{"logs-c1", "logs-c2"} {
		if last := f.live(name).LastOperation(); !last.Ours() {
			t.Errorf("%s was synced by %s", name, last.Initiator())
		}
	}
}
