package e2e

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/test/stack"
)

// fleetWorld has each add-on on each cluster, from one ApplicationSet for each add-on. The app and the workload of a on c1 are "a-c1".
type fleetWorld struct {
	*world
	addOns   []string
	clusters map[string]*stack.Cluster
	ringOf   map[string]string
	// notes are each add-on's parameter in its set.
	notes map[string]string
}

// newFleet takes add-ons as newWorld takes apps, and clusters as "name:ring".
func newFleet(tb testing.TB, addOns []string, clusters ...string) *fleetWorld {
	tb.Helper()
	f := &fleetWorld{world: newWorld(tb, addOns...), clusters: map[string]*stack.Cluster{}, ringOf: map[string]string{}, notes: map[string]string{}}
	f.addOns, f.names, f.edges = f.names, nil, nil
	tb.Cleanup(func() {
		for _, added := range f.clusters {
			_ = added.Restore()
			_, _ = cluster.Run("", "kubectl", "delete", "secret", "cluster-"+added.Name)
		}
	})
	for _, declaration := range clusters {
		f.addCluster(cluster, declaration)
	}
	return f
}

func (f *fleetWorld) addCluster(host *stack.Stack, declaration string) {
	f.Helper()
	name, ring, _ := strings.Cut(declaration, ":")
	added, err := cluster.AddClusterOf(host, f.full(name), "world: "+f.id+", short: "+name+", ring: "+ring)
	f.must(err)
	f.clusters[name], f.ringOf[name] = added, ring
}

// applySets has the sets generate their apps now. spec is further lines of each set's.
func (f *fleetWorld) applySets(policy, spec string) {
	f.Helper()
	var sets []string
	for _, addOn := range f.addOns {
		var dependencies []string
		for _, dependency := range f.apps[addOn].after {
			dependencies = append(dependencies, "@-"+dependency+"-{{metadata.labels.short}}")
		}
		sets = append(sets, fmt.Sprintf(`apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: @-%[1]s, namespace: argocd, labels: {world: @}}
spec:
  generators: [{clusters: {selector: {matchLabels: {world: @}}}}]
  syncPolicy: {preserveResourcesOnDeletion: true}
  %[5]s
  template:
    metadata:
      name: "@-%[1]s-{{metadata.labels.short}}"
      labels: {world: @, ring: "{{metadata.labels.ring}}"}
      annotations: {argocd.argoproj.io/depends-on: %[2]q}
    spec:
      project: @
      source: {repoURL: "$REPO", targetRevision: main, path: %[1]s, kustomize: {nameSuffix: "-{{metadata.labels.short}}", commonAnnotations: {note: %[3]q}}}
      destination: {name: "{{name}}", namespace: "{{name}}"}
      syncPolicy: %[4]s
`, addOn, strings.Join(dependencies, ","), cmp.Or(f.notes[addOn], "first"), policy, spec))
	}
	f.apply(strings.Join(sets, "---\n"))
}

// on returns the apps of some clusters, or of all.
func (f *fleetWorld) on(clusters ...string) (apps []string) {
	if clusters == nil {
		clusters = slices.Sorted(maps.Keys(f.clusters))
	}
	for _, name := range clusters {
		for _, addOn := range f.addOns {
			apps = append(apps, addOn+"-"+name)
		}
	}
	return apps
}

// ship commits a new release of every add-on, and tells Argo CD as a webhook would.
func (f *fleetWorld) ship() string {
	f.Helper()
	for _, addOn := range f.addOns {
		files, _ := filepath.Glob(filepath.Join(f.repo.Dir, addOn, "extra*.yaml"))
		resources := []string{"deployment.yaml"}
		for _, file := range files {
			resources = append(resources, filepath.Base(file))
		}
		f.write(addOn+"/kustomization.yaml", "resources: ["+strings.Join(resources, ", ")+"]")
	}
	commit := f.commit(f.addOns...)
	if f.release > 1 {
		for _, name := range f.on() {
			f.patch(name, `{"metadata":{"annotations":{"argocd.argoproj.io/refresh":"normal"}}}`)
		}
	}
	return commit
}

