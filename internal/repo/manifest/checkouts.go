package manifest

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/repo/git"
)

// checkouts are the folders that stand for repositories.
type checkouts struct {
	// roots holds each one's top folder, by argoapi.Repository.
	roots map[string]origin
	// readable are the folders that rendering may read: the checkouts, and what the user named.
	readable []origin
	// given holds the repositories whose folder the user has named, and commits what each top folder has checked out.
	given   map[string]bool
	commits map[string]string
}

// Checkout returns the top folder of the git checkout that holds a folder, or "", and the URLs of its remotes.
func Checkout(ctx context.Context, folder string) (top string, urls []string) {
	top, err := git.Run(ctx, folder, nil, "rev-parse", "--show-toplevel")
	if err != nil || top == "" {
		return "", nil
	}
	remotes, _ := git.Run(ctx, folder, nil, "config", "--get-regexp", `^remote\..*\.url$`) // it fails where there is none
	for line := range strings.Lines(remotes) {
		_, url, _ := strings.Cut(strings.TrimSpace(line), " ")
		urls = append(urls, url)
	}
	return filepath.FromSlash(top), append(urls, "file://"+top)
}

func findCheckouts(ctx context.Context, paths []string, repos map[string]string) (*checkouts, ordering.Faults) {
	c, asked := &checkouts{roots: map[string]origin{}, given: map[string]bool{}, commits: map[string]string{}}, map[string]bool{}
	for _, name := range paths {
		if name == "-" {
			name = "."
		} else if !isFolder(name) {
			name = filepath.Dir(name)
		}
		folder, err := resolve(name)
		if err != nil || asked[folder] {
			continue // the scan reports a missing path
		}
		asked[folder] = true
		named := origin{filepath.Clean(name), folder}
		top, urls := Checkout(ctx, folder)
		if top == "" {
			// With no checkout to keep to, a kustomization's bases can be anywhere.
			top = filepath.VolumeName(folder) + string(filepath.Separator)
		}
		c.readable = append(c.readable, named.beside(top))
		for _, url := range urls {
			c.roots[argoapi.Repository(url)] = named.beside(top)
		}
	}
	var faults ordering.Faults
	for _, url := range slices.Sorted(maps.Keys(repos)) {
		folder, err := resolve(repos[url])
		if err != nil || !isFolder(folder) {
			faults = append(faults, ordering.Fault{Name: FaultUnreadable, Place: ordering.Place{File: repos[url]},
				Cause: "is not a folder, so it cannot stand for " + url, Remedy: "Write --repo URL=FOLDER."})
			continue
		}
		root := origin{filepath.Clean(repos[url]), folder}
		c.roots[argoapi.Repository(url)], c.readable = root, append(c.readable, root)
		c.given[argoapi.Repository(url)] = true
	}
	for _, root := range c.roots {
		if _, asked := c.commits[root.path]; !asked {
			c.commits[root.path], _ = git.Run(ctx, root.path, nil, "rev-parse", "--verify", "HEAD") // a plain folder has none
		}
	}
	return c, faults
}

func (c *checkouts) of(url string) (origin, bool) {
	root, found := c.roots[argoapi.Repository(url)]
	return root, found
}

var errOutside = errors.New("leads outside the checkout")

// confine returns where a path leads, unless that is outside every checkout.
func (c *checkouts) confine(path string) (string, error) {
	target, err := filepath.EvalSymlinks(path)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(c.readable, func(root origin) bool { return within(root.path, target) }) {
		return "", fmt.Errorf("%s %w", filepath.Base(path), errOutside)
	}
	return target, nil
}

// read returns a file that is inside a checkout, as it is.
func (c *checkouts) read(path string) ([]byte, error) {
	target, err := c.confine(path)
	if err != nil {
		return nil, err
	}
	switch info, err := os.Stat(target); {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is no plain file", filepath.Base(path))
	case info.Size() > mostFileBytes:
		return nil, overLimit(fmt.Sprintf("%s is larger than the limit of %d MiB", filepath.Base(path), mostFileBytes>>20))
	}
	return os.ReadFile(target)
}

// isRoot reports whether a folder is the top of a checkout.
func (c *checkouts) isRoot(folder string) bool {
	return slices.ContainsFunc(c.readable, func(root origin) bool { return root.path == folder })
}

// placeOf returns a file's path from the top of its checkout.
func (c *checkouts) placeOf(file string) string {
	place := file
	for _, root := range c.readable {
		if relative, err := filepath.Rel(root.path, file); err == nil && filepath.IsLocal(relative) && len(relative) < len(place) {
			place = relative
		}
	}
	return place
}
