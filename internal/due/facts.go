// Package due decides which apps the controller should release. It is pure:
// from a status and the facts of one moment come the next status and the next run.
package due

import (
	"strconv"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
)

// Layout is an order with what every assessment needs of it worked out once.
type Layout struct {
	*generator.Order
	sorted []string
	before map[string][]string
	// Apps are the selected ones, sorted by name.
	Apps []string
}

// NewLayout prepares an order.
func NewLayout(order *generator.Order) *Layout {
	layout := &Layout{Order: order, sorted: order.Graph.Sorted(), before: map[string][]string{}, Apps: order.Selected()}
	for _, id := range layout.sorted {
		layout.before[id] = order.Graph.Before(id)
	}
	return layout
}

// Phase is how far an app's tasks in a run have come.
type Phase int

// The phases.
const (
	// Gone is a step that will never run: it was omitted or superseded, or its Workflow is lost.
	Gone Phase = iota
	// Queued waits for other steps of its run.
	Queued
	Running
	Succeeded
	Failed
)

// Step is an app's part in the run that its record names.
type Step struct {
	Phase   Phase
	Message string
	// Final marks a failure that is a gate's or a person's verdict.
	Final  bool
	Target argocd.Target
	// The rest describes the run. Asked means that a person started it.
	Asked bool
	// Unseen means that the engine has yet to take it up.
	Unseen    bool
	PlanID    string
	Created   time.Time
	Takeovers int
}

func (s Step) active() bool { return s.Phase == Queued || s.Phase == Running }

// Facts are the world at one moment.
type Facts struct {
	Now    time.Time
	Rules  generator.Rules
	Layout *Layout
	// Apps holds every app that exists.
	Apps    map[string]*argocd.Application
	Project func(*argocd.Application) *argocd.AppProject
	Steps   map[string]Step
	// Contested holds, for each app that an older AppGraph selects too, that AppGraph.
	Contested map[string]string
	// Request is the one that has not been answered, if any.
	Request *v1alpha1.Request
	// Fresh is a plan made for this assessment. Without one nothing can start, only be found due.
	Fresh *argocd.Plan
}

// Accept returns what else counts as Ready for an app.
func Accept(node *generator.Node) argocd.Accept {
	return argocd.Accept{OutOfSync: ptr.Deref(node.Policy.AcceptOutOfSync, false), Suspended: ptr.Deref(node.Policy.AcceptSuspended, false)}
}

// notReady says why others cannot rely on an app. No step vouches for the health of one outside the selection.
func (f Facts) notReady(id string) string {
	node, app := f.Layout.Nodes[id], f.Apps[id]
	why := app.NotReady(Accept(node))
	if why == "" && node.External && app.HealthMayBeStale() {
		return argocd.StaleHealth
	}
	return why
}

// attempt identifies what a release tried, so that the same is not tried again.
func attempt(revisions []string, spec string, against int64) string {
	return argocd.Hash(append([]string{spec, strconv.FormatInt(against, 10)}, revisions...)...)
}

const (
	firstPause   = 5 * time.Second
	longestPause = 10 * time.Minute
)

// nextAttempt is when a failed step or a self-heal may be repeated.
func nextAttempt(record *v1alpha1.AppStatus) time.Time {
	if record.AttemptedAt == nil {
		return time.Time{}
	}
	return record.AttemptedAt.Add(min(firstPause<<min(max(record.Attempts-1, 0), 10), longestPause))
}

// protectedUntil is when a newer run may take a step over. The wait grows with
// each takeover in a row, so a steady stream of commits cannot starve the last app.
func (s Step) protectedUntil() time.Time {
	return s.Created.Add(firstPause << min(2*s.Takeovers, 12))
}
