package lint

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Suggestion is an edge that the apps' resources call for and no depends-on declares.
type Suggestion struct {
	App       string `json:"app"`
	DependsOn string `json:"dependsOn"`
	Evidence  string `json:"evidence"`
	// Order says how the present order stands to it.
	Order Standing `json:"order"`
}

// Standing is how an order stands to a suggested edge.
type Standing string

// The standings: only waves keep the two in order, nothing does, or the order is the reverse.
const (
	ByWaves   Standing = "kept-by-waves"
	Unordered Standing = "unordered"
	Reversed  Standing = "reversed"
)

// providers says which apps create each thing, on each cluster.
type providers map[[2]string][]string

func (p providers) add(app *ordering.App, thing string) {
	key := [2]string{app.Spec.Destination.Cluster(), thing}
	if !slices.Contains(p[key], app.ID()) {
		p[key] = append(p[key], app.ID())
	}
}

func (p providers) of(app *ordering.App, things ...string) []string {
	for _, thing := range things {
		if apps := p[[2]string{app.Spec.Destination.Cluster(), thing}]; apps != nil {
			return apps
		}
	}
	return nil
}

func findProviders(order *ordering.Order) providers {
	found := providers{}
	for _, id := range order.Selected() {
		app := order.Nodes[id].App
		for _, resource := range app.Status.Resources {
			switch {
			case resource.RequiresPruning:
			case resource.Kind == "CustomResourceDefinition":
				_, group, _ := strings.Cut(resource.Name, ".")
				found.add(app, "crd "+resource.Name)
				found.add(app, "group "+group)
			case resource.Kind == "Namespace" && resource.Group == "":
				found.add(app, "namespace "+resource.Name)
			}
		}
		if namespace := app.Spec.Destination.Namespace; app.HasSyncOption("CreateNamespace=true") && namespace != "" {
			found.add(app, "creates "+namespace)
		}
	}
	return found
}

// needs returns, for each thing that the app uses and does not create, the apps that do create it.
func (p providers) needs(app *ordering.App) map[string][]string {
	needs, seen := map[string][]string{}, graph.Set{}
	note := func(thing, evidence string, apps []string) {
		if !seen[thing] && apps != nil && !slices.Contains(apps, app.ID()) {
			seen[thing], needs[evidence] = true, apps
		}
	}
	for _, resource := range app.Status.Resources {
		if resource.RequiresPruning {
			continue
		}
		// Applications exist before any app does, whoever manages their CRD later.
		if resource.Group != "" && (resource.Group != argoapi.GroupVersion.Group || !strings.HasPrefix(resource.Kind, "App")) {
			plural, _ := meta.UnsafeGuessKindToResource(schema.GroupVersionKind{Group: resource.Group, Kind: resource.Kind})
			crd := plural.Resource + "." + resource.Group
			apps := p.of(app, "crd "+crd, "crd "+strings.ToLower(resource.Kind)+"s."+resource.Group)
			// A plural can be anything, but a group that one app alone defines is evidence enough.
			if sameGroup := p.of(app, "group "+resource.Group); apps == nil && len(sameGroup) == 1 && resource.Group != argoapi.GroupVersion.Group {
				apps = sameGroup
			}
			note(crd, fmt.Sprintf("its %s needs a CRD of %s", resource, resource.Group), apps)
		}
		namespace := resource.Namespace
		builtIn := namespace == "" || namespace == "default" || strings.HasPrefix(namespace, "kube-") || namespace == app.Namespace
		if !builtIn && !slices.Contains(p.of(app, "creates "+namespace), app.ID()) {
			note(namespace, fmt.Sprintf("its %s needs the namespace %s", resource, namespace), p.of(app, "namespace "+namespace, "creates "+namespace))
		}
	}
	return needs
}

// Suggest finds undeclared edges from the resources that live apps hold.
func Suggest(order *ordering.Order) []Suggestion {
	found := findProviders(order)
	if len(found) == 0 {
		return nil
	}
	declared := graph.New[struct{}]()
	for id, node := range order.Nodes {
		for _, need := range node.Needs {
			declared.Connect(need, id, struct{}{})
		}
	}
	var suggestions []Suggestion
	for _, id := range order.Selected() {
		needs := found.needs(order.Nodes[id].App)
		if len(needs) == 0 {
			continue
		}
		met, before, after := declared.Ancestors(id), order.Graph.Ancestors(id), order.Graph.Descendants(id)
		maps.Copy(met, graph.SetOf(slices.Concat(order.Lineage(id), order.Family(id))...))
		for _, evidence := range slices.Sorted(maps.Keys(needs)) {
			apps := needs[evidence]
			if slices.ContainsFunc(apps, func(app string) bool { return met[app] }) {
				continue
			}
			suggestion := Suggestion{App: id, DependsOn: apps[0], Evidence: evidence, Order: Reversed}
			if i := slices.IndexFunc(apps, func(app string) bool { return before[app] }); i >= 0 {
				suggestion.DependsOn, suggestion.Order = apps[i], ByWaves
			} else if i := slices.IndexFunc(apps, func(app string) bool { return !after[app] }); i >= 0 {
				suggestion.DependsOn, suggestion.Order = apps[i], Unordered
			}
			met[suggestion.DependsOn] = true
			suggestions = append(suggestions, suggestion)
		}
	}
	slices.SortFunc(suggestions, func(a, b Suggestion) int {
		return cmp.Or(cmp.Compare(a.App, b.App), cmp.Compare(a.DependsOn, b.DependsOn))
	})
	return suggestions
}

func undeclared(order *ordering.Order) (findings ordering.Faults) {
	for _, s := range Suggest(order) {
		finding := ordering.Fault{Place: order.Nodes[s.App].App.Place, Apps: []string{s.App}}
		switch s.Order {
		case Unordered:
			finding.Name, finding.Remedy = MissingEdge, "Add "+s.DependsOn+" to its depends-on; `syncdag suggest` prints the YAML."
			finding.Cause = fmt.Sprintf("%s does not wait for %s, though %s", s.App, s.DependsOn, s.Evidence)
		case Reversed:
			finding.Name, finding.Remedy = CreatedLater, "Swap their order, or move that resource to a later app. On an empty cluster this cannot sync."
			finding.Cause = fmt.Sprintf("%s comes before %s, though %s, which that app creates", s.App, s.DependsOn, s.Evidence)
		case ByWaves:
			continue
		}
		findings = append(findings, finding)
	}
	return findings
}
