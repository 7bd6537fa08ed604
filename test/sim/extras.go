package sim

import (
	"fmt"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Extras are ConfigMaps that commits add to an app, move to another, or drop. They are what gets pruned.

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

func (w *world) addExtra(app string) {
	w.commit([]string{app}, "")
	w.extras[w.git.head()][fmt.Sprint("x", w.git.head())] = app
}

// moveExtra gives one of an app's extras to another, or with no other drops it.
func (w *world) moveExtra(apps []string) {
	extra := w.extras[w.git.head()].firstOf(apps[0])
	if extra == "" {
		return
	}
	w.commit(apps, "")
	if delete(w.extras[w.git.head()], extra); len(apps) > 1 {
		w.extras[w.git.head()][extra] = apps[1]
	}
}

func extraRef(extra string) argoapi.ResourceRef {
	return argoapi.ResourceRef{Kind: "ConfigMap", Name: extra}
}

func (a *argoApp) extrasAt(commit int) (resources []argoapi.Resource) {
	all := maps.Clone(a.extras[commit])
	maps.Copy(all, a.liveExtras)
	for _, extra := range sortedKeys(all) {
		switch wanted, has := a.extras[commit][extra] == a.name, a.liveExtras[extra] == a.name; {
		case wanted && has:
			resources = append(resources, argoapi.Resource{ResourceRef: extraRef(extra), Status: argoapi.Synced})
		case wanted || has:
			resources = append(resources, argoapi.Resource{ResourceRef: extraRef(extra), Status: argoapi.OutOfSync, RequiresPruning: has})
		}
	}
	return resources
}

func isPrune(operation *argoapi.Operation) bool {
	return slices.ContainsFunc(operation.Info, func(info argoapi.Info) bool { return info.Value == "prune" })
}

// touchedExtras are those that a sync would apply or delete.
func (a *argoApp) touchedExtras(commit int, sync argoapi.SyncOperation) []argoapi.Resource {
	return slices.DeleteFunc(a.extrasAt(commit), func(r argoapi.Resource) bool {
		return sync.Resources != nil && !slices.Contains(sync.Resources, r.ResourceRef) || r.RequiresPruning && !sync.Prune || r.Status == argoapi.Synced
	})
}

func (a *argoApp) syncExtras(commit int, sync argoapi.SyncOperation) {
	for _, resource := range a.touchedExtras(commit, sync) {
		before := a.argoCD[a.liveExtras[resource.Name]]
		if delete(a.liveExtras, resource.Name); !resource.RequiresPruning {
			a.liveExtras[resource.Name] = a.name
		}
		if a.logf("%s: extras are now %v", a.name, a.liveExtras); before != nil {
			before.compare(0, false)
		}
	}
}

// operationBegan has the truth judge an operation of syncdag's, with all that it would delete.
func (w *world) operationBegan(name, run string, operation *argoapi.Operation) {
	commit, _ := w.git.resolve(operation.Sync.Revision)
	for _, resource := range w.argoCD[name].touchedExtras(commit, operation.Sync) {
		if resource.RequiresPruning && w.script.hasAppGraph() {
			w.truth.checkDeletion(deletion{resource.Name, name, run, commit, w.extras[commit][resource.Name], isPrune(operation)})
		}
	}
	if !isPrune(operation) {
		w.truth.syncBegan(name, run, operation, w.argoCD[name].extrasAt(commit), w.argoCD[name].object().Status.Sync)
	}
}

// strayExtra names one that is not where the last commit has it, or returns "".
func (w *world) strayExtra() string {
	wanted := w.extras[w.git.head()]
	for _, extra := range slices.Concat(sortedKeys(wanted), sortedKeys(w.liveExtras)) {
		// Leftovers that a lost record or a sync by hand has kept wait for the app's next release.
		has := w.liveExtras[extra]
		if excused := wanted[extra] == "" && (w.truth.app(has).recordLost || w.truth.app(has).syncedBack); has != wanted[extra] && !excused {
			return fmt.Sprintf("%s is in %q and belongs in %q", extra, has, wanted[extra])
		}
	}
	return ""
}
