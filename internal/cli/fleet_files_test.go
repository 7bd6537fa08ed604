package cli

import (
	"maps"
	"strings"
	"testing"
)

// addOn is a set with an app on each of some clusters, which are written as name:ring.
func addOn(name, label, spec string, clusters ...string) string {
	var elements []string
	for _, cluster := range clusters {
		elements = append(elements, "{cluster: "+strings.Replace(cluster, ":", ", ring: ", 1)+"}")
	}
	return setWith(name, "generators: [{list: {elements: ["+strings.Join(elements, ", ")+"]}}], template: {metadata: {name: '"+name+"-{{cluster}}', "+
		"labels: {"+label+": '{{ring}}'}}, spec: {destination: {name: '{{cluster}}'}, source: {repoURL: '"+deployRepo+"', path: "+name+"}}}"+spec)
}

func TestInitWritesRingsOnlyInTheOrderThatItIsGiven(t *testing.T) {
	fleet := []string{"c1:canary", "p1:Prod_EU", "p2:Prod_EU"}
	for name, c := range map[string]struct {
		label    string
		clusters []string
		flags    string
		code     int
		says     []string
	}{
		"a proposal":     {"ring", fleet, "", 0, []string{"label ring could make rings", "Prod_EU (2 clusters), canary (1 cluster)", "--rings ring=FIRST,SECOND", "!rings: -"}},
		"with a prefix":  {"example.com/env", fleet, "", 0, []string{"--rings example.com/env=FIRST,SECOND"}},
		"another label":  {"team", fleet, "", 0, []string{"!--rings"}},
		"only one value": {"ring", fleet[1:], "", 0, []string{"!--rings"}},
		"their order": {"team", fleet, "--rings team=canary,Prod_EU", 0, []string{"rings: - name: canary apps: selector: matchLabels: team: canary - name: prod-eu", "!could make",
			"net-c1 in ring canary", "!after ring canary"}},
		"a value left out": {"ring", fleet, "--rings ring=canary", exitBadInput, []string{"in your order: Prod_EU, canary", "!kind: AppGraph"}},
		"a misspelt value": {"ring", fleet, "--rings ring=canery,Prod_EU", exitBadInput, []string{"in your order"}},
		"a value twice":    {"ring", fleet, "--rings ring=canary,canary", exitBadInput, []string{"twice"}},
		"no such label":    {"ring", fleet, "--rings env=a,b", exitBadInput, []string{"no app has the label env", "each set's template"}},
		"no label":         {"ring", fleet, "--rings canary,prod", exitBadInput, []string{"as in ring=canary,prod"}},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, files{"set.yaml": addOn("net", c.label, "", c.clusters...), "net/a.yaml": settings("one")}, nil)
			wantSaid(t, "init . "+c.flags, c.code, c.says...)
		})
	}
}

func TestInitNamesClustersThatAreGivenByURL(t *testing.T) {
	const byURL, byName = "server: 'https://{{cluster}}.example.com'", "name: '{{cluster}}'"
	for name, c := range map[string]struct{ label, destination, flags, want string }{
		"a label for it":      {"example.com/cluster: '{{cluster}}'", byURL, "--rings ring=canary,prod", "clusterLabel: example.com/cluster"},
		"with no rings":       {"cluster: '{{cluster}}'", byURL, "", "!clusterLabel"},
		"they have names":     {"cluster: 'x-{{cluster}}'", byName, "--rings ring=canary,prod", "!clusterLabel"},
		"two share its value": {"cluster: '{{ring}}'", byURL, "--rings ring=canary,prod", "!clusterLabel"},
	} {
		t.Run(name, func(t *testing.T) {
			set := strings.Replace(addOn("net", c.label+", ring", "", "c1:canary", "p1:prod", "p2:prod"), "destination: {"+byName, "destination: {"+c.destination, 1)
			inRepository(t, files{"set.yaml": set, "net/a.yaml": settings("one")}, nil)
			wantSaid(t, "init . "+c.flags, 0, c.want)
		})
	}
}

