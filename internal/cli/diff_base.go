package cli

import (
	"context"
	"os"
	"path/filepath"

	"github.com/syncdag/syncdag/internal/repo/impact"
)

// baseCopy is the base of a change, written to a folder. It finds there what the user has named in the checkout.
type baseCopy struct {
	// top is the checkout, here the working folder, and folder the copy.
	top, here, folder string
	oldNames          map[string]string
}

func copyBase(ctx context.Context, base impact.Base, top, folder string) (baseCopy, error) {
	copied := baseCopy{top: top, folder: folder}
	here, err := os.Getwd()
	if err != nil {
		return copied, err
	}
	if copied.here, err = filepath.EvalSymlinks(here); err != nil {
		return copied, err
	}
	if copied.oldNames, err = base.OldNames(ctx, top); err != nil {
		return copied, err
	}
	return copied, base.WriteTo(ctx, top, folder)
}

// pathOf gives a renamed file its old name, and leaves a path outside the checkout where it is.
func (b baseCopy) pathOf(path string) string {
	if !filepath.IsAbs(path) {
		path = filepath.Join(b.here, path)
	}
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	inside, err := filepath.Rel(b.top, path)
	if err != nil || !filepath.IsLocal(inside) {
		return path
	}
	if oldName, wasRenamed := b.oldNames[filepath.ToSlash(inside)]; wasRenamed {
		inside = oldName
	}
	return filepath.Join(b.folder, inside)
}

func (b baseCopy) has(path string) bool {
	_, err := os.Stat(b.pathOf(path))
	return err == nil && path != ""
}

// existing drops what the change adds, and names the rest from the copy of the working folder.
func (b baseCopy) existing(paths []string) (found []string) {
	for _, path := range paths {
		if b.has(path) {
			relative, _ := filepath.Rel(b.pathOf(b.here), b.pathOf(path)) // both are absolute
			found = append(found, relative)
		}
	}
	return found
}
