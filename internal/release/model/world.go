package model

import (
	"cmp"
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/record"
	"github.com/syncdag/syncdag/internal/store/migrate/ledger"
)

// World is one round: a snapshot, and the state and memory that are being made of it.
type World struct {
	Snapshot Snapshot
	Now      time.Time
	Rules    ordering.Rules
	// Status and Ledger are the next ones. Their records are in Apps until Result puts them back.
	Status v1alpha1.AppGraphStatus
	Ledger record.Ledger
	// Nodes holds every node of the order. Sorted has each after all that come before it.
	Nodes  map[string]*App
	Sorted []*App
	// Apps are the selected ones in that order, and ParentsFirst has each of them after its parent.
	Apps, ParentsFirst []*App
	// Rings are in their order. Recorded are the Apps, the records of the Rings, and the Leaving. ByName has those sorted.
	Rings            []*Ring
	Recorded, ByName []*App
	// Leaving stand for the gates of deletions.
	Leaving []*App
	// Departing are the apps that a parent has yet to prune. They are in no order and take no release, but are still healed.
	Departing []*App

	// Runs are those of the ledger.
	Runs []*Run
	// Request is a person's wish for a run, until it is answered. It came at RequestSeen.
	Request     *v1alpha1.Request
	RequestSeen time.Time
	// Uncut means that a refresh has found something that no release has yet.
	Uncut bool
	// Released are the attempts that have synced an app and passed in this round.
	Released []Released
	// Complete are the apps that have changed in the releases which every app has now passed, of which the newest is CompleteAt.
	Complete   []string
	CompleteAt int64
	// Bypasses are the syncs by others that were first seen in this round.
	Bypasses []Bypass
	// Rejections are those of releases that were no longer at their gates, and so are in no run.
	Rejections []Rejection
	// Dismissal says who has skipped which departures in this round.
	Dismissal string
	// Spent are the Approvals that have counted, or never will.
	Spent []string
	// Urgent means that the state must be stored at once.
	Urgent bool
	// Wake is when time alone may change the round's result. It is zero for never.
	Wake time.Time
}

// Released is an app that has passed a release which changed it.
type Released struct {
	App       string
	Revisions []string
	// LeadTime is how long its change had been known.
	LeadTime time.Duration
}

// Bypass is a sync that went round the AppGraph.
type Bypass struct {
	App, By   string
	Revisions []string
	Commit    record.GitCommit
	Partial   bool
	// Gates are those before the app, and WaitedFor is the app that held it up, if any.
	Gates     []string
	WaitedFor string
}

// Rejection is a person's verdict on an earlier offer.
type Rejection struct {
	App, Signature string
	Release        int64
	Revisions      []string
}

// NewWorld copies what a round may change.
func NewWorld(snapshot Snapshot, now time.Time) *World {
	w := &World{Snapshot: snapshot, Now: now, Rules: ordering.StoredRules(snapshot.AppGraph), Status: snapshot.Status}
	w.Status.Hold = snapshot.Hold.Status
	if snapshot.Ledger != nil {
		w.Ledger = *snapshot.Ledger
		w.Ledger.Branches = maps.Clone(w.Ledger.Branches)
	}
	if snapshot.Refusal != "" {
		return w
	}
	w.addApps()
	w.addRings()
	for _, id := range snapshot.Layout.Recorded {
		w.ByName = append(w.ByName, w.Nodes[id])
	}
	w.addRuns()
	return w
}

