package v1alpha1

import (
	"cmp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/duration"
)

// Policy says how one app is synced and when it is done.
type Policy struct {
	// Resync says whether an app with no difference is synced after a depends-on dependency was.
	// The default is Always. An app that has a hook which may hold data is never resynced.
	Resync Resync `json:"resync,omitempty"`
	// Prune deletes what is no longer in git. The default is the app's own automated.prune.
	Prune *bool `json:"prune,omitempty"`
	// DeferPrune lets the controller prune after the apps that come later have been released. The default is true.
	DeferPrune *bool `json:"deferPrune,omitempty"`
	// Timeout is the deadline of one step. The default is 10m.
	Timeout *Duration `json:"timeout,omitempty"`
	// RetryAfter has the controller try a failed app again after this pause, which doubles up to 16 times its length.
	// The default is never.
	RetryAfter *Duration `json:"retryAfter,omitempty"`
	// Settle is how long an app must stay Ready before it counts as done. The default is 0s.
	Settle *Duration `json:"settle,omitempty"`
	// Grace is how long an app may stay Degraded or OutOfSync after its sync. The default is 30s.
	Grace *Duration `json:"grace,omitempty"`
	// AcceptOutOfSync lets an app be done although it still differs after a successful sync.
	AcceptOutOfSync *bool `json:"acceptOutOfSync,omitempty"`
	// AcceptSuspended lets an app be done while its health is Suspended.
	AcceptSuspended *bool `json:"acceptSuspended,omitempty"`
	// HardRefresh makes Argo CD render the manifests anew when a run is planned.
	HardRefresh *bool `json:"hardRefresh,omitempty"`
	// OnFailure says whether the controller undoes a release that fails. The default is Stop, which leaves it in place.
	OnFailure OnFailure `json:"onFailure,omitempty"`
	// Barrier marks an app that is never rolled back, such as a migration. Nor is what it comes after. The default is false.
	Barrier *bool `json:"barrier,omitempty"`
	// RefuseManualSync has the API server refuse a person's sync that could skip the order or a gate. The default is false.
	RefuseManualSync *bool `json:"refuseManualSync,omitempty"`
	// Before are gates that must pass, in turn, before the app is synced. The limit is 20.
	Before []TemplateCall `json:"before,omitempty"`
	// After are gates that must pass, in turn, before the app's dependents start. The limit is 20.
	After []TemplateCall `json:"after,omitempty"`
}

// Override is a policy for some apps.
type Override struct {
	// Apps are the apps that it applies to.
	Apps   AppSelector `json:"apps"`
	Policy `json:",inline"`
	// Trigger replaces spec.trigger.
	Trigger Trigger `json:"trigger,omitempty"`
}

// With returns p with the fields that over sets replaced.
func (p Policy) With(over Policy) Policy {
	p.Resync = cmp.Or(over.Resync, p.Resync)
	p.Prune = cmp.Or(over.Prune, p.Prune)
	p.DeferPrune = cmp.Or(over.DeferPrune, p.DeferPrune)
	p.RetryAfter = cmp.Or(over.RetryAfter, p.RetryAfter)
	p.Timeout = cmp.Or(over.Timeout, p.Timeout)
	p.Settle = cmp.Or(over.Settle, p.Settle)
	p.Grace = cmp.Or(over.Grace, p.Grace)
	p.AcceptOutOfSync = cmp.Or(over.AcceptOutOfSync, p.AcceptOutOfSync)
	p.AcceptSuspended = cmp.Or(over.AcceptSuspended, p.AcceptSuspended)
	p.HardRefresh = cmp.Or(over.HardRefresh, p.HardRefresh)
	p.OnFailure = cmp.Or(over.OnFailure, p.OnFailure)
	p.Barrier = cmp.Or(over.Barrier, p.Barrier)
	p.RefuseManualSync = cmp.Or(over.RefuseManualSync, p.RefuseManualSync)
	if over.Before != nil {
		p.Before = over.Before
	}
	if over.After != nil {
		p.After = over.After
	}
	return p
}

// Resync says whether dependents are synced again after their dependency.
// +kubebuilder:validation:Enum=Always;Never
type Resync string

// The resync policies.
const (
	ResyncAlways Resync = "Always"
	ResyncNever  Resync = "Never"
)

// TemplateCall names a template of a WorkflowTemplate, or of syncdag's library.
// +kubebuilder:validation:XValidation:rule="!(has(self.workflowTemplate) && has(self.clusterWorkflowTemplate))",message="set workflowTemplate or clusterWorkflowTemplate, not both"
type TemplateCall struct {
	// Template is the template's name. Alone, it names one of the library: approve, soak, prometheus or resource.
	// +kubebuilder:validation:MinLength=1
	Template string `json:"template"`
	// WorkflowTemplate holds the template, in the workflow's namespace.
	WorkflowTemplate string `json:"workflowTemplate,omitempty"`
	// ClusterWorkflowTemplate holds the template.
	ClusterWorkflowTemplate string `json:"clusterWorkflowTemplate,omitempty"`
	// Parameters are passed as plain text. A gate also gets "target", the app's namespace/name.
	Parameters map[string]string `json:"parameters,omitempty"`
	// Approvers limit who can answer an approve gate of an AppGraph.
	Approvers *Approvers `json:"approvers,omitempty"`
}

// Approvers are people as the API server knows them. With no users and no groups, anyone who may create an Approval is one.
type Approvers struct {
	Users  []string `json:"users,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// Count is how many different ones must approve. The default is 1.
	// +kubebuilder:validation:Minimum=1
	Count int `json:"count,omitempty"`
}

// HasApprovers reports whether one of the policy's gates limits who can answer it.
func (p Policy) HasApprovers() bool {
	return slices.ContainsFunc(slices.Concat(p.Before, p.After), func(gate TemplateCall) bool { return gate.Approvers != nil })
}

// Gates returns all that a spec has: its own, its overrides' and its rings'.
func (s *AppGraphSpec) Gates() []TemplateCall {
	gates := slices.Concat(s.Before, s.After)
	for _, override := range s.Overrides {
		gates = append(gates, slices.Concat(override.Before, override.After)...)
	}
	for _, ring := range s.Rings {
		gates = append(gates, slices.Concat(ring.Before, ring.After)...)
	}
	return gates
}

// Library is the name of the ClusterWorkflowTemplate that syncdag installs.
const Library = "syncdag"

// Is reports whether the call is of one of the library's templates, and not of a user's own with that name.
func (c TemplateCall) Is(template string) bool {
	return c.Template == template && c.WorkflowTemplate == "" && cmp.Or(c.ClusterWorkflowTemplate, Library) == Library
}

// Duration is written as 90s, 10m, 1h30m or 2d. It is kept as text so that
// one bad value cannot stop the controller from decoding every AppGraph.
// +kubebuilder:validation:Pattern=`^([0-9]{1,5}(\.[0-9]+)?(ms|s|m|h|d)){1,4}$`
type Duration string

// Or returns the duration, or fallback where it is unset or invalid.
func (d *Duration) Or(fallback time.Duration) time.Duration {
	if d == nil {
		return fallback
	}
	parsed, err := duration.Parse(string(*d))
	if err != nil {
		return fallback
	}
	return parsed
}

// Defaults of the durations in a spec.
const (
	DefaultTimeout     = 10 * time.Minute
	DefaultGrace       = 30 * time.Second
	DefaultSoak        = 5 * time.Minute
	DefaultNewAppDelay = 5 * time.Second
)
