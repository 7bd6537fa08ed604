package lint

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// CheckDeclared checks each AppGraph that the files hold with its own apps, and by rest the apps that none selects.
// withFlags lays the command's flags over an AppGraph's rules.
func CheckDeclared(read manifest.Result, rest ordering.Rules, withFlags func(ordering.Rules) ordering.Rules) ordering.Faults {
	var findings ordering.Faults
	selected := graph.Set{}
	for _, declared := range read.DeclaredAppGraphs {
		rules := withFlags(declared.RulesFor(read.Input))
		order, faults := ordering.NewOrder(read.Input, rules)
		maps.Copy(selected, graph.SetOf(order.Selected()...))
		couldSelect := len(read.Apps) > 0 && rest.Spec.Selector == nil
		if couldSelect && len(order.Selected()) == 0 && len(faults) == 0 {
			faults = ordering.Faults{selectsNothing(declared)}
		}
		findings = append(findings, check(read, order, read.With(faults))...)
		if declared.Spec.Parents != nil && rules.Spec.Parents == nil {
			findings = append(findings, lacksParents(declared))
		}
	}
	findings = append(findings, checkRest(read, rest, selected)...)
	findings.Sort()
	// What is wrong with the files themselves is found each time.
	said := graph.Set{}
	var distinct ordering.Faults
	for _, finding := range findings {
		if !said[finding.String()] {
			said[finding.String()] = true
			distinct = append(distinct, finding)
		}
	}
	return distinct
}

func checkRest(read manifest.Result, rules ordering.Rules, selected graph.Set) ordering.Faults {
	if len(selected) == 0 {
		return Check(read, rules)
	}
	// The AppGraphs' apps stay in the input, as the others may depend on them.
	others := read.Input
	others.Apps = slices.Clone(others.Apps)
	for i := range others.Apps {
		others.Apps[i].LeftOut = selected[others.Apps[i].ID()]
	}
	order, faults := ordering.NewOrder(others, rules)
	// A parent's annotations count for its children here too, but its own AppGraph has the say on them.
	faults = slices.DeleteFunc(faults, func(f ordering.Fault) bool {
		return f.Apps != nil && !slices.ContainsFunc(f.Apps, order.Selects)
	})
	return check(read, order, read.With(faults))
}

func selectsNothing(declared manifest.DeclaredAppGraph) ordering.Fault {
	return ordering.Fault{Name: ordering.FaultMatchesNothing, Place: declared.Rules().Place,
		Cause: "AppGraph " + declared.Name + " selects none of these Applications", Remedy: "Check its selector, projects, parents, namespaces and exclude."}
}

func lacksParents(declared manifest.DeclaredAppGraph) ordering.Fault {
	return ordering.Fault{Name: ordering.FaultMatchesNothing, Warning: true, Place: declared.Rules().FieldPlace("spec.parents"),
		Cause:  fmt.Sprintf("spec.parents has %s, which these files lack, so all their apps are taken for its children", strings.Join(declared.Spec.Parents, ", ")),
		Remedy: "Check its spelling, or name the root's file too."}
}
