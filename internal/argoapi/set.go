package argoapi

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
)

// ApplicationSet generates Applications.
// +kubebuilder:object:root=true
type ApplicationSet struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata"`
	Spec              SetSpec   `json:"spec"`
	Status            SetStatus `json:"status,omitzero"`
}

// ApplicationSetList is a list of ApplicationSets.
// +kubebuilder:object:root=true
type ApplicationSetList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata"`
	Items           []ApplicationSet `json:"items"`
}

// SetSpec is the part of a set's spec that bears on order and on deletion.
// +kubebuilder:object:generate=true
type SetSpec struct {
	Generators []Generator `json:"generators,omitempty"`
	Strategy   Strategy    `json:"strategy,omitzero"`
	SyncPolicy SetPolicy   `json:"syncPolicy,omitzero"`
	Template   SetTemplate `json:"template,omitzero"`
}

// SetPolicy limits what a set does to its apps.
type SetPolicy struct {
	ApplicationsSync            string `json:"applicationsSync,omitempty"`
	PreserveResourcesOnDeletion bool   `json:"preserveResourcesOnDeletion,omitempty"`
}

// SetTemplate is what a set makes each app from.
// +kubebuilder:object:generate=true
type SetTemplate struct {
	Metadata TemplateMetadata `json:"metadata,omitzero"`
}

// TemplateMetadata has only the finalizers, which take the place of the one that a set would add.
// +kubebuilder:object:generate=true
type TemplateMetadata struct {
	Finalizers []string `json:"finalizers,omitempty"`
}

// Generator has only what tells whether a set's apps are the previews of pull requests.
// +kubebuilder:object:generate=true
type Generator struct {
	PullRequest *PullRequestGenerator `json:"pullRequest,omitempty"`
	Matrix      Combination           `json:"matrix,omitzero"`
	Merge       Combination           `json:"merge,omitzero"`
}

// PullRequestGenerator counts whatever it holds.
type PullRequestGenerator struct{}

// Combination is a matrix or a merge.
// +kubebuilder:object:generate=true
type Combination struct {
	Generators []Generator `json:"generators,omitempty"`
}

func (g Generator) followsPullRequests() bool {
	// A merge has the apps of its first generator. The others only change their parameters.
	if len(g.Merge.Generators) > 0 {
		return g.Merge.Generators[0].followsPullRequests()
	}
	return g.PullRequest != nil || slices.ContainsFunc(g.Matrix.Generators, Generator.followsPullRequests)
}

// Strategy says how a set updates its apps.
// +kubebuilder:object:generate=true
type Strategy struct {
	Type        string      `json:"type,omitempty"`
	RollingSync RollingSync `json:"rollingSync,omitzero"`
}

// RollingSync updates a set's apps step by step.
// +kubebuilder:object:generate=true
type RollingSync struct {
	Steps []RollingStep `json:"steps,omitempty"`
}

// RollingStep chooses the apps of one step by label.
// +kubebuilder:object:generate=true
type RollingStep struct {
	MatchExpressions []metav1.LabelSelectorRequirement `json:"matchExpressions,omitempty"`
	// MaxUpdate is how many of them are synced at a time. 0 leaves them to a person.
	MaxUpdate *intstr.IntOrString `json:"maxUpdate,omitempty"`
}

// SetStatus tells what a set has generated.
// +kubebuilder:object:generate=true
type SetStatus struct {
	Conditions []SetCondition `json:"conditions,omitempty"`
	Resources  []ResourceRef  `json:"resources,omitempty"`
}

// SetCondition is a condition of a set.
type SetCondition struct {
	Type   string `json:"type"`
	Status string `json:"status"`
}

// ID returns namespace/name.
func (s *ApplicationSet) ID() string { return ID(s.Namespace, s.Name) }

// Rolls reports whether the set syncs its apps itself, by RollingSync.
func (s *ApplicationSet) Rolls() bool { return s.Spec.Strategy.Type == "RollingSync" }

// FollowsPullRequests reports a set that makes apps for open pull requests.
func (s *ApplicationSet) FollowsPullRequests() bool {
	return slices.ContainsFunc(s.Spec.Generators, Generator.followsPullRequests)
}

// DeletesResources reports a set that deletes an app together with its resources once no generator yields it.
func (s *ApplicationSet) DeletesResources() bool {
	policy, finalizers := s.Spec.SyncPolicy, s.Spec.Template.Metadata.Finalizers
	switch {
	case policy.ApplicationsSync == "create-only" || policy.ApplicationsSync == "create-update":
		return false
	case len(finalizers) > 0:
		generated := Application{ObjectMeta: metav1.ObjectMeta{Finalizers: finalizers}}
		return generated.DeletesResources()
	}
	return !policy.PreserveResourcesOnDeletion
}

// UpToDate reports whether the set says that it has generated all its apps.
func (s *ApplicationSet) UpToDate() bool {
	for _, condition := range s.Status.Conditions {
		if condition.Type == "ResourcesUpToDate" {
			return condition.Status == "True"
		}
	}
	return false
}
