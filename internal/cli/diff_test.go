package cli

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/repo/impact"
)

const deployRepo = "https://git.example.com/shop/deploy.git"

func appAt(name, annotation, revision string) string {
	return app(name, annotation) + fmt.Sprintf("spec:\n  source: {repoURL: %q, targetRevision: %s, path: %s}\n", deployRepo, revision, name)
}

func settings(value string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: " + value + "}\n"
}

// files holds content by path. Empty content removes a file.
type files = map[string]string

func inChange(t *testing.T, change files) {
	t.Helper()
	inRepository(t, files{
		"root.yaml": appAt("root", "x: y", "main"), "root/db.yaml": appAt("db", "x: y", "main"), "root/web.yaml": appAt("web", "depends-on: db", "HEAD"),
		"root/pinned.yaml": appAt("pinned", "x: y", "v1"), "db/kustomization.yaml": "resources: [../common]", "common/kustomization.yaml": "resources: [a.yaml]",
		"common/a.yaml": settings("one"), "web/a.yaml": settings("one"), "pinned/a.yaml": settings("one"),
		"graph.yaml": "kind: AppGraph\nspec: {overrides: [{apps: {names: [web]}, before: [{template: approve}]}]}",
	}, change)
}

// inRepository commits a repository to main, goes into it, and makes a change.
func inRepository(t *testing.T, base, change files) {
	t.Helper()
	t.Chdir(t.TempDir())
	write := func(files map[string]string) {
		for name, content := range files {
			err := os.MkdirAll(filepath.Dir(name), 0o750)
			if content == "" {
				err = os.Remove(name)
			} else if err == nil {
				err = os.WriteFile(name, []byte(content), 0o600)
			}
			if err != nil {
				t.Fatal(err)
			}
		}
	}
	write(base)
	for _, args := range []string{"init -b main", "remote add origin " + deployRepo, "add .",
		"-c user.name=test -c user.email=test@example.com -c commit.gpgsign=false commit -m base", "checkout -b change"} {
		if out, err := exec.CommandContext(t.Context(), "git", strings.Fields(args)...).CombinedOutput(); err != nil {
			t.Fatalf("git %s: %s", args, out)
		}
	}
	write(change)
}

func TestDiffSaysWhatAChangeReleases(t *testing.T) {
	const hook = "apiVersion: batch/v1\nkind: Job\nmetadata: {name: j, annotations: {argocd.argoproj.io/hook: PreSync}}"
	for name, c := range map[string]struct {
		change map[string]string
		want   string
	}{
		"a base of a dependency": {map[string]string{"common/a.yaml": settings("two")}, "1 db released [], 2 web resynced []"},
		"a dependent":            {map[string]string{"web/a.yaml": settings("two")}, "1 web released [before: approve]"},
		"a comment and a hook":   {map[string]string{"common/a.yaml": "# why\n" + settings(`"one"`), "web/hook.yaml": hook}, ""},
		"files of a pinned app":  {map[string]string{"pinned/a.yaml": settings("two")}, ""},
		"a pin": {map[string]string{"root/pinned.yaml": appAt("pinned", "x: y", "v2")},
			"1 pinned released [], 1 root released [], unrendered pinned: only the checked-out files are at hand"},
		"a new app": {map[string]string{"root/mail.yaml": appAt("mail", "depends-on: web", "main"), "mail/a.yaml": settings("one")},
			"1 mail added [], 1 root released [], +{web mail}"},
		"a removed app and edge": {map[string]string{"root/db.yaml": "", "root/web.yaml": appAt("web", "x: y", "HEAD")}, "1 root released [], -db, -{db web}"},
		"a remote base": {map[string]string{"db/kustomization.yaml": "resources: [../common, 'https://127.0.0.1:1/a.yaml']"},
			"1 db released [], 2 web resynced [], unrendered db: it needs https://127.0.0.1:1/a.yaml"},
	} {
		t.Run(name, func(t *testing.T) {
			inChange(t, c.change)
			code, stdout, stderr := syncdag(t, "", strings.Fields("syncdag diff --base main --config graph.yaml -o json")...)
			var report impact.Report
			if err := json.Unmarshal([]byte(stdout), &report); err != nil || code != 0 {
				t.Fatalf("exit %d, %v: %s", code, err, stderr)
			}
			var got []string
			for _, app := range report.Apps {
				got = append(got, fmt.Sprint(app.Stage, " ", app.ID, " ", app.Action, " ", app.Gates))
			}
			got = appendEach(appendEach(appendEach(appendEach(got, "-", report.RemovedApps), "+", report.AddedEdges), "-", report.RemovedEdges), "unrendered ", report.Unrendered)
			if summary := strings.ReplaceAll(strings.Join(got, ", "), "argocd/", ""); summary != c.want {
				t.Errorf("got %q, want %q", summary, c.want)
			}
		})
	}
}

func appendEach[T any](lines []string, prefix string, values []T) []string {
	for _, value := range values {
		lines = append(lines, prefix+fmt.Sprint(value))
	}
	return lines
}

func TestDiffAsACommentKeepsTextAsText(t *testing.T) {
	inChange(t, map[string]string{"db/kustomization.yaml": "resources: [../common, 'https://127.0.0.1:1/<b>[a](b)|`']"})
	t.Chdir("db")
	_, comment, stderr := syncdag(t, "", strings.Fields("syncdag diff --base main ../root.yaml -o markdown")...)
	if !strings.Contains(comment, "| 2 | argocd/web | resynced | it follows argocd/db |") || !strings.Contains(comment, "```mermaid\nflowchart") ||
		!strings.Contains(comment, "&#60;b&#62;&#91;a") {
		t.Errorf("got\n%s%s", comment, stderr)
	}
	if code, _, stderr := syncdag(t, "", strings.Fields("syncdag diff --base nowhere")...); code != exitBadInput || !strings.Contains(stderr, "Fetch that branch") {
		t.Errorf("exit %d: %s", code, stderr)
	}
}

func TestCommandsThatActKeepToTheNamedApps(t *testing.T) {
	inChange(t, nil)
	_, named, stderr := syncdag(t, "", strings.Fields("syncdag generate root.yaml")...)
	if strings.Contains(named, "name: app, value: argocd/web") || !strings.Contains(stderr, "left out: argocd/db, argocd/pinned, argocd/web") {
		t.Errorf("got\n%s%s", named, stderr)
	}
	if _, followed, _ := syncdag(t, "", strings.Fields("syncdag generate root.yaml --follow")...); !strings.Contains(followed, "name: app, value: argocd/web") {
		t.Errorf("with --follow, got\n%s", followed)
	}
}
