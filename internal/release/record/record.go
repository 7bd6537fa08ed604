package record

import (
	"fmt"
	"slices"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// State is all that is stored of an AppGraph. It is written in one piece, so no crash can tear it.
type State struct {
	// Status has no encoded ledger.
	Status v1alpha1.AppGraphStatus
	// Ledger is nil for a status that was stored without one.
	Ledger *Ledger
	// Unreadable says why the stored ledger must be left as it is, if so. Status then still has it.
	Unreadable string
}

// Ledger is the part of the state that only the controller reads.
// Rounds share its slices, so they are replaced and never changed in place.
type Ledger struct {
	// Version is that of its format.
	Version int `json:"version"`
	// Live are the releases that an app may still take, the oldest first. The last is the newest that has been cut.
	Live Releases `json:"live,omitempty"`
	// Branches holds the commits of each branch, by a hash of Source.Branch. A release has the last commit whose From is not above it.
	Branches map[string][]Commit `json:"branches,omitempty"`
	// OpenRuns are those whose end has yet to be entered in the records.
	OpenRuns []int64 `json:"openRuns,omitempty"`
	// NeedLists are those of the last round's Layout.
	NeedLists map[string][]string `json:"needLists,omitempty"`
	// Started are the releases whose start subscribers have been told of, and not their end.
	Started []Started `json:"started,omitempty"`
	// Apps holds what each app's entry in the status lacks.
	Apps map[string]Progress `json:"apps,omitempty"`
}

// Commit is what a branch pointed at, from one release on.
type Commit struct {
	Revision string `json:"revision"`
	From     int64  `json:"from"`
	// Confirmed is the newest release after whose other changes the branch was found still here.
	// Beyond that, a commit to it may have come first and gone unnoticed.
	Confirmed int64 `json:"confirmed"`
}

// SpecVersion is the spec that an app has in the releases From to Through.
type SpecVersion struct {
	Hash string `json:"hash"`
	// Branches has a key of Ledger.Branches for each source.
	Branches []string `json:"branches"`
	From     int64    `json:"from"`
	Through  int64    `json:"through"`
}

// Record is all that is stored of one app.
type Record struct {
	v1alpha1.AppStatus
	Progress
}

// Progress is how far an app has come with the releases.
type Progress struct {
	// UID is the Application's. One that is made anew gets a new record.
	UID string `json:"uid,omitempty"`
	// Deployed is the last release that it was synced to or checked at. It never takes an older one.
	Deployed int64 `json:"deployed,omitempty"`
	// Passed are the live releases at which it was Ready and past its gates, or had no difference from such a one.
	Passed Releases `json:"passed,omitempty"`
	// DiffersFrom is the oldest release that is known to need a sync, or 0.
	DiffersFrom int64 `json:"differsFrom,omitempty"`
	// Deployments is how many the app's history had in the last round.
	Deployments int64 `json:"deployments,omitempty"`
	// SyncOwed is set from the start of a full sync until one is seen to succeed.
	SyncOwed bool `json:"syncOwed,omitempty"`
	// Applied is what an unverified app is known to hold. A dry run or a heal hides that in Argo CD.
	Applied Target `json:"applied,omitzero"`
	// Specs are sorted, and do not overlap. A child has none for a release that its parent has not applied.
	Specs []SpecVersion `json:"specs,omitempty"`
	// Place is a hash of its project and of all that comes before it, and Basis one of that and of the gates before it.
	Place string `json:"place,omitempty"`
	Basis string `json:"basis,omitempty"`
	// Asked is a person's request that has yet to become its Attempt.
	Asked   *Asked   `json:"asked,omitempty"`
	Attempt *Attempt `json:"attempt,omitempty"`
	// Announced is kept for as long as its release can be approved.
	Announced *Announcement `json:"announced,omitempty"`
	// Unannounced is set from when it passes a change until every app has passed that release.
	Unannounced bool `json:"unannounced,omitempty"`
	// Interruptions counts the attempts in a row that were ended for a newer release.
	Interruptions int `json:"interruptions,omitempty"`
	// OutOfBandSync is set with OutOfBand.
	OutOfBandSync OutOfBandSync `json:"foreign,omitzero"`
	Drift         Drift         `json:"drift,omitzero"`
	// Automated is set from when it is known to have had auto-sync, for as long as it is held or about to be.
	Automated bool `json:"automated,omitempty"`
	// AutoSyncedAt is a hash of the revisions of the last operation that auto-sync would have made too.
	AutoSyncedAt string `json:"autoSyncedAt,omitempty"`
	// HooksRanAt are the revisions of its last full sync. It is nil for an app with no hooks.
	HooksRanAt []string `json:"hooksRanAt,omitempty"`
	// Needs is the key of its dependencies in Ledger.NeedLists.
	Needs string `json:"needs,omitempty"`
	// Dropped are former dependencies, until it has been released and pruned without them.
	Dropped []string `json:"dropped,omitempty"`
	// HealthBefore is its health when the sync began that it has yet to pass with.
	HealthBefore string `json:"healthBefore,omitempty"`
	// PruneAsked means that a person asked for the sync whose prune is owed.
	PruneAsked bool `json:"pruneAsked,omitempty"`
	// Dropping is the release by which its present leftovers had all left its sources.
	Dropping Dropping `json:"dropping,omitzero"`
	// Claims are all that have been seen to its leftovers, until its prune is done.
	Claims []Claim `json:"claims,omitempty"`
	// LostCluster means that its last sync to end could not reach a ring's cluster. A stop clears it.
	LostCluster bool `json:"lostCluster,omitempty"`
	// First is the oldest target that is known to render as the released one does.
	First Target `json:"first,omitzero"`
	// Past is what it can be rolled back to. What it had in the releases below KnownFrom is not known.
	Past      []Replaced `json:"past,omitempty"`
	KnownFrom int64      `json:"knownFrom,omitempty"`
	Undo      *Undo      `json:"undo,omitempty"`
	RingProgress
}

// Dropping is a release, and the LeftoversHash of what an app has left over since.
type Dropping struct {
	Release   int64  `json:"release"`
	Leftovers string `json:"leftovers"`
}

// Claim is another app's wish to take a leftover over.
type Claim struct {
	By       string              `json:"by"`
	Leftover argoapi.ResourceRef `json:"leftover"`
}

// Asked is what a person wants of one app.
type Asked struct {
	Run                 int64 `json:"run"`
	Release             int64 `json:"release"`
	IgnoresDependencies bool  `json:"ignoresDependencies,omitempty"`
	// RollBackTo has a revision for each source.
	RollBackTo []string `json:"rollBackTo,omitempty"`
	// Hotfix is what the app's approvers are told of a request that ignores dependencies.
	Hotfix *v1alpha1.Hotfix `json:"hotfix,omitempty"`
}

// OutOfBandSync is someone else's operation, whose release is yet to be found.
type OutOfBandSync struct {
	Revisions []string `json:"revisions,omitempty"`
	// Newest was the newest release when it was first seen.
	Newest int64 `json:"newest,omitempty"`
	// Full means that it applies the whole app, and OtherSources that those are not the app's own.
	Full         bool `json:"full,omitempty"`
	OtherSources bool `json:"otherSources,omitempty"`
	// Forward means that it cannot have been a rollback.
	Forward bool `json:"forward,omitempty"`
	// Unwatched means that it ended while no controller ran.
	Unwatched bool `json:"unwatched,omitempty"`
}

// Drift is how an app looked when it was last compared with a change that it has not taken.
type Drift struct {
	// Compared is a hash of that change.
	Compared string `json:"compared,omitempty"`
	// Differing counts the resources that differed, and Missing means that one of them did not exist.
	Differing int  `json:"differing,omitempty"`
	Missing   bool `json:"missing,omitempty"`
	// HealOwed is set from when that got worse until a self-heal begins.
	HealOwed bool `json:"healOwed,omitempty"`
}

// Target is what one release has for one app.
type Target struct {
	Revisions []string `json:"revisions"`
	Spec      string   `json:"spec"`
}

// Equal is false where either is unknown.
func (t Target) Equal(other Target) bool {
	return t.Known() && t.Spec == other.Spec && slices.Equal(t.Revisions, other.Revisions)
}

// Known reports whether there is a target.
func (t Target) Known() bool { return len(t.Revisions) > 0 }

// Action is what an attempt does.
type Action string

// The actions. Check is for an app that has the release already, or that someone else syncs.
const (
	Sync     Action = "sync"
	Check    Action = "check"
	RollBack Action = "rollback"
)

// Stage is how far an attempt has come. It goes through them in this order.
type Stage int

// The stages.
const (
	AtGatesBefore Stage = iota
	// Starting waits for the moment at which the sync may start.
	Starting
	Syncing
	// Verifying waits for a fresh status that shows the app Ready.
	Verifying
	AtGatesAfter
	// Confirming waits for a status from after the last gate.
	Confirming
)

var stageNames = []string{
	AtGatesBefore: "GatesBefore", Starting: "Starting", Syncing: "Syncing", Verifying: "Verifying", AtGatesAfter: "GatesAfter", Confirming: "Confirming",
}

// MarshalText stores a stage by its name, so that another can be put before it.
func (s Stage) MarshalText() ([]byte, error) { return []byte(stageNames[s]), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (s *Stage) UnmarshalText(name []byte) error {
	place := slices.Index(stageNames, string(name))
	if place < 0 {
		return fmt.Errorf("unknown stage %q", name)
	}
	*s = Stage(place)
	return nil
}

// Attempt is an app's way through one release: its gates, its sync, and being seen Ready.
type Attempt struct {
	Release int64 `json:"release"`
	Target
	Action Action `json:"action"`
	Stage  Stage  `json:"stage"`
	// Gate counts those of the stage that have passed.
	Gate int `json:"gate,omitempty"`
	// Since is when the present gate or stage began, and Deadline when it times out, if it can.
	Since    time.Time `json:"since"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Extended means that the deadline starts again, as some of the time went to a person, a hook or a freeze.
	Extended bool `json:"extended,omitempty"`
	// ReadySince is zero while the app is not Ready.
	ReadySince time.Time `json:"readySince,omitzero"`
	// Run is the Workflow that shows it, or 0 while it needs one.
	Run int64 `json:"run,omitempty"`
	// After is a hash of the gates after the app, as they were when it began.
	After string `json:"after"`
	// Asked means that a person asked for it, and IgnoresDependencies that it is not to wait for others.
	Asked               bool `json:"asked,omitempty"`
	IgnoresDependencies bool `json:"ignoresDependencies,omitempty"`
	// Hotfix is that of Asked.
	Hotfix *v1alpha1.Hotfix `json:"hotfix,omitempty"`
	// Approved says who let it through a gate before the sync.
	Approved string `json:"approved,omitempty"`
	// Ungated means that it is a resync which can change nothing, and so has gone round the gates before the app and its ring.
	Ungated bool `json:"ungated,omitempty"`
	// NonEmpty means that the app was seen to have resources at the target, so pruning cannot empty it.
	NonEmpty bool `json:"filled,omitempty"`
	// NoOp means that the sync is to change nothing: it is for its hooks, or for a difference that the last one did not remove.
	NoOp bool `json:"inVain,omitempty"`
	// Colliding are the leftovers that its sync has failed on. They are pruned, and the sync starts again.
	Colliding []argoapi.ResourceRef `json:"colliding,omitempty"`
}

// Begun reports whether it is too late to keep the attempt from the cluster.
func (a *Attempt) Begun() bool { return a != nil && a.Stage >= Syncing }

// IsOrdered is false for a hotfix and for a rollback, which wait for no app before them.
func (a *Attempt) IsOrdered() bool { return !a.IgnoresDependencies && a.Action != RollBack }

// At reports whether there is an attempt, and it is at that stage.
func (a *Attempt) At(stage Stage) bool { return a != nil && a.Stage == stage }

// OpenRuns are those that a round needs the tasks of.
func (s State) OpenRuns() []int64 {
	if s.Ledger == nil {
		return nil
	}
	return s.Ledger.OpenRuns
}
