package controller

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/internal/runs"
	"github.com/syncdag/syncdag/internal/step"
)

// gatherPerTask is how long, for each task of its run, an ending that unblocks nothing may wait for others.
// Every write costs the API server and the engine time in proportion to the whole run.
const gatherPerTask = 20 * time.Millisecond

// stepRunner carries out suspend nodes. It remembers nothing that matters: after
// a restart each running node's step begins again and adopts its sync.
type stepRunner struct {
	*shared
	lifetime  context.Context
	waker     waker
	mutex     sync.Mutex
	workflows map[types.NamespacedName]*carried
}

// carried is the steps under way for one Workflow.
type carried struct {
	uid       types.UID
	steps     map[string]*runningStep
	plans     map[types.NamespacedName]bool
	cancelled bool
	turns     turnstile
	// gatheringSince is when the oldest ending that has yet to be written was first held back.
	gatheringSince time.Time
}

type runningStep struct {
	cancel context.CancelFunc
	// ending is set, under the runner's mutex, when the step ends.
	ending  *runs.Ending
	written bool
}

func addSteps(ctx context.Context, mgr manager.Manager, s *shared) error {
	runner := &stepRunner{shared: s, lifetime: ctx, workflows: map[types.NamespacedName]*carried{}}
	return builder.ControllerManagedBy(mgr).Named("steps").
		For(&wfv1.Workflow{}, builder.WithPredicates(predicate.NewPredicateFuncs(func(workflow client.Object) bool {
			return workflow.GetLabels()[v1alpha1.LabelSteps] == string(v1alpha1.StepsController)
		}))).
		WatchesRawSource(&runner.waker).
		WithOptions(controller.Options{MaxConcurrentReconciles: 4, RateLimiter: retries()}).
		Complete(runner)
}

func (r *stepRunner) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	workflow := &wfv1.Workflow{}
	if err := r.cached.Get(ctx, request.NamespacedName, workflow); client.IgnoreNotFound(err) != nil {
		return reconcile.Result{}, err
	}
	// The supervisor stops a run that cannot be read. With no nodes, its steps end here.
	nodes, _ := runs.Nodes(workflow)
	tasks := runs.TasksAt(workflow, nodes)
	state, endings, busy := r.update(request.NamespacedName, workflow, nodes, tasks)
	if state == nil {
		return reconcile.Result{}, nil
	}
	if workflow.Spec.Shutdown.Enabled() && !state.cancelled {
		err := runs.CancelSyncs(ctx, argocd.Direct(r.direct), workflow)
		state.cancelled = err == nil
		return reconcile.Result{}, err
	}
	if len(endings) == 0 {
		return reconcile.Result{}, nil
	}
	state.gatheringSince = cmp.Or(state.gatheringSince, time.Now())
	if wait := time.Until(state.gatheringSince.Add(time.Duration(len(tasks)) * gatherPerTask)); wait > 0 && busy > 0 && !runs.Unblocks(tasks, endings) {
		return reconcile.Result{RequeueAfter: wait}, nil
	}
	// A refused patch means that the cache is behind, and its next event brings us back.
	if err := runs.Complete(ctx, r.direct, workflow, endings); apierrors.IsConflict(err) || apierrors.IsInvalid(err) {
		return reconcile.Result{RequeueAfter: time.Second}, nil
	} else if err != nil {
		return reconcile.Result{}, err
	}
	for id := range endings {
		state.steps[id].written = true
	}
	state.gatheringSince = time.Time{}
	return reconcile.Result{}, nil
}

func isStep(node wfv1.NodeStatus) bool {
	return node.IsActiveSuspendNode() && slices.Contains(step.Names, node.TemplateName) && node.Outputs != nil &&
		slices.ContainsFunc(node.Outputs.Parameters, func(p wfv1.Parameter) bool { return p.Name == generator.OutcomeParameter })
}

// update starts and cancels steps to match the nodes. It returns the endings
// still to be written, the number of steps at work, and no state for a Workflow that is over.
func (r *stepRunner) update(key types.NamespacedName, workflow *wfv1.Workflow, nodes wfv1.Nodes, tasks []runs.Task) (*carried, map[string]runs.Ending, int) {
	r.mutex.Lock()
	defer r.mutex.Unlock()
	state := r.workflows[key]
	over := workflow.UID == "" || workflow.DeletionTimestamp != nil || workflow.Status.Fulfilled()
	if state != nil && (over || state.uid != workflow.UID) {
		r.drop(key, state, workflow)
		state = nil
	}
	if over {
		return nil, nil, 0
	}
	if state == nil {
		state = &carried{uid: workflow.UID, steps: map[string]*runningStep{}, plans: map[types.NamespacedName]bool{}}
		r.workflows[key] = state
	}
	endings, busy := map[string]runs.Ending{}, 0
	for id, running := range state.steps {
		switch {
		case !isStep(nodes[id]) || workflow.Spec.Shutdown.Enabled():
			running.cancel()
			delete(state.steps, id)
		case running.ending == nil:
			busy++
		case !running.written:
			endings[id] = *running.ending
		}
	}
	limit, _ := strconv.Atoi(workflow.Annotations[v1alpha1.AnnotationParallelism])
	paused := workflow.Spec.Shutdown.Enabled() || workflow.Spec.Suspend != nil && *workflow.Spec.Suspend
	waiting := slices.DeleteFunc(slices.Collect(maps.Keys(nodes)), func(id string) bool { return paused || state.steps[id] != nil || !isStep(nodes[id]) })
	if len(waiting) == 0 {
		return state, endings, busy
	}
	chains := runs.ChainsAfter(tasks)
	slices.SortFunc(waiting, func(a, b string) int { return cmp.Or(chains[b]-chains[a], cmp.Compare(a, b)) })
	for _, id := range waiting {
		if limit == 0 || busy < limit {
			state.steps[id] = r.start(key, state, nodes[id], state.turns.queue(chains[id]))
			busy++
		}
	}
	return state, endings, busy
}

func (r *stepRunner) drop(key types.NamespacedName, state *carried, workflow *wfv1.Workflow) {
	for _, running := range state.steps {
		running.cancel()
	}
	for plan := range state.plans {
		r.plans.forget(plan)
	}
	delete(r.workflows, key)
	// The engine may have ended a stopped Workflow before we saw it stopping.
	if workflow.UID == state.uid && workflow.Spec.Shutdown.Enabled() && !state.cancelled {
		go func() {
			whole := &wfv1.Workflow{}
			err := r.direct.Get(r.lifetime, key, whole)
			if err == nil {
				err = runs.CancelSyncs(r.lifetime, argocd.Direct(r.direct), whole)
			}
			if err != nil {
				log.Log.Error(err, "cancelling the syncs of a stopped run", "workflow", key)
			}
		}()
	}
}