func TestInitMakesNoRingsOfOneCluster(t *testing.T) {
	inRepository(t, files{"net.yaml": addOn("net", "env", "", "c1:staging"), "web.yaml": addOn("web", "env", "", "c1:prod", "c2:prod"),
		"net/a.yaml": settings("one"), "web/a.yaml": settings("one")}, nil)
	wantSaid(t, "init .", 0, "!--rings")
	wantSaid(t, "init . --rings env=staging,prod", exitBadInput, "cluster c1 has apps with env=prod and with env=staging")
}

func TestInitMakesABarrierOfAnAppWithAMigration(t *testing.T) {
	hook := func(name string) string {
		return "apiVersion: batch/v1\nkind: Job\nmetadata: {name: " + name + ", annotations: {argocd.argoproj.io/hook: PreSync}}"
	}
	const synced = "status: {operationState: {syncResult: {resources: [{kind: Job, name: flyway, hookType: PreSync}]}}}\n"
	inRepository(t, files{
		"db.yaml": appWith("db", "source: {HERE, path: db}"), "db/job.yaml": hook("db-migrate"),
		"ingress.yaml": appWith("ingress", "source: {HERE, path: ingress}"), "ingress/job.yaml": hook("admission-create"),
		"ledger.yaml": appWith("ledger", "source: {"+fromRegistry+"}") + synced,
		"store.yaml":  addOn("store", "a", "", "c1:x", "c2:x"), "store/job.yaml": hook("schema"),
		"teams.yaml": setWith("teams", "generators: [{list: {elements: [{a: billing}, {a: mail}]}}], "+
			"template: {metadata: {name: '{{a}}'}, spec: {source: {repoURL: '"+deployRepo+"', path: '{{a}}'}}}"),
		"billing/job.yaml": hook("migrations"), "mail/a.yaml": settings("one"),
		"own/graph.conf": "kind: AppGraph\nspec: {overrides: [{apps: {names: [db]}, barrier: false}]}",
	}, nil)
	wantSaid(t, "init .", 0, "ever rolled back: billing (migrations), db (db-migrate), ledger (flyway), store (schema)",
		"- db barrier: true", "applicationSet: store barrier: true", "!applicationSet: teams", "!admission-create")
	wantSaid(t, "init . --config own/graph.conf", 0, "!db (db-migrate)", "!- db barrier: true")
}

const gatedRings = `rings: [{name: canary, apps: {selector: {matchLabels: {ring: canary}}}, after: [{template: soak}]},
  {name: prod, apps: {selector: {matchLabels: {ring: prod}}}, before: [{template: approve}]}]`

func TestLintNamesASetThatCanDeleteAGatedRing(t *testing.T) {
	const finding, preserves = "set-deletes-past-gates", ", syncPolicy: {preserveResourcesOnDeletion: true}"
	for name, c := range map[string]struct{ spec, finalizer, rings, want string }{
		"no brake":               {want: "set.yaml:1: warning: a slip in the generators of ApplicationSet net would delete its apps in ring prod"},
		"it preserves resources": {spec: preserves, want: "!" + finding},
		"it deletes no app":      {spec: ", syncPolicy: {applicationsSync: create-update}", want: "!" + finding},
		"it still deletes":       {spec: ", syncPolicy: {applicationsSync: create-delete}", want: finding},
		"its template's finalizer wins": {spec: preserves, finalizer: "resources-finalizer.argocd.argoproj.io/background",
			want: "take the finalizer out of the template"},
		"another finalizer takes the place of Argo CD's": {finalizer: "example.com/audit", want: "!" + finding},
		"rings with no gate":                             {rings: "rings: [{name: all, apps: {selector: {}}}]", want: "!" + finding},
	} {
		t.Run(name, func(t *testing.T) {
			set, rings := addOn("net", "ring", c.spec, "c1:canary", "p1:prod"), gatedRings
			if c.finalizer != "" {
				set = strings.Replace(set, "labels:", "finalizers: ["+c.finalizer+"], labels:", 1)
			}
			if c.rings != "" {
				rings = c.rings
			}
			inRepository(t, files{"set.yaml": set, "graph.yaml": appGraphWith(rings), "net/a.yaml": settings("one")}, nil)
			wantSaid(t, "lint .", 0, c.want)
		})
	}
}

