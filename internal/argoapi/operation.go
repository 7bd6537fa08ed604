package argoapi

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Username marks syncdag's operations in an app's status and history.
const Username = "syncdag"

// Names in Operation.Info.
const (
	InfoRun  = "syncdag.io/run"
	InfoSpec = "syncdag.io/spec"
	InfoKind = "syncdag.io/kind"
	// InfoPrune marks a sync that leaves its pruning to later operations, and those operations.
	InfoPrune = "syncdag.io/deferred-prune"
	// InfoDifference holds the app's Difference before a sync that had no other reason.
	InfoDifference = "syncdag.io/difference"
	// infoStatusBefore sums up what Argo CD showed before a sync that may change a workload.
	infoStatusBefore = "syncdag.io/status-before"
	// InfoHealthBefore is the app's health as a sync with InfoPrune is written, unless that is Healthy.
	InfoHealthBefore = "syncdag.io/health-before"
	// InfoRelease is the number of the AppGraph's release that a sync deploys.
	InfoRelease = "syncdag.io/release"
	// InfoResync marks a sync that auto-sync would not have made, as the app had no difference.
	InfoResync = "syncdag.io/resync"
	// InfoAfterRollback marks a prune or a heal of an app that is rolled back.
	InfoAfterRollback = "syncdag.io/after-rollback"
	// InfoForAutoSync marks an operation on a held app that has had auto-sync, for which we stand in.
	InfoForAutoSync = "syncdag.io/for-auto-sync"
	// InfoVerified is added once a step with no controller has seen the app Ready after the operation.
	InfoVerified = "syncdag.io/verified"
)

// Values of InfoKind.
const (
	KindSync     = "sync"
	KindHeal     = "heal"
	KindRollback = "rollback"
	KindPrune    = "prune"
	KindProbe    = "probe"
)

// Operation is a sync that someone asked for.
// +kubebuilder:object:generate=true
type Operation struct {
	Sync        SyncOperation `json:"sync"`
	InitiatedBy Initiator     `json:"initiatedBy,omitzero"`
	Info        []Info        `json:"info,omitempty"`
	Retry       Retry         `json:"retry,omitzero"`
}

// SyncOperation says what to sync.
// +kubebuilder:object:generate=true
type SyncOperation struct {
	Revision     string        `json:"revision,omitempty"`
	Revisions    []string      `json:"revisions,omitempty"`
	Source       *Source       `json:"source,omitempty"`
	Sources      []Source      `json:"sources,omitempty"`
	Prune        bool          `json:"prune,omitempty"`
	DryRun       bool          `json:"dryRun,omitempty"`
	SyncOptions  []string      `json:"syncOptions,omitempty"`
	Resources    []ResourceRef `json:"resources,omitempty"`
	SyncStrategy SyncStrategy  `json:"syncStrategy,omitzero"`
}

// SyncStrategy runs no hooks where Apply is set.
// +kubebuilder:object:generate=true
type SyncStrategy struct {
	Apply *ApplyStrategy `json:"apply,omitempty"`
}

// ApplyStrategy has no field that syncdag uses.
type ApplyStrategy struct{}

// Initiator is who asked for an operation.
type Initiator struct {
	Username  string `json:"username,omitempty"`
	Automated bool   `json:"automated,omitempty"`
}

// Info is a note on an operation.
type Info struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// OperationState is an operation and how far it has come.
// +kubebuilder:object:generate=true
type OperationState struct {
	Operation  Operation    `json:"operation"`
	Phase      string       `json:"phase"`
	Message    string       `json:"message,omitempty"`
	SyncResult *SyncResult  `json:"syncResult,omitempty"`
	StartedAt  *metav1.Time `json:"startedAt,omitempty"`
	FinishedAt *metav1.Time `json:"finishedAt,omitempty"`
	RetryCount int64        `json:"retryCount,omitempty"`
}

// SyncResult is what an operation has applied.
// +kubebuilder:object:generate=true
type SyncResult struct {
	Revision  string           `json:"revision,omitempty"`
	Revisions []string         `json:"revisions,omitempty"`
	Source    Source           `json:"source,omitzero"`
	Sources   []Source         `json:"sources,omitempty"`
	Resources []ResourceResult `json:"resources,omitempty"`
}

// ResourceResult is what an operation did to one resource or hook.
type ResourceResult struct {
	ResourceRef `json:",inline"`
	Status      string `json:"status,omitempty"`
	Message     string `json:"message,omitempty"`
	HookType    string `json:"hookType,omitempty"`
	HookPhase   string `json:"hookPhase,omitempty"`
}

// syncFailed is the status of a resource that could not be applied.
const syncFailed = "SyncFailed"

// Failed reports whether the resource or hook failed.
func (r ResourceResult) Failed() bool { return r.Status == syncFailed || failedPhase(r.HookPhase) }

// isNotable is false for a resource that was simply applied.
func (r ResourceResult) isNotable() bool {
	return r.Failed() || r.HookType != "" || r.Status == pruneSkipped
}

