package fleet

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Cluster is one of a ring's, with what it runs.
type Cluster struct {
	// Name is what people call it, and Destination what its apps do.
	Name        string `json:"name"`
	Destination string `json:"destination"`
	Ring        string `json:"ring"`
	// State is that of its worst app.
	State State `json:"state"`
	Apps  []App `json:"apps"`
}

// App is an add-on on one cluster.
type App struct {
	Name  string `json:"name"`
	AddOn string `json:"addOn"`
	// Version has the revisions that it runs, shortened. It is empty before the first sync.
	Version string `json:"version"`
	State   State  `json:"state"`
	// FailedVersion is another version that has failed, and may have been applied in part.
	FailedVersion string `json:"failedVersion,omitempty"`
}

func appOf(record *v1alpha1.AppStatus) App {
	app := App{Name: record.Name, AddOn: record.AddOn, Version: running(record), State: StateOf(record)}
	if app.State == Failed && record.Failure != nil && record.Failure.Revision != app.Version {
		app.FailedVersion = record.Failure.Revision
	}
	return app
}

func (a App) cell() string {
	version := cmp.Or(a.Version, "none")
	switch {
	case a.FailedVersion != "":
		return version + " (failed: " + a.FailedVersion + ")"
	case a.State != Released:
		return version + " (" + word(a.State) + ")"
	}
	return version
}

// ByCluster returns the ring's clusters, sorted by name.
func (r Ring) ByCluster() (clusters []Cluster) {
	byName := map[string]Cluster{}
	for _, addOn := range slices.Sorted(maps.Keys(r.AddOns)) {
		for _, record := range r.AddOns[addOn] {
			cluster, isKnown := byName[record.ClusterTitle()]
			if !isKnown {
				cluster = Cluster{Name: record.ClusterTitle(), Destination: record.Cluster, Ring: r.Name, State: Released}
			}
			app := appOf(record)
			if slices.Index(States, app.State) < slices.Index(States, cluster.State) {
				cluster.State = app.State
			}
			cluster.Apps = append(cluster.Apps, app)
			byName[cluster.Name] = cluster
		}
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		clusters = append(clusters, byName[name])
	}
	return clusters
}

// Cell has the version of an add-on, and its state unless that is Released.
func (c Cluster) Cell(addOn string) string {
	var parts []string
	for _, app := range c.Apps {
		if app.AddOn == addOn && !slices.Contains(parts, app.cell()) {
			parts = append(parts, app.cell())
		}
	}
	return cmp.Or(strings.Join(parts, "; "), "-")
}

// Clusters returns those of all the rings, in the rings' order.
func Clusters(rings []Ring) (clusters []Cluster) {
	for _, ring := range rings {
		clusters = append(clusters, ring.ByCluster()...)
	}
	return clusters
}
