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

// CommitAt returns a branch's commit in a release. It is zero where that is not known.
func (l *Ledger) CommitAt(branch string, release int64) Commit {
	for _, commit := range slices.Backward(l.Branches[branch]) {
		if commit.From <= release {
			return commit
		}
	}
	return Commit{}
}

// RevisionsAt returns nil unless the release has a commit of each branch.
func (l *Ledger) RevisionsAt(branches []string, release int64) (revisions []string) {
	for _, branch := range branches {
		revision := l.CommitAt(branch, release).Revision
		if revision == "" {
			return nil
		}
		revisions = append(revisions, revision)
	}
	return revisions
}
