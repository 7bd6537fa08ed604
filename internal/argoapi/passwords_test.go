package argoapi

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestAMessageKeepsNoPasswordAndNothingUnprintable(t *testing.T) {
	for message, want := range map[string]string{
		`Get "https://ci:hunter2@git.example.com/a.git/info": EOF`:                              `Get "https://git.example.com/a.git/info": EOF`,
		"HTTPS://token@git.example.com/a and oci://u:p@ss@host/b":                               "HTTPS://git.example.com/a and oci://host/b",
		"ssh://git@git.example.com:22/a, git@git.example.com:a":                                 "ssh://git@git.example.com:22/a, git@git.example.com:a",
		"https://registry.example.com/a@sha256:1 for a@example.com":                             "https://registry.example.com/a@sha256:1 for a@example.com",
		"`helm template . --set a=b c --set db.password=x` failed y` failed exit status 1: bad": "`helm template …` failed exit status 1: bad",
		"`/tools/kustomize_5 edit add annotation token:abc` failed":                             "`/tools/kustomize_5 edit …` failed",
		"\x1b[1;31mnaïve\x1b[0m\a test\x7f\n failed":                                            "naïve test failed",
	} {
		if got := OneLine(message); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestAStoredSourceGetsItsPasswordBackFromTheApp(t *testing.T) {
	withPath := func(path string) *Application {
		app := &Application{}
		if err := json.Unmarshal([]byte(`{"spec":{"source":{"repoURL":"https://ci:hunter2@example.com/a","path":"`+path+`","unknown":1}}}`), app); err != nil {
			t.Fatal(err)
		}
		return app
	}
	earlier, now := withPath("earlier"), withPath("now")
	stored := earlier.Sources()[0].WithoutPassword()
	if text, err := json.Marshal(stored); err != nil || strings.Contains(string(text), "hunter2") {
		t.Errorf("it is stored as %s %v", text, err)
	}
	if restored := now.WithSources([]Source{stored}, earlier.SpecHash()); restored == nil || restored.Sources()[0].RepoURL != earlier.Sources()[0].RepoURL {
		t.Errorf("it comes back as %+v", restored)
	}
}

func TestArgoCDsWordsLoseTheCredentialsAmongInlineValues(t *testing.T) {
	const message = `'hunter2' is not valid; secret "db-login" not found; image 1.2.3-rc`
	for _, fields := range []string{
		`"helm":{"parameters":[{"name":"db.password","value":"hunter2"},{"name":"image.tag","value":"1.2.3-rc"}]}`,
		`"helm":{"valuesObject":{"db":{"apiKey":"hunter2","existingSecret":"db-login"}}}`,
		`"helm":{"valuesObject":{"env":[{"name":"API_TOKEN","value":"hunter2"}]}}`,
		`"helm":{"values":"db:\n  password: hunter2\n  secretName: db-login\n"}`,
		`"plugin":{"env":[{"name":"VAULT_TOKEN","value":"hunter2"}]}`,
	} {
		var source Source
		if err := json.Unmarshal([]byte("{"+fields+"}"), &source); err != nil {
			t.Fatal(err)
		}
		unrendered := &Application{Spec: Spec{Source: &source}, Status: Status{Conditions: []Condition{{"ComparisonError", message}}}}
		ours := &OperationState{Message: message, Operation: Operation{Sync: SyncOperation{Sources: []Source{source}}}}
		byHand := &OperationState{Message: message, SyncResult: &SyncResult{Source: source}}
		for _, text := range []string{unrendered.NotReady(Accept{}), ours.Cause(), byHand.Cause()} {
			if !strings.HasSuffix(text, strings.Replace(message, "hunter2", "******", 1)) {
				t.Errorf("%s: %s", fields, text)
			}
		}
	}
}
