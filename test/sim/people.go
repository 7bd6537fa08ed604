package sim

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/workflow"
)

// ask waits for the last request's answer, as the command line does.
func (w *world) ask(request v1alpha1.Request) {
	if w.request != nil || !w.script.hasAppGraph() {
		return
	}
	request.ID, w.request = w.nextVersion(), &request
	w.logf("a person asks %s", must(json.Marshal(request)))
	if !request.Stop && request.Dismiss == nil {
		w.truth.asked(meaningOf(request))
	}
	w.editGraph(func(appGraph *v1alpha1.AppGraph) {
		appGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: string(must(json.Marshal(request)))}
	})
}

// meaningOf puts a request into the checker's words.
func meaningOf(asked v1alpha1.Request) request {
	meaning := request{id: asked.ID, resumes: asked.Resume, undoes: asked.Rollback != nil}
	meaning.wish = wish{asked: true, forced: asked.IgnoreDependencies}
	if asked.Revisions != nil {
		meaning.wish = wish{rollBackTo: []string{commitIn(asked.Revisions)}}
	}
	for _, app := range asked.Apps {
		meaning.apps = append(meaning.apps, nameOf(app))
	}
	if meaning.undoes {
		meaning.rings = asked.Rollback.Rings
	}
	return meaning
}

// revisionBack is what an app's branch was some pushes ago.
func (w *world) revisionBack(name string, pushes int) string {
	return strconv.Itoa(w.git[max(w.git.last()-pushes, 1)].heads[w.truth.app(name).Repository])
}

func (w *world) rollBack(args []string) {
	revision := args[1]
	if revision != "missing" {
		revision = w.revisionBack(args[0], number(revision))
	}
	revisions := []string{revision}
	if w.truth.app(args[0]).Chart {
		revisions = []string{chartVersion, revision}
	}
	w.ask(v1alpha1.Request{Apps: w.ids(args[:1]), Revisions: revisions})
}

func (w *world) retry([]string) {
	var failed []string
	for _, record := range w.records() {
		if record.State == v1alpha1.StateFailed {
			failed = append(failed, record.Name)
		}
	}
	if failed != nil {
		w.ask(v1alpha1.Request{Apps: failed})
	}
}

// stop does what `argo stop` does, to every unfinished Workflow.
func (w *world) stop([]string) {
	if len(w.unfinished()) > 1 {
		w.truth.severalStoppedAt = w.now
	}
	for _, name := range w.unfinished() {
		w.noteStopped(w.workflows.live[name])
		w.editWorkflow(name, func(wf *wfv1.Workflow) { wf.Spec.Shutdown = wfv1.ShutdownStrategyStop })
		w.cancelSyncs(name)
	}
}

func (w *world) noteStopped(wf *wfv1.Workflow) {
	for _, task := range workflow.TasksAt(wf, nil) {
		if v1alpha1.IsRing(task.App) {
			w.refusedAt[nameOf(task.App)] = w.now
		}
	}
	w.truth.workflowFreed(wf.Name)
	w.truth.stopped(w.shownSteps(wf))
}

// stopAnswered is the end of `syncdag stop`. The person is told which runs have ended, and had seen which apps were in a run.
func (w *world) stopAnswered(runs []int64, before v1alpha1.AppGraphStatus) {
	w.truth.rollbacksStopped()
	for _, record := range before.Apps {
		switch name := nameOf(record.Name); {
		case record.Run == 0:
		case v1alpha1.IsRing(record.Name):
			w.refusedAt[name] = w.now
		default:
			w.truth.stopped([]shownStep{{app: name}})
		}
	}
	for _, number := range runs {
		if wf := w.workflows.live[fmt.Sprint(graphName, "-", number)]; wf != nil {
			w.noteStopped(wf)
		}
	}
}

// shownSteps are what a person sees of the apps in a Workflow. One that has been renamed since is not in it.
func (w *world) shownSteps(wf *wfv1.Workflow) (steps []shownStep) {
	for _, task := range workflow.TasksAt(wf, wf.Status.Nodes) {
		if task.App != "" && !v1alpha1.IsRing(task.App) && task.Gate == "" && task.App == w.id(nameOf(task.App)) {
			revision := commitIn(strings.Fields(task.Revisions()))
			steps = append(steps, shownStep{nameOf(task.App), revision, task.Phase == wfv1.NodeSucceeded, task.RollsBack()})
		}
	}
	return steps
}

