package workflow

import (
	"regexp"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/internal/argoapi"
)

var (
	// ofExecutor matches what Argo's executor logs around a command, as text or as JSON.
	ofExecutor = regexp.MustCompile(` argo=true|"argo":true|^Error: exit status [0-9]+$`)
	// exitPrefix is what the engine puts before a container's last words.
	exitPrefix = regexp.MustCompile(`^main: (\w* \(exit code \d+\))(?:: )?`)
)

// LastLine returns the last line of a log that is not the executor's, short enough to leave room in a message.
func LastLine(log string) string {
	const longest = 350
	last := ""
	for line := range strings.Lines(log) {
		if line = strings.TrimSpace(line); line != "" && !ofExecutor.MatchString(line) {
			last = line
		}
	}
	if runes := []rune(argoapi.OneLine(last)); len(runes) > longest {
		return string(runes[:longest]) + "…"
	}
	return argoapi.OneLine(last)
}

// lastWords is the last line of a node's message or, where its container left none, how that ended.
func lastWords(message string) string {
	exit := exitPrefix.FindStringSubmatch(message)
	if exit == nil {
		return strings.TrimSpace(message)
	}
	if line := LastLine(message[len(exit[0]):]); line != "" {
		return line
	}
	return exit[1]
}

// failedPod returns the last pod that has failed at or within a node: a user's gate may have steps or a DAG of its own.
func (t tree) failedPod(node wfv1.NodeStatus) (last wfv1.NodeStatus, found bool) {
	if node.Type == wfv1.NodeTypePod || node.Name == "" {
		return node, node.FailedOrError()
	}
	for _, inner := range t.nodes {
		rest, hasPrefix := strings.CutPrefix(inner.Name, node.Name)
		isWithin := hasPrefix && strings.IndexAny(rest, ".[(") == 0
		if isWithin && inner.Type == wfv1.NodeTypePod && inner.FailedOrError() && (!found || endedAfter(inner, last)) {
			last, found = inner, true
		}
	}
	return last, found
}

// endedAfter breaks a tie by name, so that a message is the same at each reading.
func endedAfter(a, b wfv1.NodeStatus) bool {
	return a.FinishedAt.After(b.FinishedAt.Time) || a.FinishedAt.Equal(&b.FinishedAt) && a.Name > b.Name
}

// podName follows the engine's GeneratePodName, whose package brings in most of the engine. A node's ID ends with the same hash.
func (t tree) podName(node wfv1.NodeStatus) string {
	const longestPrefix = 242
	if t.wf.Annotations["workflows.argoproj.io/pod-name-format"] == "v1" {
		return node.ID
	}
	template := node.TemplateName
	if node.TemplateRef != nil {
		template = node.TemplateRef.Template
	}
	prefix := strings.TrimSuffix(t.wf.Name+"-"+template, "-")
	return prefix[:min(len(prefix), longestPrefix)] + strings.TrimPrefix(node.ID, t.wf.Name)
}

// withLog has a failed gate tell its pod's last words, and where the rest is.
func (t tree) withLog(gate Task, attempt wfv1.NodeStatus) Task {
	if pod, found := t.failedPod(attempt); found {
		gate.FailedPodNodeID = pod.ID
		gate.Message = lastWords(pod.Message) + argoapi.LogClause(t.wf.Namespace, t.podName(pod))
	}
	return gate
}
