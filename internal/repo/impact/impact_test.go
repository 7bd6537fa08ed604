package impact

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/repo/manifest"
)

// reading is a repository of apps, each "name content dependency", separated by semicolons. The dependency may be left out.
func reading(t *testing.T, apps, spec string) Reading {
	t.Helper()
	const url = "https://git.example.com/deploy.git"
	folder := t.TempDir()
	write := func(name, content string) {
		path := filepath.Join(folder, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o750); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for app := range strings.SplitSeq(apps, ";") {
		words := append(strings.Fields(app), "")
		write(words[0]+"/settings.yaml", "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: settings}\ndata: {a: "+words[1]+"}")
		write("apps/"+words[0]+".yaml", fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: %s, annotations: {argocd.argoproj.io/depends-on: %q}}
spec: {source: {repoURL: %q, targetRevision: main, path: %[1]s}}`, words[0], words[2], url))
	}
	read := manifest.Read(t.Context(), []string{filepath.Join(folder, "apps")}, manifest.Options{Selection: manifest.Reached, Repos: map[string]string{url: folder}})
	rules := ordertest.Rules(t, spec)
	order, faults := read.Order(rules)
	if faults.Err() != nil {
		t.Fatal(faults)
	}
	return Reading{Result: read, Order: order, Rules: rules}
}

func TestAReportHasWhatWillSyncAndWhatBecomesOfTheOrder(t *testing.T) {
	const before = "db one; web one db; shop one web"
	for _, c := range []struct{ after, spec, want string }{
		{before, "", "[] removed [] edges +[] -[]"},
		{"db one; web two db; shop one web", "", "[1 web released 2 shop resynced] removed [] edges +[] -[]"},
		{"db two; web one db; shop one web", "resync: Never", "[1 db released] removed [] edges +[] -[]"},
		{before, "trigger: AnyRevision", "[1 db resynced 2 web resynced 3 shop resynced] removed [] edges +[] -[]"},
		{"db one; web one db; cache one db", "", "[1 cache added] removed [shop] edges +[{db cache}] -[{web shop}]"},
		{"db one; web one db; shop one db", "", "[] removed [] edges +[] -[{web shop}]"},
	} {
		report, err := Assess(t.Context(), Base{Branch: "main"}, nil, reading(t, before, c.spec), reading(t, c.after, c.spec))
		if err != nil {
			t.Fatal(err)
		}
		var apps []string
		for _, app := range report.Apps {
			apps = append(apps, fmt.Sprint(app.Stage, " ", app.ID, " ", app.Action))
		}
		got := fmt.Sprintf("%v removed %v edges +%v -%v", apps, report.RemovedApps, report.AddedEdges, report.RemovedEdges)
		if got = strings.ReplaceAll(got, "argocd/", ""); got != c.want {
			t.Errorf("%s with %q:\n got %s\nwant %s", c.after, c.spec, got, c.want)
		}
	}
}

func TestAnInterruptedAssessmentIsNoAnswer(t *testing.T) {
	before, after := reading(t, "db one; web one db", ""), reading(t, "db two; web one db", "")
	interrupted, interrupt := context.WithCancel(t.Context())
	interrupt()
	if report, err := Assess(interrupted, Base{Branch: "main"}, nil, before, after); err == nil {
		t.Errorf("got %s", report.Text())
	}
}
