package record

import (
	"slices"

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
	// Runs are those under way, and those whose end the history or their Workflow may still lack. The oldest comes first.
	Runs []Run `json:"runs,omitempty"`
	// Edges and NeedLists are those of the last round's Layout.
	Edges     map[string][]string `json:"edges,omitempty"`
	NeedLists map[string][]string `json:"needLists,omitempty"`
	// OrderRules is a hash of what the AppGraph's spec said of the selection and the order in that round.
	OrderRules string `json:"orderRules,omitempty"`
	// Started are the releases whose start subscribers have been told of, and not their end.
	Started []Started `json:"started,omitempty"`
	// Departures are those that still bar apps, or whose successor may yet come.
	Departures []Departure `json:"departures,omitempty"`
	// Removals are the Applications and the sets that parents had to prune in the last round, sorted.
	Removals []argoapi.ResourceRef `json:"removals,omitempty"`
	// RulesFrom are the revisions from which the AppGraph itself was last applied ahead of its app.
	RulesFrom []string `json:"rulesFrom,omitempty"`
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

// CommitAt returns a branch's commit in a release. It is zero where that is not known.
func (l *Ledger) CommitAt(branch string, release int64) Commit {
	for _, commit := range slices.Backward(l.Branches[branch]) {
		if commit.From <= release {
			return commit
		}
	}
	return Commit{}
}

// RevisionsAt returns nil unless the release has a commit of each branch.
func (l *Ledger) RevisionsAt(branches []string, release int64) (revisions []string) {
	for _, branch := range branches {
		revision := l.CommitAt(branch, release).Revision
		if revision == "" {
			return nil
		}
		revisions = append(revisions, revision)
	}
	return revisions
}

// Runs are those of the ledger, if there is one.
func (s State) Runs() []Run {
	if s.Ledger == nil {
		return nil
	}
	return s.Ledger.Runs
}

// Removals are those of the ledger, if there is one.
func (s State) Removals() []argoapi.ResourceRef {
	if s.Ledger == nil {
		return nil
	}
	return s.Ledger.Removals
}

// Successors holds the new name of each child that its parent has renamed.
func (s State) Successors() map[string]string {
	if s.Ledger == nil {
		return nil
	}
	successors := map[string]string{}
	for _, departure := range s.Ledger.Departures {
		if departure.Parent != "" && departure.Successor != "" {
			successors[departure.App] = departure.Successor
		}
	}
	return successors
}
