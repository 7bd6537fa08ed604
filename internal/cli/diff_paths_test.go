package cli

import (
	"os/exec"
	"strings"
	"testing"
)

func TestDiffComparesANamedFileWithItsOldName(t *testing.T) {
	gated := appGraphWith("before: [{template: approve}]")
	inRepository(t, files{"old.yaml": appAt("web", "x: y", "main"), "web/a.yaml": settings("one"), "graph.yaml": gated}, nil)
	for _, rename := range []string{"old.yaml new.yaml", "graph.yaml rules.yaml"} {
		if out, err := exec.CommandContext(t.Context(), "git", strings.Fields("mv "+rename)...).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, out)
		}
	}
	wantSaid(t, "diff --base main new.yaml --config rules.yaml", 0, "syncs no app", "!Take note", "!Read by no app")
}

func TestDiffSaysThatTheBaseLacksANamedPath(t *testing.T) {
	inRepository(t, files{"web/a.yaml": settings("one")}, files{"apps/web.yaml": appAt("web", "x: y", "main")})
	wantSaid(t, "diff --base main apps", 0, "web added", "apps is not in the base")
}

func TestAPluginReadsOnlyThePathsThatItsAppDeclares(t *testing.T) {
	for paths, mayRead := range map[string]bool{
		".": false, "/we": false, "../web/*.json": false, "/shared;.": false,
		"": true, "..": true, "/": true, ".;../web": true, "/web/a.yaml": true, "/w*/*.yaml": true,
	} {
		t.Run(paths, func(t *testing.T) {
			mail := app("mail", "manifest-generate-paths: '"+paths+"'") + "spec: {source: {repoURL: '" + deployRepo + "', path: mail, plugin: {}}}\n"
			inRepository(t, files{"apps.yaml": appAt("web", "x: y", "main") + mail, "web/a.yaml": settings("one"), "mail/a": "a"}, files{"web/a.yaml": settings("two")})
			doubt := "web/a.yaml may be read by mail"
			if !mayRead {
				doubt = "!Could not account for"
			}
			wantSaid(t, "diff --base main", 0, "web released", doubt)
		})
	}
}
