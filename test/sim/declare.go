package sim

import (
	"slices"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// What people have declared goes into the AppGraph, the project and the apps' annotations here.

// soakFor is how long the gate soak lasts.
const soakFor = 10 * time.Second

const stepTimeout = 90 * time.Second

// signers must both approve, at the gates of an app that has them.
var signers = []string{"one", "two"}

func callsOf(gates Gates, suite int, hasSigners bool) (calls []v1alpha1.TemplateCall) {
	for _, kind := range gates.kinds() {
		call := v1alpha1.TemplateCall{Template: kind}
		switch {
		case kind == "soak":
			call.Parameters = map[string]string{"duration": soakFor.String()}
		case kind == "smoke":
			// A user's own template may have any name.
			call = v1alpha1.TemplateCall{WorkflowTemplate: "checks", Template: "approve", Parameters: map[string]string{"suite": strconv.Itoa(suite)}}
		case hasSigners:
			call.Approvers = &v1alpha1.Approvers{Users: signers, Count: len(signers)}
		}
		calls = append(calls, call)
	}
	return calls
}

func (w *world) spec() v1alpha1.AppGraphSpec {
	present := w.truth.present
	spec := v1alpha1.AppGraphSpec{Steps: w.script.Steps, RunHistory: 1, Suspend: present.suspended, NewAppDelay: ptr.To[v1alpha1.Duration]("0s"), Parallelism: int64(present.parallelism)}
	spec.Workflow.Inline, spec.Timeout, spec.Grace = true, ptr.To(v1alpha1.Duration(stepTimeout.String())), ptr.To[v1alpha1.Duration]("5s")
	if w.script.Held {
		spec.Hold = &v1alpha1.Hold{}
	}
	for _, app := range present.apps {
		gates, named := w.overrides[app.Name], v1alpha1.AppSelector{Names: everyName(app.Name)}
		policy := v1alpha1.Policy{Before: callsOf(gates.before, app.suite, app.Signers), After: callsOf(gates.after, app.suite, app.Signers)}
		spec.Overrides = append(spec.Overrides, v1alpha1.Override{Apps: gates.selector(app.Name), Policy: policy})
		policy = v1alpha1.Policy{}
		if app.keepsLeftovers {
			policy.Prune = ptr.To(false)
		}
		if app.neverResynced {
			policy.Resync = v1alpha1.ResyncNever
		}
		if app.keepsLeftovers || app.neverResynced {
			spec.Overrides = append(spec.Overrides, v1alpha1.Override{Apps: named, Policy: policy})
		}
		if app.excluded {
			spec.Exclude = append(spec.Exclude, named)
		}
		if app.suspended {
			spec.SuspendedApps = append(spec.SuspendedApps, named.Names...)
		}
		if app.Auto {
			spec.HoldExcept = append(spec.HoldExcept, app.Name)
		}
	}
	w.declareFleet(&spec)
	return spec
}

func (w *world) createGraph() {
	appGraph := &v1alpha1.AppGraph{Spec: w.spec()}
	appGraph.Namespace, appGraph.Name, appGraph.Generation = namespace, graphName, 1
	appGraph.UID, appGraph.ResourceVersion, appGraph.CreationTimestamp = types.UID("graph"+w.nextVersion()), w.nextVersion(), *w.timestamp()
	w.graphs.put(graphName, appGraph)
}

func (w *world) declareGraph() {
	w.truth.remember()
	w.editGraph(func(appGraph *v1alpha1.AppGraph) {
		appGraph.Spec, appGraph.Generation = w.spec(), appGraph.Generation+1
		w.truth.graphEdited()
	})
}

// declareWindows keeps those of the hold.
func (w *world) declareWindows() {
	project := ptr.Deref(w.projects.live[projectName], argoapi.AppProject{})
	windows := slices.DeleteFunc(slices.Clone(project.Spec.SyncWindows), func(window argoapi.Window) bool { return window.HoldOwner() == "" })
	for _, app := range w.truth.present.apps {
		if app.closed {
			windows = append(windows, argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: everyName(app.Name)})
		}
	}
	project.Spec.SyncWindows = windows
	w.putProject(&project)
}

// rewriteProject drops the hold's window, as `kubectl apply` does.
func (w *world) rewriteProject() {
	w.projects.live[projectName] = &argoapi.AppProject{}
	w.truth.windowLost()
	w.declareWindows()
}

func (w *world) putProject(project *argoapi.AppProject) {
	project.Namespace, project.Name, project.ResourceVersion = namespace, projectName, w.nextVersion()
	w.projects.put(projectName, project)
}

func (w *world) redeclare(name string, change func(*App)) {
	declared := &w.truth.app(name).App
	w.truth.reorder(func() { change(declared) })
	for _, a := range w.applicationsOf(name) {
		w.editApp(a.application, func(app *argoapi.Application) { w.declareOrder(app, *declared) })
	}
}