func (w *world) suspend(names []string, suspended bool) {
	if len(names) == 0 {
		w.truth.present.suspended = suspended
	} else {
		w.truth.app(names[0]).suspended = suspended
	}
	w.declareGraph()
	if len(names) > 0 && !suspended {
		w.ask(v1alpha1.Request{Apps: w.ids(names), Resume: true})
	}
}

func (w *world) pause(suspended bool) {
	for _, name := range w.unfinished() {
		if wf := w.workflows.live[name]; workflow.Suspended(wf) != suspended && !workflow.Stopped(wf) {
			if suspended {
				w.truth.workflowSuspended(name, w.shownSteps(wf))
			} else {
				w.truth.workflowFreed(name)
			}
			w.editWorkflow(name, func(wf *wfv1.Workflow) { wf.Spec.Suspend = ptr.To(suspended) })
		}
	}
}

// answerGates answers what the approve gate of an app asks about, or with "" those of all.
func (w *world) answerGates(name string, approves bool) {
	if !w.script.hasAppGraph() {
		w.answerNodes(name, approves)
		return
	}
	for _, record := range w.records() {
		if record.AwaitsApproval() && (name == "" || nameOf(record.Name) == name || record.Name == name) {
			w.createApproval(record, record.Approval.Release, record.Approval.AskedFor, approves)
		}
	}
}

// approveEarlier approves the oldest release that the status offers, for the first app that has one.
func (w *world) approveEarlier([]string) {
	for _, record := range w.records() {
		if record.Approval != nil && len(record.Approval.Offers) > 0 {
			oldest := record.Approval.Offers[0]
			w.createApproval(record, oldest.Release, oldest.Revisions, true)
			return
		}
	}
}

func (w *world) hasSigners(name string) bool {
	return !w.script.hasRing(name) && w.truth.app(name).Signers
}

// createApproval has all answer whom the gate needs.
func (w *world) createApproval(record v1alpha1.AppStatus, release int64, revisions []string, approves bool) {
	spec := anySpec
	if i := slices.IndexFunc(record.Approval.Offers, func(offer v1alpha1.Offer) bool { return offer.Release == release }); i >= 0 {
		spec = w.specWithHash(nameOf(record.Name), record.Approval.Offers[i].Spec)
	}
	w.logf("%s at %v, release %d, is approved: %t", record.Name, revisions, release, approves)
	w.noteDeletionApproval(record.Name, approves)
	w.answerGate(nameOf(record.Name), revisions, spec, approves)
	people := signers[:1]
	if lacksSignatures := record.Approval.Signatures != nil; lacksSignatures || w.hasSigners(nameOf(record.Name)) {
		people = signers
	}
	for _, person := range people {
		approval := &v1alpha1.Approval{Spec: v1alpha1.ApprovalSpec{
			Graph: graphName, App: record.Name, Release: release, Revisions: revisions, Question: record.Approval.Question, Reject: !approves, By: person,
		}}
		approval.Namespace, approval.ResourceVersion = namespace, w.nextVersion()
		approval.Name = "approval-" + approval.ResourceVersion
		w.approvals.put(approval.Name, approval)
	}
}

// noteDeletionApproval is for an answer to the question that the status shows for an app.
func (w *world) noteDeletionApproval(id string, approves bool) {
	for _, record := range w.records() {
		if approves && record.Name == id && record.Approval != nil && len(record.Approval.Deletes) > 0 {
			w.truth.app(nameOf(id)).deletionApprovals++
		}
	}
}

// specWithHash finds the spec that an offer shows to a person.
func (w *world) specWithHash(name, hash string) int {
	if w.script.hasRing(name) {
		return anySpec
	}
	for commit := range w.git {
		app := &argoapi.Application{}
		app.Spec.Destination.Name = w.truth.app(name).Cluster
		spec := w.git.at(commit, name).spec
		for _, folder := range w.folders {
			app.Spec.Source, app.Spec.Sources = sourcesOf(w.truth.app(name).App, folder, spec)
			if app.SpecHash() == hash {
				return spec
			}
		}
	}
	panic("an offer has a spec that " + name + " never had")
}

func (w *world) answerGate(name string, revisions []string, spec int, approves bool) {
	if !approves {
		w.refusedAt[name] = w.now
	}
	w.truth.gateAnswered(name, revisions, spec, approves)
}

