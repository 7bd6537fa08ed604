package order

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/templates"
)

// Checker finds what is wrong with a spec, which may come from a file or flags
// and so may never have met the CRD's schema.
type Checker struct {
	rules  Rules
	Faults Faults
}

// Report notes what is wrong with a field.
func (c *Checker) Report(field, cause, remedy string) {
	c.Faults = append(c.Faults, Fault{Name: FaultBadConfig, Place: c.rules.placeOf("spec." + field), Cause: field + ": " + cause, Remedy: remedy})
}

// OneOf reports a value that is set and not allowed.
func OneOf[T ~string](c *Checker, field string, value T, allowed ...T) {
	if value != "" && !slices.Contains(allowed, value) {
		c.Report(field, fmt.Sprintf("%q is not known", value), fmt.Sprintf("Use one of %v.", allowed))
	}
}

func (r Rules) check() Faults {
	c, spec := &Checker{rules: r}, r.Spec
	for _, convention := range spec.OrderBy {
		OneOf(c, "orderBy", convention, v1alpha1.DependsOn, v1alpha1.SyncWave, v1alpha1.NamePrefix)
	}
	OneOf(c, "steps", spec.Steps, v1alpha1.StepsPod, v1alpha1.StepsController, v1alpha1.StepsRunner, v1alpha1.StepsLocal)
	OneOf(c, "trigger", spec.Trigger, v1alpha1.TriggerChanges, v1alpha1.TriggerAnyRevision, v1alpha1.TriggerManual)
	if spec.Parallelism < 0 {
		c.Report("parallelism", "must not be negative", "Use 0 for no limit.")
	}
	if spec.MaxFailures < 0 {
		c.Report("maxFailures", "must not be negative", "Use 0 for no limit.")
	}
	c.labels("selector", spec.Selector)
	c.duration("newAppDelay", spec.NewAppDelay)
	if spec.Hold != nil {
		c.duration("hold.lapseAfter", spec.Hold.LapseAfter)
	}
	c.policy("", spec.Policy)
	for i, excluded := range spec.Exclude {
		c.selector(fmt.Sprintf("exclude[%d]", i), excluded)
	}
	for i, dependency := range spec.Dependencies {
		c.selector(fmt.Sprintf("dependencies[%d].apps", i), dependency.Apps)
		c.selector(fmt.Sprintf("dependencies[%d].dependsOn", i), dependency.DependsOn)
	}
	for i, override := range spec.Overrides {
		c.selector(fmt.Sprintf("overrides[%d].apps", i), override.Apps)
		c.policy(fmt.Sprintf("overrides[%d].", i), override.Policy)
	}
	c.rings(spec)
	if label := spec.ClusterLabel; label != "" && validation.IsQualifiedName(label) != nil {
		c.Report("clusterLabel", fmt.Sprintf("%q cannot be a label's key", label), "Write only the key, such as cluster or example.com/cluster.")
	}
	c.workflow(spec.Workflow)
	return c.Faults
}

var (
	ringName  = regexp.MustCompile(`^[a-z0-9]([-a-z0-9]{0,38}[a-z0-9])?$`)
	maxUpdate = regexp.MustCompile(`^([1-9][0-9]?|100)%$`)
)

func (c *Checker) rings(spec v1alpha1.AppGraphSpec) {
	names := graph.Set{}
	for i, ring := range spec.Rings {
		field := fmt.Sprintf("rings[%d].", i)
		if !ringName.MatchString(ring.Name) || names[ring.Name] {
			c.Report(field+"name", fmt.Sprintf("%q is not a valid name, or is given twice", ring.Name), "Use up to 40 lower-case letters, digits and '-'.")
		}
		names[ring.Name] = true
		c.selector(field+"apps", ring.Apps)
		c.policy(field, v1alpha1.Policy{Before: ring.Before, After: ring.After, OnFailure: ring.OnFailure})
		c.ringGates(field+"before", ring.Before)
		c.ringGates(field+"after", ring.After)
		if limit := ring.MaxUpdate; limit != nil && limit.IntVal < 1 && !maxUpdate.MatchString(limit.StrVal) {
			c.Report(field+"maxUpdate", fmt.Sprintf("%q is no number of clusters, and no share of them", limit), "Write a number such as 2, with no quotes, or a share such as 25%. To wait for a person, add the gate approve.")
		}
		if ring.MaxFailures < 0 {
			c.Report(field+"maxFailures", "must not be negative", "Use 0 to pass over no cluster.")
		}
	}
}

func (c *Checker) labels(field string, selector *metav1.LabelSelector) {
	if _, err := metav1.LabelSelectorAsSelector(selector); err != nil {
		c.Report(field, err.Error(), "Write a Kubernetes label selector.")
	}
}

