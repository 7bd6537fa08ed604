package argoapi

import (
	"slices"
	"strconv"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
)

// The types of syncdag's own condition on an app. Argo CD keeps one that it does not know, and shows it by the end of its type.
const (
	AdviceInfo    = "SyncdagInfo"
	AdviceWarning = "SyncdagWarning"
)

func (a *Application) advicePlace() int {
	return slices.IndexFunc(a.Status.Conditions, func(c Condition) bool { return c.Type == AdviceInfo || c.Type == AdviceWarning })
}

// Advice returns syncdag's condition on the app, or a zero one.
func (a *Application) Advice() Condition {
	if place := a.advicePlace(); place >= 0 {
		return a.Status.Conditions[place]
	}
	return Condition{}
}

// AdvicePatch sets another Advice, or with a zero one removes it. It is locked, and touches none of Argo CD's own conditions.
func (a *Application) AdvicePatch(advice Condition) client.Patch {
	patch, place := jsonpatch.LockedTo(a.ResourceVersion), a.advicePlace()
	switch {
	case advice == Condition{}:
		patch.Add("remove", "/status/conditions/"+strconv.Itoa(place), nil)
	case place >= 0:
		patch.Add("replace", "/status/conditions/"+strconv.Itoa(place), advice)
	case len(a.Status.Conditions) > 0:
		patch.Add("add", "/status/conditions/-", advice)
	default:
		patch.Add("add", "/status/conditions", []Condition{advice})
	}
	return patch
}
