package order

import (
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// connectRollingSteps orders the apps of each RollingSync set by the first step that matches them.
func (b *builder) connectRollingSteps(members []string) {
	bySet := map[string][]ranked{}
	for _, id := range members {
		app := b.apps[id]
		set := b.sets[app.Set()]
		if set == nil || !set.Rolls() {
			continue
		}
		if step := RollingStep(set, app); step >= 0 {
			bySet[set.ID()] = append(bySet[set.ID()], ranked{id, step + 1, Reason{Convention: "rolling-sync", Place: set.Place}})
		}
	}
	for _, set := range slices.Sorted(maps.Keys(bySet)) {
		b.connectRanks(set, "step", bySet[set], previousRank)
	}
}

// RollingStep returns the place of the first step that matches the app, or -1.
func RollingStep(set *Set, app *App) int {
	return slices.IndexFunc(set.Spec.Strategy.RollingSync.Steps, func(step argoapi.RollingStep) bool {
		return labelMatcher(&metav1.LabelSelector{MatchExpressions: step.MatchExpressions}).Matches(labels.Set(app.Labels))
	})
}
