package sim

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// slowHook is longer than the timeout of every script.
const slowHook = 100 * time.Second

const notRendered = "ComparisonError: Failed to load target state: unable to render the revision"

// operation is one that Argo CD is carrying out.
type operation struct {
	*argoApp
	state  argoapi.OperationState
	commit int
	found  bool
	wanted content
	folder string
	// hookEnds is when a slow hook will have run.
	hookEnds time.Time
}

func (a *argoApp) operate() {
	asked := *a.object().Operation
	sources := syncedSources(a.object(), asked.Sync)
	o := &operation{argoApp: a, state: argoapi.OperationState{Operation: asked, Phase: argoapi.PhaseRunning, StartedAt: a.timestamp()}}
	o.commit, o.found = a.git.resolve(a.repository, commitOf(a.declared(), asked.Sync))
	result := &argoapi.SyncResult{Source: sources[0]}
	if a.object().MultiSource() {
		result = &argoapi.SyncResult{Sources: sources}
	}
	result.Revision, result.Revisions = revisionsOf(a.declared(), strconv.Itoa(o.commit))
	o.state.SyncResult = result
	o.wanted = a.git.at(o.commit, a.name)
	o.wanted.spec, o.folder = specOf(sources), folderOf(a.name, sources)
	if o.wanted.flaw == "slow" && o.runsHooks() {
		o.hookEnds = a.now.Add(slowHook)
		o.state.SyncResult.Resources = []argoapi.ResourceResult{{HookType: "PreSync", HookPhase: argoapi.PhaseRunning}}
	}
	o.show()
	if asked.Sync.DryRun {
		a.later(a.lag(time.Second), o.proceed)
		return
	}
	a.later(a.lag(10*time.Second), o.proceed)
}

func (o *operation) runsHooks() bool { return o.state.Full() && !o.state.SkipsHooks() }

func (o *operation) show() {
	o.editApp(o.application, func(app *argoapi.Application) { app.Status.OperationState = ptr.To(o.state) })
}

func (o *operation) proceed() {
	asked, runsHooks := o.state.Operation, o.runsHooks()
	// Nobody but syncdag would ever end a sync that hangs.
	hangs := o.wanted.flaw == "hang" && runsHooks && asked.InitiatedBy.Username == argoapi.Username
	switch {
	case o.truth.app(o.name).closed && asked.InitiatedBy.Username == argoapi.Username:
		o.pause()
	case o.object().LastOperation().Terminating():
		o.end("Failed", "Operation terminated")
	case o.outage() != nil && o.state.RetryCount < asked.Retry.Limit:
		o.retry(o.outage().message())
	case o.outage() != nil:
		o.end("Error", o.outage().message())
	case hangs || o.now.Before(o.hookEnds):
		o.later(time.Second, o.proceed)
	case !o.found || o.wanted.flaw == "render":
		o.end("Error", notRendered)
	case asked.Sync.DryRun:
		o.listDifferences()
		o.end(argoapi.PhaseSucceeded, "")
	case o.wanted.flaw == "hook" && runsHooks && o.state.RetryCount < asked.Retry.Limit:
		o.retry("a hook failed")
	case o.wanted.flaw == "hook" && runsHooks:
		o.end("Failed", "a hook failed")
	default:
		o.apply()
		// A PostSync hook fails once all is applied.
		if o.wanted.flaw == "posthook" && runsHooks {
			o.end("Failed", "a PostSync hook failed")
		} else {
			o.end(argoapi.PhaseSucceeded, "")
		}
	}
}

// listDifferences compares with Argo CD's cache, as a dry run does.
func (o *operation) listDifferences() {
	isItsOwn := o.seen.owner == o.application && o.seen.folder == o.folder
	if o.seen.content == o.wanted && !o.seen.drifted && isItsOwn {
		return
	}
	result := *o.state.SyncResult
	result.Resources = []argoapi.ResourceResult{{ResourceRef: o.workloadRef(), Status: argoapi.Synced, Message: "deployment configured (dry run)"}}
	o.state.SyncResult = &result
}

// pause is what a deny window does to a sync that is under way, and to its termination.
func (o *operation) pause() {
	const blocked = "Sync operation blocked by sync window"
	if shown := o.object().Status.OperationState; shown.Message != blocked {
		o.editApp(o.application, func(app *argoapi.Application) {
			app.Status.OperationState = ptr.To(*shown)
			app.Status.OperationState.Message = blocked
		})
	}
	o.later(time.Second, o.proceed)
}

