package cli

import "testing"

func TestInitSuggestsRefusingManualSyncsWhereAGateHasApprovers(t *testing.T) {
	const gate = "before: [{template: approve, approvers: {count: 2}}]"
	for spec, says := range map[string]string{
		gate:                              "Set spec.refuseManualSync to true",
		gate + ", refuseManualSync: true": "!Set spec.refuseManualSync",
		"before: [{template: approve}]":   "!refuseManualSync",
	} {
		inRepository(t, files{
			"apps/web.yaml": appWith("web", "source: {"+fromRegistry+"}"),
			"graph.yaml":    "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nspec: {selector: {}, " + spec + "}\n",
		}, nil)
		wantSaid(t, "init apps --config graph.yaml", 0, says)
	}
}