func (c *Checker) selector(field string, selector v1alpha1.AppSelector) {
	if len(selector.Names) == 0 && selector.Selector == nil && selector.ApplicationSet == "" {
		c.Report(field, "chooses nothing", "Set names, selector or applicationSet.")
	}
	c.labels(field, selector.Selector)
	for _, name := range selector.Names {
		if _, err := glob.Compile(name); err != nil {
			c.Report(field, fmt.Sprintf("%q is not a valid pattern", name), "Use a name, with * and ? as wildcards.")
		}
	}
}

func (c *Checker) duration(field string, value *v1alpha1.Duration) {
	if value == nil {
		return
	}
	if bad := checkDuration(string(*value)); bad != nil {
		c.Report(field, bad.Cause, bad.Remedy)
	}
}

func (c *Checker) policy(prefix string, policy v1alpha1.Policy) {
	OneOf(c, prefix+"resync", policy.Resync, v1alpha1.ResyncAlways, v1alpha1.ResyncNever)
	OneOf(c, prefix+"onFailure", policy.OnFailure, v1alpha1.Stop, v1alpha1.RollBackApp, v1alpha1.RollBackRing)
	if policy.Timeout != nil {
		c.parameter(prefix+"timeout", "timeout", string(*policy.Timeout))
	}
	c.duration(prefix+"settle", policy.Settle)
	c.duration(prefix+"grace", policy.Grace)
	c.duration(prefix+"retryAfter", policy.RetryAfter)
	c.gates(prefix+"before", policy.Before)
	c.gates(prefix+"after", policy.After)
}

var (
	templateName  = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9]*$`)
	parameterName = regexp.MustCompile(`^[-a-zA-Z0-9_]+$`)
	imageName     = regexp.MustCompile(`^[a-zA-Z0-9][-a-zA-Z0-9_./:@]*$`)
)

func (c *Checker) name(field, value string) {
	if value != "" && validation.IsDNS1123Subdomain(value) != nil {
		c.Report(field, fmt.Sprintf("%q is not a valid name", value), "Use lower-case letters, digits and '-'.")
	}
}

// call checks a gate or an exit handler. own is the parameter that syncdag passes to it.
func (c *Checker) call(field string, call v1alpha1.TemplateCall, own string) {
	c.name(field, call.WorkflowTemplate)
	c.name(field, call.ClusterWorkflowTemplate)
	switch {
	case !templateName.MatchString(call.Template):
		c.Report(field, fmt.Sprintf("%q is not a template name", call.Template), "Set template, using letters, digits and '-'.")
	case call.WorkflowTemplate != "" && call.ClusterWorkflowTemplate != "":
		c.Report(field, "names two templates", "Set workflowTemplate or clusterWorkflowTemplate, not both.")
	case call.WorkflowTemplate == "" && call.ClusterWorkflowTemplate == "" && !slices.Contains(templates.Gates, call.Template):
		OneOf(c, field, call.Template, templates.Gates...)
	case call.Is(call.Template):
		c.libraryCall(field, call, own)
	}
	if call.Approvers != nil && !call.Is("approve") {
		c.Report(field, "has approvers, and is not the library's approve", "Remove them, or add a gate {template: approve} that has them.")
	}
	for _, name := range slices.Sorted(maps.Keys(call.Parameters)) {
		// Argo has no way to quote braces that holds through nested templates.
		if !parameterName.MatchString(name) || strings.Contains(call.Parameters[name], "{{") {
			c.Report(field, fmt.Sprintf("parameter %q has an invalid name, or \"{{\" in its value, which Argo would evaluate", name),
				"Pass plain text, and put expressions in the template itself.")
		}
	}
}

func (c *Checker) workflow(options v1alpha1.WorkflowOptions) {
	c.name("workflow.namespace", options.Namespace)
	c.name("workflow.serviceAccount", options.ServiceAccount)
	if validation.IsValidLabelValue(options.InstanceID) != nil {
		c.Report("workflow.instanceID", fmt.Sprintf("%q cannot be a label's value", options.InstanceID), "Copy instanceID from the engine's ConfigMap.")
	}
	if err := CheckImage(options.Image); err != nil {
		c.Report("workflow.image", err.Error(), "Write it as registry/name:tag.")
	}
	if options.OnExit != nil {
		c.call("workflow.onExit", *options.OnExit, "status")
	}
}

// CheckImage refuses text that is not empty and cannot be an image reference.
func CheckImage(image string) error {
	if image != "" && !imageName.MatchString(image) {
		return fmt.Errorf("%q is not an image reference", image)
	}
	return nil
}