func TestLintNamesSuchASetWithoutItsClusters(t *testing.T) {
	const finding = "set-deletes-past-gates"
	for name, c := range map[string]struct{ spec, rules, want string }{
		"no brake":           {"generators: [{clusters: {}}]", gatedRings, "set.yaml:1: warning: a slip in the generators of ApplicationSet net would delete its apps in any ring"},
		"a brake":            {"generators: [{clusters: {}}], syncPolicy: {preserveResourcesOnDeletion: true}", gatedRings, "!" + finding},
		"previews are to go": {"generators: [{pullRequest: {}}]", gatedRings, "!" + finding},
		"rings with no gate": {"generators: [{clusters: {}}]", "rings: [{name: all, apps: {selector: {}}}]", "!" + finding},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, files{"set.yaml": setWith("net", c.spec+", template: {}"), "graph.yaml": appGraphWith(c.rules)}, nil)
			_, stdout, _ := syncdag(t, "", "syncdag", "lint", ".")
			if text, unwanted := strings.CutPrefix(c.want, "!"); strings.Contains(strings.ReplaceAll(stdout, "argocd/", ""), text) == unwanted {
				t.Errorf("want %q in:\n%s", c.want, stdout)
			}
		})
	}
}

func TestLintNamesAMovingBaseOfAGatedApp(t *testing.T) {
	const repository = "https://127.0.0.1:1/platform/bases"
	repo := files{
		"apps.yaml": appWith("db", "source: {HERE, path: common}") + appWith("staging", "") + appWith("prod", "source: {HERE, path: prod}"),
		"graph.yaml": appGraphWith("dependencies: [{apps: {names: [prod]}, dependsOn: {names: [staging]}}], " +
			"overrides: [{apps: {names: [staging]}, after: [{template: soak}]}]"),
		"prod/kustomization.yaml": "resources: [../common]",
	}
	for base, moves := range map[string]bool{
		repository + "//web?ref=main": true, repository + "//web": true, repository + "//v1.2.3?version=release-1.4&timeout=9": true,
		repository + "/raw/main/web.yaml": true, "https://robot:hunter2@127.0.0.1:1/bases?ref=v1": true,
		repository + "//web?ref=v1.4.2": false, repository + "//web?ref=" + strings.Repeat("a", 40): false,
		repository + "/releases/download/v1.4.2/web.yaml": false,
	} {
		repo["common/kustomization.yaml"] = "resources:\n- '" + base + "'"
		inRepository(t, repo, nil)
		if moves {
			wantSaid(t, "lint .", 0, "common/kustomization.yaml:2: warning: prod has gates, but takes", "moving-base", "!db has gates", "!hunter2")
		} else {
			wantSaid(t, "lint .", 0, "!moving-base")
		}
	}
}

