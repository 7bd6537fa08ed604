package parity

import (
	"reflect"
	"testing"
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
