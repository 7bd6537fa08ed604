package sim

import (
	"maps"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// An override gives gates to a name or a label, and not to a workload. People edit it in the cluster, or in git.

const gatesLabel = "gates"

type override struct {
	gatePair
	// application is the one that it names, or "" where it selects by the label.
	application string
}

func (o override) selector(workload string) v1alpha1.AppSelector {
	if o.application == "" {
		return v1alpha1.AppSelector{Selector: &metav1.LabelSelector{MatchLabels: map[string]string{gatesLabel: workload}}}
	}
	return v1alpha1.AppSelector{Names: []string{o.application}}
}

// gatesFor is nil for an Application that it does not select.
func (o override) gatesFor(workload string, placed placement) *gatePair {
	if o.application == placed.application(workload) || o.application == "" && !placed.unlabelled {
		return &o.gatePair
	}
	return nil
}

// overrideGates writes a workload's gates for the Application that it has now.
func (w *world) overrideGates(app App) {
	written, placed := override{gatePair: gatePair{app.Before, app.Gate}}, w.placed[app.Name]
	if !app.Labelled || placed.unlabelled {
		written.application = placed.application(app.Name)
	}
	w.overrides[app.Name] = written
}

// editingGates makes a verb that changes them in the cluster.
func editingGates(change func(t *truth, app *appTruth, args []string)) func(*world, []string) {
	return func(w *world, args []string) {
		w.editGates(args[0], func(app *appTruth) { change(w.truth, app, args) })
		w.truth.app(args[0]).overruledUpTo = w.git.last()
	}
}

func (w *world) editGates(name string, change func(*appTruth)) {
	app := w.truth.app(name)
	change(app)
	w.truth.gatesWritten(app)
	w.overrideGates(app.App)
	w.declareGraph()
}

// committedGates are those before an app, by the AppGraph in git, and the commit that wrote them.
type committedGates struct {
	before Gates
	commit int
}

// commitGates takes an app and its gates before, and changes its manifests in the same commit.
func (w *world) commitGates(args []string) {
	if applier := w.script.applier(); applier != "" {
		w.push([]string{args[0], applier}, func(next commit) {
			next.gates[args[0]] = committedGates{gatesNamed(args[1]), len(w.git)}
			next.apps[args[0]] = content{version: len(w.git), spec: next.apps[args[0]].spec}
		})
	}
}

var graphRef = argoapi.ResourceRef{Group: v1alpha1.GroupVersion.Group, Kind: "AppGraph", Namespace: namespace, Name: graphName}

func (w *world) graphDiffersFrom(commit int) bool {
	return !maps.Equal(w.git[commit].gates, w.appliedGates)
}

// applyGraph leaves alone what people have edited in the cluster, unless git has changed that too.
func (w *world) applyGraph(commit int) {
	wanted, had := w.git[commit].gates, w.appliedGates
	w.appliedGates = wanted
	for _, app := range w.script.Apps {
		if wanted[app.Name] != had[app.Name] {
			w.logf("the AppGraph from git has %q before %s", wanted[app.Name].before, app.Name)
			w.editGates(app.Name, func(app *appTruth) { app.Before = wanted[app.Name].before })
		}
	}
}
