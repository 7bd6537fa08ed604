package due

import (
	"maps"
	"slices"
	"time"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/argocd"
	"github.com/syncdag/syncdag/generator"
	"github.com/syncdag/syncdag/graph"
)

// refreshTimeout is a little more than Argo CD allows its repo server.
const refreshTimeout = 90 * time.Second

// Survey says what must be refreshed before the apps can start: they, and all that they could be waiting for.
func (l *Layout) Survey(apps []string) argocd.Survey {
	survey := argocd.Survey{Apps: map[string]argocd.Target{}, Timeout: refreshTimeout}
	seen := graph.Set{}
	for queue := slices.Clone(apps); len(queue) > 0; queue = queue[1:] {
		node := l.Nodes[queue[0]]
		if node == nil || seen[node.ID] {
			continue
		}
		seen[node.ID] = true
		queue = append(append(queue, l.before[node.ID]...), node.Parent)
		if node.Join == "" {
			survey.Apps[node.ID] = argocd.Target{Action: argocd.Wait, Accept: Accept(node)}
			if ptr.Deref(node.Policy.HardRefresh, false) {
				survey.Hard = append(survey.Hard, node.ID)
			}
		}
	}
	return survey
}

// Run returns the order and the plan of the run that a verdict with a fresh plan starts.
// It also enters the run, under the next number, in the verdict's status.
func (v *Verdict) Run(facts Facts, series string, number int64) (*generator.Order, *argocd.Plan) {
	starting := graph.SetOf(slices.Collect(maps.Keys(v.Start))...)
	order := facts.Layout.Only(starting)
	plan := &argocd.Plan{ID: argocd.PlanID(series, number), Apps: maps.Clone(v.Start), MaxFailures: facts.Rules.Spec.MaxFailures}
	for id, target := range v.Start {
		node := order.Nodes[id]
		// Its parent has applied it already, and its children have runs of their own.
		if family := facts.Layout.Family(id); family != nil || facts.Apps[id].Children() != nil {
			size := max(len(family), len(facts.Apps[id].Children())) + 1
			node.Policy.Timeout = ptr.To(v1alpha1.Duration((node.Policy.Timeout.Or(v1alpha1.DefaultTimeout) * time.Duration(size)).String()))
		}
		node.Parent, node.Children = "", nil
		if facts.Request != nil && facts.Request.IgnoreDependencies && slices.Contains(facts.Request.Apps, id) {
			node.Needs = slices.DeleteFunc(slices.Clone(node.Needs), func(need string) bool { return !starting[need] })
		}
		if !v.Syncing[id] || target.Action == argocd.Wait {
			node.Policy.Before = nil
		}
		if target.Action == argocd.Heal || target.Action == argocd.RollBack {
			node.Policy.After = nil
		}
		for _, need := range node.Needs {
			if !starting[need] {
				plan.Apps[need] = facts.Fresh.Apps[need]
			}
		}
	}
	plan.Needs, v.Status.LastRun = order.PackedNeeds(), number
	for i := range v.Status.Apps {
		if record := &v.Status.Apps[i]; starting[record.Name] {
			record.Run, record.State = number, v1alpha1.StateRunning
			record.RolledBack = v.Start[record.Name].Action == argocd.RollBack
			// Until its gates pass, a lost run must be made again.
			record.Unverified = record.Unverified || order.Nodes[record.Name].Policy.After != nil
		}
	}
	return order, plan
}

// Postpone undoes the takeovers of a verdict whose apps have yet to be planned.
func (v *Verdict) Postpone(previous v1alpha1.AppGraphStatus) {
	runs := map[string]int64{}
	for _, record := range previous.Apps {
		if v.Withdraw[record.Name] == takenOver {
			runs[record.Name] = record.Run
			delete(v.Withdraw, record.Name)
		}
	}
	for i := range v.Status.Apps {
		if record := &v.Status.Apps[i]; runs[record.Name] != 0 {
			record.Run, record.State = runs[record.Name], v1alpha1.StateRunning
		}
	}
}
