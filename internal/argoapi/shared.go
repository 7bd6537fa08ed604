package argoapi

import (
	"regexp"
	"slices"
	"strings"
)

// FailOnShared is the sync option that refuses a resource which another app tracks.
const FailOnShared = "FailOnSharedResource=true"

// Shared is a resource in an app's sources that another app tracks. Argo CD may show it as Synced all the same.
type Shared struct {
	ResourceRef
	Owner string
	// IsCompared is false for a hook. No sync of single resources applies such a one, and nothing misses it when it goes with its owner.
	IsCompared bool
}

// sharedWarning is Argo CD's. It names the app that tracks the resource last.
var sharedWarning = regexp.MustCompile(`^([^/\s]+)/(\S+) is part of applications \S+ and (\S+)$`)

// SharedResources returns those that the app has yet to take over.
func (a *Application) SharedResources() (shared []Shared) {
	for _, condition := range a.Status.Conditions {
		if condition.Type != "SharedResourceWarning" {
			continue
		}
		match := sharedWarning.FindStringSubmatch(condition.Message)
		home, _ := SplitID(a.ProjectID())
		for _, r := range a.Status.Resources {
			if match != nil && r.Kind == match[1] && r.Name == match[2] {
				shared = append(shared, Shared{r.ResourceRef, Qualify(match[3], home), r.Status != ""})
			}
		}
	}
	return shared
}

// Wants reports whether a resource is in the app's sources.
func (a *Application) Wants(resource ResourceRef) bool {
	return slices.ContainsFunc(a.Status.Resources, func(r Resource) bool { return r.ResourceRef == resource && !r.RequiresPruning })
}

// RefusesShared reports an app whose last sync has failed, or is failing, because of FailOnShared.
func (a *Application) RefusesShared() bool {
	last := a.LastOperation()
	return last != nil && strings.Contains(last.Message, "Shared resource found")
}

// MayBeOneCluster is also true where one is a name and the other an address, as that cannot be told.
func MayBeOneCluster(one, other string) bool {
	isLocal := one == LocalCluster || other == LocalCluster
	return one == other || !isLocal && strings.Contains(one, "://") != strings.Contains(other, "://")
}

// ComparedSince reports whether Argo CD has compared the app with the commit of another app's last operation, or with a later one.
func (a *Application) ComparedSince(other *Application) bool {
	if !a.StatusIsCurrent() {
		return false
	}
	if a.followsSameBranches(other) && slices.Equal(a.Revisions(), other.Revisions()) {
		return true
	}
	// Both times are by Argo CD's clock.
	last, compared := other.LastOperation(), a.Status.ReconciledAt
	return last != nil && last.StartedAt != nil && compared != nil && compared.After(last.StartedAt.Time)
}

// MayLagBehind reports that another app on the same branches shows other commits, which may be later ones.
func (a *Application) MayLagBehind(other *Application) bool {
	if !a.followsSameBranches(other) || slices.Equal(a.Revisions(), other.Revisions()) {
		return false
	}
	own, theirs := a.Status.ReconciledAt, other.Status.ReconciledAt
	return own.Before(theirs) || own.Equal(theirs)
}

func (a *Application) followsSameBranches(other *Application) bool {
	return slices.EqualFunc(a.Sources(), other.Sources(), func(own, theirs Source) bool {
		return own.RepoURL == theirs.RepoURL && own.Chart == theirs.Chart && own.TargetRevision == theirs.TargetRevision
	})
}

// SharesRepository reports whether one commit can change both apps.
func (a *Application) SharesRepository(other *Application) bool {
	return slices.ContainsFunc(a.Sources(), func(own Source) bool {
		return slices.ContainsFunc(other.Sources(), func(theirs Source) bool { return Repository(own.RepoURL) == Repository(theirs.RepoURL) })
	})
}
