package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// Release is the lasting record of one of an AppGraph's numbered releases.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="Graph",type=string,JSONPath=`.spec.graph`
// +kubebuilder:printcolumn:name="Number",type=integer,JSONPath=`.spec.number`
// +kubebuilder:printcolumn:name="Revision",type=string,JSONPath=`.spec.commits[0].revision`
// +kubebuilder:printcolumn:name="Outcome",type=string,JSONPath=`.status.outcome`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type Release struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="a release never changes"
	Spec   ReleaseSpec   `json:"spec"`
	Status ReleaseStatus `json:"status,omitzero"`
}

// ReleaseList is a list of Releases.
//
// +kubebuilder:object:root=true
type ReleaseList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Release `json:"items"`
}

// ReleaseSpec says what is released.
type ReleaseSpec struct {
	// Graph is an AppGraph in the same namespace.
	Graph string `json:"graph"`
	// Number counts its releases.
	Number int64 `json:"number"`
	// Commits are those that its first run deploys, up to 50.
	Commits []Commit `json:"commits,omitempty"`
}

// Commit is the revision that a release has of one source.
type Commit struct {
	// Source is a repository with the branch, tag or chart version that apps follow.
	Source   string `json:"source"`
	Revision string `json:"revision"`
}

// ReleaseStatus says how a release has gone.
type ReleaseStatus struct {
	// Outcome is that of its newest run.
	Outcome Outcome `json:"outcome,omitempty"`
	// Runs are those that have ended, the oldest first.
	Runs []Run `json:"runs,omitempty"`
	// Signed are the proven names that syncdag 0.3 has entered for the release.
	// +listType=atomic
	Signed []string `json:"signed,omitempty"`
}

// Run is one that has ended. Its Workflow had the same number.
type Run struct {
	Run     int64       `json:"run"`
	Release int64       `json:"release,omitempty"`
	Started metav1.Time `json:"started"`
	Seconds int64       `json:"seconds"`
	Outcome Outcome     `json:"outcome"`
	Origin  `json:",inline"`
	// +optional
	// +nullable
	Apps []AppRun `json:"apps"`
	// AppsLeftOut counts those that did not fit. They are taken from the ones that have least to tell.
	AppsLeftOut int `json:"appsLeftOut,omitempty"`
	// CriticalPath is the chain of apps that took longest.
	CriticalPath []string `json:"criticalPath,omitempty"`
}

// Origin is what started a run.
type Origin struct {
	Cause string `json:"cause"`
	// AskedBy says whether the name is proven or claimed.
	AskedBy             string `json:"askedBy,omitempty"`
	Reason              string `json:"reason,omitempty"`
	IgnoredDependencies bool   `json:"ignoredDependencies,omitempty"`
	IgnoredWindow       bool   `json:"ignoredWindow,omitempty"`
}

// AppRun is one app's part in a Run.
type AppRun struct {
	Name      string   `json:"name"`
	Revisions []string `json:"revisions,omitempty"`
	Outcome   Outcome  `json:"outcome"`
	// After is how many seconds after the run's start its first gate or its step began, and Seconds how long they took.
	After   int64 `json:"after"`
	Seconds int64 `json:"seconds"`
	// Waited is the share of Seconds that it spent waiting for a person.
	Waited int64 `json:"waited,omitempty"`
	// Approved says who has approved it.
	Approved string `json:"approved,omitempty"`
	Message  string `json:"message,omitempty"`
}

// Outcome is how a run, or an app's part in one, ended.
type Outcome string

// The outcomes. Superseded covers every part that was left to a later run, or never reached. Bypassed is a sync that no run made.
const (
	OutcomeRunning    Outcome = "Running"
	OutcomeBypassed   Outcome = "Bypassed"
	OutcomeFailed     Outcome = "Failed"
	OutcomeRolledBack Outcome = "RolledBack"
	OutcomeReleased   Outcome = "Released"
	OutcomeSuperseded Outcome = "Superseded"
)
