package argoapi

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Values of an app's sync status and health.
const (
	Synced      = "Synced"
	OutOfSync   = "OutOfSync"
	Healthy     = "Healthy"
	Progressing = "Progressing"
	Degraded    = "Degraded"
	Suspended   = "Suspended"
	Missing     = "Missing"
)

// Status is what Argo CD last found.
// +kubebuilder:object:generate=true
type Status struct {
	Sync                SyncStatus      `json:"sync,omitzero"`
	Health              Health          `json:"health,omitzero"`
	Conditions          []Condition     `json:"conditions,omitempty"`
	Resources           []Resource      `json:"resources,omitempty"`
	OperationState      *OperationState `json:"operationState,omitempty"`
	History             []Deployment    `json:"history,omitempty"`
	ControllerNamespace string          `json:"controllerNamespace,omitempty"`
	// ReconciledAt is when the last comparison with the newest revision began.
	ReconciledAt *metav1.Time `json:"reconciledAt,omitempty"`
	// Summary has the images of the app's pods, and its addresses.
	Summary Opaque `json:"summary,omitzero"`
	// ResourceHealthSource is "appTree" by default from Argo CD 3 on.
	ResourceHealthSource string         `json:"resourceHealthSource,omitempty"`
	SourceHydrator       HydratorStatus `json:"sourceHydrator,omitzero"`
}

// SyncStatus is the result of comparing git with the cluster.
// +kubebuilder:object:generate=true
type SyncStatus struct {
	Status     string     `json:"status,omitempty"`
	Revision   string     `json:"revision,omitempty"`
	Revisions  []string   `json:"revisions,omitempty"`
	ComparedTo ComparedTo `json:"comparedTo,omitzero"`
}

// ComparedTo is the spec that the status describes.
// +kubebuilder:object:generate=true
type ComparedTo struct {
	Source            Source      `json:"source,omitzero"`
	Sources           []Source    `json:"sources,omitempty"`
	Destination       Destination `json:"destination,omitzero"`
	IgnoreDifferences Opaque      `json:"ignoreDifferences,omitzero"`
}

// Health is an app's or a resource's health.
type Health struct {
	Status  string `json:"status,omitempty"`
	Message string `json:"message,omitempty"`
}

// Condition is an error or a warning about an app.
type Condition struct {
	Type    string `json:"type"`
	Message string `json:"message"`
}

// Deployment is an entry of an app's history.
// +kubebuilder:object:generate=true
type Deployment struct {
	ID          int64     `json:"id"`
	Revision    string    `json:"revision,omitempty"`
	Revisions   []string  `json:"revisions,omitempty"`
	InitiatedBy Initiator `json:"initiatedBy,omitzero"`
}

// ResourceRef names a resource that an app manages.
type ResourceRef struct {
	Group     string `json:"group,omitempty"`
	Kind      string `json:"kind"`
	Namespace string `json:"namespace,omitempty"`
	Name      string `json:"name"`
}

func (r ResourceRef) String() string { return r.Kind + " " + r.Name }

// App returns namespace/name where the resource is an Application, or else "".
func (r ResourceRef) App() string {
	if r.Kind != "Application" || r.Group != GroupVersion.Group {
		return ""
	}
	return ID(r.Namespace, r.Name)
}

// Set returns namespace/name where the resource is an ApplicationSet, or else "".
func (r ResourceRef) Set() string {
	if r.Kind != "ApplicationSet" || r.Group != GroupVersion.Group {
		return ""
	}
	return ID(r.Namespace, r.Name)
}

// AppGraph returns namespace/name where the resource is an AppGraph, or else "".
func (r ResourceRef) AppGraph() string {
	if r.Kind != "AppGraph" || r.Group != v1alpha1.GroupVersion.Group {
		return ""
	}
	return ID(r.Namespace, r.Name)
}

// Project returns namespace/name where the resource is an AppProject, or else "".
func (r ResourceRef) Project() string {
	if r.Kind != "AppProject" || r.Group != GroupVersion.Group {
		return ""
	}
	return ID(r.Namespace, r.Name)
}

