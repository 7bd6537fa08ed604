package record

import "slices"

// Releases is a sorted set of release numbers. Its methods leave it as it is.
type Releases []int64

// Has reports whether the release is among them.
func (r Releases) Has(release int64) bool { return slices.Contains(r, release) }

// Newest is 0 where there is none.
func (r Releases) Newest() int64 {
	if len(r) == 0 {
		return 0
	}
	return r[len(r)-1]
}

// With adds a release.
func (r Releases) With(release int64) Releases {
	place, found := slices.BinarySearch(r, release)
	if found {
		return r
	}
	return slices.Insert(slices.Clone(r), place, release)
}

// Where returns those for which keep holds.
func (r Releases) Where(keep func(release int64) bool) Releases {
	drop := func(release int64) bool { return !keep(release) }
	if !slices.ContainsFunc(r, drop) {
		return r
	}
	if kept := slices.DeleteFunc(slices.Clone(r), drop); len(kept) > 0 {
		return kept
	}
	return nil
}

// Below returns the older ones than a release.
func (r Releases) Below(limit int64) Releases {
	return r.Where(func(release int64) bool { return release < limit })
}
