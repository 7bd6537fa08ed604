package parity

import (
	"reflect"
	"slices"
	"testing"

	"sigs.k8s.io/yaml"
)

func TestAScriptReadsBackAsItWasDrawn(t *testing.T) {
	for seed := range uint64(50) {
		script := Draw(seed)
		if read, err := Parse(script.String()); err != nil || !reflect.DeepEqual(read, script) {
			t.Errorf("seed %d: %v\n%s", seed, err, read)
		}
	}
}

func TestShrinkKeepsOnlyWhatAFailureNeeds(t *testing.T) {
	script, _ := Parse("app a\napp b\nadd a job j\nadd b claim c\npush\nremove j")
	hasClaim := func(script Script) bool {
		repository := NewRepository()
		for _, step := range script {
			repository.Apply(step)
		}
		return repository.Resources["c"].Kind == Claim
	}
	if got := Shrink(script, hasClaim).String(); got != "app b\nadd b claim c\n" {
		t.Errorf("got:\n%s", got)
	}
}

func TestScriptsDrawEveryShapeAsValidYAML(t *testing.T) {
	var all Script
	for seed := range uint64(20) {
		script, repository := DrawAcrossNamespaces(seed), NewRepository()
		all = append(all, script...)
		for _, step := range script[:slices.IndexFunc(script, func(step Step) bool { return step[0] == Push })] {
			repository.Apply(step)
		}
		for path, text := range repository.Files() {
			if _, err := yaml.YAMLToJSONStrict([]byte(text)); err != nil {
				t.Errorf("seed %d, %s: %v\n%s", seed, path, err, text)
			}
		}
		if Draw(seed).Has("elsewhere") {
			t.Errorf("seed %d needs a stack with a further namespace", seed)
		}
	}
	for _, shape := range []string{"helm", "values", "range", "kustomize", "set", "migration", "waves", "option=ServerSideApply", "elsewhere"} {
		if !all.Has(shape) {
			t.Errorf("no script has %s", shape)
		}
	}
}
