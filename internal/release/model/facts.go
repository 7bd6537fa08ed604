package model

import (
	"maps"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Facts are what one version of an Application says. Most apps are as they were in the round before, so these are kept.
type Facts struct {
	version string
	// Spec is a hash of its spec, and Current means that its status describes that spec.
	Spec    string
	Current bool
	// Epoch and Operation identify its last edit and operation.
	Epoch, Operation string
	Sources          []argoapi.Source
	Revisions        []string
	// Error is its first error condition.
	Error string
	// Identity lacks the Family, which depends on the order.
	Identity record.Identity
	// difference is a hash of all that differs, with the leftovers.
	difference string
}

// factsOf returns the known ones where they are of that version.
func factsOf(app *argoapi.Application, known *Facts) *Facts {
	switch {
	case app == nil:
		return &Facts{}
	case known != nil && known.version == app.ResourceVersion && known.version != "":
		return known
	}
	return &Facts{
		version: app.ResourceVersion, Spec: app.SpecHash(), Current: app.StatusIsCurrent(), Epoch: app.Epoch(), Operation: app.LastOperation().ID(),
		Sources: app.Sources(), Revisions: app.Revisions(), Error: app.ErrorCondition(), difference: app.Difference(true),
		Identity: IdentityOf(app),
	}
}

// IdentityOf lacks the Family.
func IdentityOf(app *argoapi.Application) record.Identity {
	to := app.Spec.Destination
	workload, labels := []string{to.Cluster(), to.Namespace}, []string{app.Set()}
	for _, source := range app.Sources() {
		workload = append(workload, argoapi.Repository(source.RepoURL), source.Path, source.Chart)
	}
	for _, key := range slices.Sorted(maps.Keys(app.Labels)) {
		labels = append(labels, key, app.Labels[key])
	}
	return record.Identity{Workload: argoapi.Hash(workload...), Namespace: argoapi.Hash(to.Cluster(), to.Namespace), Labels: argoapi.Hash(labels...)}
}
