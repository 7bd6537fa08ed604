package adopt

import (
	"cmp"
	"fmt"
	"reflect"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/templates"
)

// Rollout is what becomes of the steps of RollingSync sets.
type Rollout struct {
	// Rings are nil where the steps cannot be rings.
	Rings []v1alpha1.Ring
	// Advice says what a person must do before syncdag can hold the sets. It is empty where none rolls.
	Advice string
}

// RolloutOf turns the steps of RollingSync sets into rings, where each cluster is in one step and the spec has no rings yet.
// Steps that cannot be rings still order the apps, so that is an error only where a maxUpdate would be lost.
func RolloutOf(order *ordering.Order, sets []ordering.Set) (Rollout, error) {
	var rolling []*ordering.Set
	var ids []string
	var limited *ordering.Set
	for i := range sets {
		set := &sets[i]
		if !set.Rolls() || appsOf(order, set) == nil {
			continue
		}
		rolling, ids = append(rolling, set), append(ids, set.ID())
		if slices.ContainsFunc(stepsOf(set), func(step argoapi.RollingStep) bool { return step.MaxUpdate != nil }) {
			limited = set
		}
	}
	if rolling == nil {
		return Rollout{}, nil
	}
	const removeIt = "Once the AppGraph is resumed, remove spec.strategy from the sets."
	notHeld := "These sets are not held while they have spec.strategy: " + ordering.Some(ids) + ".\n"
	switch whyNot := whyNotRings(order, rolling); {
	case whyNot != "" && (limited == nil || order.Rings != nil):
		return Rollout{Advice: notHeld + adviseWaves(order, rolling, whyNot)}, nil
	case whyNot != "":
		return Rollout{}, ordering.Faults{{Name: ordering.FaultBadConfig, Place: limited.Place,
			Cause:  fmt.Sprintf("the maxUpdate of ApplicationSet %s cannot be kept, as %s", limited.ID(), whyNot),
			Remedy: "Write spec.rings yourself and pass that with --config, or leave the set out with --exclude."}}
	case order.Rings != nil:
		return Rollout{Advice: notHeld + "Your rings take the place of their steps. " + removeIt}, nil
	}
	rings := ringsOf(rolling)
	return Rollout{rings, fmt.Sprintf("%sThe steps of RollingSync become %s. %s", notHeld, ordering.Count(len(rings), "ring"), removeIt)}, nil
}

// adviseWaves spells out the order that would leave with each set's strategy.
func adviseWaves(order *ordering.Order, sets []*ordering.Set, whyNot string) string {
	advice := "Their steps cannot be rings, as " + whyNot + ".\n" +
		"Write this order as waves or depends-on before you remove spec.strategy, or it is lost:"
	for _, set := range sets {
		byStep := make([][]string, len(stepsOf(set)))
		for _, app := range appsOf(order, set) {
			if step := ordering.RollingStep(set, app); step >= 0 && !app.Unexpanded {
				byStep[step] = append(byStep[step], app.Name)
			}
		}
		var steps []string
		for i, apps := range byStep {
			steps = append(steps, cmp.Or(ordering.Some(apps), fmt.Sprint("step ", i+1)))
		}
		advice += "\n  " + set.Name + ": " + strings.Join(steps, " before ")
	}
	return advice
}

func stepsOf(set *ordering.Set) []argoapi.RollingStep { return set.Spec.Strategy.RollingSync.Steps }

func appsOf(order *ordering.Order, set *ordering.Set) (apps []*ordering.App) {
	for _, id := range order.Selected() {
		if app := order.Nodes[id].App; app.Set() == set.ID() {
			apps = append(apps, app)
		}
	}
	return apps
}

func whyNotRings(order *ordering.Order, sets []*ordering.Set) string {
	stepOf := map[string]int{}
	for _, set := range sets {
		sameApps := func(a, b argoapi.RollingStep) bool { return reflect.DeepEqual(a.MatchExpressions, b.MatchExpressions) }
		if !slices.EqualFunc(stepsOf(set), stepsOf(sets[0]), sameApps) {
			return set.ID() + " has other steps than " + sets[0].ID()
		}
		clusters := graph.Set{}
		for _, app := range appsOf(order, set) {
			cluster, step := app.Spec.Destination.Cluster(), ordering.RollingStep(set, app)
			if app.Unexpanded || step < 0 {
				continue
			}
			if other, known := stepOf[cluster]; known && other != step {
				return "cluster " + cluster + " is in two steps, and a ring is a group of clusters"
			}
			if limit := stepsOf(set)[step].MaxUpdate; clusters[cluster] && limit != nil {
				return set.ID() + " has several apps on cluster " + cluster + ", and a ring counts clusters"
			}
			stepOf[cluster], clusters[cluster] = step, true
		}
	}
	for i := range stepsOf(sets[0]) {
		if limits := limitsOf(sets, i); slices.ContainsFunc(limits, func(limit intstr.IntOrString) bool { return limit.Type != limits[0].Type }) {
			return fmt.Sprintf("one set has a number and another a share in step %d", i+1)
		}
	}
	return ""
}

// limitsOf returns the maxUpdate of each set that has one in a step, the strictest first.
func limitsOf(sets []*ordering.Set, step int) (limits []intstr.IntOrString) {
	for _, set := range sets {
		if limit := stepsOf(set)[step].MaxUpdate; limit != nil {
			limits = append(limits, *limit)
		}
	}
	slices.SortFunc(limits, func(a, b intstr.IntOrString) int { return amount(a) - amount(b) })
	return limits
}

func amount(limit intstr.IntOrString) int {
	number, _ := intstr.GetScaledValueFromIntOrPercent(&limit, 100, false) // a bad one counts as 0, which needs a person
	return number
}

func ringsOf(sets []*ordering.Set) (rings []v1alpha1.Ring) {
	taken := graph.Set{}
	for i, step := range stepsOf(sets[0]) {
		ring := v1alpha1.Ring{Name: fmt.Sprint("step-", i+1), Apps: v1alpha1.AppSelector{Selector: &metav1.LabelSelector{MatchExpressions: step.MatchExpressions}}}
		if name := nameOf(step); name != "" && !taken[name] {
			ring.Name, taken[name] = name, true
		}
		switch limits := limitsOf(sets, i); {
		case limits == nil:
		case amount(limits[0]) == 0:
			// RollingSync leaves such a step to a person.
			ring.Before = []v1alpha1.TemplateCall{{Template: templates.Approve}}
		default:
			ring.MaxUpdate = &limits[0]
		}
		rings = append(rings, ring)
	}
	return rings
}

// longestRingName is the CRD's limit.
const longestRingName = 40

// nameOf is the one value that a step asks for, if that can be a ring's name.
func nameOf(step argoapi.RollingStep) string {
	if len(step.MatchExpressions) != 1 {
		return ""
	}
	only := step.MatchExpressions[0]
	if only.Operator != metav1.LabelSelectorOpIn || len(only.Values) != 1 || len(only.Values[0]) > longestRingName || validation.IsDNS1123Label(only.Values[0]) != nil {
		return ""
	}
	return only.Values[0]
}
