package record

import (
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Dropping is a release, and the LeftoversHash of what an app has left over since.
type Dropping struct {
	Release   int64  `json:"release"`
	Leftovers string `json:"leftovers"`
}

// IsKnown is false until a prune has had to wait.
func (d Dropping) IsKnown() bool { return d != Dropping{} }

// Claim is another app's wish to take a leftover over.
type Claim struct {
	By       string              `json:"by"`
	Leftover argoapi.ResourceRef `json:"leftover"`
}

// LeftoversHash is the same for the same resources in any order.
func LeftoversHash(resources []argoapi.ResourceRef) string {
	var names []string
	for _, r := range resources {
		names = append(names, strings.Join([]string{r.Group, r.Kind, r.Namespace, r.Name}, "/"))
	}
	slices.Sort(names)
	return argoapi.Hash(names...)
}

// KeepPruning is for a prune that has yet to end.
func (r *Record) KeepPruning(dropping Dropping, newClaims []Claim) {
	r.Dropping = dropping
	r.Claims = slices.Concat(r.Claims, newClaims)
}

// ForgetDropping has the app's leftovers count as dropped by the release at which it next comes to rest.
func (r *Record) ForgetDropping() { r.Dropping = Dropping{} }

// EndPrune is for an app that has nothing left to prune.
func (r *Record) EndPrune() {
	r.PruneOwed = false
	r.PruneAsked = false
	r.Dropping = Dropping{}
	r.Claims = nil
}
