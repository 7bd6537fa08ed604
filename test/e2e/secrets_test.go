package e2e

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestAPasswordStaysInItsApplication(t *testing.T) {
	w := parallelWorld(t, "prod", "broken", "chart", "web:chart")
	password := "password-of-" + w.id
	// git takes no notice of the host in a file URL.
	withPassword := strings.Replace(w.repo.URL, "file://", "file://user:"+password+`\x40localhost`, 1)
	source := func(note string) string {
		return `source: {repoURL: "` + withPassword + `", targetRevision: main, path: prod, kustomize: {commonAnnotations: {note: ` + note + `}}}`
	}
	w.write("prod/kustomization.yaml", "resources: [deployment.yaml]")
	w.apps["prod"].source = source("reviewed")
	w.apps["broken"].source = `source: {repoURL: "http://user:` + password + `\x40127.0.0.1:1/absent.git", path: broken}`
	w.apps["chart"].source = `source: {repoURL: "$REPO", targetRevision: main, path: chart, helm: {parameters: [{name: db.password, value: ` + password + `}]}}`
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: chart, version: 1.0.0}")
	w.write("chart/templates/login.yaml", `{{ fail (print "cannot use " .Values.db.password) }}`)
	w.start()
	w.manage("overrides: [{apps: {names: [@-prod]}, before: [{template: approve}]}]")
	w.awaitState("broken", v1alpha1.StateInvalid, "ComparisonError")
	w.awaitState("chart", v1alpha1.StateInvalid, "cannot use ******")
	w.eventually("the cause to reach the dependent", func() bool { return strings.Contains(w.live("web").Advice().Message, "cannot use") })
	w.eventually("the first offer", func() bool { record := w.record("prod"); return record.AwaitsApproval() })
	reviewed := w.record("prod").Approval.AskedFor[0]
	newest := w.offer("prod")
	w.apps["prod"].source = source("later")
	w.create("prod")
	w.eventually("the new spec to reach the gate", func() bool { return len(w.record("prod").Approval.Offers) == 3 })
	said := w.kubectl("get appgraph @ -o yaml")
	w.syncdag("approve @-prod --revision "+reviewed, 0)
	w.eventually("the reviewed revision", func() bool { return w.at("prod") == 1 })
	w.awaitAsking(newest)

	for _, command := range []string{"status @", "why @-broken", "why @-web", "run @ --dry-run", "history @", "generate --live @ --trigger binding", "run --live -l world=@ --steps pod --app @-broken"} {
		i := w.begin(command)
		_ = i.command.Wait() // only its words matter
		said += i.stdout.String() + i.stderr.String()
	}
	said += w.kubectl("get events,appgraphs -o yaml") + w.kubectl("-n syncdag get configmaps,workflows -o yaml") + cluster.Controller.Log() + w.live("web").Advice().Message
	for line := range strings.Lines(said) {
		if strings.Contains(line, password) {
			t.Errorf("the password is in: %.300s", line)
		}
	}
}
