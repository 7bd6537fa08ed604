package manifest

import (
	"strings"
	"sync"
	"testing"
)

func TestAPanicInASourceIsItsAppsFaultForEachWhoAsks(t *testing.T) {
	result := read(t, files{"a.yaml": plain("a")}, ".")
	app, known := result.objects["argocd/a"], &sync.Map{}
	for range 2 {
		c := result.reader.once(known, "key", app, func() *content { panic("out of range") })
		if got := c.faults.Error(); !strings.HasPrefix(got, "a.yaml:1: cannot be read whole") || !strings.Contains(got, "out of range") {
			t.Errorf("got %q", got)
		}
		if !c.notWhole || c.owner != app {
			t.Error("the app is not marked as unrendered")
		}
	}
}
