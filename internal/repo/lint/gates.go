package lint

import (
	"cmp"
	"fmt"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// pastGates finds the ways by which a change reaches a gated app and is no release, so that no gate sees it.
func pastGates(read manifest.Result, order *ordering.Order) (findings ordering.Faults) {
	guards := order.Guards()
	gatedRingOf, mayBeGated := map[string]*ordering.Ring{}, graph.Set{}
	for _, id := range order.Selected() {
		node := order.Nodes[id]
		if known := gatedRingOf[node.App.Set()]; node.Ring != nil && guards[id] != nil && (known == nil || known.Index < node.Ring.Index) {
			gatedRingOf[node.App.Set()] = node.Ring
		}
		// A fleet's sets mostly need the clusters, and CI has none.
		if node.App.Unexpanded && order.Rings != nil && guards[id] != nil {
			mayBeGated[node.App.Set()] = true
		}
	}
	for _, set := range read.Sets {
		switch ring := gatedRingOf[set.ID()]; {
		case !set.DeletesResources():
		case ring != nil:
			findings = append(findings, deletingSet(set, "ring "+ring.Name))
		case mayBeGated[set.ID()] && !set.FollowsPullRequests():
			findings = append(findings, deletingSet(set, "any ring"))
		}
	}
	for _, base := range read.RemoteBases {
		if address, ref := splitRef(base.URL); guards[base.App] != nil && !isPinned(address, ref) {
			findings = append(findings, ordering.Fault{Name: MovingBase, Warning: true, Place: base.Place, Apps: []string{base.App},
				Cause: fmt.Sprintf("%s has gates, but takes %s at %s, which can change with no commit of yours; any sync or self-heal then ships that",
					base.App, argoapi.WithoutPasswords(address), cmp.Or(ref, "its newest")),
				Remedy: "Name a full commit or a version's tag, as in ?ref=v1.4.2, or copy the base into the repository."})
		}
	}
	return findings
}

func deletingSet(set ordering.Set, where string) ordering.Fault {
	remedy := "Set spec.syncPolicy.preserveResourcesOnDeletion: true, or spec.syncPolicy.applicationsSync: create-update."
	if set.Spec.Template.Metadata.Finalizers != nil {
		remedy = "Set spec.syncPolicy.applicationsSync: create-update, or set preserveResourcesOnDeletion there and take the finalizer out of the template."
	}
	return ordering.Fault{Name: SetDeletes, Warning: true, Place: set.Place, Remedy: remedy,
		Cause: fmt.Sprintf("a slip in the generators of ApplicationSet %s would delete its apps in %s with their resources, past every gate", set.ID(), where)}
}

// splitRef reads a remote base as Kustomize does, which also takes version for ref.
func splitRef(base string) (address, ref string) {
	address, rawQuery, _ := strings.Cut(base, "?")
	query, _ := url.ParseQuery(rawQuery) // it returns what it could read
	return address, cmp.Or(query.Get("ref"), query.Get("version"))
}

// fixedName finds a commit or a whole version. Only the remote could tell a tag from a branch, and v1 or release-1.4 usually move.
var fixedName = regexp.MustCompile(`[0-9a-f]{40}|\d+\.\d+\.\d+|refs/tags/`)

func isPinned(address, ref string) bool {
	isFile := slices.ContainsFunc([]string{".yaml", ".yml", ".json"}, func(ending string) bool { return strings.HasSuffix(address, ending) })
	if parsed, err := url.Parse(address); ref == "" && isFile && err == nil {
		return fixedName.MatchString(parsed.Path)
	}
	return fixedName.MatchString(ref)
}
