package e2e

// These read repositories with no cluster. They are here because the stack has Helm.

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/syncdag/syncdag/internal/view/draw"
)

// outline writes each app as name, with "^parent" and "<predecessors" where it has them.
func (w *world) outline(graphJSON string) string {
	w.Helper()
	var picture draw.Picture
	w.must(json.Unmarshal([]byte(graphJSON), &picture))
	isJoin := map[string]bool{}
	for _, node := range picture.Nodes {
		isJoin[node.ID] = node.Join
	}
	var before func(id string) []string
	before = func(id string) (apps []string) {
		for _, edge := range picture.Edges {
			if edge.To == id && isJoin[edge.From] {
				apps = append(apps, before(edge.From)...)
			} else if edge.To == id {
				apps = append(apps, edge.From)
			}
		}
		return slices.Compact(slices.Sorted(slices.Values(apps)))
	}
	var apps []string
	for _, node := range picture.Nodes {
		if !node.Join {
			apps = append(apps, strings.TrimSuffix(strings.TrimSuffix(node.ID+"^"+node.Parent, "^")+"<"+strings.Join(before(node.ID), ","), "<"))
		}
	}
	slices.Sort(apps)
	return strings.ReplaceAll(strings.Join(apps, " "), "argocd/", "")
}

// wantSameGraph compares the graph of some files with that of the live apps that have a label.
func (w *world) wantSameGraph(files, selector string) {
	w.Helper()
	secrets := filepath.Join(w.TempDir(), "clusters.yaml")
	w.must(os.WriteFile(secrets, []byte(w.kubectl("get secrets -l argocd.argoproj.io/secret-type=cluster -o yaml")), 0o600))
	offline := w.outline(w.syncdag("graph -o json --clusters "+secrets+" "+files, 0))
	if live := w.outline(w.syncdag("graph -o json --live -l "+selector, 0)); offline != live {
		w.Errorf("the files give\n%s\nand the cluster\n%s", offline, live)
	}
}

func TestRepositoriesAreFollowedAsArgoCDDoes(t *testing.T) {
	t.Parallel()
	const family = "db^root root web^root<db"
	for _, c := range []struct {
		folder, arguments string
		// want is the outline, or empty where the input is refused. says is part of stderr, or empty where there is to be none.
		want, says string
	}{
		{"alternative-roots", ".", "", "syncdag graph root-large.yaml\n    syncdag graph root-small.yaml"},
		{"cluster-and-merge-generators", ".", "agent-east proxy-east<agent-east proxy-west<agent-east", "units/proxy-large"},
		{"default-namespace", ".", "openshift-gitops/db^openshift-gitops/root openshift-gitops/root openshift-gitops/web^openshift-gitops/root<openshift-gitops/db", ""},
		{"git-file-generator", ".", "till-north till-south", ""},
		{"helm-parent", ".", "db^root queue^root<db root web^root<queue", ""},
		{"helm-parent", "root.yaml", "db^root queue^root<db root web^root<queue", ""},
		{"kustomization-hides-root", ".", family, ""},
		{"kustomization-hides-subfolders", ".", "cache^data<db data db^data", ""},
		{"kustomize-chatter", ".", "db web<db", ""},
		{"kustomize-helmcharts", ".", "db<probe probe web<db", ""},
		{"mirror-url", ". --repo http://mirror.example.com/shop/deploy=.", "db web", ""},
		{"partial-values-file", ".", "db web", ""},
		{"piped-children-have-no-parent", "- root.yaml", family, ""},
		{"piped-children-have-no-parent", "fleet -f fleet/live.yaml", "db web<db", ""},
		{"root-not-followed", "root.yaml", family, ""},
		{"set-apps-have-no-parent", ".", "alerts^root<cart cart^root<db db^root root", ""},
		{"templated-kind", ".", "db web<db", ""},
		{"unmanaged-files", ".", family, "no root reaches these, so their Applications are left out: apps/retired/fax.yaml"},
		{"values-of-another-chart", "values.yaml", "", "values of some other chart"},
		{"sets", "generator-template-blank.yaml", "a", ""},
		{"sets", "rolling-step-unmatched.yaml", "a b<a c", ""},
		{"sets", "selector-on-url.yaml", "a", ""},
		{"sets", "template-now.yaml", "a", ""},
		{"sets", "template-slugify.yaml", "feat-one", ""},
		{"sets", "template-numbers.yaml", "a-on-one b", ""},
		{"sets", "template-yaml-booleans.yaml", "b", ""},
	} {
		t.Run(c.folder, func(t *testing.T) {
			w := newWorld(t)
			w.must(os.CopyFS(w.repo.Dir, os.DirFS(filepath.Join("testdata", "repositories", c.folder))))
			_, err := w.repo.Git("remote", "add", "origin", "https://git.example.com/shop/deploy.git")
			w.must(err)
			command := cluster.Command("syncdag", strings.Fields("graph -o json "+c.arguments)...)
			var stderr strings.Builder
			if command.Dir, command.Stderr = w.repo.Dir, &stderr; strings.HasPrefix(c.arguments, "- ") {
				chart := filepath.Join(w.repo.Dir, "fleet")
				command.Stdin = strings.NewReader(w.tool("helm", "template", chart, "-f", filepath.Join(chart, "live.yaml")))
			}
			got := ""
			if out, err := command.Output(); err == nil {
				got = w.outline(string(out))
			}
			if got != c.want || !strings.Contains(stderr.String(), c.says) || c.says == "" && stderr.Len() > 0 {
				t.Errorf("graph %s: got %q and %q, want %q and %q", c.arguments, got, &stderr, c.want, c.says)
			}
		})
	}
}

// BenchmarkFollow reads a root whose children each have a chart, or each a kustomization, that makes one more app.
func BenchmarkFollow(b *testing.B) {
	for _, kind := range []struct{ tool, verb, marker, content, child string }{
		{"helm", "template", "Chart.yaml", "{apiVersion: v2, name: c, version: 1.0.0}", "templates/child.yaml"},
		{"kustomize", "build", "kustomization.yaml", "resources: [child.yaml]", "child.yaml"},
	} {
		for _, count := range []int{100, 1000} {
			b.Run(fmt.Sprint(kind.tool, "/", count), func(b *testing.B) {
				w := newWorld(b)
				declare := func(file, name string) {
					w.apps[name] = &app{}
					w.write(file, w.manifest(name))
				}
				declare("root.yaml", "root")
				var each []*exec.Cmd
				for i := range count {
					name := fmt.Sprint("s", i)
					declare("root/"+name+".yaml", name)
					declare(name+"/"+kind.child, name+"-child")
					w.write(name+"/"+kind.marker, kind.content)
					each = append(each, cluster.Command(kind.tool, kind.verb, filepath.Join(w.repo.Dir, name)))
				}
				for b.Loop() {
					start := time.Now()
					w.syncdag("graph "+filepath.Join(w.repo.Dir, "root.yaml"), 0, fmt.Sprint(2*count+1, " apps"))
					b.ReportMetric(time.Since(start).Seconds(), "s-syncdag")
					start = time.Now()
					for _, command := range each[:100] {
						w.must(command.Run())
					}
					b.ReportMetric(time.Since(start).Seconds(), "s-for-100-in-turn")
				}
			})
		}
	}
}
