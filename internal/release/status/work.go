package status

import (
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/model"
)

// DescribeWork is a sentence about why an app has work with what Argo CD last compared. It is "" for none.
func DescribeWork(a *model.App, work model.Work) string {
	switch work {
	case model.Approved:
		return argoapi.Short(a.Granted().Revisions) + " was " + a.Granted().Approved
	case model.Differs:
		return "it differs from " + argoapi.Short(a.Compared().Revisions)
	case model.NewRevision:
		return "it has the new revision " + argoapi.Short(a.Compared().Revisions)
	}
	return plainWork[work]
}

var plainWork = map[model.Work]string{
	model.AskedFor:         "it was asked for",
	model.NewSpec:          "its spec is new",
	model.SyncedOutOfBand:  "it was synced by someone else",
	model.NeverSynced:      "it has never been synced",
	model.LastSyncFailed:   "its last sync failed",
	model.DependencySynced: "a dependency was synced after it",
	model.HooksOwed:        "a dependent is about to ship, and its hooks have not run at that commit",
	model.NotSeenReady:     "its last sync has yet to be seen Ready",
}
