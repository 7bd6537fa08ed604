package notify

import (
	"fmt"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/wording"
)

var headlines = map[string]string{
	wording.OnStarted: "started", wording.OnFailed: "failed", wording.OnApprovalNeeded: "waiting for approval", wording.OnStalled: "stalled",
	wording.OnReleased: "released", wording.OnBypassed: "bypassed", wording.OnComplete: "complete", wording.OnSuperseded: "superseded",
	wording.OnRolledBack: "rolled back", wording.OnUnreachable: "unreachable", OnTest: "test",
}

// inert keeps a chat from taking an app's text for a mention or a link.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")

// factsOf returns the fields of a template, in the form that the library takes.
func factsOf(appGraph *v1alpha1.AppGraph, notice wording.Notice) map[string]any {
	summary := fmt.Sprintf("syncdag %s, %s: %s", appGraph.Name, headlines[notice.Trigger], notice.Cause)
	if notice.Revisions != "" && !strings.Contains(summary, notice.Revisions) {
		summary += " (at " + notice.Revisions + ")"
	}
	hostAndPort, path, _ := strings.Cut(argoapi.Repository(notice.Commit.Repository), "/")
	host, _, _ := strings.Cut(hostAndPort, ":")
	return map[string]any{
		"trigger": notice.Trigger, "namespace": appGraph.Namespace, "graph": appGraph.Name,
		"app": notice.App, "commit": notice.Revisions, "cause": notice.Cause, "summary": inert.Replace(summary),
		"revision": notice.Commit.ID, "repository": notice.Commit.Repository, "repositoryHost": host, "repositoryPath": path,
	}
}
