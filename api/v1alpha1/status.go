package v1alpha1

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Condition types of an AppGraph. Reconciling and Stalled follow kstatus.
const (
	// ConditionReady is true when every app is released and Ready.
	ConditionReady = "Ready"
	// ConditionReconciling is true while a release is under way or about to start.
	ConditionReconciling = "Reconciling"
	// ConditionStalled is true when an app needs a person or a new commit, or waits in a loop.
	ConditionStalled = "Stalled"
	// ConditionOrdered is false while something else may sync an app ahead of the order.
	ConditionOrdered = "Ordered"
	// ConditionEngineDown is there only while Argo Workflows does not take the runs up.
	ConditionEngineDown = "EngineDown"
	// ConditionWorkflowSuspended is there only while a person has suspended the Workflow of a release that is under way.
	ConditionWorkflowSuspended = "WorkflowSuspended"
)

// AppGraphStatus is the controller's record of what it has released.
type AppGraphStatus struct {
	// ObservedGeneration is the generation of the spec that this status describes.
	ObservedGeneration int64 `json:"observedGeneration,omitempty"`
	// Conditions are Ready, Reconciling, Stalled and Ordered, and at times EngineDown and WorkflowSuspended.
	// +listType=map
	// +listMapKey=type
	Conditions []metav1.Condition `json:"conditions,omitempty"`
	// Released counts the released apps, as "7/9".
	Released string `json:"released,omitempty"`
	// LastRun is the number of the newest run, whose Workflow is <name>-<number>.
	// +optional
	LastRun int64 `json:"lastRun"`
	// LastRelease is the number of the newest release.
	LastRelease int64 `json:"lastRelease,omitempty"`
	// Ledger holds the releases under way and how far each app has come with them, as gzipped JSON. It is the controller's own.
	Ledger []byte `json:"ledger,omitempty"`
	// Syncs counts the full syncs seen so far. It orders AppStatus.Sync and AppStatus.Against.
	Syncs int64 `json:"syncs,omitempty"`
	// HashesNulls means that the apps' spec hashes cover the nulls in their Helm values.
	HashesNulls bool `json:"hashesNulls,omitempty"`
	// ManagedBy is an app of the graph that manages the AppGraph itself, and so must not wait for its health.
	ManagedBy string `json:"managedBy,omitempty"`
	// Barring names the apps that have left with something open, and the rings that have lost their last cluster, while others wait for them.
	// +listType=atomic
	Barring []string `json:"barring,omitempty"`
	// Hold is what spec.hold covers, once it has begun.
	Hold *HoldStatus `json:"hold,omitempty"`
	// Answer replies to the newest Request.
	Answer *Answer `json:"answer,omitempty"`
	// Pages name the StatusPages that hold Apps and Ledger, where those are too large to be here.
	// +listType=atomic
	Pages []string `json:"pages,omitempty"`
	// Apps are sorted by name. Each ring has an entry too, as ring:NAME.
	// +listType=atomic
	Apps []AppStatus `json:"apps,omitempty"`
}

// Record returns an app's entry of Apps, or nil.
func (s *AppGraphStatus) Record(app string) *AppStatus {
	i, found := slices.BinarySearchFunc(s.Apps, app, func(record AppStatus, app string) int { return cmp.Compare(record.Name, app) })
	if !found {
		return nil
	}
	return &s.Apps[i]
}

// AppOn returns an app of a ring's cluster, given its name or its destination, or nil.
func (s *AppGraphStatus) AppOn(cluster string) *AppStatus {
	for i := range s.Apps {
		if s.Apps[i].IsOn(cluster) {
			return &s.Apps[i]
		}
	}
	return nil
}

// State sums up where an app stands.
type State string

// The states of an app.
const (
	// StateReleased has nothing pending.
	StateReleased State = "Released"
	// StateDue goes into the next run, or would if the graph were not suspended.
	StateDue State = "Due"
	// StateRunning has a step in a run.
	StateRunning State = "Running"
	// StateWaiting has a change that cannot start yet.
	StateWaiting State = "Waiting"
	// StateFailed needs a new revision or `syncdag retry`.
	StateFailed State = "Failed"
	// StateSuspended is in spec.suspendedApps, or was rolled back.
	StateSuspended State = "Suspended"
	// StateInvalid cannot be ordered or compared.
	StateInvalid State = "Invalid"
)

// ReasonQueued is that of a running app which waits only for its turn.
const ReasonQueued = "Queued"

