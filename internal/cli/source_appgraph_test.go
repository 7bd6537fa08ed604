package cli

import (
	"maps"
	"strings"
	"testing"
)

const gateOnProduction = "overrides: [{apps: {names: [production]}, before: [{template: approve}]}]"

// inShop has a root with the children staging and production, and further files.
func inShop(t *testing.T, more files) {
	t.Helper()
	repository := files{
		"root.yaml":            appAt("root", "x: y", "main"),
		"root/staging.yaml":    appAt("staging", "x: y", "main"),
		"root/production.yaml": appAt("production", "x: y", "main"),
		"staging/a.yaml":       settings("one"),
		"production/a.yaml":    settings("one"),
	}
	maps.Copy(repository, more)
	inRepository(t, repository, nil)
}

func TestLintChecksTheAppGraphThatARepositoryHolds(t *testing.T) {
	const head = "apiVersion: syncdag.io/v1alpha1\nkind: AppGraph\nmetadata: {name: shop}\nspec:\n"
	const nearest = ", and nothing is called that; the nearest name is "
	gate := func(call string) string {
		return head + "  selector: {}\n  before:\n    - template: approve\n    - " + call
	}
	for name, c := range map[string]struct{ appGraph, says string }{
		"a gate's app": {head + "  selector: {}\n  overrides:\n    - apps:\n        names:\n          - staging\n          - prodution\n      before: [{template: approve}]",
			"graph.yaml:10: spec.overrides[0].apps has prodution" + nearest + "production"},
		"a parent":           {head + "  parents: [rot]", "graph.yaml:5: spec.parents has rot" + nearest + "root"},
		"a project":          {head + "  projects: [default, defaul]", "has defaul" + nearest + "default"},
		"a namespace":        {appGraphWith("namespaces: [argocd, argo]"), "has argo" + nearest + "argocd"},
		"a label":            {head + "  selector: {matchLabels: {team: a}}", "graph.yaml:1: AppGraph shop selects none"},
		"an exclusion":       {appGraphWith("exclude: [{names: [stagin]}]"), "spec.exclude[0] has stagin"},
		"an excluded set":    {appGraphWith("exclude: [{applicationSet: previews}]"), "spec.exclude[0] has previews"},
		"an app not held":    {appGraphWith("hold: {}, holdExcept: [rot]"), "spec.holdExcept has rot"},
		"a skipped app":      {appGraphWith("skip: [{app: stagin, reason: down}]"), "spec.skip[0].app has stagin"},
		"a skipped cluster":  {appGraphWith("skip: [{cluster: east, reason: down}]"), "spec.skip[0].cluster has east"},
		"a dependency":       {appGraphWith("dependencies: [{apps: {names: [production]}, dependsOn: {names: [stagin]}}]"), "the nearest name is staging"},
		"a glob of them":     {appGraphWith("dependencies: [{apps: {names: [production]}, dependsOn: {names: [staging, 'db-*']}}]"), "dependsOn has db-*"},
		"a dropped one":      {appGraphWith("dependencies: [{apps: {names: [production]}, dependsOn: {names: [stagin]}, drop: true}]"), "dependsOn has stagin"},
		"a glob that panics": {appGraphWith("overrides: [{apps: {names: ['root{']}}]"), "has root{"},
		"a gate's name":      {gate("template: aprove"), "graph.yaml:8: before[1]"},
		"a negative soak":    {gate("template: soak\n      parameters:\n        duration: -1h"), "graph.yaml:10: before[1].parameters.duration"},
		"a soak's parameter": {gate("template: soak\n      parameters:\n        duraton: 1h"), "graph.yaml:10: before[1].parameters.duraton"},
		"too many gates":     {head + "  selector: {}\n  after:\n" + strings.Repeat("    - template: soak\n", 2000), "graph.yaml:6: after: has 2000 gates"},
		"a field":            {head + "  selector: {}\n  overides: []", `graph.yaml:6: unknown field "spec.overides"`},
		"a field's type":     {appGraphWith("before: approve"), "[bad-manifest]"},
		"a field twice":      {head + "  selector: {}\nspec: {}", `graph.yaml:6: broken YAML: "spec" appears twice`},
		"its YAML":           {head + "  selector: {", "[broken-yaml]"},
		"its kind":           {strings.Replace(appGraphWith(""), "kind: AppGraph", "kind: AppGrap", 1), "this looks like an AppGraph"},
		"its group":          {strings.Replace(appGraphWith(""), "syncdag.io/", "syncdag.com/", 1), "this looks like an AppGraph"},
		"its version":        {strings.Replace(appGraphWith(""), "v1alpha1", "v1", 1), "this looks like an AppGraph"},
	} {
		for _, path := range []string{"graph.yaml", "root/graph.yaml", "syncdag/graph.yaml"} {
			t.Run(name+" in "+path, func(t *testing.T) {
				inShop(t, files{path: c.appGraph})
				wantSaid(t, "lint .", exitFailed, c.says, "1 error, 0 warnings")
			})
		}
	}
}