func (w *World) addApps() {
	layout := w.Snapshot.Layout
	w.Nodes = make(map[string]*App, len(layout.sorted))
	// Apps that lie side by side are much quicker to go through, which each stage does.
	apps, records, notes := make([]App, len(layout.sorted)), make([]record.Record, len(layout.Apps)), make([]Notes, len(layout.sorted))
	for i, id := range layout.sorted {
		a := &apps[i]
		notes[i] = w.Snapshot.Memory.NotesOf(id)
		*a = App{World: w, ID: id, Node: layout.Nodes[id], Place: layout.places[id], Live: w.Snapshot.Apps[id], Notes: &notes[i]}
		for _, from := range a.Place.before {
			a.Before = append(a.Before, w.Nodes[from])
		}
		a.Facts = factsOf(a.Live, a.Notes.facts)
		a.Notes.facts = a.Facts
		if a.Node.Selected() {
			a.Record = &records[len(w.Apps)]
			a.loadRecord()
			w.Apps = append(w.Apps, a)
		}
		w.Nodes[id], w.Sorted = a, append(w.Sorted, a)
	}
	for _, id := range layout.parentsFirst {
		w.ParentsFirst = append(w.ParentsFirst, w.Nodes[id])
	}
}

// AddLeaving gives a deletion an App, under the name of one of the apps that go.
func (w *World) AddLeaving(id string, removal Removal, gates []v1alpha1.TemplateCall) *App {
	live := w.Snapshot.Apps[id]
	a := &App{World: w, ID: id, Live: live, Facts: factsOf(live, nil), Record: &record.Record{}, Notes: &Notes{}, Removal: &removal}
	a.Node = &ordering.Node{ID: id, App: &ordering.App{Application: live}, Policy: v1alpha1.Policy{Before: gates}}
	a.Place = &Place{BeforeHash: GatesHash(gates), AfterHash: GatesHash(nil)}
	a.loadRecord()
	place, _ := slices.BinarySearchFunc(w.ByName, id, func(other *App, id string) int { return cmp.Compare(other.ID, id) })
	w.Nodes[id], w.ByName = a, slices.Insert(w.ByName, place, a)
	w.Leaving, w.Recorded = append(w.Leaving, a), append(slices.Clip(w.Recorded), a)
	return a
}

// AddDeparting gives an App to a departure that has a record. What the round enters in that is stored with the departure.
func (w *World) AddDeparting(departure *record.Departure) *App {
	id, notes := departure.App, w.Snapshot.Memory.NotesOf(departure.App)
	a := &App{World: w, ID: id, Node: w.Snapshot.Layout.Departing[id], Place: &Place{}, Live: w.Snapshot.Apps[id], Record: &record.Record{}, Notes: &notes}
	a.Stored = &departure.Record.AppStatus
	a.Facts = factsOf(a.Live, notes.facts)
	notes.facts = a.Facts
	a.Record.Load(a.Stored, departure.Record.Progress)
	departure.Record = a.Record
	w.Departing = append(w.Departing, a)
	return a
}

// Maintained are the apps that may be healed and probed: the selected ones, and the Departing.
func (w *World) Maintained() []*App { return append(slices.Clip(w.Apps), w.Departing...) }

// Watched are those that have notes, and may be refreshed: every node, and the Departing.
func (w *World) Watched() []*App { return append(slices.Clip(w.Sorted), w.Departing...) }

// AddGates gives the app more than the rules do, for this round.
func (a *App) AddGates(before, after []v1alpha1.TemplateCall) {
	node, place := *a.Node, *a.Place
	node.Policy.Before, node.Policy.After = slices.Concat(node.Policy.Before, before), slices.Concat(node.Policy.After, after)
	place.BeforeHash, place.AfterHash = GatesHash(node.Policy.Before), GatesHash(node.Policy.After)
	a.Node, a.Place = &node, &place
	for id := range a.World.Snapshot.Layout.Graph.Descendants(a.ID) {
		if later := a.World.Nodes[id]; !later.Place.BehindGate {
			later.Place = ptr.To(*later.Place)
			later.Place.BehindGate = true
		}
	}
}

// WasEdited reports that the AppGraph's spec has changed since the last round.
func (w *World) WasEdited() bool {
	return w.Snapshot.AppGraph.Generation != w.Snapshot.Status.ObservedGeneration
}

