package record

import (
	"slices"
)

// SpecVersion is the spec that an app has in the releases From to Through.
type SpecVersion struct {
	Hash string `json:"hash"`
	// Branches has a key of Ledger.Branches for each source.
	Branches []string `json:"branches"`
	From     int64    `json:"from"`
	Through  int64    `json:"through"`
	// Lent means that the Branches are stand-ins, each fixed at an earlier commit.
	Lent bool `json:"lent,omitempty"`
}

// Identify notes which Application the record is of, and whether we stand in for its auto-sync.
func (r *Record) Identify(uid string, automated bool) {
	r.UID = uid
	r.Automated = automated
}

// MoveTo takes the app's present Place and Basis. No operation can pin an order, a project or a gate,
// so a new place voids the older releases, and a new basis what was on offer.
func (r *Record) MoveTo(place, basis string, newest int64) {
	if last := len(r.Specs) - 1; r.HasOtherPlace(place) && last >= 0 {
		present := r.Specs[last]
		present.From = max(present.From, newest)
		r.Specs = []SpecVersion{present}
	}
	if r.HasOtherBasis(basis) {
		r.DropOffers()
	}
	r.Place = place
	r.Basis = basis
}

// HasOtherPlace is false for a new record.
func (r *Record) HasOtherPlace(place string) bool { return r.Place != "" && r.Place != place }

// HasOtherBasis is false for a new record.
func (r *Record) HasOtherBasis(basis string) bool { return r.Basis != "" && r.Basis != basis }

// ChangeDependencies takes the key of the new list, and the sorted lists themselves.
func (r *Record) ChangeDependencies(key string, before, now []string) {
	r.Needs = key
	for _, id := range before {
		if _, stays := slices.BinarySearch(now, id); !stays && !slices.Contains(r.Dropped, id) {
			r.Dropped = append(slices.Clone(r.Dropped), id)
		}
	}
}

// FollowRename has a former dependency's successor count as one too.
func (r *Record) FollowRename(app, successor string) {
	if slices.Contains(r.Dropped, app) {
		r.Dropped = with(r.Dropped, successor)
	}
	if slices.Contains(r.OnceNeeded, app) {
		r.OnceNeeded = with(r.OnceNeeded, successor)
	}
}

// ForgetOldOrder is for an app that has been released and pruned without its former dependencies.
// Those that still exist count again after a rollback.
func (r *Record) ForgetOldOrder(isGone func(app string) bool) {
	r.OnceNeeded = slices.DeleteFunc(with(r.OnceNeeded, r.Dropped...), isGone)
	r.Dropped = nil
}

// LastSpec is zero while no release has a spec for the app.
func (r *Record) LastSpec() SpecVersion {
	if len(r.Specs) == 0 {
		return SpecVersion{}
	}
	return r.Specs[len(r.Specs)-1]
}

// BindSpec gives a spec to a later release than any that has one. If it is the last one again, the releases in between have it too.
func (r *Record) BindSpec(hash string, branches []string, release int64) {
	isSame := r.LastSpec().Hash == hash
	r.Specs = slices.Clone(r.Specs)
	if isSame {
		r.Specs[len(r.Specs)-1].Through = release
		return
	}
	r.Specs = append(r.Specs, SpecVersion{Hash: hash, Branches: branches, From: release, Through: release})
}

// BackdateSpec gives a new app's only spec to the releases from an earlier one on.
func (r *Record) BackdateSpec(from int64) {
	version := r.LastSpec()
	version.From = from
	r.Specs = []SpecVersion{version}
}

// KeepReleases forgets all others. The last spec stays in any case.
func (r *Record) KeepReleases(live Releases) {
	r.Passed = r.Passed.Where(live.Has)
	if last := len(r.Specs) - 1; last > 0 {
		isRetired := func(version SpecVersion) bool { return !slices.ContainsFunc(live, version.Covers) }
		r.Specs = append(slices.DeleteFunc(slices.Clone(r.Specs[:last]), isRetired), r.Specs[last])
	}
}

// Covers reports whether a release has the spec.
func (v SpecVersion) Covers(release int64) bool { return v.From <= release && release <= v.Through }

// IsVoid reports one that no release has any more.
func (v SpecVersion) IsVoid() bool { return v.From > v.Through }