func (o *operation) retry(cause string) {
	o.state.RetryCount++
	o.state.Message, o.state.FinishedAt = cause+"; retry "+strconv.FormatInt(o.state.RetryCount, 10), o.timestamp()
	o.show()
	o.later(5*time.Second<<o.state.RetryCount, o.proceed)
}

func (o *operation) end(phase, message string) {
	result := *o.state.SyncResult
	result.Resources = slices.DeleteFunc(slices.Clone(result.Resources), func(r argoapi.ResourceResult) bool { return r.HookType != "" })
	if o.truth.app(o.name).Hooks && o.runsHooks() && phase == argoapi.PhaseSucceeded {
		result.Resources = append(result.Resources, argoapi.ResourceResult{HookType: "PreSync", HookPhase: phase})
	}
	if strings.HasSuffix(message, "hook failed") {
		result.Resources = append(result.Resources, argoapi.ResourceResult{HookType: "Sync", HookPhase: phase, Message: message})
	}
	o.state.Phase, o.state.Message, o.state.FinishedAt, o.state.SyncResult = phase, message, o.timestamp(), &result
	o.operating = false
	if kind := o.kindOf(o.state.Operation); kind.touchesWorkload() {
		o.truth.operationEnded(o.name, outcomeOf(phase, message), kind == release)
	}
	o.editApp(o.application, func(app *argoapi.Application) {
		app.Operation, app.Status.OperationState = nil, ptr.To(o.state)
		if o.state.Succeeded() && o.state.Full() {
			kept := app.Status.History[max(len(app.Status.History)-3, 0):]
			app.Status.History = append(slices.Clone(kept), argoapi.Deployment{ID: app.Deployments(), Revision: result.Revision, Revisions: result.Revisions, InitiatedBy: o.state.Operation.InitiatedBy})
		}
	})
	// Argo CD's own refresh after a sync comes late enough for the old status to be seen beside the finished operation.
	if !o.state.DryRun() {
		o.compare(o.lag(2*time.Second), true)
	}
}

func outcomeOf(phase, message string) outcome {
	switch {
	case phase == argoapi.PhaseSucceeded:
		return succeeded
	case message == notRendered:
		return unrendered
	case message == refused || message == forbidden:
		return unreachable
	}
	return failed
}

func (o *operation) applies(resource argoapi.ResourceRef) bool {
	filter := o.state.Operation.Sync.Resources
	return len(filter) == 0 || slices.Contains(filter, resource)
}

func (o *operation) apply() {
	o.syncExtras(o.commit, o.state.Operation.Sync)
	for _, child := range o.prunedChildren(o.commit, o.state.Operation.Sync) {
		o.deleteApplication(child)
	}
	result := *o.state.SyncResult
	o.state.SyncResult = &result
	for _, extra := range slices.Concat(o.extrasAt(o.commit), o.childrenAt(o.commit)) {
		if extra.RequiresPruning && o.state.Full() {
			result.Resources = append(slices.Clone(result.Resources), argoapi.ResourceResult{ResourceRef: extra.ResourceRef, Status: "PruneSkipped"})
		}
	}
	for _, child := range o.childrenOf(o.name) {
		placed := o.git[o.commit].placements[child.Name]
		ref := childRef(placed.application(child.Name))
		if !o.applies(ref) {
			continue
		}
		if !placed.dropped {
			result.Resources = append(slices.Clone(result.Resources), argoapi.ResourceResult{ResourceRef: ref, Status: argoapi.Synced})
		}
		o.place(child, placed, o.git.at(o.commit, child.Name).spec)
	}
	if o.declared().AppliesGraph && o.applies(graphRef) {
		o.applyGraph(o.commit)
	}
	if o.applies(o.workloadRef()) {
		o.rollOut(o.wanted, o.folder)
	}
}

