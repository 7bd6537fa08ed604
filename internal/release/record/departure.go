package record

import (
	"cmp"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Identity has hashes of what an app deploys, by which its successor is known, and of what its gates are chosen by.
type Identity struct {
	// Workload is its cluster, its namespace and its sources' paths. Namespace is only the first two.
	Workload  string `json:"workload"`
	Namespace string `json:"namespace"`
	// Family is its set or its parent, with its cluster if that is in a ring. It is "" for an app with neither.
	Family string `json:"family,omitempty"`
	// Labels are its labels and its set.
	Labels string `json:"labels"`
}

// Gates are named by their hashes, so that each counts only for as long as the AppGraph's spec has it anywhere.
type Gates struct {
	// Ring are those before its ring. One that is alike cannot stand in for an app's own, as the ring may have passed it without the app.
	Ring   []string `json:"ring,omitempty"`
	Before []string `json:"before,omitempty"`
	After  []string `json:"after,omitempty"`
}

// AllBefore are its ring's, and then its own.
func (g Gates) AllBefore() []string { return slices.Concat(g.Ring, g.Before) }

// IsEmpty reports that there are none.
func (g Gates) IsEmpty() bool { return len(g.Ring)+len(g.Before)+len(g.After) == 0 }

// Without counts a gate as often as it is there, so two approvals without one are one.
func (g Gates) Without(other Gates) Gates {
	return Gates{without(g.Ring, other.Ring...), without(g.Before, other.Before...), without(g.After, other.After...)}
}

// with adds the names that a list lacks, and leaves the one that it is given as it is.
func with(all []string, added ...string) []string {
	return slices.Concat(all, without(added, all...))
}

// without takes each name out once, and leaves the list that it is given as it is.
func without(all []string, taken ...string) []string {
	for _, name := range taken {
		if i := slices.Index(all, name); i >= 0 {
			all = slices.Concat(all[:i], all[i+1:])
		}
	}
	return all
}

// With adds those that it lacks.
func (g Gates) With(other Gates) Gates {
	added := other.Without(g)
	return Gates{slices.Concat(g.Ring, added.Ring), slices.Concat(g.Before, added.Before), slices.Concat(g.After, added.After)}
}

// Carried are gates that the AppGraph's rules no longer give an app, and that it has yet to pass without them.
type Carried struct {
	// Gates are all that it had, so they may include some that it still has.
	Gates
	// From is the app that had them, which is this one unless it was renamed.
	From string `json:"from"`
	// Since is the last release that may be from before the loss.
	Since int64 `json:"since"`
}

// TakeGates notes those that the rules give the app, and what it is. That is kept only while it could matter.
func (r *Record) TakeGates(gates Gates, identity Identity) {
	r.Gates = gates
	r.Identity = Identity{}
	if r.Ring != "" {
		// Its labels tell a move to another ring from an edit of the AppGraph.
		r.Identity.Labels = identity.Labels
	}
	hasWork := r.Attempt != nil || r.DiffersFrom != 0
	if !gates.IsEmpty() || r.Carried != nil || len(r.BarredBy) > 0 || !r.IsSound() || hasWork {
		r.Identity = identity
	}
}

// Carry adds to the gates that the app must pass once more.
func (r *Record) Carry(gates Gates, from string, newest int64) {
	known := ptr.Deref(r.Carried, Carried{From: from})
	if !gates.Without(known.Gates).IsEmpty() {
		r.Carried = &Carried{Gates: known.With(gates), From: known.From, Since: max(newest-1, r.Deployed)}
	}
}

// DropCarried is for gates that the app has again, or that the spec has no more.
func (r *Record) DropCarried() { r.Carried = nil }

// ShedCarried is for some that turn out not to be the app's.
func (r *Record) ShedCarried(gates Gates) {
	kept := *r.Carried
	kept.Gates = kept.Without(gates)
	r.Carried = &kept
	if kept.IsEmpty() {
		r.DropCarried()
	}
}

// AllGates are its own and those that it carries.
func (p Progress) AllGates() Gates {
	if p.Carried == nil {
		return p.Gates
	}
	return p.Gates.With(p.Carried.Gates)
}

// Unresolved is what an app has left behind. It is empty for nothing.
type Unresolved string

// What can be left open. Emptied is for a ring, and Reordered for an app that stays, while others no longer come after it.
// Renamed is only its place, for as long as its parent may be giving it a new name.
const (
	LeftFailed     Unresolved = "Failed"
	LeftRejected   Unresolved = "Rejected"
	LeftRolledBack Unresolved = "RolledBack"
	LeftUnfinished Unresolved = "Unfinished"
	LeftEmptied    Unresolved = "Emptied"
	LeftReordered  Unresolved = "Reordered"
	LeftRenamed    Unresolved = "Renamed"
)

// IsOnlyOrder reports a bar that stands for a lost place in the order, and not for an app that has gone with a verdict.
func (u Unresolved) IsOnlyOrder() bool { return u == LeftReordered || u == LeftRenamed }

// LeavesOpen is what the apps after this one would escape if they no longer came after it.
func (r *Record) LeavesOpen() Unresolved {
	switch {
	case r.PassedOver:
		return ""
	case r.RolledBack:
		return LeftRolledBack
	case r.Failure != nil && r.Failure.Rejected:
		return LeftRejected
	case r.Failure != nil:
		return LeftFailed
	case r.Ring != "":
		// The ring's other clusters and its gates vouch for a release.
		return ""
	case r.Unverified || r.DiffersFrom != 0 && !r.AllGates().IsEmpty():
		return LeftUnfinished
	}
	return ""
}

// Departure is what is kept of an app that has left its place, or of a ring that has lost its last cluster.
type Departure struct {
	App string    `json:"app"`
	At  time.Time `json:"at"`
	// Identity and Gates are for its successor.
	Identity Identity `json:"identity,omitzero"`
	Gates    Gates    `json:"gates,omitzero"`
	// Ring and Cluster are set for an app of a ring.
	Ring    string `json:"ring,omitempty"`
	Cluster string `json:"cluster,omitempty"`
	// Open is set for as long as it bars the apps that came after it.
	Open Unresolved `json:"open,omitempty"`
	// OpenAt is the release that it had not passed, and WithheldFrom an app that the bar was seen to keep that from.
	OpenAt       int64  `json:"openAt,omitempty"`
	WithheldFrom string `json:"withheldFrom,omitempty"`
	// Verdict is a stop, a rejection or a failed gate, and RolledBackTo and Undo are a rollback. Its successor takes them over.
	Verdict      *v1alpha1.Failure `json:"verdict,omitempty"`
	RolledBackTo []string          `json:"rolledBackTo,omitempty"`
	Undo         *Undo             `json:"undo,omitempty"`
	// Released, Past and KnownFrom let its successor be rolled back.
	Released  Target     `json:"released,omitzero"`
	Past      []Replaced `json:"past,omitempty"`
	KnownFrom int64      `json:"knownFrom,omitempty"`
	RollbackProgress
	// BarredBy are the departures that it was waiting for itself.
	BarredBy []string `json:"barredBy,omitempty"`
	// Dependencies are its former and its last ones. What it runs may use their leftovers, under this name or the next.
	Dependencies []string `json:"dropped,omitempty"`
	// Successor is the app that has taken its place, once that is known.
	Successor string `json:"successor,omitempty"`
	// Parent is the app that has dropped it, and may be about to make its successor.
	Parent string `json:"parent,omitempty"`
	// Release is the oldest that the successor can lift the bar with.
	Release int64 `json:"release,omitempty"`
	// Record is the app's own, for as long as its parent has yet to prune it. Only self-heal goes on with that.
	Record *Record `json:"record,omitempty"`
}

// DropVerdicts spares its successor its stop, its rejection, its failed gate and its rollback.
func (d *Departure) DropVerdicts() {
	d.Verdict = nil
	d.RolledBackTo = nil
	d.Undo = nil
}

// KeepOnlyPlace makes it that of a plain rename.
func (d *Departure) KeepOnlyPlace() {
	d.DropVerdicts()
	d.Open = LeftRenamed
}

// Resume leaves it as if the app had been resumed just before it left.
func (d *Departure) Resume() {
	d.DropVerdicts()
	if d.Open == LeftRolledBack {
		d.Open = LeftUnfinished
	}
}

// FollowSuccessor is for one whose successor has left too, and whose successor is then its own.
// Only its bar and its gates go on. The later departure tells what has become of the rest, which may have been resumed or released since.
func (d *Departure) FollowSuccessor(later Departure) {
	d.Successor = ""
	d.Identity = cmp.Or(later.Identity, d.Identity)
	d.Released = Target{}
	d.Past = nil
	d.Verdict = nil
	if later.Open != LeftRolledBack {
		d.Resume()
	}
}

// Awaited is the app whose release can lift the bar, or "".
func (d Departure) Awaited() string { return cmp.Or(d.Successor, d.Parent) }

// Succeed gives a new record what the app before it was released with, and what a person or a gate had said of it.
func (r *Record) Succeed(departure Departure, newest, syncs int64) {
	if departure.Released.Known() && !r.Released().Known() {
		r.Revisions = departure.Released.Revisions
		r.Spec = departure.Released.Spec
		r.Past = departure.Past
		r.KnownFrom = departure.KnownFrom
		r.RollbackProgress = departure.RollbackProgress
		r.Doubt()
	}
	if departure.App != r.Name {
		// An Application that comes back by a revert has a last sync from before its predecessor's.
		r.Applied = Target{}
	}
	switch {
	case departure.Open == LeftRolledBack || departure.RolledBackTo != nil:
		r.RollBack(departure.RolledBackTo, newest, syncs)
		r.takeUndoOver(departure)
	case departure.Verdict != nil:
		r.Fail(*departure.Verdict)
	}
	r.Bar(departure.BarredBy...)
}

// Return takes up the record that was kept of the app, for one that has come back as it left.
// That tells only what it runs: the releases since were cut without it, and what people had asked or approved is void.
func (r *Record) Return(kept *Record, newest int64) {
	r.Load(&kept.AppStatus, kept.Progress)
	r.Asked = nil
	r.BarredBy = nil
	r.Specs = nil
	r.TakeBackAll()
	r.DropOffers()
	r.TakeNoneBefore(newest)
}

// Bar makes the app wait for departures, by their names.
func (r *Record) Bar(names ...string) { r.BarredBy = with(r.BarredBy, names...) }

// Bar makes its successor wait for another.
func (d *Departure) Bar(name string) { d.BarredBy = with(d.BarredBy, name) }

// Unbar ends its wait for one.
func (r *Record) Unbar(name string) { r.BarredBy = without(r.BarredBy, name) }

// Unbar spares its successor the wait for another.
func (d *Departure) Unbar(name string) { d.BarredBy = without(d.BarredBy, name) }

// VoidSpecs keeps the app from every release that has a spec for it, as those are for another ring or another order.
func (r *Record) VoidSpecs() {
	void := r.LastSpec()
	void.From = void.Through + 1
	r.Specs = []SpecVersion{void}
}

// Deletion is how far an app that its parent has dropped has come with its gates.
type Deletion string

// A deletion is Due once nothing else keeps the app.
const (
	DeletionPending Deletion = "Pending"
	DeletionDue     Deletion = "Due"
	DeletionAllowed Deletion = "Allowed"
)

// MakeDeletionDue has the app begin its gates.
func (r *Record) MakeDeletionDue() { r.Deletion = DeletionDue }

// AllowDeletion ends the attempt that has taken it through its gates.
func (r *Record) AllowDeletion() {
	r.Deletion = DeletionAllowed
	r.Failure = nil
	r.endAttemptWell()
	r.DropOffers()
}

// RetryDeletion has it go through its gates again.
func (r *Record) RetryDeletion() { r.Failure = nil }
