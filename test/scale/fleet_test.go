package scale

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/go-logr/logr"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/intstr"
	"k8s.io/apimachinery/pkg/util/uuid"
	"k8s.io/client-go/tools/record"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/controller"
	"github.com/syncdag/syncdag/internal/argoapi"
	ordering "github.com/syncdag/syncdag/internal/order"
	"github.com/syncdag/syncdag/internal/release/status"
	"github.com/syncdag/syncdag/internal/view/draw"
)

const (
	addOns = 30
	// waves is how many the add-ons of a cluster are dealt over.
	waves = 3
	// tick is how long Argo CD takes to answer.
	tick = time.Second
)

// fleet is held apps in three rings: 2% of the clusters, then 18%, then the rest, a quarter at a time.
type fleet struct {
	*server
	testing.TB
	now        time.Time
	head       string
	clusters   int
	reconciler *controller.Reconciler
	// synced counts the apps of each cluster that have the head.
	synced []int
	// busy is the processor time that reconciles have taken, and peak the most memory that the process has had from the system.
	busy time.Duration
	peak uint64
	// rounds counts the reconciles.
	rounds int
	// gone holds the apps whose Deployment has been deleted, with the health that Argo CD shows for each.
	gone   map[string]string
	probes int
}

func (f *fleet) ringOf(cluster int) int {
	return len(slices.DeleteFunc([]int{2, 20}, func(percent int) bool { return cluster*100 < f.clusters*percent }))
}

func newFleet(tb testing.TB, clusters int) *fleet {
	tb.Helper()
	f := &fleet{server: &server{places: map[string]int{}, workflows: map[string]*wfv1.Workflow{}}, TB: tb, now: time.Unix(2e9, 0), clusters: clusters, head: strings.Repeat("1", 40)}
	f.gone = map[string]string{}
	f.project.Namespace, f.project.Name, f.project.ResourceVersion = "argocd", "default", "1"
	f.graph.ObjectMeta = metav1.ObjectMeta{Namespace: "argocd", Name: "fleet", UID: "fleet", Generation: 1, Finalizers: []string{v1alpha1.Finalizer}}
	f.graph.Spec = v1alpha1.AppGraphSpec{Selector: &metav1.LabelSelector{}, Hold: &v1alpha1.Hold{}, RunHistory: 10}
	for i := range 3 {
		selector := &metav1.LabelSelector{MatchLabels: map[string]string{"ring": strconv.Itoa(i)}}
		f.graph.Spec.Rings = append(f.graph.Spec.Rings, v1alpha1.Ring{Name: fmt.Sprint("ring-", i), Apps: v1alpha1.AppSelector{Selector: selector}})
	}
	f.graph.Spec.Rings[2].MaxUpdate = ptr.To(intstr.FromString("25%"))
	for place := range clusters * addOns {
		f.addApp(place)
	}
	f.reconciler = controller.NewReconciler(
		controller.Options{AppNamespaces: []string{"argocd"}, WorkflowNamespaces: []string{v1alpha1.DefaultWorkflowNamespace}},
		controller.Environment{
			Cached: f.server, Direct: f.server, Events: &record.FakeRecorder{}, Now: func() time.Time { return f.now }, AtOnce: 1,
			Notify: func(*v1alpha1.AppGraph, status.Notice) {}, Wake: func(types.NamespacedName) {},
		})
	return f
}