// answerNodes ends the nodes of approve gates, as a person can in Argo Workflows. That approves nothing where the gate has signers.
func (w *world) answerNodes(name string, approves bool) {
	phase := wfv1.NodeSucceeded
	if !approves {
		phase = wfv1.NodeFailed
	}
	for _, run := range w.unfinished() {
		wf := w.workflows.live[run]
		for _, task := range workflow.TasksAt(wf, wf.Status.Nodes) {
			if !task.ForPerson || task.Phase != wfv1.NodeRunning || name != "" && nameOf(task.App) != name {
				continue
			}
			w.logf("%s: the gate %s is answered: %s", run, task.Name, phase)
			w.endNode(run, task.NodeID, phase)
			if approves && w.hasSigners(nameOf(task.App)) {
				continue
			}
			w.noteDeletionApproval(task.App, approves)
			w.answerGate(nameOf(task.App), w.revisionsIn(wf, task.App), anySpec, approves)
		}
	}
}

// revisionsIn are what a Workflow says that it releases of an app.
func (w *world) revisionsIn(wf *wfv1.Workflow, app string) []string {
	if plan := w.plans.live[wf.Name]; plan != nil {
		return plan.Apps[app].Revisions
	}
	tasks := slices.DeleteFunc(workflow.TasksAt(wf, nil), func(task workflow.Task) bool { return task.App != app })
	return strings.Fields(workflow.StepOf(tasks).Revisions())
}

func (w *world) endNode(run, nodeID string, phase wfv1.NodePhase) {
	if wf := w.workflows.live[run]; wf != nil && wf.Status.Nodes[nodeID].Phase == wfv1.NodeRunning {
		w.editWorkflow(run, func(wf *wfv1.Workflow) {
			node := wf.Status.Nodes[nodeID]
			node.Phase = phase
			if byPlainPatch := w.chance(2); !byPlainPatch {
				node.FinishedAt = *w.timestamp()
			}
			wf.Status.Nodes[nodeID] = node
		})
	}
}

// syncByHand names the commit, as Argo CD's API server does. That refuses any but the newest for an automated app.
func (w *world) syncByHand(name string, pushesBack int, asked argoapi.SyncOperation) {
	live := w.liveApp(name)
	if live == nil || live.IsOperating() || live.AutoSyncs() && pushesBack > 0 {
		return
	}
	asked.Revision, asked.Revisions = revisionsOf(w.truth.app(name).App, w.revisionBack(name, pushesBack))
	w.startOperation(live.Name, &argoapi.Operation{Sync: asked, InitiatedBy: argoapi.Initiator{Username: "admin"}})
}

// crash kills the controller now, or just before its n-th write from now.
func (w *world) crash(args []string) {
	if number(args[0]) == 0 {
		w.controller.crash()
	}
	w.controller.writesLeft = number(args[0]) - 1
}

func (w *world) clearStatus([]string) {
	w.truth.statusLost()
	w.editGraph(func(appGraph *v1alpha1.AppGraph) { appGraph.Status = v1alpha1.AppGraphStatus{} })
}

// restore deletes the AppGraph with its runs, and creates it again with no status.
func (w *world) restore([]string) {
	w.truth.graphRestored()
	for _, name := range sortedKeys(w.workflows.live) {
		w.deleteWorkflow(name)
	}
	w.request = nil
	w.createGraph()
}

func (w *world) deleteRun([]string) {
	if names := w.unfinished(); len(names) > 0 && !workflow.Stopped(w.workflows.live[names[0]]) {
		w.deleteWorkflow(names[0])
	}
}

func (w *world) deafen(duration time.Duration) {
	w.deafUntil = latest(w.deafUntil, w.now.Add(duration))
	w.truth.deafened(w.deafUntil)
}

// fakeSuccess marks the node of a step as succeeded, as a person can with `argo node set` and `argo resume`.
func (w *world) fakeSuccess(name string) {
	for _, run := range w.unfinished() {
		if wf := w.workflows.live[run]; wf.Status.Nodes[wf.NodeID(run+"."+name)].Outputs != nil {
			w.endNode(run, wf.NodeID(run+"."+name), wfv1.NodeSucceeded)
			w.calledDone[name] = string(wf.UID)
			w.truth.stepEndedByHand(name)
		}
	}
}

// endSyncsCalledDone does what `argocd app terminate-op` does. No step of a generated workflow follows those any more.
func (w *world) endSyncsCalledDone() {
	for _, name := range sortedKeys(w.calledDone) {
		w.terminate(id(name), func(operation *argoapi.OperationState) bool { return operation.Run() == w.calledDone[name] })
	}
}
