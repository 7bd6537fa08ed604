package sim

import (
	"fmt"
	"regexp"
	"slices"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Scripts and the checker name workloads. The Application of one can be renamed, relabelled or removed, by its parent or by its set.

// placement is how a workload's Application is declared. It is zero when a script begins.
type placement struct {
	// renames numbers its name: the workload db is deployed by db, then by db-v1.
	renames int
	// moves counts the times that it has changed rings.
	moves int
	// folder ends the path of its source.
	folder              string
	unlabelled, dropped bool
}

func (p placement) application(workload string) string {
	if p.renames == 0 {
		return workload
	}
	return fmt.Sprint(workload, "-v", p.renames)
}

var renameSuffix = regexp.MustCompile(`-v\d+$`)

func workloadOf(application string) string { return renameSuffix.ReplaceAllString(application, "") }

// everyName has patterns for all the Applications that a workload may have.
func everyName(workload string) []string { return []string{workload, workload + "-v*"} }

// id is that of the Application which was last declared for a workload.
func (w *world) id(workload string) string { return id(w.placed[workload].application(workload)) }

func (w *world) ids(workloads []string) (qualified []string) {
	for _, name := range workloads {
		qualified = append(qualified, w.id(name))
	}
	return qualified
}

func (w *world) liveApp(workload string) *argoapi.Application { return w.apps.live[w.id(workload)] }

// applicationsOf returns those of a workload that exist.
func (w *world) applicationsOf(workload string) (apps []*argoApp) {
	if shared := w.deployments[workload]; shared != nil {
		apps = slices.DeleteFunc(slices.Clone(shared.applications), func(a *argoApp) bool { return a.object() == nil })
	}
	return apps
}

// moveApp changes a placement: by a commit for a child, and at once for an app of a set.
func (w *world) moveApp(name string, change func(*placement)) {
	app := w.truth.app(name)
	if !w.script.hasAppGraph() || w.script.isParent(name) || app.Auto || app.AppliesGraph || app.isRemoved() {
		return
	}
	if app.Parent != "" {
		w.commitPlacement(app.App, change)
		return
	}
	if !app.exists {
		return
	}
	before, placed := w.applicationsOf(name)[0], w.placed[name]
	change(&placed)
	w.truth.departs(name, placed.application(name) != before.application || placed.dropped)
	if placed.dropped {
		w.truth.leavesRing(name)
		w.deleteApplication(before)
	}
	w.place(app.App, placed, 0)
	if placed.renames != before.placement.renames {
		w.deleteApplication(before)
	}
}

func (w *world) commitPlacement(child App, change func(*placement)) {
	placed := w.git[w.git.last()].placements[child.Name]
	change(&placed)
	w.truth.departs(child.Name, placed.renames != w.placed[child.Name].renames || placed.dropped)
	w.push([]string{child.Parent}, func(next commit) {
		next.placements[child.Name] = placed
		next.apps[child.Parent] = content{version: len(w.git), spec: next.apps[child.Parent].spec}
	})
}

// rename takes a workload, and "folder" if its manifests move as well.
func (w *world) rename(args []string) {
	w.moveApp(args[0], func(p *placement) {
		p.renames++
		if slices.Contains(args, "folder") {
			p.folder = w.newFolder()
		}
	})
}

func (w *world) newFolder() string {
	w.folders = append(w.folders, fmt.Sprint("-", len(w.folders)))
	return w.folders[len(w.folders)-1]
}

func (w *world) remove(names []string) {
	for _, name := range names {
		w.moveApp(name, func(p *placement) { p.dropped = true })
	}
}

// rejoin has a set make apps again that it had removed.
func (w *world) rejoin(names []string) {
	for _, name := range names {
		if app, placed := w.truth.app(name), w.placed[name]; app.Parent == "" && placed.dropped {
			placed.dropped = false
			w.place(app.App, placed, 0)
		}
	}
}

// relabel takes a ring, and the apps that move to it.
func (w *world) relabel(args []string, hasOwnValues bool) {
	for _, name := range args[1:] {
		switch app, placed := w.truth.app(name), w.placed[name]; {
		case !app.exists:
			// It is made anew in its cluster's ring.
			app.Ring = args[0]
		case app.Ring != args[0]:
			w.truth.changesRing(name, args[0], placed.folder)
			placed.moves++
			if hasOwnValues {
				placed.folder = w.newFolder()
			}
			w.place(app.App, placed, 0)
		}
	}
}

// place writes an Application as it is declared, and has its dependents name it so. It deletes nothing.
func (w *world) place(declared App, placed placement, spec int) {
	before, name := w.placed[declared.Name], placed.application(declared.Name)
	w.placed[declared.Name] = placed
	switch {
	case placed.dropped:
	case w.apps.live[id(name)] == nil:
		w.createApp(declared, spec)
	case w.argoCD[name].differsFrom(placed, spec):
		w.argoCD[name].placement = placed
		wanted := w.newApplication(declared, spec)
		w.editApp(name, func(app *argoapi.Application) { app.Spec, app.Labels = wanted.Spec, wanted.Labels })
	}
	if placed == before {
		return
	}
	w.logf("%s is now %+v", declared.Name, placed)
	w.noteRenames()
	w.truth.placed(declared.Name, placed.renames != before.renames, placed.dropped, w.overrides[declared.Name].gatesFor(declared.Name, placed))
	if app := w.truth.app(declared.Name); placed.renames < before.renames && app.renamedInGit {
		// Its parent has been taken back to a name that git no longer has. Nothing is released under that.
		w.truth.shedGates(app)
		app.isDismissed = true
	}
	if !w.keepsOldNames || declared.Parent == "" {
		w.nameInDependents(declared.Name)
	}
}

func (w *world) useNewNames() {
	if !w.keepsOldNames {
		return
	}
	w.keepsOldNames = false
	for _, app := range w.truth.present.apps {
		w.nameInDependents(app.Name)
	}
}

func (w *world) nameInDependents(workload string) {
	for _, other := range w.truth.present.apps {
		for _, a := range w.applicationsOf(other.Name) {
			if slices.Contains(other.After, workload) {
				w.editApp(a.application, func(app *argoapi.Application) { w.declareOrder(app, other.App) })
			}
		}
	}
}

func (w *world) noteRenames() {
	for i := range w.truth.present.apps {
		app := &w.truth.present.apps[i]
		app.renamedInGit = app.Parent != "" && w.git[w.git.last()].placements[app.Name].renames != w.placed[app.Name].renames
	}
}

func (a *argoApp) differsFrom(placed placement, spec int) bool {
	return a.placement != placed || specOf(a.object().Sources()) != spec
}

// childrenAt compares a parent's Applications with a commit.
func (a *argoApp) childrenAt(commit int) (resources []argoapi.Resource) {
	for _, child := range a.childrenOf(a.name) {
		placed := a.git[commit].placements[child.Name]
		name := placed.application(child.Name)
		if !placed.dropped {
			same := a.apps.live[id(name)] != nil && !a.argoCD[name].differsFrom(placed, a.git.at(commit, child.Name).spec)
			resources = append(resources, argoapi.Resource{ResourceRef: childRef(name), SyncWave: int64(child.Wave), Status: syncStatus(same)})
		}
		for _, other := range a.applicationsOf(child.Name) {
			if placed.dropped || other.application != name {
				resources = append(resources, argoapi.Resource{ResourceRef: childRef(other.application), Status: argoapi.OutOfSync, RequiresPruning: true})
			}
		}
	}
	return resources
}

// prunedChildren are the Applications that a sync would delete.
func (a *argoApp) prunedChildren(commit int, asked argoapi.SyncOperation) (pruned []*argoApp) {
	for _, resource := range a.childrenAt(commit) {
		isAsked := asked.Resources == nil || slices.Contains(asked.Resources, resource.ResourceRef)
		if resource.RequiresPruning && asked.Prune && isAsked {
			pruned = append(pruned, a.argoCD[resource.Name])
		}
	}
	return pruned
}

// takesItsWorkloadAlong is for an Application that is deleted. Argo CD deletes only what that still tracks.
func (a *argoApp) takesItsWorkloadAlong() bool {
	return a.declared().Finalizer && a.workload.version > 0 && a.workload.owner == a.application
}

// deleteApplication is a parent's or a set's doing.
func (w *world) deleteApplication(a *argoApp) {
	w.logf("the Application %s is deleted", a.application)
	w.truth.applicationDeleted(a.name, a.operating, len(w.applicationsOf(a.name)) == 1)
	if a.takesItsWorkloadAlong() {
		a.rollouts++
		a.change(workload{})
	}
	a.vanish()
	if parent := a.declared().Parent; parent != "" {
		w.argoCD[parent].compare(w.lag(time.Second), false)
	}
}

// strayApplications are those that git no longer has.
func (w *world) strayApplications() (strays []*argoApp) {
	for _, app := range w.script.Apps {
		placed := w.git[w.git.last()].placements[app.Name]
		for _, a := range w.applicationsOf(app.Name) {
			if app.Parent != "" && (placed.dropped || a.placement.renames != placed.renames) {
				strays = append(strays, a)
			}
		}
	}
	return strays
}