func (a *argoApp) rollOut(wanted content, folder string) {
	applied := workload{content: wanted, owner: a.application, folder: folder, health: argoapi.Progressing}
	if a.workload.content == wanted {
		applied.health = a.workload.health
		a.change(applied)
		return
	}
	a.logf("%s gets the manifests of %d and the spec of %d", a.name, wanted.version, wanted.spec)
	a.change(applied)
	if wanted.flaw == "cut" {
		a.cutOff()
	}
	a.rollouts++
	rollout, health := a.rollouts, argoapi.Healthy
	if wanted.flaw == "health" {
		health = argoapi.Degraded
	}
	a.after(pick(a.random, 300*time.Millisecond, time.Second, 3*time.Second, 8*time.Second), func() {
		if a.rollouts == rollout {
			rolledOut := a.workload
			rolledOut.health = health
			a.change(rolledOut)
		}
	})
}

// change alters the workload. Argo CD's cache has that a little later, and one in a hundred statuses that tell of it is lost.
func (a *argoApp) change(changed workload) {
	a.workload = changed
	a.truth.workloadChanged(a.name, changed)
	a.seenVersion++
	version := a.seenVersion
	a.after(a.lag(time.Second), func() {
		if version != a.seenVersion {
			return
		}
		a.seen = changed
		if isLost := a.chance(100); isLost {
			a.truth.statusWentStale(a.name)
			return
		}
		for _, each := range a.applications {
			each.compare(0, false)
		}
	})
}

// operationBegan has the checkers judge an operation, with all that it would delete.
func (w *world) operationBegan(application string, asked *argoapi.Operation) {
	a, state := w.argoCD[application], &argoapi.OperationState{Operation: *asked}
	name := a.name
	revision := commitOf(a.declared(), asked.Sync)
	commit, found := w.git.resolve(a.repository, revision)
	w.logf("%s SYNCS %s to %s (release %d, prune %t, only %v, dry %t)", state.Initiator(), application, revision, state.Release(), asked.Sync.Prune, asked.Sync.Resources, asked.Sync.DryRun)
	w.outline.operation(application, revision, state)
	s := syncStart{app: name, application: application, by: initiatorOf(*asked), kind: a.kindOf(*asked), skipsHooks: state.SkipsHooks(), shown: w.comparisonOf(name)}
	s.revision, s.commit, s.found, s.content = revision, commit, found, w.git.at(commit, name)
	s.content.spec = specOf(syncedSources(a.object(), asked.Sync))
	for _, resource := range a.extrasAt(commit) {
		s.changesExtras = s.changesExtras || resource.Status != argoapi.Synced
	}
	s.folder = folderOf(name, syncedSources(a.object(), asked.Sync))
	s.changesChildren = a.declared().AppliesGraph && w.graphDiffersFrom(commit)
	s.touchesChildren = s.changesChildren
	for _, child := range a.childrenAt(commit) {
		s.changesChildren = s.changesChildren || child.Status != argoapi.Synced
		s.touchesChildren = s.touchesChildren || child.Status != argoapi.Synced && (asked.Sync.Prune || !child.RequiresPruning)
	}
	for _, child := range a.prunedChildren(commit, asked.Sync) {
		if child.takesItsWorkloadAlong() && !asked.Sync.DryRun {
			s.deletesWorkloads = append(s.deletesWorkloads, child.name)
		}
	}
	for _, resource := range a.touchedExtras(commit, asked.Sync) {
		s.touchesExtras = true
		if resource.RequiresPruning {
			s.deletes = append(s.deletes, resource.Name)
		} else if owner := w.liveExtras[resource.Name]; owner != "" && w.git[w.git.last()].extras[resource.Name] == name {
			s.takesFrom = append(s.takesFrom, owner)
		}
	}
	w.truth.operationBegan(s)
}

func initiatorOf(asked argoapi.Operation) initiator {
	switch {
	case asked.InitiatedBy.Automated:
		return byAutoSync
	case asked.InitiatedBy.Username == argoapi.Username:
		return bySyncdag
	}
	return byPerson
}

// kindOf reads only what Argo CD acts on, and none of syncdag's marks.
func (a *argoApp) kindOf(asked argoapi.Operation) syncKind {
	switch filter := asked.Sync.Resources; {
	case asked.Sync.DryRun:
		return dryRun
	case len(filter) == 0:
		return release
	case slices.Equal(filter, []argoapi.ResourceRef{graphRef}):
		return newRules
	case asked.Sync.Prune && !asked.InitiatedBy.Automated && !slices.Contains(filter, a.workloadRef()):
		return prune
	}
	return partial
}
