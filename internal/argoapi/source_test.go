package argoapi

import (
	"encoding/json"
	"strings"
	"testing"

	"sigs.k8s.io/yaml"
)

func appWith(t *testing.T, spec string) *Application {
	t.Helper()
	app := &Application{}
	if err := yaml.Unmarshal([]byte("spec: {"+spec+"}"), app); err != nil {
		t.Fatal(err)
	}
	return app
}

func TestOnlySourcesThatResolveAlikeShareACommit(t *testing.T) {
	branch := func(fields string) string {
		return appWith(t, "source: {targetRevision: 1.*, "+fields+"}").Sources()[0].Branch()
	}
	const repo = "repoURL: https://example.com/r"
	for fields, shares := range map[string]bool{
		repo + ", path: b, ref: v, name: x, helm: {releaseName: b}, kustomize: {namePrefix: b}, plugin: {name: p}, directory: {recurse: true}": true,
		repo + `, tagPrefix: ""`:          true,
		repo + ", tagPrefix: a/":          false,
		repo + ", notInventedYet: {a: 1}": false,
		repo + ", chart: c":               false,
		"repoURL: oci://example.com/r":    false,
	} {
		if got := branch(fields) == branch(repo+", path: a"); got != shares {
			t.Errorf("%s shares a commit: %t", fields, got)
		}
	}
	if branch(repo+", tagPrefix: a/") == branch(repo+", tagPrefix: b/") || branch(repo+", tagPrefix: a/, path: x") != branch(repo+", tagPrefix: a/") {
		t.Error("the prefix alone must decide")
	}
	// Stored plans hold this key.
	if got := branch(repo); got != "example.com/r 1.*" {
		t.Errorf("got %q", got)
	}
}

func TestNullInHelmValuesIsPartOfTheSpecButNotOfTheStatus(t *testing.T) {
	with, without := appWith(t, "source: {helm: {valuesObject: {a: 1, b: {c: null}}}}"), appWith(t, "source: {helm: {valuesObject: {a: 1}}}")
	if stored, _, _ := strings.Cut(with.SpecHash(), "+"); with.SpecHash() == without.SpecHash() || stored != without.SpecHash() {
		t.Errorf("the hashes are %s and %s", with.SpecHash(), without.SpecHash())
	}
	with.Status.Sync = SyncStatus{Status: Synced, ComparedTo: ComparedTo{Source: *without.Spec.Source}}
	if !with.StatusIsCurrent() {
		t.Error("a status, which never holds a null, can never be current")
	}
}

func TestPinnedSourceSurvivesAMergePatch(t *testing.T) {
	for given, want := range map[string]string{
		`{"future":{"x":1},"helm":{"releaseName":"null","valuesObject":{"n":12345678901234567890}}}`: "",
		`{"future":{"x":1},"helm":{"values":"ignored: 1","valuesObject":{"list":[{"a":null}]}}}`:     `{"future":{"x":1},"helm":{"values":"{\"list\":[{\"a\":null}]}"}}`,
	} {
		var source Source
		if err := json.Unmarshal([]byte(given), &source); err != nil {
			t.Fatal(err)
		}
		if got, _ := json.Marshal(source.Pinned()); want == "" && string(got) != given || want != "" && string(got) != want {
			t.Errorf("%s is pinned as %s", given, got)
		}
	}
}

func TestHydratedAppIsSyncedFromItsOwnRepository(t *testing.T) {
	source := func(fields string) Source {
		return appWith(t, "sourceHydrator: {drySource: {repoURL: dry}, syncSource: {targetBranch: b, path: p"+fields+"}}").Sources()[0]
	}
	if plain, own := source(""), source(", repoURL: wet"); plain.RepoURL != "dry" || own.RepoURL != "wet" || plain.Branch() == source(", notInventedYet: x").Branch() {
		t.Errorf("got %+v and %+v", plain, own)
	}
}

func TestAppsOfOneDryBranchMustShareTheirDryCommit(t *testing.T) {
	hydrated := func(dry, commit string) *Application {
		app := appWith(t, "sourceHydrator: {drySource: {repoURL: "+dry+"}}")
		app.Status.SourceHydrator.CurrentOperation = Hydration{Phase: "Hydrated", DrySHA: commit}
		return app
	}
	apps := map[string]*Application{"a": hydrated("r", "c1"), "b": hydrated("r", "c1"), "other": hydrated("s", "c2"), "missing": nil}
	agreeing := SplitByHydration(apps)
	if apps["b"] = hydrated("r", "c2"); agreeing != nil || len(SplitByHydration(apps)) != 2 {
		t.Errorf("got %v, and then %v", agreeing, SplitByHydration(apps))
	}
}
