package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/hold"
)

// The API server is the judge. The AppGraphs are refused, so the controller adds nothing to their holds, and Argo CD ignores the apps.
func TestAdmissionPolicyHoldsOnlyTheNewAppsThatAnAppGraphMaySelect(t *testing.T) {
	t.Parallel()
	const (
		ofRoot = `argocd.argoproj.io/tracking-id: "@-root:argoproj.io/Application:argocd/x"`
		ofSet  = `ownerReferences: [{apiVersion: example.com/v1, kind: ApplicationSet, name: "@-set", uid: "1"}]`
	)
	type newApp struct {
		labels, annotations, metadata, status string
		held                                  bool
	}
	for name, c := range map[string]struct {
		selection string
		apps      []newApp
	}{
		"families": {`parents: ["@-root"]`, []newApp{
			{annotations: ofRoot, held: true},
			{annotations: `argocd.argoproj.io/tracking-id: "argocd_@-root:argoproj.io/Application:argocd/x"`, held: true},
			{labels: `app.kubernetes.io/instance: "@-root"`, held: true},
			{labels: `argocd.argoproj.io/instance: "@-root", app.kubernetes.io/instance: a-helm-release`, held: true},
			{labels: `argocd.argoproj.io/instance: other, app.kubernetes.io/instance: "@-root"`},
			{metadata: ofSet, held: true},
			{annotations: `argocd.argoproj.io/tracking-id: "other:argoproj.io/Application:argocd/x"`},
			{annotations: ofRoot, status: `history: [{id: 1, deployedAt: "2026-01-01T00:00:00Z"}]`},
			{},
		}},
		"labels": {`selector: {matchLabels: {world: "@"}, matchExpressions: [{key: tier, operator: In, values: [web]}, {key: team, operator: NotIn, values: [b]},
			{key: zone, operator: Exists}, {key: skip, operator: DoesNotExist}]}`, []newApp{
			{labels: "tier: web, zone: a", held: true},
			{labels: "tier: web, zone: a, team: a", held: true},
			{labels: "tier: db, zone: a"},
			{labels: "tier: web, zone: a, team: b"},
			{labels: "tier: web"},
			{labels: "tier: web, zone: a, skip: me"},
		}},
		"its project":     {`projects: ["@"]`, []newApp{{held: true}}},
		"a preview":       {`projects: ["@"], excludePullRequests: true`, []newApp{{metadata: strings.Replace(ofSet, "@-set", "@-previews", 1)}}},
		"another project": {`projects: ["@-other"]`, []newApp{{}}},
	} {
		t.Run(name, func(t *testing.T) {
			w := parallelWorld(t)
			create := func(name string, a newApp) {
				w.apply(fmt.Sprintf(`{apiVersion: argoproj.io/v1alpha1, kind: Application, spec: {project: "@", destination: {}}, status: {%s},
  metadata: {name: "@-%s", namespace: argocd, labels: {world: "@", %s}, annotations: {argocd.argoproj.io/skip-reconcile: "true", %s}, %s}}`, a.status, name, a.labels, a.annotations, a.metadata))
			}
			refused := func(name string) bool {
				return hold.PolicyRefuses(t.Context(), cluster.Client, "argocd/"+w.id, w.live(name))
			}
			create("known", newApp{})
			w.apply(applicationSet("previews", "", `[{pullRequest: {}}]`, "never", "none"))
			w.apply(`{apiVersion: syncdag.io/v1alpha1, kind: AppGraph, metadata: {name: "@", namespace: argocd, labels: {world: "@"}},
  spec: {hold: {}, workflow: {namespace: nowhere}, ` + c.selection + `}}`)
			w.awaitCondition("@", "Stalled", "InvalidSpec")
			w.kubectl(`patch appgraph @ --subresource status --type merge -p {"status":{"hold":{"apps":["argocd/@-known"],"parents":["argocd/@-root"],"sets":["argocd/@-set"],"exemptSets":["argocd/@-previews"]}}}`)
			w.eventually("the policy to see the hold", func() bool { return refused("known") })
			for i, a := range c.apps {
				create(fmt.Sprint(i), a)
				if got := refused(fmt.Sprint(i)); got != a.held {
					t.Errorf("%+v: refused is %t", a, got)
				}
			}
		})
	}
}

// It changes how Argo CD tracks every app's resources.
func TestAdmissionPolicyKnowsANewChildByTheLabelThatArgoCDIsSetTo(t *testing.T) {
	long(t)
	w := newWorld(t, "a")
	w.withSettings("data: {application.resourceTrackingMethod: label, application.instanceLabelKey: example.com/app}")
	w.adoptAll()
	// An API server takes up to 30 s to find the AppGraphs for a new policy.
	w.eventually("the policy to be in force", func() bool { return hold.PolicyRefuses(t.Context(), cluster.Client, "argocd/"+w.id, w.live("a")) })
	w.stopController()
	w.apps["new"] = &app{policy: pruning}
	w.writeChild("new")
	w.commit("new")
	w.syncByHand("root", "{}")
	w.eventually("the policy to refuse the new child", func() bool { return hasRefusal(w.live("new")) })
	w.wantAt(0, "new")
}
