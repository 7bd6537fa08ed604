package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/internal/runs"
	"github.com/syncdag/syncdag/internal/step"
)

// start carries a node's step out in the background, once its turn has come.
func (r *stepRunner) start(key types.NamespacedName, state *carried, node wfv1.NodeStatus, own *turn) *runningStep {
	ctx, cancel := context.WithCancel(r.lifetime)
	running := &runningStep{cancel: cancel}
	logger := log.Log.WithValues("workflow", key, "task", node.DisplayName)
	go func() {
		endTurn := own.await(ctx)
		defer endTurn()
		outcome, err := carryOut(ctx, node, step.Environment{
			Cluster: r.cluster, ArgoCDNamespace: r.options.AppNamespaces[0], Workflow: key.Name, WorkflowUID: state.uid, Since: time.Now(),
			Report: func(progress argocd.Progress) {
				if logger.V(1).Info(progress.Message); !progress.Queued {
					endTurn()
				}
			},
			Plans: func(name string) step.Store {
				plan := client.ObjectKey{Namespace: key.Namespace, Name: name}
				r.mutex.Lock()
				defer r.mutex.Unlock()
				state.plans[plan] = true
				return r.plan(plan)
			},
		})
		if err != nil {
			return
		}
		logger.Info(outcome.Message)
		ending := &runs.Ending{Phase: wfv1.NodeFailed, Message: outcome.Message}
		if outcome.Verb == argocd.Done {
			ending.Phase = wfv1.NodeSucceeded
		}
		r.mutex.Lock()
		running.ending = ending
		r.mutex.Unlock()
		r.waker.wake(key)
	}()
	return running
}

// carryOut returns an error only when ctx is cancelled.
func carryOut(ctx context.Context, node wfv1.NodeStatus, environment step.Environment) (argocd.Outcome, error) {
	if err := ctx.Err(); err != nil {
		return argocd.Outcome{}, err
	}
	command := step.New(node.TemplateName)
	var arguments []string
	if node.Inputs != nil {
		for _, parameter := range node.Inputs.Parameters {
			arguments = append(arguments, "--"+parameter.Name+"="+parameter.GetValue())
		}
	}
	invalid := command.Flags.Parse(arguments)
	if invalid == nil {
		invalid = command.Check()
	}
	if invalid == nil {
		return command.Run(ctx, environment)
	}
	return argocd.Outcome{Verb: argocd.Fail, Message: invalid.Error()}, nil
}