func TestDiffSaysWhenAChangeTakesAnAppOutOfAGate(t *testing.T) {
	const (
		kept       = "!out of a gate"
		order      = "dependencies: [{apps: {names: ['prod*']}, dependsOn: {names: ['staging*']}}], "
		byLabel    = "{apps: {selector: {matchLabels: {tier: gated}}}, before: [{template: approve, approvers: {groups: [sre], count: 2}}]}"
		smokeAfter = "{apps: {names: [staging]}, after: [{template: soak}]}"
		rules      = order + "overrides: [" + byLabel + ", " + smokeAfter + "]"
	)
	labelled := func(name, path, tier string) string {
		return strings.Replace(appWith(name, "source: {HERE, path: "+path+"}"), "name: "+name, "name: "+name+"\n  labels: {tier: "+tier+"}", 1)
	}
	shop := files{"prod.yaml": labelled("prod", "web", "gated"), "staging.yaml": labelled("staging", "test", "open"),
		"graph.yaml": appGraphWith(rules), "web/a.yaml": settings("one"), "test/a.yaml": strings.Replace(settings("one"), "settings", "test", 1)}
	fleet := files{"set.yaml": addOn("net", "ring", "", "c1:canary", "p1:prod", "p2:prod"), "graph.yaml": appGraphWith(gatedRings), "net/a.yaml": settings("one")}
	selecting := func(name, tier, spec string) string {
		return strings.NewReplacer("name: shop", "name: "+name, "selector: {}", "selector: {matchLabels: {tier: "+tier+"}}").Replace(appGraphWith(spec))
	}
	two := maps.Clone(shop)
	two["graph.yaml"] = selecting("one", "gated", "before: [{template: approve}]") + "---\n" + selecting("other", "open", "hold: {}")
	narrow := maps.Clone(shop)
	narrow["graph.yaml"] = selecting("one", "gated", "before: [{template: approve}]")
	narrow["mail.yaml"] = labelled("mail", "test", "gated")
	edited := func(old, current string) files {
		return files{"graph.yaml": appGraphWith(strings.Replace(rules, old, current, 1))}
	}
	for name, c := range map[string]struct {
		base, change files
		want         string
	}{
		"a label": {shop, files{"prod.yaml": labelled("prod", "web", "open")},
			"It takes 1 app out of a gate. Taken out of a gate: prod: approve by 2 of sre before it, as its labels change"},
		"a rename": {shop, files{"staging.yaml": labelled("staging-2", "test", "open")},
			"prod: soak after staging, as staging is renamed staging-2: soak after it, as staging is renamed"},
		"a rename that keeps the gates": {shop, files{"prod.yaml": labelled("prod-2", "web", "gated")}, kept},
		"a rename out of the selection": {narrow, files{"prod.yaml": labelled("prod-2", "web", "open")}, "prod-2: approve before it, as prod is renamed, and it is no longer selected"},
		"a dependency":                  {shop, edited(order, ""), "prod: soak after staging, as the AppGraph's rules change"},
		"a skip":                        {shop, edited(order, order+"skip: [{app: staging, reason: slow}], "), "prod: soak after staging"},
		"fewer approvers":               {shop, edited("count: 2", "count: 1"), "prod: approve by 2 of sre before it (now approve by 1 of sre)"},
		"a gate moves behind the app":   {shop, edited("before:", "after:"), "prod: approve by 2 of sre before it, as"},
		"a further gate":                {shop, edited("{template: soak}", "{template: soak}, {template: approve}"), kept},
		"the AppGraph goes":             {shop, files{"graph.yaml": ""}, "It takes 2 apps out of a gate"},
		"another AppGraph":              {two, files{"prod.yaml": labelled("prod", "web", "open")}, "prod: approve before it, as its labels change"},
		"an earlier ring": {fleet, files{"set.yaml": addOn("net", "ring", "", "c1:canary", "p1:canary", "p2:prod")},
			"net-p1: approve before ring:prod, as its labels change, and it moves from ring prod to ring canary net-p1: soak after ring:canary, as"},
		"a later ring":      {fleet, files{"set.yaml": addOn("net", "ring", "", "c1:prod", "p1:prod", "p2:prod")}, kept},
		"a ring's new name": {fleet, files{"graph.yaml": appGraphWith(strings.Replace(gatedRings, "name: prod", "name: live", 1))}, kept},
	} {
		t.Run(name, func(t *testing.T) {
			inRepository(t, c.base, c.change)
			wantSaid(t, "diff --base main", 0, c.want)
		})
	}
}
