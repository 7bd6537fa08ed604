package manifest

import (
	"errors"
	"fmt"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// Kustomize, templates, YAML and globs can all panic on odd input. Each piece of work on one
// file or source runs under a guard, so that it fails alone, in whichever goroutine.

// guarded returns a panic of the work as an error.
func guarded(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = errors.New("a library crashed on it: " + argoapi.OneLine(fmt.Sprint(cause)))
		}
	}()
	return work()
}

// guard notes a panic of the work as a fault of the file.
func (c *content) guard(place ordering.Place, work func()) {
	err := guarded(func() error {
		work()
		return nil
	})
	if err != nil {
		c.notWhole = true
		c.fault(FaultBadManifest, place, "cannot be read whole: "+err.Error(), "Look for a mistake in it or in the files that it names, or skip it with --exclude.")
	}
}

// guardedContent returns what read does, or else content with only the fault.
func (r *reader) guardedContent(place ordering.Place, read func() *content) *content {
	c := r.newContent("")
	c.guard(place, func() { c = read() })
	return c
}
