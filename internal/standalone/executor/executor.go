package executor

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/go-logr/logr"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi/jsonpatch"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/standalone/step/logic"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
	"github.com/syncdag/syncdag/templates"
)

// Home is what an executor gets from where it runs.
type Home struct {
	// Direct has no cache. Cluster may have one.
	Direct  client.WithWatch
	Cluster step.Cluster
	// ArgoCDNamespace and Plans are those of step.Environment.
	ArgoCDNamespace string
	Plans           func(name string) step.Store
	// Holder is the executor's name in the Workflow's annotation. In the controller it is empty, as the lease does that job.
	Holder string
	// Newest returns the Workflow as it is just before a sync.
	Newest func(context.Context) (*wfv1.Workflow, error)
	// Diagnose is that of step.Environment.
	Diagnose func(ctx context.Context, app string) string
	// StepEnded asks for Advance to be called.
	StepEnded func()
	Log       logr.Logger
}

// Executor carries out the steps of one Workflow. Only one goroutine may call Advance and Close.
type Executor struct {
	home     Home
	lifetime context.Context
	record   Record
	turns    turnQueue
	// syncsCancelled is set once those of a stopped Workflow have been.
	syncsCancelled bool

	mutex   sync.Mutex
	working map[string]*work
	endings map[string]workflow.Ending
}

type work struct{ cancel context.CancelFunc }

// New returns an executor whose steps end with lifetime at the latest.
func New(lifetime context.Context, home Home) *Executor {
	home.Cluster.Uncached = home.Direct
	return &Executor{home: home, lifetime: lifetime, working: map[string]*work{}, endings: map[string]workflow.Ending{}}
}

// Advance makes the next moves, and returns them. It must be called when the Workflow changes, when a step ends, and at their Wake.
func (e *Executor) Advance(ctx context.Context, wf *wfv1.Workflow) (Moves, error) {
	if e.record.Workflow == nil || e.record.Workflow.ResourceVersion != wf.ResourceVersion {
		e.record, _ = Read(wf) // with no nodes the steps are cancelled, and whoever follows the Workflow stops it
	}
	moves := e.startAndCancel()
	if workflow.Stopped(wf) {
		return moves, e.cancelSyncs(ctx, wf)
	}
	// After a conflict the newer Workflow brings us back.
	if err := runs.WriteNodes(ctx, e.home.Direct, wf, e.record.Nodes, moves.Write); !jsonpatch.Overtaken(err) {
		return moves, err
	}
	return moves, nil
}

func (e *Executor) startAndCancel() Moves {
	e.mutex.Lock()
	defer e.mutex.Unlock()
	moves := Next(e.record, graph.SetOf(slices.Collect(maps.Keys(e.working))...), e.endings, time.Now())
	for _, name := range moves.Cancel {
		e.working[name].cancel()
		delete(e.working, name)
	}
	for _, start := range moves.Start {
		ctx, cancel := context.WithCancel(e.lifetime)
		e.working[start.Name] = &work{cancel}
		go e.carry(ctx, e.working[start.Name], e.record, start.Task, e.turns.queue(start.Chain))
	}
	return moves
}

// Close ends the steps at work. Their syncs go on for another executor to adopt, unless the Workflow was stopped.
func (e *Executor) Close(ctx context.Context, wf *wfv1.Workflow) error {
	e.mutex.Lock()
	for _, running := range e.working {
		running.cancel()
	}
	clear(e.working)
	e.mutex.Unlock()
	// The engine may have ended a stopped Workflow before we saw it stopping.
	if known := e.record.Workflow; known != nil && known.UID == wf.UID && workflow.Stopped(wf) {
		return e.cancelSyncs(ctx, known)
	}
	return nil
}

func (e *Executor) cancelSyncs(ctx context.Context, wf *wfv1.Workflow) error {
	if e.syncsCancelled {
		return nil
	}
	err := runs.CancelSyncs(ctx, step.Direct(e.home.Direct), wf)
	e.syncsCancelled = err == nil
	return err
}

// carry carries one step out, once its turn has come.
func (e *Executor) carry(ctx context.Context, own *work, record Record, task workflow.Task, turn *turn) {
	defer own.cancel()
	endTurn := turn.await(ctx)
	defer endTurn()
	logger, started := e.home.Log.WithValues("task", task.Name), time.Now()
	outcome, err := carryOut(ctx, task.Step, workflow.Inputs(record.Workflow, record.Nodes, task), step.Environment{
		Cluster: e.home.Cluster, ArgoCDNamespace: e.home.ArgoCDNamespace, Plans: e.home.Plans, MayStart: e.mayStart,
		Workflow: record.Workflow.Name, WorkflowUID: record.Workflow.UID, Since: started, Diagnose: e.home.Diagnose, Restarts: true,
		Report: func(progress step.Progress) {
			if logger.V(1).Info(progress.Message); !progress.Queued {
				endTurn()
			}
		},
	})
	if errors.Is(err, step.ErrHalted) {
		// The copy of the Workflow that would start the step again may not be the halted one yet.
		time.Sleep(time.Second)
	}
	e.mutex.Lock()
	if e.working[task.Name] == own {
		if delete(e.working, task.Name); err == nil {
			logger.Info(outcome.Message)
			e.endings[task.Name] = EndingOf(outcome, started, time.Now())
		}
	}
	e.mutex.Unlock()
	e.home.StepEnded()
}

// EndingOf turns a step's outcome into its node's.
func EndingOf(outcome step.Outcome, started, finished time.Time) workflow.Ending {
	ending := workflow.Ending{Phase: wfv1.NodeFailed, Message: outcome.Message, Started: started, Finished: finished}
	if outcome.Verb == logic.Done {
		ending.Phase = wfv1.NodeSucceeded
	}
	return ending
}

// MayStart is the Workflow's part of the guard: it is Running, nobody has halted it, and the executor still holds it.
func MayStart(wf *wfv1.Workflow, holder string, now time.Time) bool {
	return workflow.Halted(wf, now) == "" && (holder == "" || wf.Annotations[v1alpha1.AnnotationExecutor] == holder)
}

func (e *Executor) mayStart(ctx context.Context) error {
	wf, err := e.home.Newest(ctx)
	if apierrors.IsNotFound(err) || err == nil && !MayStart(wf, e.home.Holder, time.Now()) {
		return step.ErrHalted
	}
	return err
}

// Command returns the step of a template, with its parameters.
func Command(template string, inputs []wfv1.Parameter) (*step.Command, error) {
	if !slices.Contains(templates.Steps, template) {
		return nil, fmt.Errorf("%s has the output %s, but is none of the steps %v", template, workflow.OutcomeParameter, templates.Steps)
	}
	command := step.New(template)
	var arguments []string
	for _, parameter := range inputs {
		arguments = append(arguments, "--"+parameter.Name+"="+parameter.GetValue())
	}
	if err := command.Flags.Parse(arguments); err != nil {
		return nil, err
	}
	return command, command.Check()
}

// carryOut returns an error only where the step has no outcome.
func carryOut(ctx context.Context, template string, inputs []wfv1.Parameter, environment step.Environment) (step.Outcome, error) {
	command, invalid := Command(template, inputs)
	if invalid == nil {
		return command.Run(ctx, environment)
	}
	return step.Outcome{Verb: logic.Fail, Message: invalid.Error()}, nil
}