func (f *fleet) addApp(place int) {
	cluster, addOn := place/addOns, place%addOns
	source := decode[argoapi.Source](fmt.Appendf(nil, `{"repoURL":"https://git.example.com/fleet.git","path":"addons/addon-%d","targetRevision":"main"}`, addOn))
	app := argoapi.Application{Spec: argoapi.Spec{Source: &source, Destination: argoapi.Destination{Name: fmt.Sprint("cluster-", cluster), Namespace: "addons"}}}
	app.Spec.SyncPolicy = &argoapi.SyncPolicy{Automated: &argoapi.Automated{Prune: true, SelfHeal: true}}
	app.Namespace, app.Name, app.UID = "argocd", fmt.Sprintf("addon-%d-cluster-%d", addOn, cluster), uuid.NewUUID()
	app.Labels, app.Annotations = map[string]string{"ring": strconv.Itoa(f.ringOf(cluster))}, map[string]string{v1alpha1.AnnotationSyncWave: strconv.Itoa(addOn % waves)}
	app.Operation = &argoapi.Operation{Sync: argoapi.SyncOperation{Revision: f.head}, InitiatedBy: argoapi.Initiator{Automated: true}}
	f.finishSync(&app)
	f.compare(&app)
	f.apps, f.places[app.Name] = append(f.apps, app), place
}

func (f *fleet) finishSync(app *argoapi.Application) {
	now := &metav1.Time{Time: f.now}
	app.Status.OperationState = &argoapi.OperationState{
		Operation: *app.Operation, Phase: argoapi.PhaseSucceeded, StartedAt: now, FinishedAt: now, SyncResult: &argoapi.SyncResult{Revision: app.Operation.Sync.Revision, Source: *app.Spec.Source},
	}
	app.Operation = nil
}

func (f *fleet) compare(app *argoapi.Application) {
	status := argoapi.OutOfSync
	if slices.Contains(app.LastOperation().Revisions(), f.head) {
		status = argoapi.Synced
	}
	app.Status.Sync = argoapi.SyncStatus{Status: status, Revision: f.head, ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source, Destination: app.Spec.Destination}}
	app.Status.Health.Status, app.Status.ReconciledAt = cmp.Or(f.gone[app.Name], argoapi.Healthy), &metav1.Time{Time: f.now}
	app.Status.Resources = []argoapi.Resource{{ResourceRef: argoapi.ResourceRef{Group: "apps", Kind: "Deployment", Namespace: "addons", Name: app.Name}, Status: status}}
	app.Annotations = map[string]string{v1alpha1.AnnotationSyncWave: app.Annotations[v1alpha1.AnnotationSyncWave]}
	f.touch(app)
}

// answer is Argo CD's turn. It judges each sync against what had ended before this turn.
func (f *fleet) answer() {
	slices.Sort(f.asked)
	asked := slices.Compact(f.asked)
	f.checkOrder(slices.DeleteFunc(slices.Clone(asked), func(place int) bool {
		return !f.apps[place].NewestOperation().InFlight() || !f.apps[place].NewestOperation().Full()
	}))
	for _, place := range asked {
		switch app := &f.apps[place]; {
		case app.Operation == nil:
		case app.Operation.Sync.DryRun:
			f.finishProbe(app)
		case app.Operation.Sync.Resources != nil:
			f.finishSync(app)
			delete(f.gone, app.Name)
		default:
			f.finishSync(app)
			f.synced[place/addOns]++
		}
		f.compare(&f.apps[place])
	}
	f.asked = nil
}

func (f *fleet) checkOrder(syncing []int) {
	firstUnfinished := slices.IndexFunc(f.synced, func(count int) bool { return count < addOns })
	updating := map[int]bool{}
	for _, place := range syncing {
		cluster := place / addOns
		updating[cluster] = true
		if firstUnfinished < 0 || f.ringOf(cluster) > f.ringOf(firstUnfinished) || f.synced[cluster] < place%addOns%waves*addOns/waves {
			f.Fatalf("%s is synced out of order", f.apps[place].Name)
		}
	}
	for cluster, count := range f.synced {
		if 0 < count && count < addOns {
			updating[cluster] = true
		}
	}
	if len(updating) > f.clusters/5 {
		f.Fatalf("%d clusters are updated at once", len(updating))
	}
}

func processorTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it cannot fail for oneself
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// turn has the controller go on until it waits, and then Argo CD answer.
func (f *fleet) turn() {
	for again := true; again; {
		before := processorTime()
		result := must(f.reconciler.Reconcile(log.IntoContext(f.Context(), logr.Discard()), reconcile.Request{NamespacedName: client.ObjectKeyFromObject(&f.graph)}))
		f.busy, again = f.busy+processorTime()-before, result.RequeueAfter == time.Millisecond
		f.rounds++
		var memory runtime.MemStats
		runtime.ReadMemStats(&memory)
		f.peak = max(f.peak, memory.Sys-memory.HeapReleased)
	}
	f.now = f.now.Add(tick)
	f.answer()
}

// settle goes on until nothing has been written for longer than the controller gathers changes.
func (f *fleet) settle() {
	const mostTurns, quietTurns = 2000, 12
	for turns, quiet := 0, 0; quiet < quietTurns; turns++ {
		writes := f.writes
		f.turn()
		if quiet++; f.writes != writes {
			quiet = 0
		}
		if turns > mostTurns {
			f.Fatal("the controller never stops writing")
		}
	}
	if ready := meta.FindStatusCondition(f.graph.Status.Conditions, v1alpha1.ConditionReady); ready.Status != metav1.ConditionTrue {
		f.Fatal(ready.Message)
	}
}

// release takes a commit that changes every app through the fleet. A webhook has told Argo CD of it.
func (f *fleet) release() {
	f.commit()
	f.finishRelease()
}

func (f *fleet) commit() {
	f.synced = make([]int, f.clusters)
	f.settle()
	f.head, f.busy, f.rounds = strings.Repeat("2", 40), 0, 0
	for i := range f.apps {
		f.compare(&f.apps[i])
	}
}

func (f *fleet) finishRelease() {
	f.settle()
	if i := slices.IndexFunc(f.synced, func(count int) bool { return count != addOns }); i >= 0 {
		f.Fatalf("cluster %d has had %d syncs", i, f.synced[i])
	}
}

func TestAFleetIsReleasedInOrderAndThenLeftAlone(t *testing.T) { newFleet(t, 10).release() }

func BenchmarkFleetSize(b *testing.B) {
	// As `syncdag controller` sets it.
	usual := debug.SetGCPercent(50)
	defer debug.SetGCPercent(usual)
	for _, clusters := range []int{50, 500} {
		b.Run(fmt.Sprint(clusters*addOns, "-apps"), func(b *testing.B) {
			f := newFleet(b, clusters)
			f.release()
			b.ReportMetric(f.busy.Seconds()*1000/float64(len(f.apps)), "cpu-ms/app")
			b.ReportMetric(float64(f.rounds), "rounds")
			b.ReportMetric(float64(f.peak)/1e6, "peak-MB")
			b.ReportMetric(float64(f.largest)/1024, "largest-KiB")
		})
	}
}

// BenchmarkTwoSets orders a set after another. One app has a wave, so every other's must be worked out.
func BenchmarkTwoSets(b *testing.B) {
	for _, size := range []int{500, 5000} {
		b.Run(fmt.Sprint(2*size, "-apps"), func(b *testing.B) {
			in := ordering.Input{}
			for _, name := range []string{"first", "second"} {
				set := &argoapi.ApplicationSet{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: name}}
				in.Sets = append(in.Sets, ordering.Set{ApplicationSet: set, Expanded: true})
				for i := range size {
					app := &argoapi.Application{ObjectMeta: metav1.ObjectMeta{Namespace: "argocd", Name: fmt.Sprint(name, "-", i), OwnerReferences: []metav1.OwnerReference{{Kind: "ApplicationSet", Name: name}}}}
					if name == "second" {
						app.Annotations = map[string]string{v1alpha1.AnnotationDependsOn: "applicationset:first"}
					}
					in.Apps = append(in.Apps, ordering.App{Application: app})
				}
			}
			in.Apps[0].Annotations = map[string]string{v1alpha1.AnnotationSyncWave: "-1"}
			b.ReportAllocs()
			for b.Loop() {
				order, faults := ordering.NewOrder(in, ordering.Rules{})
				if faults != nil || draw.New(order, nil).Text(100) == "" {
					b.Fatal(faults)
				}
			}
		})
	}
}