func TestLintTakesEachAppGraphWithItsOwnApps(t *testing.T) {
	const dropped = "dependencies: [{apps: {names: [production]}, dependsOn: {names: [gone]}, drop: true}]"
	inShop(t, files{
		"root/production.yaml": appAt("production", "depends-on: gone", "main"),
		"root/a.yaml":          appGraphWith("exclude: [{names: [staging, 'pr-*']}], after: [{template: soak, parameters: {duration: 1d}}], " + dropped),
	})
	wantSaid(t, "lint .", 0, "0 errors, 0 warnings")
	inShop(t, files{
		"root/staging.yaml": appAt("staging", "dependson: root", "main"),
		"root/a.yaml":       appGraphWith("exclude: [{names: [staging]}], suspendedApps: [one]"),
		"root/b.yaml":       strings.Replace(appGraphWith("exclude: [{names: [staging]}], suspendedApps: [two]"), "shop", "other", 1),
	})
	wantSaid(t, "lint .", exitFailed, "a.yaml:4: spec.suspendedApps has one", "b.yaml:4: spec.suspendedApps has two", "[misspelt-annotation]", "3 errors")
}

func TestLintOfARootsFolderOnlyWarnsThatTheRootIsMissing(t *testing.T) {
	inShop(t, files{"root/graph.yaml": appGraphWith("parents: [root], " + gateOnProduction)})
	wantSaid(t, "lint root", 0, "spec.parents has root, which these files lack", "0 errors, 1 warning")
	wantSaid(t, "lint .", 0, "0 errors, 0 warnings")
}

func TestCommandsGoByTheAppGraphThatTheFilesHold(t *testing.T) {
	const edge, gate = "dependencies: [{apps: {names: [production]}, dependsOn: {names: [staging]}}]", "template: approve"
	inShop(t, files{"root/graph.yaml": appGraphWith(gateOnProduction + ", " + edge), "other.txt": appGraphWith("")})
	wantSaid(t, "graph .", 0, "Using AppGraph shop (root/graph.yaml:1), which selects 3 of 3 apps", "production after staging")
	wantSaid(t, "generate .", 0, "Using AppGraph shop", gate, "generateName: release-")
	wantSaid(t, "generate . --ignore-gates", 0, "!"+gate, "staging.Succeeded")
	wantSaid(t, "generate . --config other.txt", 0, "!Using", "!"+gate)
	wantSaid(t, "generate . --exclude graph.yaml", 0, "!Using", "!"+gate)
	wantSaid(t, "run . --app production", exitBadInput, "Using AppGraph shop", "no kubeconfig")
	wantSaid(t, "init .", 0, "!Using", "!"+gate)
}

func TestNoAppGraphIsLeftOutInSilence(t *testing.T) {
	other := func(spec string) string { return strings.Replace(appGraphWith(spec), "shop", "other", 1) }
	inShop(t, files{"a.yaml": appGraphWith(gateOnProduction), "b.yaml": other("")})
	wantSaid(t, "generate .", exitBadInput, "shop (a.yaml:1), other (b.yaml:1) [several-appgraphs]", "--ignore-gates")
	wantSaid(t, "generate . --ignore-gates", 0, "warning: several AppGraphs")
	wantSaid(t, "graph .", 0, "warning: several AppGraphs")
	wantSaid(t, "diff --base main", 0, "Take note: the repository has several AppGraphs")

	inShop(t, files{"a.yaml": appGraphWith(gateOnProduction), "b.yaml": other("projects: [elsewhere]")})
	wantSaid(t, "generate .", 0, "Using AppGraph shop", "template: approve")
	wantSaid(t, "generate . --exclude a.yaml", 0, "b.yaml:1: warning: AppGraph other selects none of these Applications")

	inShop(t, files{"a.yaml": appGraphWith(strings.Replace(gateOnProduction, "production", "prodution", 1))})
	wantSaid(t, "generate .", 0, "a.yaml:4: warning: spec.overrides[0].apps has prodution")
}

func TestASelectorOnlyNarrowsAnAppGraphThatWasNotNamed(t *testing.T) {
	ofTeam := func(name, team string) string {
		return strings.Replace(appAt(name, "x: y", "main"), "metadata:\n", "metadata:\n  labels: {env: prod, team: "+team+"}\n", 1)
	}
	appGraph := strings.Replace(appGraphWith("before: [{template: approve}]"), "{}", "{matchLabels: {team: a}}", 1)
	inRepository(t, files{"apps.yaml": ofTeam("web", "a") + ofTeam("mail", "b"), "graph.yaml": appGraph, "web/a": "a", "mail/a": "a"}, nil)
	wantSaid(t, "generate . -l env=prod", 0, "selects 1 of 2 apps", "template: approve", "!mail")
	wantSaid(t, "generate . -l team=b", 0, "selects none", "mail", "!template: approve")
	wantSaid(t, "lint . -l team=b", 0, "0 errors, 0 warnings")
}