// The phases of an operation.
const (
	phasePending     = "Pending" // ours: asked for, and not yet picked up
	PhaseRunning     = "Running"
	PhaseTerminating = "Terminating"
	PhaseSucceeded   = "Succeeded"
)

func failedPhase(phase string) bool { return phase == "Failed" || phase == "Error" }

// LastOperation is NewestOperation, but for a probe it returns the operation before that.
// Every method of OperationState accepts nil.
func (a *Application) LastOperation() *OperationState {
	newest := a.NewestOperation()
	switch {
	case !newest.IsProbe():
		return newest
	case a.decoded.text == newest.info(infoReplaces):
		return a.decoded.operation
	}
	return newest.replaced()
}

// NewestOperation returns it whether or not it has been picked up, or nil.
func (a *Application) NewestOperation() *OperationState {
	if a.Operation != nil && !a.Status.OperationState.InFlight() {
		return &OperationState{Operation: *a.Operation, Phase: phasePending}
	}
	return a.Status.OperationState
}

// InFlight reports whether the operation has yet to end.
func (s *OperationState) InFlight() bool { return s != nil && !s.Succeeded() && !s.Failed() }

// AutoSyncing reports an automated sync that has yet to end.
func (s *OperationState) AutoSyncing() bool { return s.InFlight() && s.Operation.InitiatedBy.Automated }

// Pending reports whether Argo CD has yet to pick the operation up.
func (s *OperationState) Pending() bool { return s != nil && s.Phase == phasePending }

// Terminating reports whether Argo CD has been asked to end the operation.
func (s *OperationState) Terminating() bool { return s != nil && s.Phase == PhaseTerminating }

// CanBeEnded reports one that Argo CD has picked up, and that nobody has asked it to terminate.
func (s *OperationState) CanBeEnded() bool { return s.InFlight() && !s.Pending() && !s.Terminating() }

// Succeeded reports whether the operation ended well.
func (s *OperationState) Succeeded() bool {
	return s != nil && s.Phase == PhaseSucceeded && !s.missedItsPin()
}

// Failed reports whether the operation ended badly.
func (s *OperationState) Failed() bool { return s != nil && (failedPhase(s.Phase) || s.missedItsPin()) }

// missedItsPin reports a success of ours whose result names other revisions than it was pinned to.
// Argo CD resumes from the result that it finds, and up to 3.1 it then applies what that names.
func (s *OperationState) missedItsPin() bool {
	if s == nil || s.Phase != PhaseSucceeded || s.SyncResult == nil {
		return false
	}
	pinned, applied := s.Operation.Sync, s.SyncResult
	if pinned.Revision == applied.Revision && slices.Equal(pinned.Revisions, applied.Revisions) {
		return false
	}
	// A person may name a rollback's target by a tag or a short commit, which Argo CD resolves.
	return s.Ours() && !s.Rollback() && !slices.Equal(s.Revisions(), applied.revisions())
}

func (r *SyncResult) revisions() []string { return revisionList(r.Revision, r.Revisions) }

// EndedBefore reports an operation that had ended by an earlier second than a moment's.
func (s *OperationState) EndedBefore(moment metav1.Time) bool {
	return s != nil && s.FinishedAt.Before(&moment)
}

// Full reports whether the operation applies the whole app. Self-heals do not.
func (s *OperationState) Full() bool {
	return s != nil && !s.DryRun() && len(s.Operation.Sync.Resources) == 0 && !s.Heal()
}

// AppliesOnly reports an operation of ours that applies one resource.
func (s *OperationState) AppliesOnly(resource ResourceRef) bool {
	return s.Heal() && slices.Equal(s.Operation.Sync.Resources, []ResourceRef{resource})
}

// SkipsHooks reports an operation that runs none, and so tells nothing of them.
func (s *OperationState) SkipsHooks() bool {
	return s != nil && s.Operation.Sync.SyncStrategy.Apply != nil
}

// Rollback reports whether syncdag asked for the operation to roll the app back.
func (s *OperationState) Rollback() bool { return s.info(InfoKind) == KindRollback }

// Prune reports whether the operation only deletes what a sync of syncdag's has left over.
func (s *OperationState) Prune() bool { return s.info(InfoKind) == KindPrune }

// Heal reports whether the operation is a self-heal of syncdag's.
func (s *OperationState) Heal() bool { return s.info(InfoKind) == KindHeal }

// Spec returns the SpecHash that an operation of syncdag's applies, or "".
func (s *OperationState) Spec() string { return s.info(InfoSpec) }

// DefersPrune reports the mark InfoPrune.
func (s *OperationState) DefersPrune() bool { return s.info(InfoPrune) != "" }

// HealthBefore returns the mark InfoHealthBefore.
func (s *OperationState) HealthBefore() string { return s.info(InfoHealthBefore) }

// Resync reports the mark InfoResync.
func (s *OperationState) Resync() bool { return s.info(InfoResync) != "" }

// AfterRollback reports the mark InfoAfterRollback.
func (s *OperationState) AfterRollback() bool { return s.info(InfoAfterRollback) != "" }

