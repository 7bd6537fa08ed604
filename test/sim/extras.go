package sim

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Extras are resources that commits add to an app, move to another, or drop. They are what gets pruned.
// Most are ConfigMaps. Those whose name starts with s are Services, which a rollback prunes too.

// owners holds the app of each extra.
type owners map[string]string

func (o owners) firstOf(app string) string {
	for _, extra := range sortedKeys(o) {
		if o[extra] == app {
			return extra
		}
	}
	return ""
}

// addExtra takes an app, and then perhaps "service".
func (w *world) addExtra(args []string) {
	app, prefix := args[0], "x"
	if len(args) > 1 {
		prefix = "s"
	}
	w.push([]string{app}, func(next commit) {
		next.apps[app] = content{version: len(w.git), spec: next.apps[app].spec}
		next.extras[fmt.Sprint(prefix, len(w.git))] = app
	})
}

// moveExtra gives one of an app's extras to another, or with no other drops it.
func (w *world) moveExtra(apps []string) {
	extra := w.git[w.git.last()].extras.firstOf(apps[0])
	if extra == "" {
		return
	}
	w.push(apps, func(next commit) {
		for _, app := range apps {
			next.apps[app] = content{version: len(w.git), spec: next.apps[app].spec}
		}
		delete(next.extras, extra)
		if len(apps) > 1 {
			next.extras[extra] = apps[1]
			w.truth.app(apps[1]).mayWait = true
		}
	})
}

func extraRef(extra string) argoapi.ResourceRef {
	if strings.HasPrefix(extra, "s") {
		return argoapi.ResourceRef{Kind: "Service", Name: extra}
	}
	return argoapi.ResourceRef{Kind: "ConfigMap", Name: extra}
}

// sharedExtras are Argo CD's warnings of those that a commit gives to the app, and that another still tracks.
func (a *argoApp) sharedExtras(commit int) (warnings []argoapi.Condition) {
	for _, extra := range sortedKeys(a.liveExtras) {
		if owner := a.liveExtras[extra]; owner != a.name && a.git[commit].extras[extra] == a.name {
			message := fmt.Sprintf("%s/%s is part of applications %s and %s", extraRef(extra).Kind, extra, id(a.application), a.placed[owner].application(owner))
			warnings = append(warnings, argoapi.Condition{Type: "SharedResourceWarning", Message: message})
		}
	}
	return warnings
}

func (a *argoApp) extrasAt(commit int) (resources []argoapi.Resource) {
	if len(a.git[commit].extras)+len(a.liveExtras) == 0 {
		return nil
	}
	all := maps.Clone(a.git[commit].extras)
	maps.Copy(all, a.liveExtras)
	for _, extra := range sortedKeys(all) {
		switch wanted, has := a.git[commit].extras[extra] == a.name, a.liveExtras[extra] == a.name; {
		case wanted && has:
			resources = append(resources, argoapi.Resource{ResourceRef: extraRef(extra), Status: argoapi.Synced})
		case wanted || has:
			resources = append(resources, argoapi.Resource{ResourceRef: extraRef(extra), Status: argoapi.OutOfSync, RequiresPruning: has})
		}
	}
	return resources
}

// touchedExtras are those that a sync would apply or delete.
func (a *argoApp) touchedExtras(commit int, asked argoapi.SyncOperation) []argoapi.Resource {
	return slices.DeleteFunc(a.extrasAt(commit), func(r argoapi.Resource) bool {
		return asked.Resources != nil && !slices.Contains(asked.Resources, r.ResourceRef) || r.RequiresPruning && !asked.Prune || r.Status == argoapi.Synced
	})
}

func (a *argoApp) syncExtras(commit int, asked argoapi.SyncOperation) {
	for _, resource := range a.touchedExtras(commit, asked) {
		before := a.applicationsOf(a.liveExtras[resource.Name])
		if len(before) > 0 && !resource.RequiresPruning {
			isIt := func(shared argoapi.Shared) bool { return shared.Name == resource.Name }
			a.truth.lostExtra(before[0].name, resource.Name)
			a.truth.movedExtras[resource.Name] = slices.ContainsFunc(a.object().SharedResources(), isIt) && a.truth.isCaughtUp()
		}
		if delete(a.liveExtras, resource.Name); !resource.RequiresPruning {
			a.liveExtras[resource.Name] = a.name
			a.truth.app(a.name).gainedExtraAt = a.now
		}
		a.logf("%s: extras are now %v", a.name, a.liveExtras)
		for _, owner := range before {
			owner.compare(0, false)
		}
	}
}

// strayExtra names one that is not where the last commit has it, or returns "".
func (w *world) strayExtra() string {
	wanted := w.git[w.git.last()].extras
	for _, extra := range slices.Concat(sortedKeys(wanted), sortedKeys(w.liveExtras)) {
		has, isWanted := w.liveExtras[extra], wanted[extra] != ""
		if isWanted && w.truth.app(wanted[extra]).isRemoved() {
			continue
		}
		if has != wanted[extra] && (isWanted || w.truth.mustPrune(has)) {
			return fmt.Sprintf("%s is in %q and belongs in %q", extra, has, wanted[extra])
		}
	}
	return ""
}

// droppedExtras returns those that git has had and no longer has, each with the app that still has it, or "".
func (w *world) droppedExtras() owners {
	dropped := owners{}
	for _, commit := range w.git {
		for extra := range commit.extras {
			if w.git[w.git.last()].extras[extra] == "" {
				dropped[extra] = w.liveExtras[extra]
			}
		}
	}
	return dropped
}

// droppedBy is the first commit from which on, up to a last one, an app has none of some extras.
// One that Argo CD never saw is in no release, and so does not bring them back.
func (h history) droppedBy(app string, extras []string, last int) int {
	first := last
	for earlier := last - 1; earlier > 0; earlier-- {
		hasAny := slices.ContainsFunc(extras, func(extra string) bool { return h[earlier].extras[extra] == app })
		if hasAny && h[earlier].wasSeen {
			break
		}
		if !hasAny {
			first = earlier
		}
	}
	return first
}
