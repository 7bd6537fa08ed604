package guard

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Reason is a kind of thing that keeps an app from going on. Decisions compare Reasons; only people read their clauses.
type Reason struct {
	// Name is shown in the app's status.
	Name string
	// Format makes a clause about the app from a Block's details, as %[1]s and so on.
	Format string
	// State is what an app with work is in for it. The default is Waiting.
	State v1alpha1.State
	// Unfit means that the app cannot be ordered or compared, which is told even if it has no work.
	Unfit bool
	// NeedsAsking means that only a person's request releases the app.
	NeedsAsking bool
}

// Block is a Reason with its details. It is zero where nothing is in the way.
type Block struct {
	Reason  *Reason
	details [3]string
	// WaitsFor is the app that is the cause, if any.
	WaitsFor string
	// Until is when to look again, where no event will tell that it has gone.
	Until time.Time
}

// With takes what the Format names.
func (r *Reason) With(details ...string) Block {
	block := Block{Reason: r}
	copy(block.details[:], details)
	return block
}

// For is With, for a wait whose first detail is another app.
func (r *Reason) For(app string, details ...string) Block {
	block := r.With(append([]string{app}, details...)...)
	block.WaitsFor = app
	return block
}

// LookAgainAt returns the block with an Until.
func (b Block) LookAgainAt(moment time.Time) Block {
	b.Until = moment
	return b
}

// Blocks reports whether anything is in the way.
func (b Block) Blocks() bool { return b.Reason != nil }

// IsUnfit is the Reason's.
func (b Block) IsUnfit() bool { return b.Blocks() && b.Reason.Unfit }

// State is the Reason's, or "" where nothing is in the way.
func (b Block) State() v1alpha1.State {
	if !b.Blocks() {
		return ""
	}
	return cmp.Or(b.Reason.State, v1alpha1.StateWaiting)
}

// IsSetAside reports an app or a graph that a person has suspended, or that is released only when asked.
func (b Block) IsSetAside() bool {
	return b.State() == v1alpha1.StateSuspended || b.State() == v1alpha1.StateDue
}

// Clause tells people of it. It is "" where nothing is in the way.
func (b Block) Clause() string {
	switch {
	case !b.Blocks():
		return ""
	case !strings.Contains(b.Reason.Format, "%"):
		return b.Reason.Format
	}
	return fmt.Sprintf(b.Reason.Format, b.details[0], b.details[1], b.details[2])
}

const invalid = v1alpha1.StateInvalid

// These keep an app from being ordered or compared.
var (
	Contested          = &Reason{Name: "Contested", State: invalid, Unfit: true, Format: "%[1]s"}
	MissingDependency  = &Reason{Name: "MissingDependency", Unfit: true, Format: "%[1]s"}
	BadOrder           = &Reason{Name: "BadOrder", State: invalid, Unfit: true, Format: "%[1]s"}
	BeingDeleted       = &Reason{Name: "BeingDeleted", Unfit: true, Format: "is being deleted"}
	ClusterUnreachable = &Reason{Name: "ClusterUnreachable", Unfit: true, Format: "waits for its cluster, which cannot be reached: %[1]s"}
	ComparisonError    = &Reason{Name: "ComparisonError", State: invalid, Unfit: true, Format: "has %[1]s"}
	SkipsReconcile     = &Reason{Name: "SkipsReconcile", State: invalid, Unfit: true, Format: "%[1]s"}
	NotHydrated        = &Reason{Name: "NotHydrated", State: invalid, Unfit: true, Format: "was not hydrated by Argo CD in time; is its hydrator enabled?"}
	NotRefreshed       = &Reason{Name: "NotRefreshed", State: invalid, Unfit: true, Format: "was not refreshed by Argo CD in time"}
)

// These are a person's word.
var (
	AppSuspended   = &Reason{Name: "AppSuspended", State: v1alpha1.StateSuspended, Format: "is suspended"}
	GraphSuspended = &Reason{Name: "GraphSuspended", State: v1alpha1.StateDue, Format: "was left alone, as its AppGraph is suspended"}
	GraphManual    = &Reason{Name: "GraphManual", State: v1alpha1.StateDue, Format: "is released only when asked"}
	AutoSyncOff    = &Reason{Name: "AutoSyncOff", NeedsAsking: true, Format: "has had its auto-sync turned off; turn it on again, or release it once with `%[1]s`"}
	AppManual      = &Reason{Name: "AppManual", NeedsAsking: true, Format: "has the trigger Manual; `%[1]s` releases it"}
	WindowClosed   = &Reason{Name: "WindowClosed", Format: "waits for a sync window: %[1]s"}
)

// These are in the way of a sync or a rollback.
var (
	OtherSync           = &Reason{Name: "OtherSync", Format: "is being synced by %[1]s"}
	Barred              = &Reason{Name: "Barred", Format: "waits, as %[1]s %[2]s; `%[3]s` lets it go on without that"}
	OwnerRolledBack     = &Reason{Name: "OwnerRolledBack", Format: "waits for %[1]s, which is rolled back, as it would take over %[2]s"}
	Renaming            = &Reason{Name: "Renaming", Format: "waits for %[1]s, as %[2]s may be getting a new name"}
	NotHeld             = &Reason{Name: "NotHeld", Format: "is automated and not held, so Argo CD would undo a rollback"}
	WrongRevisionCount  = &Reason{Name: "WrongRevisionCount", Format: "has %[1]s sources, and needs a revision for each"}
	EndangersHold       = &Reason{Name: "EndangersHold", Format: "%[1]s; `%[2]s` releases it all the same"}
	DependencyUnhealthy = &Reason{Name: "DependencyUnhealthy", Format: "waits for %[1]s, which %[2]s"}
	MaxFailures         = &Reason{Name: "MaxFailures", Format: "waits, as maxFailures (%[1]s) is reached"}
	NewApp              = &Reason{Name: "NewApp", Format: "is new, and waits a moment for lower waves to be created"}
)
