package manifest

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
)

// listed names more than ordering.Some does, as each of these may need looking at.
func listed(names []string) string {
	const shown = 20
	if len(names) <= shown {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
}

// otherRepositories names each repository that is not at hand.
func (a *assembly) otherRepositories() (faults ordering.Faults) {
	for _, url := range slices.Sorted(maps.Keys(a.foreign)) {
		var apps []string
		for _, o := range a.foreign[url] {
			apps = append(apps, o.id())
		}
		if apps = slices.Compact(slices.Sorted(slices.Values(apps))); apps != nil {
			faults = append(faults, ordering.Fault{Name: FaultNotFollowed, Warning: true, Apps: apps,
				Cause:  fmt.Sprintf("%s is no remote of this checkout, so any Applications in the sources of %s are missing", url, ordering.Some(apps)),
				Remedy: repoRemedy(url)})
		}
	}
	return faults
}

func repoRemedy(url string) string {
	return fmt.Sprintf("Pass `--repo %s`, with the top folder of a clone of it.", quoted(url+"=FOLDER"))
}

// otherRevisions names the parents that follow another revision than most sources in their repository, as all are read from one folder.
func (a *assembly) otherRevisions() (faults ordering.Faults) {
	counts := map[string]map[string]int{}
	for _, c := range a.sources {
		if c.repository != "" {
			if counts[c.repository] == nil {
				counts[c.repository] = map[string]int{}
			}
			counts[c.repository][c.revision]++
		}
	}
	for _, c := range a.sources {
		if c.repository == "" || len(c.objects) == 0 {
			continue
		}
		if usual := commonest(counts[c.repository]); !sameBranch(usual, c.revision) {
			faults = append(faults, ordering.Fault{Name: FaultNotFollowed, Warning: true, Place: c.owner.place(), Apps: []string{c.owner.id()},
				Cause:  fmt.Sprintf("%s is at %s and most apps at %s, but the children of all were read from the files as they are here", c.owner.id(), c.revision, usual),
				Remedy: "Check " + c.revision + " out to see its own children, or use --live."})
		}
	}
	return faults
}

// defaultBranches are the usual names of a repository's HEAD, which only its server knows.
var defaultBranches = []string{"", "HEAD", "main", "master"}

func sameBranch(a, b string) bool {
	a, b = strings.TrimPrefix(a, "refs/heads/"), strings.TrimPrefix(b, "refs/heads/")
	isHead := func(name string) bool { return name == "" || name == "HEAD" }
	return a == b || isHead(a) && slices.Contains(defaultBranches, b) || isHead(b) && slices.Contains(defaultBranches, a)
}

func commonest(counts map[string]int) (name string) {
	for _, candidate := range slices.Sorted(maps.Keys(counts)) {
		if counts[candidate] > counts[name] {
			name = candidate
		}
	}
	return name
}

// unnamedApps names the apps that a command which acts has found, and does not take.
func (a *assembly) unnamedApps() ordering.Faults {
	var apps []string
	for _, app := range a.Apps {
		if app.LeftOut {
			apps = append(apps, argoapi.ID(app.Namespace, app.Name))
		}
	}
	if apps == nil {
		return nil
	}
	slices.Sort(apps)
	return ordering.Faults{{Name: FaultLeftOut, Warning: true,
		Cause: "these are managed by the named apps, but are not in the named files, so they are left out: " + listed(apps), Remedy: "Pass --follow to take them too."}}
}
