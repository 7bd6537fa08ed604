// Package adopt proposes the AppGraph with which a team hands its apps to syncdag.
package adopt

import (
	"cmp"
	"path"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Proposal is a suspended AppGraph, and what a person should know of it.
type Proposal struct {
	AppGraph *v1alpha1.AppGraph
	// Manual are the apps that only a person syncs today, among others that are automated. They stay so.
	Manual []string
	// Taken are the apps at the top that are left to the AppGraphs that release them, or a part of them.
	Taken []string
	// Listed are the sets and the lone apps that had to be chosen by name. One that is added beside them is not released.
	Listed []string
	// Barriers are the apps and sets that have a migration hook, each with its name.
	Barriers []string
	// Rollout is that of its RollingSync sets.
	Rollout Rollout
}

// Surroundings say what else the AppGraph's namespace may hold than the apps that were read.
type Surroundings struct {
	// Live means nothing else: the apps were read from the cluster.
	Live bool
	// FilesSkipped means apps that the person has left out, and that may have any labels.
	FilesSkipped bool
	// Taken are the apps that other AppGraphs release.
	Taken graph.Set
	// Hooks names an app's. It is nil where none are known.
	Hooks func(*ordering.App) []string
}

// Propose covers all that an order selects, except what is taken. rules are those of the order.
// It returns no AppGraph where nothing is left.
func Propose(order *ordering.Order, rules ordering.Rules, around Surroundings) (proposal Proposal) {
	var own []*top
	var covered []string
	for _, top := range tops(order) {
		if slices.ContainsFunc(top.apps, func(id string) bool { return around.Taken[id] }) {
			proposal.Taken = append(proposal.Taken, top.id)
			continue
		}
		own, covered = append(own, top), append(covered, top.apps...)
	}
	if own == nil {
		return proposal
	}
	slices.Sort(covered)

	appGraph := &v1alpha1.AppGraph{Spec: *rules.Spec.DeepCopy()}
	appGraph.APIVersion, appGraph.Kind = v1alpha1.GroupVersion.String(), "AppGraph"
	appGraph.Namespace, appGraph.Name = rules.Namespace, nameFor(own)
	spec, names := &appGraph.Spec, shortener(rules.Namespace)
	spec.Suspend, spec.IncludeSetApps, spec.Hold = true, true, cmp.Or(spec.Hold, &v1alpha1.Hold{})

	// A rule would also choose what is taken, or was skipped.
	mayUseRule := proposal.Taken == nil && !around.FilesSkipped
	switch {
	case mayUseRule && (spec.Selector != nil || spec.Projects != nil || rules.ChoosesFamilies()):
		// The person has given one.
	case mayUseRule && choosesAll(own, around):
		spec.Selector = &metav1.LabelSelector{}
	default:
		proposal.Listed = chooseByName(spec, own, names)
	}
	for _, id := range covered {
		if deploysMachinery(order.Nodes[id].App.Application) {
			spec.HoldExcept = append(spec.HoldExcept, names.of(id))
		}
	}
	// A team that automates nothing has come to have its apps synced.
	if manual := syncedByHand(order, covered); len(manual) < len(covered) {
		proposal.Manual, spec.KeepManual = manual, true
		spec.Overrides = append(rolledOverrides(order, covered, spec.Trigger, names), spec.Overrides...)
	}
	for _, found := range migrations(order, covered, around.Hooks) {
		spec.Overrides = append(spec.Overrides, found.barrier(names))
		proposal.Barriers = append(proposal.Barriers, found.String())
	}
	proposal.AppGraph = appGraph
	return proposal
}

// choosesAll reports whether later apps may have no root to come from, so that only an empty selector would find them.
// In a cluster any top that is no root shows that. Beside a repository's apps there may be others', so it must have nothing to go by.
func choosesAll(tops []*top, around Surroundings) bool {
	if around.Live {
		return slices.ContainsFunc(tops, func(t *top) bool { return !t.isRoot() })
	}
	return !slices.ContainsFunc(tops, (*top).makesApps)
}

// chooseByName returns those of the tops that are no roots.
func chooseByName(spec *v1alpha1.AppGraphSpec, tops []*top, names shortener) (listed []string) {
	spec.Parents, spec.Sets = nil, nil
	for _, top := range tops {
		if top.isSet {
			spec.Sets = append(spec.Sets, names.of(top.id))
		} else {
			spec.Parents = append(spec.Parents, names.of(top.id))
		}
		if !top.isRoot() {
			listed = append(listed, top.id)
		}
	}
	return listed
}

// nameFor is that of the only root or set, if there is one and an AppGraph can have its name.
func nameFor(tops []*top) string {
	makers := slices.DeleteFunc(slices.Clone(tops), func(t *top) bool { return !t.makesApps() })
	if len(makers) == 1 {
		if _, name := argoapi.SplitID(makers[0].id); len(name) <= longestName && validation.IsDNS1123Label(name) == nil {
			return name
		}
	}
	return "apps"
}

// rolledOverrides keep the apps of RollingSync sets released once their strategy has gone, as they need not have auto-sync.
// One that matches no step is synced by hand today, and stays so.
func rolledOverrides(order *ordering.Order, apps []string, trigger v1alpha1.Trigger, names shortener) (overrides []v1alpha1.Override) {
	sets := graph.Set{}
	for _, id := range apps {
		if node := order.Nodes[id]; node.Rolled && !node.App.AutoSyncs() {
			sets[node.App.Set()] = true
		}
	}
	for _, set := range sets.Sorted() {
		ofSet := v1alpha1.AppSelector{ApplicationSet: names.of(set)}
		overrides = append(overrides, v1alpha1.Override{Apps: ofSet, Trigger: cmp.Or(trigger, v1alpha1.TriggerChanges)})
	}
	var inNoStep []string
	for _, id := range syncedByHand(order, apps) {
		if sets[order.Nodes[id].App.Set()] {
			inNoStep = append(inNoStep, names.of(id))
		}
	}
	if inNoStep != nil {
		overrides = append(overrides, v1alpha1.Override{Apps: v1alpha1.AppSelector{Names: inNoStep}, Trigger: v1alpha1.TriggerManual})
	}
	return overrides
}

// longestName is the CRD's limit.
const longestName = 52

// top is an app or a set that nothing manages, with the selected apps at and under it.
type top struct {
	id    string
	isSet bool
	apps  []string
}

// isRoot reports an app that manages others.
func (t *top) isRoot() bool { return !t.isSet && len(t.apps) > 1 }

func (t *top) makesApps() bool { return t.isSet || t.isRoot() }

func tops(order *ordering.Order) (found []*top) {
	bySet := map[string]*top{}
	for _, id := range order.Selected() {
		node := order.Nodes[id]
		if node.Parent != "" && order.Nodes[node.Parent].Selected() {
			continue
		}
		family := slices.DeleteFunc(append(order.Family(id), id), func(id string) bool { return !order.Nodes[id].Selected() })
		switch set := node.App.Set(); {
		case set == "":
			found = append(found, &top{id, false, family})
		case bySet[set] == nil:
			bySet[set] = &top{set, true, family}
			found = append(found, bySet[set])
		default:
			bySet[set].apps = append(bySet[set].apps, family...)
		}
	}
	return found
}

func syncedByHand(order *ordering.Order, apps []string) []string {
	return slices.DeleteFunc(slices.Clone(apps), func(id string) bool { return order.Nodes[id].Rolled || order.Nodes[id].App.AutoSyncs() })
}

// deploysMachinery reports an app that installs Argo CD, Argo Workflows or syncdag. Under a hold, it could not repair them.
func deploysMachinery(app *argoapi.Application) bool {
	products := []string{"argocd", "argo-cd", "argo-workflows", "syncdag"}
	isProduct := func(source argoapi.Source) bool {
		return slices.Contains(products, source.Chart) || slices.Contains(products, path.Base(source.Path))
	}
	isController := func(resource argoapi.Resource) bool {
		return resource.Group == "apps" && slices.ContainsFunc([]string{"application-controller", "workflow-controller", "syncdag-controller"}, func(name string) bool {
			return strings.HasSuffix(resource.Name, name)
		})
	}
	return slices.Contains(products, app.Name) || slices.ContainsFunc(app.Sources(), isProduct) || slices.ContainsFunc(app.Status.Resources, isController)
}

// shortener leaves out its namespace.
type shortener string

func (s shortener) of(id string) string { return strings.TrimPrefix(id, string(s)+"/") }