var noRecord v1alpha1.AppStatus

// loadRecord leaves that of a new app with no name.
func (a *App) loadRecord() {
	a.Stored = a.World.Snapshot.Status.Record(a.ID)
	if a.Stored == nil {
		a.Stored = &noRecord
		return
	}
	a.Record.Load(a.Stored, a.World.Ledger.Apps[a.ID])
}

// Result returns what the next round goes on from.
func (w *World) Result() (record.State, Memory) {
	next := w.Ledger
	next.Version = ledger.Version
	state := record.State{Status: w.Status, Ledger: &next}
	state.Status.Apps, next.Apps = slices.Grow([]v1alpha1.AppStatus(nil), len(w.Recorded)), make(map[string]record.Progress, len(w.Apps))
	for _, a := range w.ByName {
		state.Status.Apps, next.Apps[a.ID] = append(state.Status.Apps, a.Record.AppStatus), a.Record.Progress
	}
	memory := Memory{Notes: make(map[string]*Notes, len(w.Sorted)), InHistory: map[int64]bool{}, RequestSeen: w.RequestSeen}
	next.Runs = nil
	for _, run := range w.Runs {
		next.Runs, memory.InHistory[run.Number] = append(next.Runs, run.Run), w.Snapshot.Memory.InHistory[run.Number]
	}
	for _, a := range w.Watched() {
		if a.Live != nil {
			memory.Notes[a.ID] = a.Notes
		}
	}
	if w.Request != nil {
		memory.Request = w.Request.ID
	}
	return state, memory
}

// Spec is the AppGraph's.
func (w *World) Spec() *v1alpha1.AppGraphSpec { return &w.Rules.Spec }

// Name is the AppGraph's.
func (w *World) Name() string { return w.Snapshot.AppGraph.Name }

// Newest is the number of the newest release, or 0.
func (w *World) Newest() int64 { return w.Ledger.Live.Newest() }

// WakeAt asks for another round by then.
func (w *World) WakeAt(moment time.Time) { w.Wake = Earliest(w.Wake, moment) }

// HasNewRequest reports the first round of the request under way.
func (w *World) HasNewRequest() bool {
	return w.Request != nil && w.Snapshot.Memory.Request != w.Request.ID
}

// Asks reports whether the request under way is for the app.
func (w *World) Asks(id string) bool {
	switch request := w.Request; {
	case request == nil:
		return false
	case len(request.Apps) == 0:
		return request.Resume || !w.Nodes[id].Node.OnlyByName
	default:
		return slices.Contains(request.Apps, id)
	}
}

// Asker names the author of the request under way.
func (w *World) Asker() string {
	annotations := w.Snapshot.AppGraph.Annotations
	request := annotations[v1alpha1.AnnotationRequest]
	isSignedBy := func(user string) bool {
		return user != "" && annotations[v1alpha1.AnnotationSigned] == user+"\n"+request && w.Snapshot.Proven[request]
	}
	if isSignedBy(w.Request.By) {
		return argoapi.OneLine(record.Signer(w.Request.By, true))
	}
	return argoapi.OneLine(record.ArgoCDSigner(w.Request.By, isSignedBy(w.Snapshot.ControllerUser)))
}

// Paused reports whether an AppGraph releases only when asked.
func Paused(spec v1alpha1.AppGraphSpec) bool {
	automatic := func(override v1alpha1.Override) bool {
		return override.Trigger != "" && override.Trigger != v1alpha1.TriggerManual
	}
	return spec.Suspend || spec.Trigger == v1alpha1.TriggerManual && !slices.ContainsFunc(spec.Overrides, automatic)
}

// BranchKeys returns a key of Ledger.Branches for each source.
func BranchKeys(sources []argoapi.Source) (keys []string) {
	for _, source := range sources {
		keys = append(keys, argoapi.Hash(source.Branch()))
	}
	return keys
}
