package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// AnnouncedRelease is the one that the app's approvers have been told to approve, or 0.
func (a *App) AnnouncedRelease() int64 {
	return cmp.Or(a.Record.Announced, &record.Announcement{}).Release
}

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// CommitOf returns that of the first git source in which a target differs from the revisions before it, or else of the first git source.
func (a *App) CommitOf(target record.Target, before []string) (first record.GitCommit) {
	app := a.WithSpec(target.Spec)
	if app == nil || len(app.Sources()) != len(target.Revisions) {
		return first
	}
	for i, source := range app.Sources() {
		if source.Chart != "" || !commitID.MatchString(target.Revisions[i]) {
			continue
		}
		// A query can hold a token too.
		url, _, _ := strings.Cut(argoapi.WithoutPasswords(source.RepoURL), "?")
		commit := record.GitCommit{Repository: url, ID: target.Revisions[i]}
		if !slices.Contains(before, commit.ID) {
			return commit
		}
		first = cmp.Or(first, commit)
	}
	return first
}

// CommitIn returns the commit that a live release brings to the app, or to a ring's apps.
func (a *App) CommitIn(release int64) (first record.GitCommit) {
	for _, member := range a.selfOrMembers() {
		target := member.TargetAt(release)
		if !target.Known() {
			// A hotfix does not wait for the parent that would give it a spec in the release.
			target = record.Target{Revisions: member.RevisionsAt(release), Spec: member.Spec}
		}
		commit := member.CommitOf(target, member.Stored.Revisions)
		if commit.ID != "" && !slices.Contains(member.Stored.Revisions, commit.ID) {
			return commit
		}
		first = cmp.Or(first, commit)
	}
	return first
}

func (a *App) selfOrMembers() []*App {
	if a.IsRing() {
		return slices.Collect(a.Ring.Members)
	}
	return []*App{a}
}

// ChangeAtGate is a hash of what the attempt of an app or a ring would change: the specs, the charts' versions, and which
// resources differ. Argo CD does not say how they differ. It is "" while Argo CD has compared something else.
func (a *App) ChangeAtGate() string {
	var parts []string
	for _, member := range a.selfOrMembers() {
		compared := member.Compared()
		if !compared.Known() {
			continue
		}
		if !compared.Equal(member.TargetAt(a.Record.Attempt.Release)) {
			return ""
		}
		parts = append(parts, member.ID, compared.Spec, member.difference)
		parts = append(parts, slices.DeleteFunc(slices.Clone(compared.Revisions), commitID.MatchString)...)
	}
	if parts == nil {
		return ""
	}
	return argoapi.Hash(parts...)
}

// StoredProgress is the app's as the round found it.
func (a *App) StoredProgress() record.Progress { return a.World.StoredLedger().Apps[a.ID] }

// StoredLedger is the ledger as the round found it.
func (w *World) StoredLedger() *record.Ledger { return cmp.Or(w.Snapshot.Ledger, &record.Ledger{}) }
