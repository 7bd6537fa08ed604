package sim

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
)

// Ring declares one. Its gates are as an app's.
type Ring struct {
	Name         string
	Before, Gate Gates
	// AtOnce is its maxUpdate, or 0, and Budget its maxFailures.
	AtOnce, Budget int
}

func parseRing(name string, settings []string) (ring Ring, err error) {
	ring.Name = name
	for _, setting := range settings {
		switch key, value, _ := strings.Cut(setting, "="); key {
		case "before":
			ring.Before = Gates(value)
		case "gate":
			ring.Gate = Gates(value)
		case "max":
			ring.AtOnce, err = strconv.Atoi(value)
		case "budget":
			ring.Budget, err = strconv.Atoi(value)
		default:
			err = fmt.Errorf("a ring has no %q", key)
		}
	}
	return ring, err
}

func (r Ring) String() string {
	words := []string{"ring", r.Name, "before=" + string(r.Before), "gate=" + string(r.Gate), fmt.Sprint("max=", r.AtOnce), fmt.Sprint("budget=", r.Budget)}
	return strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, "=") || strings.HasSuffix(word, "=0") }), " ")
}

func (w *world) declareFleet(spec *v1alpha1.AppGraphSpec) {
	spec.OnFailure = v1alpha1.OnFailure(w.truth.fleet.onFailure)
	for _, ring := range w.script.Rings {
		declared := v1alpha1.Ring{Name: ring.Name, Before: callsOf(ring.Before, 0, false), After: callsOf(ring.Gate, 0, false), MaxFailures: ring.Budget}
		declared.Apps.Selector = &metav1.LabelSelector{MatchLabels: map[string]string{"ring": ring.Name}}
		if ring.AtOnce > 0 {
			declared.MaxUpdate = ptr.To(intstr.FromInt(ring.AtOnce))
		}
		spec.Rings = append(spec.Rings, declared)
	}
	for _, cluster := range sortedKeys(w.truth.fleet.skipped) {
		spec.Skip = append(spec.Skip, v1alpha1.Skip{Cluster: cluster, Reason: "away"})
	}
}

// refused is what a client says of a cluster that is away, and forbidden what one says that has withdrawn Argo CD's rights.
const (
	refused   = "dial tcp 127.0.0.1:1: connect: connection refused"
	forbidden = "deployments.apps is forbidden"
)

// outage is how Argo CD meets a lost cluster. Its syncs fail. Once its cache of the cluster has gone too, so do its comparisons.
type outage struct {
	blind, forbids bool
	// byRelease means that a ring has given the cluster what cut it off.
	byRelease bool
}

func (o *outage) message() string {
	if o.forbids {
		return forbidden
	}
	return refused
}

// cutOff is what the flaw cut does as it is applied, as a bad network plugin would. Once git is mended, people keep the clusters up.
func (a *argoApp) cutOff() {
	app := a.truth.app(a.name)
	if isMended := a.git.at(a.git.last(), a.name).flaw != "cut"; !isMended && app.Cluster != "" {
		a.setOutage(app.Cluster, &outage{byRelease: app.ours && app.inOrder})
	}
}

func (a *argoApp) outage() *outage { return a.truth.fleet.outages[a.truth.app(a.name).Cluster] }

func (w *world) setOutage(cluster string, state *outage) {
	w.truth.fleet.outages[cluster] = state
	for _, app := range w.script.Apps {
		for _, a := range w.applicationsOf(app.Name) {
			if app.Cluster == cluster && state != nil && state.blind {
				a.compare(w.lag(time.Second), false)
			}
		}
	}
}

func (w *world) skipCluster(cluster string, skipped bool) {
	w.truth.setSkipped(cluster, skipped)
	w.declareGraph()
}

// undo asks for a rollback of all apps, or of those named. A name that starts with "ring:" is a ring's.
func (w *world) undo(names []string) {
	request := v1alpha1.Request{Rollback: &v1alpha1.Rollback{}}
	for _, name := range names {
		if ring, isRing := strings.CutPrefix(name, v1alpha1.RingPrefix); isRing {
			request.Rollback.Rings = append(request.Rollback.Rings, ring)
		} else {
			request.Apps = append(request.Apps, w.id(name))
		}
	}
	w.ask(request)
}

// revertLast makes a commit that undoes the last one.
func (w *world) revertLast() {
	if last := w.git.last(); last > 1 {
		before := w.git[last-1]
		w.push(w.orAll(nil), func(next commit) { maps.Copy(next.apps, before.apps) })
	}
}

// mendFleet is a part of mend.
func (w *world) mendFleet() {
	clear(w.truth.fleet.outages)
	for cluster := range w.truth.fleet.skipped {
		w.truth.setSkipped(cluster, false)
	}
}

// awaitApplied lets time pass until the app has the last commit, or for a minute.
func (w *world) awaitApplied(name string) {
	end := w.now.Add(time.Minute)
	for running := true; running && !w.failed() && w.truth.app(name).content != w.git.at(w.git.last(), name); {
		running = w.step(end)
	}
}
