package order_test

import (
	"testing"

	"sigs.k8s.io/yaml"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/order/ordertest"
)

func TestNoWaveWaitsForThePreviewOfAPullRequest(t *testing.T) {
	const leftOut = "excludePullRequests: true"
	for name, c := range map[string]struct {
		generator, spec string
		isPreview       bool
	}{
		"alone":                     {"{pullRequest: {github: {repo: shop}}}", leftOut, true},
		"in a matrix":               {"{matrix: {generators: [{clusters: {}}, {pullRequest: {}}]}}", leftOut, true},
		"in a matrix in a merge":    {"{merge: {generators: [{matrix: {generators: [{pullRequest: {}}, {list: {}}]}}, {list: {}}]}}", leftOut, true},
		"merged into lasting apps":  {"{merge: {generators: [{list: {}}, {pullRequest: {}}]}}", leftOut, false},
		"another generator":         {"{scmProvider: {}}", leftOut, false},
		"an AppGraph that wants it": {"{pullRequest: {}}", "", false},
	} {
		t.Run(name, func(t *testing.T) {
			set := &argoapi.ApplicationSet{}
			if err := yaml.Unmarshal([]byte("{metadata: {name: previews, namespace: argocd}, spec: {generators: ["+c.generator+"]}}"), set); err != nil {
				t.Fatal(err)
			}
			in := ordertest.Input("root; web in=root wave=1; pr-1 set=previews; pr-1-db in=pr-1")
			in.Sets = []order.Set{{ApplicationSet: set, Parent: "argocd/root"}}
			for _, selection := range []string{"parents: [root]", "selector: {}"} {
				got, faults := order.NewOrder(in, ordertest.Rules(t, selection+", includeSetApps: true, "+c.spec))
				if faults.Err() != nil {
					t.Fatal(faults)
				}
				for _, id := range []string{"argocd/pr-1", "argocd/pr-1-db"} {
					if awaited := got.Graph.Ancestors("argocd/web")[id]; awaited == c.isPreview || got.Selects(id) == c.isPreview {
						t.Errorf("with %s, %s: awaited is %t, and selected %t", selection, id, awaited, got.Selects(id))
					}
				}
				// The set has no status, as when it cannot list the pull requests.
				if pending := got.Nodes["argocd/root"].PendingSet; (pending == "") != c.isPreview {
					t.Errorf("with %s, the root waits for the set %q", selection, pending)
				}
			}
		})
	}
}
