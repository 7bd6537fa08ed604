package release

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// tidy keeps what is stored beside the status in line with it.
func (r *round) tidy() {
	r.result.SpentApprovals = r.Spent
	r.tidySpecs()
}

// tidySpecs stores the earlier specs that may still be needed, so that those outlast the controller.
func (r *round) tidySpecs() {
	stored := map[[2]string]bool{}
	for _, spec := range r.Snapshot.EarlierSpecs {
		stored[[2]string{spec.App, spec.Hash}] = true
		if a := r.Nodes[spec.App]; a == nil || a.Record == nil || !a.MayNeedSpec(spec.Hash) {
			r.result.SpentSpecs = append(r.result.SpentSpecs, spec)
		}
	}
	for _, a := range r.Apps {
		if len(a.Notes.Earlier) == 0 {
			continue
		}
		for _, hash := range slices.Sorted(maps.Keys(a.Notes.Earlier)) {
			if !stored[[2]string{a.ID, hash}] {
				r.result.Keep = append(r.result.Keep, r.earlierSpec(a, hash))
			}
		}
	}
}

// earlierSpec leaves the passwords with the Application.
func (r *round) earlierSpec(a *model.App, hash string) v1alpha1.EarlierSpec {
	var public []argoapi.Source
	for _, source := range a.Notes.Earlier[hash] {
		public = append(public, source.WithoutPassword())
	}
	encoded, _ := json.Marshal(public) // they were decoded from JSON
	uid := string(r.Snapshot.AppGraph.UID)
	spec := v1alpha1.EarlierSpec{App: a.ID, Hash: hash, Sources: string(encoded)}
	spec.Namespace, spec.Name = a.Live.Namespace, r.Name()+"-"+argoapi.Hash(uid, a.ID, hash)
	spec.Labels = map[string]string{v1alpha1.LabelGraphUID: uid}
	return spec
}
