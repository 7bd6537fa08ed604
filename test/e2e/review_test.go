package e2e

import (
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

func TestTheReviewOfAHotfixShowsWhatFailedInStaging(t *testing.T) {
	w := parallelWorld(t, "staging", "prod:staging")
	chartWith := func(tier string) string {
		return `sources: [{repoURL: "$REPO", targetRevision: main, path: prod},
    {repoURL: "$REPO", targetRevision: main, path: chart, helm: {valueFiles: [$values/values.yaml], valuesObject: {tier: ` + tier + `}}},
    {repoURL: "$REPO", targetRevision: main, ref: values}]`
	}
	w.apps["prod"].source = chartWith("small")
	w.write("chart/Chart.yaml", "{apiVersion: v2, name: shop, version: 1.0.0}")
	w.write("chart/templates/all.yaml", `apiVersion: batch/v1
kind: CronJob
metadata: {name: report, labels: {tier: {{ .Values.tier }}}}
spec: {schedule: "0 0 1 1 *", jobTemplate: {spec: {template: {spec: {restartPolicy: Never, containers: [{name: main, image: "report:{{ .Values.tag }}"}]}}}}}
---
{apiVersion: v1, kind: Secret, metadata: {name: keys}, stringData: {phrase: {{ .Values.phrase }}}}`)
	w.write("values.yaml", "{tag: v1, phrase: hunter1}")
	w.bootstrap()
	w.manage(`overrides: [{apps: {names: [@-prod]}, before: [{template: approve}]},
	  {apps: {names: [@-staging]}, after: [{template: soak, parameters: {duration: 1s}}]}]`)
	w.awaitReady("@")

	w.hook("staging", "PreSync", "0s", true)
	w.write("values.yaml", "{tag: v2, phrase: hunter2}")
	bad := w.commit("staging")
	w.notice()
	w.awaitState("staging", v1alpha1.StateFailed, "")
	w.eventually("the failure in the history", func() bool { return strings.Contains(w.syncdag("history @", 0), "Failed") })

	w.apps["prod"].source = chartWith("large")
	w.create("prod")
	w.write("values.yaml", "{tag: v3, phrase: hunter2}")
	fix := w.commitFiles()
	w.notice()
	w.syncdag("run @ --detach --app @-prod --ignore-dependencies --reason INC-42", 0)
	w.eventually("prod to ask", func() bool {
		record := w.record("prod")
		return record.AwaitsApproval()
	})
	want := []string{
		"! a hotfix, asked for by admin (proven): INC-42", "it skips @-staging (soak), which", "@-staging never ran " + fix[:7],
		"(" + bad[:7] + "): @-staging failed", "commit " + fix[:7], "commit " + bad[:7], "image report:v1 → report:v3, in CronJob report",
		"sources[1].helm.valuesObject.tier: small → large", "metadata.labels.tier: small → large", "stringData.phrase: changed (hidden)",
	}
	for _, command := range []string{"approve @-prod --dry-run", "status @", "why @-prod", "approve @-prod"} {
		asking := w.beginIn(w.repo.Dir, command)
		said := asking.ends(0, want...) + asking.stderr.String()
		if strings.Contains(said, "hunter") {
			t.Errorf("%s shows a Secret's data:\n%s", command, said)
		}
	}
}
