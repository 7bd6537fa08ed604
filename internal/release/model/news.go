package model

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Announcement is what an app's approvers were last asked in a notification. It is replaced, and never changed in place.
type Announcement struct {
	// Release is the one that the message's command approves.
	Release int64 `json:"release"`
	// Gate is a hash of the question and the gate that asks it.
	Gate string `json:"gate"`
	// Change is that of ChangeAtGate.
	Change string    `json:"change,omitempty"`
	At     time.Time `json:"at"`
}

// AnnouncedRelease is the one that the app's approvers have been told to approve, or 0.
func (a *App) AnnouncedRelease() int64 { return cmp.Or(a.Record.Announced, &Announcement{}).Release }

// Started is a release whose first sync has begun, and that some app has yet to pass.
type Started struct {
	Release int64 `json:"release"`
	// App is the one that began it, and Commit what that was synced to.
	App    string    `json:"app"`
	Commit GitCommit `json:"commit,omitzero"`
	// Failed means that an app has failed with it, or was rolled back from it.
	Failed bool `json:"failed,omitempty"`
}

// GitCommit is a full commit ID, with its repository's URL, which has no credentials. It is zero for a chart or an image.
type GitCommit struct {
	Repository string `json:"repository"`
	ID         string `json:"id"`
}

var commitID = regexp.MustCompile(`^([0-9a-f]{40}|[0-9a-f]{64})$`)

// CommitOf returns that of the first git source in which a target differs from the revisions before it, or else of the first git source.
func (a *App) CommitOf(target Target, before []string) (first GitCommit) {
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
		commit := GitCommit{Repository: url, ID: target.Revisions[i]}
		if !slices.Contains(before, commit.ID) {
			return commit
		}
		first = cmp.Or(first, commit)
	}
	return first
}

// CommitIn returns the commit that a live release brings to the app, or to a ring's apps.
func (a *App) CommitIn(release int64) (first GitCommit) {
	for _, member := range a.selfOrMembers() {
		target := member.TargetAt(release)
		if !target.Known() {
			// A hotfix does not wait for the parent that would give it a spec in the release.
			target = Target{member.RevisionsAt(release), member.Spec}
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
func (a *App) StoredProgress() Progress { return a.World.StoredLedger().Apps[a.ID] }

// StoredLedger is the ledger as the round found it.
func (w *World) StoredLedger() *Ledger { return cmp.Or(w.Snapshot.Ledger, &Ledger{}) }
