package sim

import (
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// content is what a commit holds for one app.
type content struct {
	// version is the commit that last changed its manifests, and spec the one that last changed the Application itself.
	version, spec int
	// flaw is hook, hang, health or smoke, for content that fails there.
	flaw string
}

// history holds the content of each app at each commit. Commit 0 is empty.
type history []map[string]content

func (h history) head() int { return len(h) - 1 }

func (h history) resolve(revision string) (commit int, found bool) {
	if revision == "" || revision == "main" {
		return h.head(), true
	}
	commit, err := strconv.Atoi(revision)
	return commit, err == nil
}

func sourceOf(name string, spec int) *argoapi.Source {
	return &argoapi.Source{RepoURL: "repo", TargetRevision: "main", Path: name + "/" + strconv.Itoa(spec)}
}

func specOf(source argoapi.Source) int {
	spec, _ := strconv.Atoi(source.Path[strings.IndexByte(source.Path, '/')+1:]) // sourceOf wrote it
	return spec
}

// argoApp is Argo CD's controller for one Application, and the workload that it deploys.
type argoApp struct {
	*world
	name string
	// workload is in the cluster, and seen is Argo CD's own cache of it.
	workload, seen        workload
	comparing, operating  bool
	compareAgain, hangs   bool
	rollouts, seenVersion int
}

type workload struct {
	content
	health  string
	drifted bool
}

func newApplication(declared App, spec int) *argoapi.Application {
	app := &argoapi.Application{Spec: argoapi.Spec{Source: sourceOf(declared.Name, spec), SyncPolicy: &argoapi.SyncPolicy{
		Automated: &argoapi.Automated{Enabled: ptr.To(false), SelfHeal: true, Prune: true},
	}}}
	app.Namespace, app.Name, app.UID, app.Annotations = namespace, declared.Name, "uid", map[string]string{}
	if declared.Set != "" {
		app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: declared.Set}}
	}
	declareOrder(app, declared)
	return app
}

func (w *world) createApp(declared App, spec int) {
	w.argoCD[declared.Name], w.apps.live[id(declared.Name)] = &argoApp{world: w, name: declared.Name}, newApplication(declared, spec)
	w.editApp(declared.Name, func(app *argoapi.Application) { app.CreationTimestamp = *w.timestamp() })
	w.truth.appCreated(declared.Name)
}

func declareOrder(app *argoapi.Application, declared App) {
	app.Annotations[v1alpha1.AnnotationSyncWave] = strconv.Itoa(declared.Wave)
	app.Annotations[v1alpha1.AnnotationDependsOn] = strings.ReplaceAll(strings.Join(declared.After, ","), "set:", "applicationset:")
}

func (a *argoApp) object() *argoapi.Application { return a.apps.live[id(a.name)] }

// notice reacts to a change of the Application. One request in thirty is missed, until syncdag touches the app.
func (a *argoApp) notice() {
	app, delay := a.object(), a.lag(time.Second)
	if a.chance(30) {
		delay += 2 * time.Second
	}
	if app.Operation != nil && !a.operating {
		a.operating = true
		a.after(delay, a.operate)
	}
	if (app.RefreshPending() || !app.StatusIsCurrent()) && !a.comparing {
		a.compare(delay, true)
	}
}

// compare writes a status as things were when it began. Only a refresh looks at git, and it swallows any that is asked for meanwhile.
func (a *argoApp) compare(delay time.Duration, refresh bool) {
	if a.comparing {
		a.compareAgain = true
		return
	}
	a.comparing = true
	a.after(delay, func() {
		began := a.object()
		commit, _ := a.git.resolve(began.Status.Sync.Revision)
		if refresh {
			commit = a.git.head()
		}
		status := a.statusAt(began, commit)
		a.after(a.lag(time.Second), func() {
			if a.comparing = false; status.Sync.Revision != a.object().Status.Sync.Revision {
				a.truth.disturbed()
			}
			a.editApp(a.name, func(app *argoapi.Application) {
				status.OperationState, status.History = app.Status.OperationState, app.Status.History
				if app.Status = status; began.RefreshPending() && refresh {
					delete(app.Annotations, v1alpha1.AnnotationRefresh)
				}
			})
			if a.compareAgain && !a.comparing {
				a.compareAgain = false
				a.compare(0, false)
			}
		})
	})
}

func (a *argoApp) statusAt(app *argoapi.Application, commit int) argoapi.Status {
	wanted := a.git[commit][a.name]
	wanted.spec = specOf(*app.Spec.Source)
	syncStatus := func(same bool) string { return map[bool]string{true: argoapi.Synced, false: argoapi.OutOfSync}[same] }
	status := argoapi.Status{Health: argoapi.Health{Status: a.seen.health}, ReconciledAt: a.timestamp()}
	if a.seen.version == 0 {
		status.Health.Status = argoapi.Missing
	}
	status.Resources = []argoapi.Resource{{
		ResourceRef: argoapi.ResourceRef{Group: "apps", Kind: "Deployment", Name: a.name}, Status: syncStatus(a.seen.content == wanted && !a.seen.drifted),
	}}
	for _, child := range a.childrenOf(a.name) {
		live := a.apps.live[id(child.Name)]
		status.Resources = append(status.Resources, argoapi.Resource{
			ResourceRef: childRef(child), SyncWave: int64(child.Wave), Status: syncStatus(live != nil && specOf(*live.Spec.Source) == a.git[commit][child.Name].spec),
		})
	}
	status.Resources = append(status.Resources, a.extrasAt(commit)...)
	same := !slices.ContainsFunc(status.Resources, func(r argoapi.Resource) bool { return r.Status != argoapi.Synced })
	status.Sync = argoapi.SyncStatus{Status: syncStatus(same), Revision: strconv.Itoa(commit), ComparedTo: argoapi.ComparedTo{Source: *app.Spec.Source}}
	return status
}

