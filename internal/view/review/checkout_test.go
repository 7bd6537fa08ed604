package review

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/internal/repo/git"
)

// repository makes a commit in which each file has 1 for VERSION, and then ones with 2 and 3. The working tree has 4.
func repository(t *testing.T, files map[string]string) (folder string, commits []string) {
	folder = t.TempDir()
	run := func(args ...string) string {
		out, err := git.Run(t.Context(), folder, nil, args...)
		if err != nil {
			t.Fatal(err)
		}
		return out
	}
	run("init")
	for version := 1; ; version++ {
		for name, content := range files {
			path := filepath.Join(folder, name)
			_ = os.MkdirAll(filepath.Dir(path), 0o750)
			if err := os.WriteFile(path, []byte(strings.ReplaceAll(content, "VERSION", fmt.Sprint(version))), 0o600); err != nil {
				t.Fatal(err)
			}
		}
		if version == 4 {
			return folder, commits
		}
		run("add", ".")
		run("-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false", "commit", "-m", fmt.Sprint("Version ", version))
		commits = append(commits, run("rev-parse", "HEAD"))
	}
}

func TestACheckoutShowsCommitsAndManifests(t *testing.T) {
	folder, commits := repository(t, map[string]string{
		"web/pod.yaml":              "apiVersion: v1\nkind: Pod\nmetadata: {name: web}\nspec: {containers: [{name: web, image: 'web:VERSION'}]}",
		"web/kustomization.yaml":    "resources: [pod.yaml]\nsecretGenerator: [{name: keys, literals: [a=hunterVERSION], options: {disableNameSuffixHash: true}}]",
		"db/job.yaml":               "kind: Job\nmetadata: {name: migrate, annotations: {argocd.argoproj.io/hook: PreSync}}\nspec: {image: 'db:VERSION'}",
		"broken/kustomization.yaml": "resources: [vVERSION.yaml]",
		"broken/v1.yaml":            "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}",
		"remote/kustomization.yaml": "resources: [../web, 'https://127.0.0.1:1/base']",
		"values.yaml":               "{image: {tag: vVERSION}, auth: {token: hunterVERSION}, extraSecrets: {a: hunterVERSION}}",
	})
	named := strings.NewReplacer("C1", commits[0], "C2", commits[1], "C3", commits[2])
	for name, c := range map[string]struct {
		sources, released, offered string
		want                       []string
	}{
		"an overlay, as it was committed": {"{GIT, path: web}", "C1", "C3", []string{"Version 3 (test)", "Version 2 (test)",
			"image web:1 → web:3, in Pod web", "Secret keys is changed", "data.a: changed (hidden)", "NOT Version 1", "NOT not shown"}},
		"each source at its own revision, hooks too": {"{GIT, path: web}, {GIT, path: db}", "C1, C1", "C2, C3",
			[]string{"image db:1 → db:3, in Job migrate", "image web:1 → web:2"}},
		"a source that catches up with another": {"{GIT, path: web}, {GIT, path: db}", "C1, C2", "C2, C2", []string{"Version 2", "image web:1 → web:2"}},
		"a branch that was reset":               {"{GIT, path: web}", "C2", "C1", []string{"takes back commit", "Version 2", "image web:2 → web:1"}},
		"a first deployment":                    {"{GIT, path: web}", "", "C1", []string{"image (none) → web:1", "Pod web is added", "NOT not shown"}},
		"a registry's chart with values in git": {"{CHART, helm: {valueFiles: [$values/values.yaml]}}, {GIT, ref: values}", "1.0.0, C1", "1.0.0, C2", []string{
			"Version 2", "changed in its chart's values", "auth.token: changed (hidden)", "image.tag: v1 → v2",
			"not shown: the manifests of shop: it is in a registry", "NOT the same", "NOT hunter"}},
		"what does not render is not taken for removed": {"{GIT, path: broken}", "C1", "C2",
			[]string{"not shown: the manifests of git.example.com/shop broken", "v2.yaml does not exist", "NOT is removed", "NOT the same", "NOT syncdag-review"}},
		"a remote base": {"{GIT, path: remote}", "C1", "C2", []string{"image web:1 → web:2", "it needs https://127.0.0.1:1/base"}},
		"a commit that is not fetched": {"{GIT, path: web}", "C1", "$4",
			[]string{"commit 4444444\n", "this checkout lacks 4444444; run `git fetch`", "NOT is removed", "NOT the same"}},
	} {
		t.Run(name, func(t *testing.T) {
			s := shop()
			s.releases, s.apps[1] = nil, "prod spec: {sources: ["+c.sources+"]}"
			s.records[1] = named.Replace("name: argocd/prod, approval: {release: 4, askedFor: [" + c.offered + "]}")
			if c.released != "" {
				s.records[1] += named.Replace(", revisions: [" + c.released + "]")
			}
			found := s.review(t)
			found.AddCheckout(t.Context(), filepath.Join(folder, "web"))
			wantLines(t, found.Lines(), c.want...)
		})
	}
}

func TestOutsideACheckoutAReviewSaysWhatItLacks(t *testing.T) {
	found := shop().review(t)
	found.AddCheckout(t.Context(), t.TempDir())
	wantLines(t, found.Lines(), "commit 4444444", "not shown: commit messages and how the manifests differ")
}
