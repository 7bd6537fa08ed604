package model

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// Replaced is what an app had in the releases below Until, and since the entry before.
type Replaced struct {
	Until int64 `json:"until"`
	// Target is the last of those releases', and First the first's. They render the same, but for hooks.
	Target
	First Target `json:"first,omitzero"`
}

// Undo is an app's return to an earlier release. It stays in the record until the app has passed another.
type Undo struct {
	// To is that release, and Target what it has for the app.
	To int64 `json:"to"`
	Target
	// Bad is what the app had before.
	Bad Target `json:"bad"`
	// Commit is the one that brought it, which is earlier than Bad's where later ones changed nothing.
	Commit GitCommit `json:"commit,omitzero"`
	// Cause is a clause that says who asked, or what failed.
	Cause string `json:"cause"`
	// Request is the ID of a person's, by which their command finds the apps to follow.
	Request string `json:"request,omitempty"`
	// Applied is set once its sync has ended. Added is what must then be pruned, until that has begun.
	Applied bool                  `json:"applied,omitempty"`
	Added   []argoapi.ResourceRef `json:"added,omitempty"`
	// Kept is the LeftoversHash of what Bad had added, and stays.
	Kept string `json:"kept,omitempty"`
	// Invisible means that Bad made no difference that Argo CD can show, so neither can its revert.
	Invisible bool `json:"invisible,omitempty"`
	// Failure says why it has not succeeded.
	Failure string `json:"failure,omitempty"`
}

// LeftoversHash is the same for the same resources in any order.
func LeftoversHash(resources []argoapi.ResourceRef) string {
	var names []string
	for _, r := range resources {
		names = append(names, strings.Join([]string{r.Group, r.Kind, r.Namespace, r.Name}, "/"))
	}
	slices.Sort(names)
	return argoapi.Hash(names...)
}

// IsUndoing reports a rollback that has yet to end.
func (a *App) IsUndoing() bool {
	return a.Record != nil && a.Record.Rollback == v1alpha1.RollbackRunning
}

// Past returns what the app has had, the oldest first. What it was released with is among that while something else is deployed.
func (a *App) Past() []Replaced {
	record := a.Record
	isReplaced := record.Unverified && !record.RolledBack && record.Spec != "" && a.Released().Known() && !a.Deployed().Equal(a.Released())
	if !isReplaced {
		return record.Past
	}
	return append(slices.Clone(record.Past), Replaced{record.Deployed, a.Released(), record.First})
}

// Deployed is what the app was last synced to, as far as that is known.
func (a *App) Deployed() Target {
	record := a.Record
	switch inRelease := a.TargetAt(record.Deployed); {
	case !record.Unverified:
		return a.Released()
	case record.Applied.Known():
		return record.Applied
	case inRelease.Known():
		return inRelease
	}
	return Target{a.Revisions, a.Spec}
}

// WasCorrected reports that git has moved past what was rolled back: by a revert, or to another spec or chart version. Any other commit may be a README.
func (a *App) WasCorrected() bool {
	undo, compared := a.Record.Undo, a.Compared()
	if undo == nil || !a.Record.RolledBack || a.IsUndoing() || !compared.Known() || compared.Equal(undo.Bad) {
		return false
	}
	if compared.Spec != undo.Bad.Spec {
		return true
	}
	for i, source := range a.Sources {
		if source.Chart != "" && i < min(len(compared.Revisions), len(undo.Bad.Revisions)) && compared.Revisions[i] != undo.Bad.Revisions[i] {
			return true
		}
	}
	return undo.Applied && !undo.Invisible && a.ShowsAsReverted()
}

// ShowsAsReverted reports that git differs from the rolled-back app only in what the rollback has left in place.
func (a *App) ShowsAsReverted() bool {
	return !a.Live.Differs(false) && LeftoversHash(a.Live.Leftovers()) == a.Record.Undo.Kept
}
