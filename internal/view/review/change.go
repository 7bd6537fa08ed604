package review

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Change is what an approval does to one app.
type Change struct {
	// App is namespace/name. In a ring it stands for its like on each of Clusters, which are some of the AllClusters that have the AddOn.
	App         string   `json:"app"`
	AddOn       string   `json:"addOn,omitempty"`
	Clusters    []string `json:"clusters,omitempty"`
	AllClusters int      `json:"allClusters,omitempty"`
	// Released are the revisions that it has, and Revisions those that it would get. Each has one for each source, or none.
	Released  []string `json:"released,omitempty"`
	Revisions []string `json:"revisions,omitempty"`
	// Sources names what each of Revisions is of.
	Sources []string `json:"sources,omitempty"`
	// Spec has the fields of its spec that change.
	Spec []FieldChange `json:"spec,omitempty"`
	// GoesTo is its destination, unless that is known to stay. HasMoved means that this, ignoreDifferences or managedNamespaceMetadata changes.
	GoesTo   string `json:"goesTo,omitempty"`
	HasMoved bool   `json:"hasMoved,omitempty"`
	// Manifests says how they differ from the deployed ones. It is nil until a checkout or a page has compared them.
	Manifests *Manifests `json:"manifests,omitempty"`
	// Differing would be applied, and Leftovers are no longer in the sources. Both are Argo CD's, and known only where IsNewest.
	Differing []string `json:"differing,omitempty"`
	Leftovers []string `json:"leftovers,omitempty"`
	// IsNewest means that Argo CD has compared just these revisions and this spec with the cluster.
	IsNewest bool `json:"isNewest,omitempty"`
	// Missing says what is not known of it, and why.
	Missing []string `json:"missing,omitempty"`

	// app is nil where the person may not read it. before and after are its sources, and nil where they are not known.
	app           *argoapi.Application
	before, after []argoapi.Source
}

func (f Facts) releasedRevisions(id string) []string {
	released := f.recordOf(id).Revisions
	if app := f.Apps[id]; released == nil && app != nil && app.LastOperation().Succeeded() {
		return app.LastOperation().Revisions()
	}
	return released
}

// changeOf takes the hash of the spec that is on offer, or "" for the app's present one.
func (f Facts) changeOf(id string, revisions []string, offeredSpec string) Change {
	change, app := Change{App: id, Released: f.releasedRevisions(id), Revisions: revisions}, f.Apps[id]
	if app == nil || !f.sees(id) {
		change.Missing = []string{"what differs, as you may not read the Application"}
		return change
	}
	// After a rollback or a sync by hand, the record has no spec.
	offeredSpec, releasedSpec := cmp.Or(offeredSpec, app.SpecHash()), cmp.Or(f.recordOf(id).Spec, app.LastOperation().Spec())
	change.app, change.before, change.after = app, f.sourcesOf(app, releasedSpec), f.sourcesOf(app, offeredSpec)
	for _, source := range change.after {
		change.Sources = append(change.Sources, source.Branch())
	}
	if change.Released != nil && releasedSpec != offeredSpec {
		change.compareSpecs(releasedSpec)
	}
	if added := app.NewSyncOptions(); added != nil {
		change.Spec = append(change.Spec, FieldChange{Path: "syncPolicy.syncOptions (added)", To: strings.Join(added, ", ")})
	}
	change.IsNewest = offeredSpec == app.SpecHash() && slices.Equal(app.Revisions(), revisions)
	if change.IsNewest {
		differing, _ := app.Differing()
		change.Differing, change.Leftovers = namesOf(differing), namesOf(app.Leftovers())
	}
	return change
}

func namesOf(resources []argoapi.ResourceRef) (names []string) {
	for _, resource := range resources {
		names = append(names, resource.String())
	}
	return names
}

// sourcesOf returns nil for a spec that is not known. With no hash, as in a generated workflow, it takes what was last synced.
func (f Facts) sourcesOf(app *argoapi.Application, hash string) (sources []argoapi.Source) {
	if hash == app.SpecHash() {
		return app.Sources()
	}
	for _, stored := range f.Specs {
		if stored.App == app.ID() && stored.Hash == hash && json.Unmarshal([]byte(stored.Sources), &sources) == nil {
			return sources
		}
	}
	// Most people may read the Application, and no EarlierSpec.
	last := app.LastOperation()
	if hash == "" && last.Succeeded() || app.WithSources(last.Sources(), hash) != nil {
		return last.Sources()
	}
	return nil
}

func (c *Change) compareSpecs(releasedSpec string) {
	// Of an earlier spec only the sources are stored, and a hash of the whole.
	if c.app.WithSources(c.before, releasedSpec) == nil {
		to := c.app.Spec.Destination
		c.GoesTo = fmt.Sprintf("namespace %q of %s", to.Namespace, argoapi.WithoutPasswords(to.Cluster()))
	}
	if c.before == nil || c.after == nil {
		c.Missing = append(c.Missing, "what has changed in its spec, as one of the two specs is not stored or you may not list EarlierSpecs")
		return
	}
	count := max(len(c.before), len(c.after))
	for i := range count {
		path := "source"
		if count > 1 {
			path = fmt.Sprintf("sources[%d]", i)
		}
		c.Spec = append(c.Spec, changedFields(field{path: path}, fieldsOf(c.before, i), fieldsOf(c.after, i))...)
	}
	c.HasMoved = c.GoesTo != "" && releasedSpec != ""
}

// fieldsOf returns absent for a source that the app does not have.
func fieldsOf(sources []argoapi.Source, i int) any {
	if i >= len(sources) {
		return absent{}
	}
	text, _ := json.Marshal(sources[i].WithoutPassword()) // it was decoded from JSON
	return decoded(text)
}

// isNew reports whether the revision of a source is one that the app does not have yet.
func (c Change) isNew(source int) bool {
	return source < len(c.Revisions) && !slices.Contains(c.Released, c.Revisions[source])
}
