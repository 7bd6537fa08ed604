package model

import (
	"encoding/json"
	"maps"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Memory is what one round leaves to the next beside the state. Losing it costs only time.
type Memory struct {
	// Notes is nil in a controller's first round.
	Notes map[string]*Notes
	// InHistory holds the runs whose end the history has.
	InHistory map[int64]bool
	// Request is the ID of the one that is being carried out, and RequestSeen is when it came.
	Request     string
	RequestSeen time.Time
}

// Notes are what has been seen of one app.
type Notes struct {
	// Asked is the refresh under way, and Answered the last that has ended.
	Asked, Answered Refresh
	// Spec is the hash of the app's spec when it was last seen, with its Sources and their Branches.
	Spec     string
	Sources  []argoapi.Source
	Branches []string
	// SpecSince is when that spec was first seen, and SpecAfter the newest release then.
	SpecSince time.Time
	SpecAfter int64
	// Shown are the revisions that Argo CD has shown since ShownSince.
	Shown      []string
	ShownSince time.Time
	// Comparisons are those that have changed its status since its last operation and edit.
	Comparisons argoapi.Comparisons
	// Earlier holds the sources of specs that it has had, by their hash.
	Earlier map[string][]argoapi.Source
	// CaughtUp is the operation whose changes Argo CD's cache was seen to have.
	CaughtUp string
	// LastingGoneAt is since when one of the record's lasting differences has been gone.
	LastingGoneAt time.Time
	// ProvenAt is since when a probe has shown that.
	ProvenAt time.Time
	// Progress is the last sign of life of its attempt, which has not changed since ProgressedAt.
	Progress     string
	ProgressedAt time.Time
	// StartingSince is since when it has been waiting to start a sync, of whichever release.
	StartingSince time.Time
	// ReorderedAt is when its dependencies last changed.
	ReorderedAt time.Time
	// FollowsCluster means that it is in its ring only as other apps of its cluster are.
	FollowsCluster bool
	// FailedHook stays in sight, as Argo CD forgets it with each retry.
	FailedHook string
	// UnhealthySince is since when it has looked as if it will never be Ready, and ErrorSince since when it has had an error.
	UnhealthySince, ErrorSince time.Time
	// Diagnosis is nil until one has been asked for, and Diagnosing is set until it has come.
	Diagnosis  *string
	Diagnosing bool
	// DiagnosedHealth is the one that it explains.
	DiagnosedHealth string
	// Refusal is why the API server has turned its sync down, if it has.
	Refusal string
	// Unanswered is how long Argo CD has left a request for the app alone.
	Unanswered Silence
	// Neighbours is that for the apps outside the order which its prune waits for.
	Neighbours Silence
	// AwaitsOutsiderSince is since when its prune has been waiting for an app that the AppGraph does not release.
	AwaitsOutsiderSince time.Time

	facts *Facts
}

// KeepEarlierSpec adds to Earlier, which rounds share.
func (n *Notes) KeepEarlierSpec(hash string, sources []argoapi.Source) {
	earlier := map[string][]argoapi.Source{hash: sources}
	maps.Copy(earlier, n.Earlier)
	n.Earlier = earlier
}

// KeepEncodedSpec leaves out what cannot be read. Its releases are then void for the app.
func (n *Notes) KeepEncodedSpec(hash, encoded string) {
	var sources []argoapi.Source
	if n.Earlier[hash] == nil && json.Unmarshal([]byte(encoded), &sources) == nil {
		n.KeepEarlierSpec(hash, sources)
	}
}

// Refresh is one request that Argo CD look at an app's sources.
type Refresh struct {
	At, Ended time.Time
	// Release is the newest whose changes had all been seen by then.
	Release int64
	// Epoch and Spec are the app's at the time, and Shown its revisions.
	Epoch, Spec string
	Shown       []string
	// Found is empty where the refresh ended with an error, or the spec changed meanwhile.
	Found record.Target
	// Hydration is set while the app is being hydrated, which comes first. It is the one before, and HydrationAsked the last request for another.
	Hydration      *argoapi.Hydration
	HydrationAsked time.Time
}

// Silence is a wait for Argo CD, with the touches that it has had.
type Silence struct {
	Generation int64
	Since      time.Time
	Touches    int
}

// TouchAt is when the next touch is due. They come less and less often, as Argo CD may only be busy, or down.
func (s Silence) TouchAt() time.Time {
	const first, longest = 2 * time.Second, time.Minute
	return s.Since.Add(min(first<<(2*min(s.Touches, 3)), longest))
}

// Touched returns the silence after one more touch.
func (s Silence) Touched(now time.Time) Silence {
	return Silence{Generation: s.Generation, Since: now, Touches: s.Touches + 1}
}

// Asked notes a refresh once its request has been written.
func (m Memory) Asked(app string, refresh Refresh) {
	if notes := m.Notes[app]; notes != nil {
		notes.Asked = refresh
	}
}

// Refused notes that an operation could not be written, for a reason that will not pass by itself.
func (m Memory) Refused(app, why string) {
	if notes := m.Notes[app]; notes != nil {
		notes.Refusal = why
	}
}

// Diagnosed notes what was found of an app's resources.
func (m Memory) Diagnosed(app, clause string) {
	if notes := m.Notes[app]; notes != nil && notes.Diagnosing {
		notes.Diagnosis, notes.Diagnosing = &clause, false
	}
}

// NotesOf returns a copy, which is empty for an app that is new.
func (m Memory) NotesOf(app string) Notes { return ptr.Deref(m.Notes[app], Notes{}) }
