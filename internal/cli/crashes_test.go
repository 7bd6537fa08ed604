package cli

import (
	"maps"
	"testing"
)

func configMaps(names ...string) (text string) {
	for _, name := range names {
		text += "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {name: " + name + "}\n"
	}
	return text
}

func TestAPatchMayDeleteSeveralResources(t *testing.T) {
	const deletion = "---\n$patch: delete\napiVersion: v1\nkind: ConfigMap\n"
	inRepository(t, files{
		"web.yaml":               appWith("web", "source: {HERE, path: web}"),
		"web/kustomization.yaml": "resources: [a.yaml, more.yaml]\npatches: [{path: drop.yaml}]",
		"web/a.yaml":             settings("one"),
		"web/more.yaml":          configMaps("mail", "backup"),
		"web/drop.yaml":          deletion + "metadata: {name: mail}\n" + deletion + "metadata: {name: backup}\n",
	}, files{"web/a.yaml": settings("two")})
	wantSaid(t, "diff --base main", 0, "web released its manifests change", "!Could not render")
}

// withBrokenSchema is a kustomization on which Kustomize panics.
func withBrokenSchema(folder, resource string) files {
	return files{
		folder + "/kustomization.yaml": "resources: [a.yaml]\nopenapi: {path: schema.json}\nnamespace: argocd",
		folder + "/schema.json":        `{"definitions": 1}`,
		folder + "/a.yaml":             resource,
	}
}

func TestALibrarysPanicCostsOnlyItsOwnSource(t *testing.T) {
	const crashed = "a library crashed on it"
	leaf := appWith("db", "source: {"+fromRegistry+"}")
	const set = "apiVersion: argoproj.io/v1alpha1\nkind: ApplicationSet\nmetadata: {name: shops}\n" +
		"spec: {generators: [{git: {repoURL: '" + deployRepo + "', files: [{path: 'x'}]}}], goTemplate: true, template: {metadata: {name: '{{ first 1 }}'}}}"
	for name, c := range map[string]struct {
		source string
		other  files
		code   int
		says   []string
	}{
		"Kustomize, in a source": {"path: bad", withBrokenSchema("bad", leaf), 0, []string{"bad/kustomization.yaml: " + crashed, "mail in good"}},
		"a glob":                 {"path: bad, directory: {include: 'db.yaml{}'}", files{"bad/db.yaml": leaf}, 0, []string{"root/bad.yaml:2", "not a valid pattern", "mail in good"}},
		"a template's function":  {"path: bad", files{"bad/set.yaml": set, "x": "a: b"}, exitBadInput, []string{"bad/set.yaml:1", "first"}},
	} {
		t.Run(name, func(t *testing.T) {
			// Two children are read side by side, each in a goroutine.
			repository := files{
				"root.yaml":               appWith("root", "source: {HERE, path: root}"),
				"root/bad.yaml":           appWith("bad", "source: {HERE, "+c.source+"}"),
				"root/good.yaml":          appWith("good", "source: {HERE, path: good}"),
				"good/kustomization.yaml": "resources: [mail.yaml]\nnamespace: argocd",
				"good/mail.yaml":          appWith("mail", "source: {"+fromRegistry+"}"),
			}
			maps.Copy(repository, c.other)
			inRepository(t, repository, nil)
			wantSaid(t, "graph root.yaml", c.code, c.says...)
		})
	}
	t.Run("Kustomize, in a named folder", func(t *testing.T) {
		inRepository(t, withBrokenSchema("apps", leaf), nil)
		wantSaid(t, "graph apps", exitBadInput, "apps/kustomization.yaml:1: cannot render apps", crashed)
	})
	t.Run("Kustomize, in a change", func(t *testing.T) {
		// Kustomize reads the schema only for a kind that it does not know.
		const widget = "apiVersion: example.com/v1\nkind: Widget\nmetadata: {name: a}\nsize: "
		base := withBrokenSchema("db", widget+"1")
		maps.Copy(base, files{
			"apps.yaml":              appWith("db", "source: {HERE, path: db}") + appWith("web", "source: {HERE, path: web}"),
			"web/kustomization.yaml": "resources: [a.yaml]\nnamespace: shop",
			"web/a.yaml":             widget + "1",
		})
		inRepository(t, base, files{"db/a.yaml": widget + "2", "web/a.yaml": widget + "2"})
		wantSaid(t, "diff --base main", 0, "Could not render: db: db/kustomization.yaml: "+crashed, "web released its manifests change", "!web: web/")
	})
}
