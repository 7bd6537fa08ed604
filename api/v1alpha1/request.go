package v1alpha1

// Request asks the controller for something once. It travels in AnnotationRequest.
// +kubebuilder:object:generate=false
type Request struct {
	// ID is any text that differs from the last request's.
	ID string `json:"id"`
	// Apps are namespace/name. None means all.
	Apps []string `json:"apps,omitempty"`
	// Resume ends the apps' rollback instead of starting a run.
	Resume bool `json:"resume,omitempty"`
	// IgnoreDependencies goes past whatever the apps wait for. It needs a Reason.
	IgnoreDependencies bool `json:"ignoreDependencies,omitempty"`
	// Reason is recorded in an Event.
	Reason string `json:"reason,omitempty"`
	// Revisions roll the one app back, one for each source.
	Revisions []string `json:"revisions,omitempty"`
	// By is who is asking. Only AnnotationSigned proves it.
	By string `json:"by,omitempty"`
}

// Answer is the controller's reply to a Request.
type Answer struct {
	// ID is the request's.
	ID string `json:"id"`
	// Run is the run that was started, if any.
	Run int64 `json:"run,omitempty"`
	// Left are the apps that are not in it.
	Left []string `json:"left,omitempty"`
	// Refused says why.
	Refused string `json:"refused,omitempty"`
}
