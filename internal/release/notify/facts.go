package notify

import (
	"fmt"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/status"
)

var headlines = map[string]string{
	status.OnStarted: "started", status.OnFailed: "failed", status.OnApprovalNeeded: "waiting for approval", status.OnStalled: "stalled",
	status.OnReleased: "released", status.OnBypassed: "bypassed", status.OnComplete: "complete", status.OnSuperseded: "superseded",
	status.OnRolledBack: "rolled back", status.OnUnreachable: "unreachable", OnTest: "test",
}

// inert keeps a chat from taking an app's text for a mention or a link.
var inert = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "](", "] (")

// factsOf returns the fields of a template, in the form that the library takes.
func factsOf(appGraph *v1alpha1.AppGraph, notice status.Notice, link string) map[string]any {
	summary := fmt.Sprintf("syncdag %s, %s: %s", appGraph.Name, headlines[notice.Trigger], notice.Cause)
	if notice.Revisions != "" && !strings.Contains(summary, notice.Revisions) {
		summary += " (at " + notice.Revisions + ")"
	}
	hostAndPort, path, _ := strings.Cut(argoapi.Repository(notice.Commit.Repository), "/")
	host, _, _ := strings.Cut(hostAndPort, ":")
	return map[string]any{
		"trigger": notice.Trigger, "namespace": appGraph.Namespace, "graph": appGraph.Name,
		"app": notice.App, "commit": notice.Revisions, "cause": notice.Cause, "summary": inert.Replace(summary), "link": link,
		"revision": notice.Commit.ID, "repository": notice.Commit.Repository, "repositoryHost": host, "repositoryPath": path,
	}
}
