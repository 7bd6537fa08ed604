package order

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/duration"
	"github.com/syncdag/syncdag/templates"
)

// MaxGates is how many gates one list of before or after may have. Each is a task for every app that it applies to.
const MaxGates = 20

// parameterTarget is the app that a gate belongs to.
const parameterTarget = "target"

// GatedClusters are those that the ring's gates speak for: all that it does not skip.
func (r *Ring) GatedClusters() (names []string) {
	for _, cluster := range r.Clusters {
		if !cluster.Skipped {
			names = append(names, cluster.Title)
		}
	}
	return names
}

// cutAtLimit keeps a list that is refused for its length from costing time for each app.
func cutAtLimit(gates []v1alpha1.TemplateCall) []v1alpha1.TemplateCall {
	return gates[:min(len(gates), MaxGates+1)]
}

func (c *Checker) gates(field string, gates []v1alpha1.TemplateCall) {
	if len(gates) > MaxGates {
		c.Report(field, fmt.Sprintf("has %d gates, and the limit is %d", len(gates), MaxGates),
			"Put several checks into one WorkflowTemplate, and make that the gate.")
		return
	}
	for i, gate := range gates {
		c.call(fmt.Sprintf("%s[%d]", field, i), gate, parameterTarget)
	}
}

// libraryCall finds what would otherwise fail only after a sync, or never: Argo Workflows ignores an unknown parameter.
// own is the parameter that syncdag passes itself.
func (c *Checker) libraryCall(field string, call v1alpha1.TemplateCall, own string) {
	inputs, exists := templates.Inputs(call.Template)
	if !exists {
		c.Report(field, fmt.Sprintf("the library has no template %q", call.Template),
			"Use one of "+strings.Join(templates.Gates, ", ")+", or name a WorkflowTemplate of your own.")
		return
	}
	var known []string
	earlierFaults := len(c.Faults)
	for _, input := range inputs {
		if input.Name == own {
			continue
		}
		known = append(known, input.Name)
		if _, given := call.Parameters[input.Name]; !given && input.Default == nil {
			c.Report(field, fmt.Sprintf("%s needs the parameter %q", call.Template, input.Name), "Add it to parameters.")
		}
	}
	for _, name := range slices.Sorted(maps.Keys(call.Parameters)) {
		parameter := field + ".parameters." + name
		switch {
		case name == own:
			c.Report(parameter, "is set by syncdag, and cannot be changed", "Remove it.")
		case known == nil:
			c.Report(parameter, call.Template+" takes no parameters", "Remove it. To limit who can answer, set approvers beside template.")
		case !slices.Contains(known, name):
			c.Report(parameter, fmt.Sprintf("%s has no parameter %q", call.Template, name),
				fmt.Sprintf("Did you mean %s? It takes %s.", Nearest(name, known), strings.Join(known, ", ")))
		case strings.Contains(call.Parameters[name], "{{"):
			// That is reported for any template.
		default:
			c.parameter(parameter, name, call.Parameters[name])
		}
	}
	// A misspelt name would also count as a missing one.
	if bad := CheckTogether(call.Template, call.Parameters); bad != nil && len(c.Faults) == earlierFaults {
		c.Report(field, bad.Cause, bad.Remedy)
	}
}

func (c *Checker) parameter(field, name, value string) {
	if bad := CheckParameter(name, value); bad != nil {
		c.Report(field, bad.Cause, bad.Remedy)
	}
}

// BadValue says what is wrong with a parameter's value. Remedy is a sentence.
type BadValue struct{ Cause, Remedy string }

// CheckParameter returns nil for a value that the library's templates can use. A name means the same in all of them.
func CheckParameter(name, value string) *BadValue {
	switch name {
	case "duration", "settle", "grace":
		return checkDuration(value)
	case "timeout":
		return checkTimeout(value)
	case "app", parameterTarget, "apps", "wait-only", "parents", "depends-on", "hard-refresh", "lower-waves", "gated":
		return checkApps(value)
	case "accept-out-of-sync", "accept-suspended":
		if value == "true" || value == "false" {
			return &BadValue{fmt.Sprintf("%q is not an app's name", value), "Name the app, or set acceptOutOfSync or acceptSuspended in the AppGraph."}
		}
		return checkApps(value)
	case "resync":
		return unless(value == string(v1alpha1.ResyncAlways) || value == string(v1alpha1.ResyncNever), value, "Use Always or Never.")
	case "prune":
		return unless(value == "" || isBool(value), value, "Use true, false or nothing.")
	case "hard":
		return unless(isBool(value), value, "Use true or false.")
	case "ignore-gates", "with-dependencies":
		return unless(value == "" || value == "true" || value == "false", value, "Use true or false.")
	case "max-failures", "timeout-seconds":
		_, err := strconv.ParseUint(value, 10, 31)
		return unless(err == nil, value, "Write a whole number, 0 or more.")
	case "image":
		return unless(imageName.MatchString(value), value, "Write it as registry/name:tag.")
	}
	return checkGateValue(name, value)
}

func unless(valid bool, value, remedy string) *BadValue {
	if valid {
		return nil
	}
	return &BadValue{fmt.Sprintf("%q is not valid", value), remedy}
}

func isBool(value string) bool {
	_, err := strconv.ParseBool(value)
	return err == nil
}

func checkDuration(value string) *BadValue {
	if _, err := duration.Parse(value); err != nil {
		return &BadValue{err.Error(), "Write it as " + duration.Examples + "."}
	}
	return nil
}

func checkTimeout(value string) *BadValue {
	if parsed, err := duration.Parse(value); err == nil && parsed == 0 {
		return &BadValue{fmt.Sprintf("%q leaves no time", value), "Write it as " + duration.Examples + "."}
	}
	return checkDuration(value)
}

func checkApps(list string) *BadValue {
	for _, name := range Words(list) {
		if !ValidID(argoapi.Qualify(name, v1alpha1.DefaultArgoCDNamespace)) {
			return &BadValue{fmt.Sprintf("%q is not an app's name", name), "Write namespace/name."}
		}
	}
	return nil
}

// Words splits a parameter that is a list.
func Words(list string) []string {
	return strings.FieldsFunc(list, func(r rune) bool { return r == ',' || unicode.IsSpace(r) })
}