func childRef(child App) argoapi.ResourceRef {
	return argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: namespace, Name: child.Name}
}

// timestamp has whole seconds, as those of the API server do.
func (w *world) timestamp() *metav1.Time { return ptr.To(metav1.NewTime(w.now.Truncate(time.Second))) }

func (a *argoApp) operate() {
	operation := *a.object().Operation
	source := ptr.Deref(operation.Sync.Source, *a.object().Spec.Source)
	commit, found := a.git.resolve(operation.Sync.Revision)
	state := argoapi.OperationState{Operation: operation, Phase: argoapi.PhaseRunning, StartedAt: a.timestamp()}
	state.SyncResult = &argoapi.SyncResult{Revision: strconv.Itoa(commit), Source: source}
	a.editApp(a.name, func(app *argoapi.Application) { app.Status.OperationState = ptr.To(state) })
	a.hangs = a.git[commit][a.name].flaw == "hang" && len(operation.Sync.Resources) == 0 && operation.InitiatedBy.Username == argoapi.Username
	var end func()
	end = func() {
		wanted, full := a.git[commit][a.name], len(operation.Sync.Resources) == 0
		if a.hangs && !a.object().LastOperation().Terminating() {
			a.after(time.Second, end)
			return
		}
		state.Phase, state.FinishedAt = "Failed", a.timestamp()
		switch wanted.spec = specOf(source); {
		case a.object().LastOperation().Terminating():
			state.Message = "Operation terminated"
		case !found:
			state.Phase, state.Message = "Error", "ComparisonError: unable to resolve the revision"
		case wanted.flaw == "hook" && full:
			state.Message = "a hook failed"
		case isPrune(&operation):
			state.Phase = argoapi.PhaseSucceeded
			a.syncExtras(commit, operation.Sync)
		default:
			a.syncExtras(commit, operation.Sync)
			state.Phase, state.SyncResult = argoapi.PhaseSucceeded, a.apply(wanted, commit, *state.SyncResult)
		}
		a.operating = false
		a.truth.syncEnded(a.name, &state, commit)
		a.editApp(a.name, func(app *argoapi.Application) {
			if app.Operation, app.Status.OperationState = nil, &state; state.Succeeded() && full {
				app.Status.History = []argoapi.Deployment{{}}
			}
		})
		// Argo CD's own refresh after a sync comes late enough for the old status to be seen beside the finished operation.
		a.compare(a.lag(2*time.Second), true)
	}
	a.after(a.lag(10*time.Second), end)
}

func (a *argoApp) apply(wanted content, commit int, result argoapi.SyncResult) *argoapi.SyncResult {
	for _, child := range a.childrenOf(a.name) {
		result.Resources = append(result.Resources, argoapi.ResourceResult{ResourceRef: childRef(child), Status: argoapi.Synced})
		if spec := a.git[commit][child.Name].spec; a.apps.live[id(child.Name)] == nil {
			a.createApp(child, spec)
		} else {
			a.editApp(child.Name, func(app *argoapi.Application) { app.Spec.Source = sourceOf(child.Name, spec) })
		}
	}
	if a.workload.content == wanted {
		a.change(workload{wanted, a.workload.health, false})
		return &result
	}
	a.change(workload{content: wanted, health: argoapi.Progressing})
	a.rollouts++
	rollout := a.rollouts
	a.after(pick(a.random, 300*time.Millisecond, time.Second, 3*time.Second, 8*time.Second), func() {
		if a.rollouts == rollout {
			a.change(workload{wanted, map[bool]string{true: argoapi.Degraded, false: argoapi.Healthy}[wanted.flaw == "health"], a.workload.drifted})
		}
	})
	return &result
}

// change alters the workload. Argo CD's cache has that a little later, and one in a hundred statuses that tell of it is lost.
func (a *argoApp) change(changed workload) {
	a.workload = changed
	a.truth.workloadChanged(a.name, changed)
	a.seenVersion++
	version := a.seenVersion
	a.after(a.lag(time.Second), func() {
		if version != a.seenVersion {
			return
		}
		if a.seen = changed; !a.chance(100) {
			a.compare(0, false)
		}
	})
}

// poll is Argo CD's own look at git, every three minutes. It writes nothing where nothing has changed.
func (w *world) poll() {
	for _, name := range sortedKeys(w.argoCD) {
		a := w.argoCD[name]
		if app, fresh := a.object(), a.statusAt(a.object(), w.git.head()); fresh.Sync.Revision != app.Status.Sync.Revision || fresh.Health != app.Status.Health ||
			!slices.Equal(fresh.Resources, app.Status.Resources) {
			a.compare(w.lag(time.Second), true)
		}
	}
	w.after(3*time.Minute, w.poll)
}
