package departures

import (
	"encoding/json"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// wasOrderEdited reports a person's word on which apps are released, and in what order. A suspension that is seen in the same round is none.
func wasOrderEdited(w *model.World) bool {
	return w.WasEdited() && w.Ledger.OrderRules != orderRules(w.Spec())
}

func orderRules(spec *v1alpha1.AppGraphSpec) string {
	rules := v1alpha1.AppGraphSpec{
		Selector: spec.Selector, Projects: spec.Projects, Parents: spec.Parents, Sets: spec.Sets, IncludeSetApps: spec.IncludeSetApps,
		Namespaces: spec.Namespaces, Exclude: spec.Exclude, ExcludePullRequests: spec.ExcludePullRequests,
		OrderBy: spec.OrderBy, WavesPerCluster: spec.WavesPerCluster, Dependencies: spec.Dependencies,
	}
	for _, ring := range spec.Rings {
		rules.Rings = append(rules.Rings, v1alpha1.Ring{Name: ring.Name, Apps: ring.Apps})
	}
	encoded, _ := json.Marshal(rules) // plain data
	return argoapi.Hash(string(encoded))
}
