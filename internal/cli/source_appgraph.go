package cli

import (
	"fmt"
	"reflect"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// candidate is an AppGraph in the files that selects some of their apps.
type candidate struct {
	name  string
	rules ordering.Rules
	apps  int
}

func (c candidate) String() string { return fmt.Sprintf("%s (%s)", c.name, c.rules.Place) }

// takeAppGraph gives the input the rules of the one AppGraph in it that selects some of its apps, and returns a sentence that says so.
// Any that is not taken gets a fault.
func (s *source) takeAppGraph(in *loaded) (taken string) {
	if s.config != "" || len(in.Apps) == 0 {
		return ""
	}
	var candidates []candidate
	for _, declared := range in.DeclaredAppGraphs {
		rules := s.narrowed(declared.RulesFor(in.Input))
		order, _ := ordering.NewOrder(in.Input, rules) // its faults are reported once it is taken
		if apps := len(order.Selected()); apps > 0 {
			candidates = append(candidates, candidate{declared.Name, rules, apps})
		} else {
			in.Faults = append(in.Faults, unusedAppGraph(declared))
		}
	}
	switch len(candidates) {
	case 0:
		return ""
	case 1:
		only := candidates[0]
		in.rules = only.rules
		if _, ignoresGates := s.releasing(); ignoresGates {
			in.rules.Spec = withoutGates(in.rules.Spec)
		}
		return fmt.Sprintf("Using AppGraph %s, which selects %d of %s.", only, only.apps, ordering.Count(len(in.Apps), "app"))
	}
	in.Faults = append(in.Faults, s.severalAppGraphs(candidates))
	return ""
}

// narrowed is withFlags for an AppGraph that the user did not name. --selector then only takes apps away, so its rules reach no others.
func (s *source) narrowed(rules ordering.Rules) ordering.Rules {
	own := rules.Spec.Selector
	rules = s.withFlags(rules)
	if own == nil || s.labels == nil {
		return rules
	}
	both := own.DeepCopy()
	both.MatchExpressions = append(both.MatchExpressions, s.labels.MatchExpressions...)
	for key, value := range s.labels.MatchLabels {
		both.MatchExpressions = append(both.MatchExpressions, metav1.LabelSelectorRequirement{Key: key, Operator: metav1.LabelSelectorOpIn, Values: []string{value}})
	}
	rules.Spec.Selector = both
	return rules
}

// releasing reports a command that syncs apps or writes a workflow that does, and whether it was given --ignore-gates.
func (s *source) releasing() (releases, ignoresGates bool) {
	ignoresGates, err := s.flags.GetBool("ignore-gates")
	return err == nil, ignoresGates
}

func unusedAppGraph(declared manifest.DeclaredAppGraph) ordering.Fault {
	return ordering.Fault{Name: ordering.FaultMatchesNothing, Warning: true, Place: declared.Rules().Place,
		Cause:  "AppGraph " + declared.Name + " selects none of these Applications, so its order and gates are left out",
		Remedy: "If it should, `syncdag lint` tells what it fails to match."}
}

// severalAppGraphs is an error where a release would go past their gates.
func (s *source) severalAppGraphs(candidates []candidate) ordering.Fault {
	var names []string
	for _, c := range candidates {
		names = append(names, c.String())
	}
	fault := ordering.Fault{Name: ordering.FaultSeveralAppGraphs, Warning: true,
		Cause:  "several AppGraphs select these apps, so their order and gates are left out: " + ordering.Some(names),
		Remedy: "Name one with --config, or skip the others with --exclude."}
	releases, ignoresGates := s.releasing()
	if releases && !ignoresGates && slices.ContainsFunc(candidates, candidate.hasGates) {
		fault.Warning, fault.Remedy = false, "Name one with --config, or pass --ignore-gates."
	}
	return fault
}

func (c candidate) hasGates() bool {
	return !reflect.DeepEqual(c.rules.Spec, withoutGates(c.rules.Spec))
}

func withoutGates(spec v1alpha1.AppGraphSpec) v1alpha1.AppGraphSpec {
	spec = *spec.DeepCopy()
	spec.Before, spec.After = nil, nil
	for i := range spec.Overrides {
		spec.Overrides[i].Before, spec.Overrides[i].After = nil, nil
	}
	for i := range spec.Rings {
		spec.Rings[i].Before, spec.Rings[i].After = nil, nil
	}
	return spec
}
