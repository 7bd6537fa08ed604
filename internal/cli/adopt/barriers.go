package adopt

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// migrationName goes by a hook's name, as many charts have hooks that only make a certificate, and a barrier would end their rollbacks.
var migrationName = regexp.MustCompile(`(?i)migrat|flyway|liquibase|alembic|schema|db-?(upgrade|sync|update)|upgrade-?db`)

// migration is a hook of an app or, where set is not empty, of that set's apps.
type migration struct{ app, set, hook string }

func (m migration) String() string { return cmp.Or(m.set, m.app) + " (" + m.hook + ")" }

// barrier names the set, so that it holds for a later cluster too.
func (m migration) barrier(names shortener) v1alpha1.Override {
	apps := v1alpha1.AppSelector{Names: []string{names.of(m.app)}}
	if m.set != "" {
		apps = v1alpha1.AppSelector{ApplicationSet: names.of(m.set)}
	}
	return v1alpha1.Override{Apps: apps, Policy: v1alpha1.Policy{Barrier: ptr.To(true)}}
}

// migrations leaves out an app for which the person has set barrier, to either value.
func migrations(order *ordering.Order, apps []string, hooksOf func(*ordering.App) []string) (found []migration) {
	if hooksOf == nil {
		return nil
	}
	// Finding hooks may take a run of Helm, so a few clusters stand for an add-on.
	const mostSamples = 10
	addOns, covered, samples := addOnSets(order, apps), graph.Set{}, map[string]int{}
	for _, id := range apps {
		node := order.Nodes[id]
		set := node.App.Set()
		if node.Policy.Barrier != nil || node.App.Unexpanded || covered[set] {
			continue
		}
		if samples[set]++; addOns[set] && samples[set] > mostSamples {
			continue
		}
		hooks := hooksOf(node.App)
		i := slices.IndexFunc(hooks, migrationName.MatchString)
		if i < 0 {
			continue
		}
		// A sync's result has the phase before the name.
		own := migration{app: id, hook: hooks[i][strings.LastIndexByte(hooks[i], ' ')+1:]}
		if addOns[set] {
			own.set, covered[set] = set, true
		}
		found = append(found, own)
	}
	return found
}

// addOnSets are those whose apps all deploy the same folders or charts. Another kind of set makes unlike apps, as from the folders of a repository.
func addOnSets(order *ordering.Order, apps []string) graph.Set {
	deployed, alike := map[string]string{}, graph.Set{}
	for _, id := range apps {
		node, what := order.Nodes[id], ""
		for _, source := range node.App.Sources() {
			what += source.RepoURL + " " + source.Path + " " + source.Chart + "\n"
		}
		set := node.App.Set()
		if _, isKnown := deployed[set]; !isKnown {
			deployed[set], alike[set] = what, set != ""
		}
		alike[set] = alike[set] && deployed[set] == what && node.Policy.Barrier == nil
	}
	return alike
}