// MakesApps reports an Application or an ApplicationSet.
func (r ResourceRef) MakesApps() bool { return r.App() != "" || r.Set() != "" }

// Resource is the state of a managed resource. Argo CD 3 leaves Health empty.
type Resource struct {
	ResourceRef     `json:",inline"`
	Status          string `json:"status,omitempty"`
	Health          Health `json:"health,omitzero"`
	Hook            bool   `json:"hook,omitempty"`
	SyncWave        int64  `json:"syncWave,omitempty"`
	RequiresPruning bool   `json:"requiresPruning,omitempty"`
	// RequiresDeletionConfirmation is set by Delete=confirm.
	RequiresDeletionConfirmation bool `json:"requiresDeletionConfirmation,omitempty"`
}

// Leftover reports a resource that is known to have left the app's sources.
// An app that cannot be rendered marks all that it has as RequiresPruning, with the status Unknown.
func (r Resource) Leftover() bool { return r.RequiresPruning && r.Status == OutOfSync }

// Revisions returns what the app was last compared with, one revision for each source.
func (a *Application) Revisions() []string {
	if a.MultiSource() {
		return a.Status.Sync.Revisions
	}
	return revisionList(a.Status.Sync.Revision, nil)
}

func revisionList(one string, many []string) []string {
	if len(many) > 0 || one == "" {
		return many
	}
	return []string{one}
}

// StatusIsCurrent reports whether the status describes the present spec.
// Applications have no observedGeneration.
func (a *Application) StatusIsCurrent() bool {
	compared := a.Status.Sync.ComparedTo
	sources := []Source{compared.Source}
	if a.MultiSource() {
		sources = compared.Sources
	}
	want, got := a.Spec.Destination, compared.Destination
	// Argo CD may fill in whichever of server and name the spec leaves out.
	want.Server, want.Name = cmp.Or(want.Server, got.Server), cmp.Or(want.Name, got.Name)
	return a.Status.Sync.Status != "" && want == got &&
		compared.IgnoreDifferences.digest == a.Spec.IgnoreDifferences.digest &&
		slices.EqualFunc(a.Sources(), sources, Source.sameAs)
}

// Children returns the Applications that the app manages, other than itself.
func (a *Application) Children() []string {
	var children []string
	for i := range a.Status.Resources {
		resource := &a.Status.Resources[i]
		if child := resource.App(); child != "" && child != a.ID() && !resource.Leftover() {
			children = append(children, child)
		}
	}
	return children
}

// Sets returns the ApplicationSets that the app manages.
func (a *Application) Sets() []string {
	var sets []string
	for i := range a.Status.Resources {
		if resource := &a.Status.Resources[i]; resource.Set() != "" && !resource.Leftover() {
			sets = append(sets, resource.Set())
		}
	}
	return sets
}

// Deployments counts the app's full syncs that have succeeded. It is 0 for an app that keeps no history.
func (a *Application) Deployments() int64 {
	if len(a.Status.History) == 0 {
		return 0
	}
	// Argo CD numbers them from 0.
	return a.Status.History[len(a.Status.History)-1].ID + 1
}

// LastDeployment returns what the history has of the last of those. There must be one.
func (a *Application) LastDeployment() *OperationState {
	last := a.Status.History[len(a.Status.History)-1]
	return &OperationState{
		Operation:  Operation{Sync: SyncOperation{Revision: last.Revision, Revisions: last.Revisions}, InitiatedBy: last.InitiatedBy},
		Phase:      PhaseSucceeded,
		SyncResult: &SyncResult{Revision: last.Revision, Revisions: last.Revisions},
	}
}

// MovedOnFrom reports whether the app's history shows a sync to the revisions, and after it one to others.
func (a *Application) MovedOnFrom(revisions []string) bool {
	had := false
	for _, deployment := range a.Status.History {
		same := slices.Equal(revisionList(deployment.Revision, deployment.Revisions), revisions)
		if had && !same {
			return true
		}
		had = had || same
	}
	return false
}