// AppStatus is the record of one app.
type AppStatus struct {
	// Name is namespace/name.
	Name string `json:"name"`
	// Ring, Cluster and AddOn say where an app of a ring stands in the fleet. AddOn is the same for its like on other clusters.
	Ring    string `json:"ring,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	AddOn   string `json:"addOn,omitempty"`
	// ClusterName is what spec.clusterLabel calls Cluster.
	ClusterName string `json:"clusterName,omitempty"`
	// State is Released, Due, Running, Waiting, Failed, Suspended or Invalid.
	State State `json:"state"`
	// Reason names what holds it up, where that is no failure and no gate.
	Reason string `json:"reason,omitempty"`
	// Message says why.
	Message string `json:"message,omitempty"`
	// WaitsFor is the app that holds this one up.
	WaitsFor string `json:"waitsFor,omitempty"`
	// Gate is the gate that it is at.
	Gate string `json:"gate,omitempty"`
	// Gated means that a gate, a rollback or a suspension, its own or of an app before it, can keep a commit out of it.
	Gated bool `json:"gated,omitempty"`
	// PassedOver means that no other app waits for it: it is skipped, or its cluster is within its ring's budget.
	PassedOver bool `json:"passedOver,omitempty"`
	// Unreachable means that Argo CD cannot reach its cluster, which is in a ring.
	Unreachable bool `json:"unreachable,omitempty"`
	// Revisions are what it was last released at, one for each source.
	Revisions []string `json:"revisions,omitempty"`
	// Release is the last that it has passed. It is 0 before the first, and after a rollback.
	Release int64 `json:"release,omitempty"`
	// LastSynced has the revisions of its last sync, shortened, where those are not Revisions.
	LastSynced string `json:"lastSynced,omitempty"`
	// Pruning says what its deferred prune waits for.
	Pruning string `json:"pruning,omitempty"`
	// Spec is a hash of the spec that it was last released with.
	Spec string `json:"spec,omitempty"`
	// Run is the unfinished run that holds it.
	Run int64 `json:"run,omitempty"`

	// Operation identifies the newest operation seen on the app.
	Operation string `json:"operation,omitempty"`
	// InFlight is set until that operation is seen to end.
	InFlight bool `json:"inFlight,omitempty"`
	// Unverified is set from when anything new is applied until the app has been seen Ready and its gates have passed.
	Unverified bool `json:"unverified,omitempty"`
	// OutOfBand is set from someone else's sync until a refresh has told which release it went to, if any.
	OutOfBand bool `json:"offTarget,omitempty"`
	// RolledBack suspends the app until it is resumed.
	RolledBack bool `json:"rolledBack,omitempty"`
	// Rollback says how far its return to an earlier release has come.
	Rollback RollbackPhase `json:"rollback,omitempty"`
	// Sync is the value of status.syncs at the app's last successful full sync.
	Sync int64 `json:"sync,omitempty"`
	// Against is the value of status.syncs when its last full sync began.
	// A depends-on dependency with a higher Sync means that a resync is owed.
	Against int64 `json:"against,omitempty"`
	// LastingDifference is a hash of the resources that still differed when it was last released.
	LastingDifference string `json:"lastingDifference,omitempty"`
	// PruneOwed is set from a sync that deferred its prune until that is done.
	PruneOwed bool `json:"pruneOwed,omitempty"`

	// Failure is the last failed attempt, until the app is released.
	Failure *Failure `json:"failure,omitempty"`
	// Approval is what has reached its approve gate since it was last released.
	Approval *Asking `json:"approval,omitempty"`
	// LastVerdict names the last Approval that has counted for it.
	LastVerdict string `json:"lastVerdict,omitempty"`
	// PendingSince is when a change that it has yet to release was first seen.
	PendingSince *metav1.Time `json:"pendingSince,omitempty"`
	// Attempts counts failed steps and self-heals in a row; each doubles the pause before the next.
	Attempts int `json:"attempts,omitempty"`
	// AttemptedAt is when the last of those ended.
	AttemptedAt *metav1.Time `json:"attemptedAt,omitempty"`
}

// RollbackPhase is Running, Succeeded or Failed.
type RollbackPhase string

// The phases of a rollback.
const (
	RollbackRunning   RollbackPhase = "Running"
	RollbackSucceeded RollbackPhase = "Succeeded"
	RollbackFailed    RollbackPhase = "Failed"
)

// Failure is a step or gate that failed.
type Failure struct {
	// Target is a hash of the revisions and spec that were attempted.
	Target string `json:"target"`
	// Revision has the revisions that were attempted, shortened.
	Revision string `json:"revision,omitempty"`
	// Message is the step's last line.
	Message string `json:"message,omitempty"`
	// Tried means that a sync reached the target, so another would not help.
	Tried bool `json:"tried,omitempty"`
	// Release is the newest that the failure stands for.
	Release int64 `json:"release,omitempty"`
	// Workflow, as namespace/name, and Node say where a user's gate has failed.
	Workflow string `json:"workflow,omitempty"`
	Node     string `json:"node,omitempty"`
	// Final means that a gate failed or a person stopped the run: being Ready does not clear it.
	Final bool `json:"final,omitempty"`
	// Stopped means that a person stopped the run.
	Stopped bool `json:"stopped,omitempty"`
	// Rejected means that a person turned the release down at a gate.
	Rejected bool `json:"rejected,omitempty"`
}

// MayKeepOut reports whether a sync by any other way than the AppGraph could go past a gate or a rollback. With no record it could.
func (s *AppStatus) MayKeepOut() bool {
	return s == nil || s.Gated || s.RolledBack || s.Approval != nil
}

// ClusterTitle is what people call the app's cluster.
func (s *AppStatus) ClusterTitle() string { return cmp.Or(s.ClusterName, s.Cluster) }

// IsOn takes a cluster's name or its destination.
func (s *AppStatus) IsOn(cluster string) bool {
	return cluster != "" && (cluster == s.Cluster || cluster == s.ClusterName)
}

// Sentence is the message with the app's name before it.
func (s *AppStatus) Sentence() string {
	switch {
	case s.Message == "" && s.Pruning != "":
		return s.Name + " " + s.Pruning
	case s.Message == "":
		return s.Name + " is " + strings.ToLower(string(s.State))
	case s.State == StateDue:
		return s.Name + " is due: " + s.Message
	}
	return SentenceAbout(s.Name, s.Message)
}

// SentenceAbout puts an app's name before a message, unless its first clause has that already.
func SentenceAbout(app, message string) string {
	if firstClause, _, _ := strings.Cut(message, "; "); strings.Contains(firstClause, app+" ") {
		return message
	}
	return app + " " + message
}
