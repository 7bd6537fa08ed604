package cli

import (
	"maps"
	"testing"
)

func hookOf(apiVersion, kind, annotations string) string {
	return "apiVersion: " + apiVersion + "\nkind: " + kind + "\nmetadata: {name: migrate, annotations: {" + annotations + "}}\n"
}

func TestDiffNamesTheHooksThatRunBeforeAnAppShips(t *testing.T) {
	const (
		preSync = "argocd.argoproj.io/hook: PreSync"
		runs    = "1 db resynced its hooks run before web ships: PreSync Job migrate"
		alone   = "syncs 1 app"
	)
	migration := hookOf("batch/v1", "Job", preSync)
	for name, c := range map[string]struct {
		base files
		says []string
	}{
		"a migration":   {files{"db/hook.yaml": migration}, []string{"syncs 2 apps in 2 stages", runs, "2 web released", "!mail"}},
		"one of Helm's": {files{"db/hook.yaml": hookOf("batch/v1", "Job", "helm.sh/hook: 'pre-install, pre-upgrade'")}, []string{runs}},
		"its gate": {files{"db/hook.yaml": migration, "graph.yaml": appGraphWith("overrides: [{apps: {names: [db]}, before: [{template: approve}]}]")},
			[]string{runs + "; gate before: approve"}},
		"no hook":          {nil, []string{alone}},
		"a chart's test":   {files{"db/hook.yaml": hookOf("v1", "Pod", "helm.sh/hook: test")}, []string{alone}},
		"a hook with data": {files{"db/hook.yaml": migration, "db/seed.yaml": hookOf("v1", "ConfigMap", preSync)}, []string{alone}},
		"data that is short-lived": {files{"db/seed.yaml": hookOf("v1", "Secret", preSync+", argocd.argoproj.io/hook-delete-policy: HookSucceeded")},
			[]string{"PreSync Secret migrate"}},
		"a pinned dependency": {files{"db/hook.yaml": migration, "db.yaml": appAt("db", "x: y", "v1")}, []string{alone}},
		"one that people sync": {files{"db/hook.yaml": migration, "graph.yaml": appGraphWith("overrides: [{apps: {names: [db]}, trigger: Manual}]")},
			[]string{alone}},
		"a lower wave":              {files{"db/hook.yaml": migration, "web.yaml": appAt("web", "sync-wave: 1", "main")}, []string{alone}},
		"a dependency's dependency": {files{"db/hook.yaml": migration, "web.yaml": appAt("web", "depends-on: mail", "main")}, []string{alone}},
		"a chart from a registry": {files{"db.yaml": appWith("db", "sources: [{"+fromRegistry+"}, {HERE, ref: values}]")},
			[]string{alone, "db cannot be rendered here; if it has hooks, it is synced to run them before web ships"}},
	} {
		t.Run(name, func(t *testing.T) {
			base := files{
				"db.yaml": appAt("db", "x: y", "main"), "db/a.yaml": settings("one"),
				"web.yaml": appAt("web", "depends-on: db", "main"), "web/a.yaml": settings("one"),
				"mail.yaml": appAt("mail", "depends-on: db", "main"), "mail/a.yaml": settings("one"),
			}
			maps.Copy(base, c.base)
			inRepository(t, base, files{"web/a.yaml": settings("two")})
			wantSaid(t, "diff --base main", 0, c.says...)
		})
	}
}

func TestDiffSaysThatAFirstHookDoesNotRun(t *testing.T) {
	inRepository(t, files{
		"db.yaml": appAt("db", "x: y", "main"), "db/a.yaml": settings("one"),
		"web.yaml": appAt("web", "depends-on: db", "main"), "web/a.yaml": settings("one"),
	}, files{"db/hook.yaml": hookOf("batch/v1", "Job", "argocd.argoproj.io/hook: PreSync"), "web/a.yaml": settings("two")})
	wantSaid(t, "diff --base main", 0, "syncs 1 app", "db gets its first hook, which does not run")
}

func TestDiffShowsAGateBeforeAResyncOnlyIfThatCanChangeSomething(t *testing.T) {
	const preSync, follows, asks = "argocd.argoproj.io/hook: PreSync", "prod resynced it follows dev; ", "gate before: approve; gate after: soak"
	for name, c := range map[string]struct {
		revision, resource, says string
	}{
		"a new commit":     {"main", settings("one"), follows + "gate after: soak"},
		"the same tag":     {"v1", settings("one"), follows + "gate after: soak"},
		"a hook":           {"v1", hookOf("batch/v1", "Job", preSync), follows + asks},
		"a hook with data": {"main", hookOf("v1", "ConfigMap", preSync), "syncs 1 app"},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, files{
				"dev.yaml": appAt("dev", "x: y", "main"), "dev/a.yaml": settings("one"),
				"prod.yaml": appAt("prod", "depends-on: dev", c.revision), "prod/a.yaml": c.resource,
				"graph.yaml": appGraphWith("overrides: [{apps: {names: [prod]}, before: [{template: approve}], after: [{template: soak}]}]"),
			}, files{"dev/a.yaml": settings("two")})
			wantSaid(t, "diff --base main", 0, c.says)
		})
	}
}
