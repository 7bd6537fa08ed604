package v1alpha1

import "encoding/json"

// Request asks the controller for something once. It travels in AnnotationRequest, where it must not replace one that has had no Answer.
// +kubebuilder:object:generate=false
type Request struct {
	// ID is any text that differs from the last request's.
	ID string `json:"id"`
	// Apps are namespace/name. None means all.
	Apps []string `json:"apps,omitempty"`
	// Stop ends every run under way instead of starting one.
	Stop bool `json:"stop,omitempty"`
	// Dismiss ends the wait for some of status.barring instead.
	Dismiss []string `json:"dismiss,omitempty"`
	// Resume ends the apps' rollback instead of starting a run.
	Resume bool `json:"resume,omitempty"`
	// IgnoreDependencies goes past whatever the apps wait for. It needs a Reason.
	IgnoreDependencies bool `json:"ignoreDependencies,omitempty"`
	// IgnoreWindow lets that pass a sync window which has manualSync.
	IgnoreWindow bool `json:"ignoreWindow,omitempty"`
	// Reason is recorded in an Event.
	Reason string `json:"reason,omitempty"`
	// Revisions roll the one app back, one for each source.
	Revisions []string `json:"revisions,omitempty"`
	// Rollback returns the apps to an earlier release instead.
	Rollback *Rollback `json:"rollback,omitempty"`
	// By is who is asking. Only AnnotationSigned proves it.
	By string `json:"by,omitempty"`
}

// Rollback says what a Request undoes.
// +kubebuilder:object:generate=false
type Rollback struct {
	// Rings stand for all their apps.
	Rings []string `json:"rings,omitempty"`
	// To is a release, or 0 for what the apps had before the first. The default is the one before the last that changed any of them.
	To *int64 `json:"to,omitempty"`
	// AllAtOnce rolls back every cluster of a ring at the same time, whatever its maxUpdate.
	AllAtOnce bool `json:"allAtOnce,omitempty"`
	// DryRun only asks for the plan.
	DryRun bool `json:"dryRun,omitempty"`
}

// RollbackPlan is what a rollback does.
type RollbackPlan struct {
	// To is the release that the apps return to.
	To int64 `json:"to"`
	// Undoes are the releases that have deployed what they lose.
	Undoes []int64 `json:"undoes,omitempty"`
	// Apps counts those that return, and Steps tells of the first 200, in their order.
	Apps  int      `json:"apps"`
	Steps []string `json:"steps,omitempty"`
	// Hooks names those that will run, and Deletes all that may be pruned, each after its app.
	Hooks   []string `json:"hooks,omitempty"`
	Deletes []string `json:"deletes,omitempty"`
	// Kept says why others stay as they are.
	Kept []string `json:"kept,omitempty"`
}

// Answer is the controller's reply to a Request.
type Answer struct {
	// ID is the request's.
	ID string `json:"id"`
	// Run is the run that was started, if any.
	Run int64 `json:"run,omitempty"`
	// Stopped are the runs that were ended.
	Stopped []int64 `json:"stopped,omitempty"`
	// Left are the apps that are not in it.
	Left []string `json:"left,omitempty"`
	// Rollback is the plan of one.
	Rollback *RollbackPlan `json:"rollback,omitempty"`
	// Refused says why.
	Refused string `json:"refused,omitempty"`
}

// IsTo reports whether there is an answer, and to the request with that ID.
func (a *Answer) IsTo(id string) bool { return a != nil && a.ID == id }

// StoredRequest returns the one in AnnotationRequest, answered or not. It is nil where that holds none.
func (g *AppGraph) StoredRequest() *Request {
	request := &Request{}
	if json.Unmarshal([]byte(g.Annotations[AnnotationRequest]), request) != nil || request.ID == "" {
		return nil
	}
	return request
}