const heldPolicy = "{automated: {prune: true, selfHeal: true}, syncOptions: [Validate=false]}"

// adoptFleet has auto-sync deploy the first release, and then adopts that with rings, which are JSON.
func (f *fleetWorld) adoptFleet(rings string, fields ...string) {
	f.Helper()
	f.adoptFleetWith("syncdag", rings, fields...)
}

func (f *fleetWorld) adoptFleetWith(program, rings string, fields ...string) {
	f.Helper()
	f.ship()
	f.applySets(heldPolicy, "")
	f.awaitAt(1)
	for _, name := range f.on() {
		f.awaitShownReady(name)
	}
	f.tool(program, "init", "-l", "world="+f.id, "--name", f.id)
	f.Cleanup(func() { _, _ = cluster.Run("", "kubectl", "delete", "appgraph", "--wait=false", f.id) })
	f.editGraph(strings.Join(append(fields, `"rings":[`+rings+`]`), ","))
	f.tool(program, "resume", f.id)
	f.awaitCondition("@", v1alpha1.ConditionOrdered, "Ordered")
	f.awaitSettled()
}

// awaitSettled waits until the AppGraph is Ready, and its rings have a release of their own.
func (f *fleetWorld) awaitSettled() {
	f.Helper()
	f.eventually("the first release", func() bool { return f.appGraph("@").Status.LastRelease > 0 })
	f.awaitReady("@")
}

func ring(name string, fields ...string) string {
	return "{" + strings.Join(append(fields, fmt.Sprintf(`"name":%q,"apps":{"selector":{"matchLabels":{"ring":%[1]q}}}`, name)), ",") + "}"
}

func (f *fleetWorld) awaitAt(release int, clusters ...string) {
	f.Helper()
	for _, name := range f.on(clusters...) {
		f.eventually(fmt.Sprint(name, " to be ready at release ", release), func() bool {
			last := f.observer.Last(f.full(name))
			return last.Release == release && last.Ready.Order != 0
		})
	}
}

func (f *fleetWorld) awaitRing(name, message string) {
	f.Helper()
	f.eventually("ring "+name+" to say "+message, func() bool {
		record := f.appGraph("@").Status.Record(v1alpha1.RingPrefix + name)
		return record != nil && strings.Contains(record.Message, f.expand(message))
	})
}

func (f *fleetWorld) approveRing(name string, parts ...string) {
	f.Helper()
	// The command finds a ring by its name among the AppGraphs of every test.
	release := f.appGraph("@").Status.Record(v1alpha1.RingPrefix + name).Approval.Release
	f.syncdag(fmt.Sprintf("approve ring:%s --graph @ --release %d", name, release), 0, parts...)
}

// rollout returns a workload's last one of a release.
func (f *fleetWorld) rollout(name string, release int) stack.Rollout {
	f.Helper()
	for _, rollout := range slices.Backward(f.observer.Rollouts(f.full(name))) {
		if rollout.Release == release {
			return rollout
		}
	}
	f.Fatalf("%s has never had release %d", name, release)
	return stack.Rollout{}
}

// wantBefore has the observer judge that some apps were all ready with a release before any of some others changed.
func (f *fleetWorld) wantBefore(release int, earlier, later []string) {
	f.Helper()
	for _, first := range earlier {
		for _, second := range later {
			if ready := f.rollout(first, release).Ready.Order; ready == 0 || ready > f.rollout(second, release).Changed.Order {
				f.Errorf("%s took release %d before %s was ready with it", second, release, first)
			}
		}
	}
}

func (f *fleetWorld) mostAtOnce(release int, clusters ...string) int {
	var groups [][]string
	for _, name := range clusters {
		var workloads []string
		for _, app := range f.on(name) {
			workloads = append(workloads, f.full(app))
		}
		groups = append(groups, workloads)
	}
	return f.observer.MostAtOnce(groups, release)
}
