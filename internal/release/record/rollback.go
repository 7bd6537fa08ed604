package record

import (
	"slices"
	"strings"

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
