package argoapi

import (
	"slices"
	"testing"
)

func TestAResyncAddsRespectIgnoreDifferencesToNoParent(t *testing.T) {
	for name, c := range map[string]struct {
		kind      string
		own, want []string
	}{
		"a leaf":                    {kind: "Rollout", want: []string{onlyDifferences, respectIgnored}},
		"a parent":                  {kind: "Application", want: []string{onlyDifferences}},
		"a parent that asks for it": {kind: "Application", own: []string{respectIgnored}, want: []string{respectIgnored, onlyDifferences}},
	} {
		app := &Application{Spec: Spec{Source: &Source{}, SyncPolicy: &SyncPolicy{SyncOptions: c.own}}}
		app.Status.Resources = []Resource{
			{ResourceRef: ResourceRef{Group: GroupVersion.Group, Kind: c.kind, Namespace: "argocd", Name: "web"}, Status: Synced},
		}
		app.Trim()
		operation := app.PinnedOperation("run", KindSync, []string{"abc"})
		if operation.ApplyOnlyDifferences(app); !slices.Equal(operation.Sync.SyncOptions, c.want) {
			t.Errorf("%s: got %v, want %v", name, operation.Sync.SyncOptions, c.want)
		}
	}
}
