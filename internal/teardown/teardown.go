// Package teardown deletes apps in the reverse of their order.
package teardown

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// FaultRecreated names the fault of an app that would come back.
const FaultRecreated = "would-be-recreated"

// With this finalizer an Application goes only once its resources have.
const cascade = "resources-finalizer.argocd.argoproj.io"

// Plan is the stages of a teardown. The apps of one stage are deleted together.
type Plan struct {
	Stages [][]string `json:"stages"`
	// parents are listed from the top down.
	parents []string
}

// New plans the teardown of the order's selected apps. live is the cluster, where the order may be from files.
func New(order *generator.Order, live generator.Input) (Plan, generator.Faults) {
	selected, doomed := graph.SetOf(order.Selected()...), graph.Set{}
	for _, app := range live.Apps {
		if selected[app.ID()] {
			doomed[app.ID()] = true
		}
	}
	var faults generator.Faults
	refuse := func(id, cause, remedy string) {
		faults = append(faults, generator.Fault{Name: FaultRecreated, Apps: []string{id}, Cause: cause, Remedy: remedy})
	}
	part := order.Only(doomed)
	family := graph.New[struct{}]()
	for _, app := range live.Apps {
		if set := app.Set(); set != "" && doomed[app.ID()] {
			namespace, name := argocd.SplitID(set)
			refuse(app.ID(), fmt.Sprintf("ApplicationSet %s would recreate %s", set, app.ID()),
				fmt.Sprintf("First run `kubectl -n %s delete applicationset %s --cascade=orphan`.", namespace, name))
		}
		for _, child := range app.Children() {
			switch {
			case doomed[child] && doomed[app.ID()]:
				family.Connect(app.ID(), child, struct{}{})
				part.Graph.Connect(app.ID(), child, generator.Reason{})
			case doomed[child]:
				refuse(child, fmt.Sprintf("%s would recreate %s", app.ID(), child), "Select the parent too, or remove the app from the parent's source.")
			case doomed[app.ID()] && slices.ContainsFunc(live.Apps, func(other generator.App) bool { return other.ID() == child }):
				faults = append(faults, generator.Fault{Name: "deletes-unselected-child", Apps: []string{child},
					Cause: fmt.Sprintf("deleting %s would also delete %s, which is not selected", app.ID(), child), Remedy: "Select the child too, or leave the parent out."})
			}
		}
	}
	if cycles := part.Graph.Cycles(); cycles != nil {
		faults = append(faults, generator.Fault{Name: generator.FaultCycle, Cause: "these apps manage or wait for each other in a loop: " + strings.Join(cycles[0].Nodes, ", "),
			Remedy: "Read the order from the cluster with --live."})
	}
	plan := Plan{Stages: [][]string{}, parents: slices.DeleteFunc(family.Sorted(), func(id string) bool { return family.After(id) == nil })}
	for _, level := range slices.Backward(part.Graph.Levels()) {
		if stage := slices.DeleteFunc(level, func(id string) bool { return !doomed[id] }); len(stage) > 0 {
			plan.Stages = append(plan.Stages, stage)
		}
	}
	return plan, faults
}

// Run deletes stage by stage, and stops at the first app that does not go within the timeout.
func (p Plan) Run(ctx context.Context, c client.Client, timeout time.Duration, report func(string)) error {
	// A parent that heals itself would bring its children back.
	manual := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"syncPolicy":{"automated":null}}}`))
	for _, id := range p.parents {
		app := &argocd.Application{}
		app.Namespace, app.Name = argocd.SplitID(id)
		if err := client.IgnoreNotFound(c.Patch(ctx, app, manual)); err != nil {
			return fmt.Errorf("turning off auto-sync of %s: %w", id, err)
		}
	}
	for _, stage := range p.Stages {
		var group errgroup.Group
		for _, id := range stage {
			group.Go(func() error {
				err := remove(ctx, c, id, timeout, report)
				if err == nil {
					report(id + " is gone")
				}
				return err
			})
		}
		if err := group.Wait(); err != nil {
			return err
		}
	}
	return nil
}

func remove(ctx context.Context, c client.Client, id string, timeout time.Duration, report func(string)) error {
	app := &argocd.Application{}
	err := retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		if err := c.Get(ctx, argocd.Key(id), app); err != nil || app.DeletionTimestamp != nil ||
			slices.ContainsFunc(app.Finalizers, func(f string) bool { return f == cascade || f == cascade+"/foreground" }) {
			return err
		}
		before := app.DeepCopy()
		// The background kind would let the app go before its pods have.
		app.Finalizers = append(slices.DeleteFunc(app.Finalizers, func(f string) bool { return f == cascade+"/background" }), cascade)
		return c.Patch(ctx, app, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{}))
	})
	if err == nil {
		err = c.Delete(ctx, app)
	}
	var reported string
	for deadline := time.Now().Add(timeout); err == nil; time.Sleep(200 * time.Millisecond) {
		wait := awaitedConfirmation(app)
		if wait != "" && wait != reported {
			report(id + " " + wait)
			reported = wait
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("%s still has resources after %s, so what it depends on was kept; %s", id, timeout,
				cmp.Or(strings.Replace(wait, "waits", "it waits", 1), "look for finalizers on them. "+app.ErrorCondition()))
		}
		app = &argocd.Application{}
		err = c.Get(ctx, argocd.Key(id), app)
	}
	if client.IgnoreNotFound(err) != nil {
		return fmt.Errorf("deleting %s: %w", id, err)
	}
	return nil
}

// awaitedConfirmation is a clause about an app that Argo CD deletes only once a person has confirmed it, or "".
func awaitedConfirmation(app *argocd.Application) string {
	i := slices.IndexFunc(app.Status.Resources, func(r argoapi.Resource) bool { return r.RequiresDeletionConfirmation })
	if i < 0 || app.Annotations["argocd.argoproj.io/deletion-approved"] != "" {
		return ""
	}
	return fmt.Sprintf("waits for a person, as %s has Delete=confirm; `argocd app confirm-deletion %s` lets it go", app.Status.Resources[i].ResourceRef, app.ID())
}
