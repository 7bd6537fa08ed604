package v1alpha1

import (
	"cmp"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Approval is a person's verdict on one release at one approve gate. The controller deletes it once the AppGraph's status has it.
//
// +kubebuilder:object:root=true
// +kubebuilder:printcolumn:name="App",type=string,JSONPath=`.spec.app`
// +kubebuilder:printcolumn:name="Release",type=integer,JSONPath=`.spec.release`
// +kubebuilder:printcolumn:name="By",type=string,JSONPath=`.spec.by`
type Approval struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="an approval cannot be changed"
	Spec ApprovalSpec `json:"spec"`
}

// ApprovalList is a list of Approvals.
//
// +kubebuilder:object:root=true
type ApprovalList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []Approval `json:"items"`
}

// ApprovalSpec names the gate and the release.
type ApprovalSpec struct {
	// Graph is an AppGraph in the same namespace.
	Graph string `json:"graph"`
	// App is namespace/name.
	App string `json:"app"`
	// Release is the number of one that has reached the app's gate, and Revisions are the app's in it.
	Release   int64    `json:"release"`
	Revisions []string `json:"revisions"`
	// Question is that of the app's status. It changes with each verdict, so none counts twice.
	Question string `json:"question"`
	// Reject fails the gate instead.
	Reject bool `json:"reject,omitempty"`
	// By and Groups are who is answering. The admission policy syncdag-signatures refuses any but the author's own.
	By     string   `json:"by,omitempty"`
	Groups []string `json:"groups,omitempty"`
	// ArgoCDUser is who answered in Argo CD's UI. It counts only where By is the controller, which Argo CD has told that name.
	ArgoCDUser string `json:"argoCDUser,omitempty"`
	// Reason is shown with the verdict.
	Reason string `json:"reason,omitempty"`
}

// Person is the name of whoever answered.
func (s ApprovalSpec) Person() string { return cmp.Or(s.ArgoCDUser, s.By) }

// InArgoCD reports whether the answer is said to come from Argo CD's UI.
func (s ApprovalSpec) InArgoCD() bool { return s.ArgoCDUser != "" }

// Asking is what an app's approve gates ask about, while it has something to release.
type Asking struct {
	// AskedFor are the revisions at its gate now, one for each source, and Release is their release.
	AskedFor []string `json:"askedFor,omitempty"`
	Release  int64    `json:"release,omitempty"`
	// Hotfix is set where that release was asked for past the app's dependencies.
	Hotfix *Hotfix `json:"hotfix,omitempty"`
	// Loses names the gates that the app will no longer have once it has passed them now.
	Loses []string `json:"loses,omitempty"`
	// Deletes is set where the question is whether these apps may be deleted.
	Deletes []string `json:"deletes,omitempty"`
	// LastPassed is the newest release that the app has passed, so an approval ships those after it. It is unset after a failure.
	LastPassed int64 `json:"lastPassed,omitempty"`
	// Offers are what may be approved, the oldest first.
	Offers []Offer `json:"offers,omitempty"`
	// FirstRelease is the oldest that has been at the gate since the app was last released, also if it is no longer on offer.
	FirstRelease int64 `json:"firstRelease,omitempty"`
	// Question is what an Approval must name.
	Question string `json:"question,omitempty"`
	// Rejection tells of the last release that was turned down.
	Rejection string `json:"rejection,omitempty"`
	// Signatures are the Approvals that wait for those of more people.
	Signatures []Signature `json:"signatures,omitempty"`
	// Refusal says why the last Approval did not count.
	Refusal string `json:"refusal,omitempty"`
	// Sources is only read, from a status that has no ledger.
	Sources map[string]string `json:"sources,omitempty"`
}

// Hotfix says who wants an app released past its dependencies, and why.
type Hotfix struct {
	// By says whether the name is proven or claimed.
	By     string `json:"by,omitempty"`
	Reason string `json:"reason,omitempty"`
	// IgnoresWindow means that it also passes a sync window which has manualSync.
	IgnoresWindow bool `json:"ignoresWindow,omitempty"`
}

// PassesWindow is false for no hotfix.
func (h *Hotfix) PassesWindow() bool { return h != nil && h.IgnoresWindow }

// Signature is an Approval that counts, but is not enough.
type Signature struct {
	// Approval is its name.
	Approval string `json:"approval"`
	By       string `json:"by"`
	Release  int64  `json:"release"`
	// InArgoCD means that By is a user of Argo CD, and not of Kubernetes.
	InArgoCD bool `json:"inArgoCD,omitempty"`
	// Question is the one that it counts for. A verdict on another release carries it over to the next.
	Question string `json:"question,omitempty"`
}

// Offer is a release that has reached an app's approve gate, so all before the app has passed it.
type Offer struct {
	// Release is its number.
	Release int64 `json:"release,omitempty"`
	// Revisions has one for each source.
	Revisions []string `json:"revisions"`
	// Spec is a hash of the app's spec in it.
	Spec string `json:"spec"`
	// Prunes means that the app was seen to have resources at Revisions, so pruning cannot empty it.
	Prunes bool `json:"prunes,omitempty"`
	// Approved says who has approved it, until its sync begins.
	Approved string `json:"approved,omitempty"`
}

// AwaitsApproval reports whether the app is at an approve gate.
func (s *AppStatus) AwaitsApproval() bool { return s.Approval != nil && s.Approval.AskedFor != nil }