// WasAutomated reports an app whose last operation or full sync was auto-sync's, or ours in its place.
func (a *Application) WasAutomated() bool {
	if last := a.LastOperation(); last != nil && (last.Operation.InitiatedBy.Automated || last.info(InfoForAutoSync) != "") {
		return true
	}
	history := a.Status.History
	return len(history) > 0 && history[len(history)-1].InitiatedBy.Automated
}

// Verified reports the mark InfoVerified.
func (s *OperationState) Verified() bool { return s.info(InfoVerified) != "" }

// DifferenceBefore returns InfoDifference.
func (s *OperationState) DifferenceBefore() string { return s.info(InfoDifference) }

// Terminated reports whether the operation failed because it was asked to end.
func (s *OperationState) Terminated() bool {
	return s.Failed() && strings.Contains(s.Message, "Operation terminat")
}

// Release returns InfoRelease, or 0.
func (s *OperationState) Release() int64 {
	number, _ := strconv.ParseInt(s.info(InfoRelease), 10, 64) // with none it is 0
	return number
}

// DryRun reports an operation that changes nothing.
func (s *OperationState) DryRun() bool { return s != nil && (s.Operation.Sync.DryRun || s.IsProbe()) }

// RefusedRollback reports a rollback that changed nothing, because Argo CD could not render its revision.
func (s *OperationState) RefusedRollback() bool {
	return s.Rollback() && s.Failed() && strings.Contains(s.Message, "ComparisonError") && (s.SyncResult == nil || len(s.SyncResult.Resources) == 0)
}

// Ours reports whether any run of syncdag asked for the operation.
func (s *OperationState) Ours() bool { return s.Run() != "" }

// Run returns the ID of the plan that the operation belongs to, or "".
func (s *OperationState) Run() string { return s.info(InfoRun) }

func (s *OperationState) info(name string) string {
	if s == nil {
		return ""
	}
	value := s.Operation.info(name)
	if value != "" && s.inheritsFromProbe() {
		return ""
	}
	return value
}

func (o *Operation) info(name string) string {
	for _, info := range o.Info {
		if info.Name == name {
			return info.Value
		}
	}
	return ""
}

// Revisions returns what the operation syncs to: ours as pinned, others as far as Argo CD has resolved them.
func (s *OperationState) Revisions() []string {
	if s == nil {
		return nil
	}
	if s.SyncResult != nil && !s.Ours() {
		if resolved := s.SyncResult.revisions(); resolved != nil {
			return resolved
		}
	}
	return revisionList(s.Operation.Sync.Revision, s.Operation.Sync.Revisions)
}

// ID tells one operation from the next. Until the operation is picked up it lacks its ending.
func (s *OperationState) ID() string {
	if s == nil {
		return ""
	}
	// Stored IDs have this for every automated sync, whoever asked for it.
	asked, by := s.Operation, autoSync
	if !asked.InitiatedBy.Automated {
		by = s.Initiator()
	}
	id := Hash(asked.Sync.Revision, strings.Join(asked.Sync.Revisions, ","), by, s.Run(), strconv.FormatBool(s.Full()))[:6] + "@"
	if s.StartedAt != nil {
		id += strconv.FormatInt(s.StartedAt.Unix(), 36)
	}
	return id
}

// Is reports whether id was taken from this operation, then or earlier in its life.
func (s *OperationState) Is(id string) bool {
	own := s.ID()
	return own == id || strings.HasSuffix(id, "@") && strings.HasPrefix(own, id)
}

const autoSync = "auto-sync"

// Initiator names who asked for the operation.
func (s *OperationState) Initiator() string {
	switch {
	case s == nil:
		return ""
	case s.Operation.InitiatedBy.Automated:
		return cmp.Or(s.Operation.InitiatedBy.Username, autoSync)
	}
	return cmp.Or(s.Operation.InitiatedBy.Username, "someone")
}

// Targets reports whether the app's last operation syncs its present sources to the revisions.
func (a *Application) Targets(revisions []string) bool {
	last := a.LastOperation()
	if last == nil || len(revisions) == 0 || !slices.Equal(last.Revisions(), revisions) {
		return false
	}
	if spec := last.Spec(); spec != "" {
		return spec == a.SpecHash()
	}
	if last.SyncResult == nil {
		return true
	}
	sources := last.SyncResult.Sources
	if !a.MultiSource() {
		sources = []Source{last.SyncResult.Source}
	}
	return slices.EqualFunc(a.Sources(), sources, Source.sameAs)
}

// SyncedTo reports whether the last operation fully synced the present sources to the revisions.
// A prune of ours follows only such a sync, whose record it replaces.
func (a *Application) SyncedTo(revisions []string) bool {
	last := a.LastOperation()
	return (last.Succeeded() && last.Full() || last.Prune()) && a.Targets(revisions)
}

// Hooks names the hooks that the last sync ran, and so the next would run again.
func (a *Application) Hooks() []string {
	var hooks []string
	for _, result := range a.LastOperation().results() {
		if result.HookType != "" {
			hooks = append(hooks, result.HookType+" "+result.Name)
		}
	}
	return hooks
}
