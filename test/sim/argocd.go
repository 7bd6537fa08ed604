package sim

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
)

// argoApp is Argo CD's controller for one Application.
type argoApp struct {
	*world
	*deployment
	// name is that of its workload.
	name, application, repository string
	placement                     placement
	comparing, operating          bool
	compareAgain                  bool
	// life changes when the Application is deleted, which ends all that was under way for it.
	life int
}

// deployment is what the Applications of one workload share.
type deployment struct {
	applications []*argoApp
	// workload is in the cluster, and seen is Argo CD's own cache of it.
	workload, seen        workload
	rollouts, seenVersion int
}

type workload struct {
	content
	// owner is the Application that has last applied it, from that folder.
	owner, folder string
	health        string
	drifted       bool
}

func (w workload) isHealthy() bool  { return w.health == argoapi.Healthy }
func (w workload) isDegraded() bool { return w.health == argoapi.Degraded }

func (w *world) newApplication(declared App, spec int) *argoapi.Application {
	automated := &argoapi.Automated{Enabled: ptr.To(w.script.Held || declared.Auto), SelfHeal: true, Prune: true}
	app := &argoapi.Application{Spec: argoapi.Spec{SyncPolicy: &argoapi.SyncPolicy{Automated: automated, Retry: &argoapi.Retry{Limit: 2}}}}
	placed := w.placed[declared.Name]
	app.Spec.Source, app.Spec.Sources = sourcesOf(declared, placed.folder, spec)
	app.Namespace, app.Name, app.UID, app.Annotations = namespace, placed.application(declared.Name), types.UID(w.nextVersion()), map[string]string{}
	if declared.Set != "" {
		app.OwnerReferences = []metav1.OwnerReference{{Kind: "ApplicationSet", Name: declared.Set}}
	}
	app.Labels, app.Spec.Destination.Name = map[string]string{"ring": declared.Ring}, declared.Cluster
	if !placed.unlabelled {
		app.Labels[gatesLabel] = declared.Name
	}
	if declared.Finalizer {
		app.Finalizers = []string{"resources-finalizer.argocd.argoproj.io"}
	}
	w.declareOrder(app, declared)
	return app
}

func (w *world) createApp(declared App, spec int) {
	if w.deployments[declared.Name] == nil {
		w.deployments[declared.Name] = &deployment{}
	}
	name, shared := w.placed[declared.Name].application(declared.Name), w.deployments[declared.Name]
	if w.argoCD[name] == nil {
		w.argoCD[name] = &argoApp{world: w, deployment: shared, name: declared.Name, application: name, repository: declared.Repository}
		shared.applications = append(shared.applications, w.argoCD[name])
	}
	w.argoCD[name].placement = w.placed[declared.Name]
	w.apps.live[id(name)] = w.newApplication(declared, spec)
	w.editApp(name, func(app *argoapi.Application) { app.CreationTimestamp = *w.timestamp() })
	w.truth.appCreated(declared.Name, name)
}

// deleteApp leaves the workload behind, as an Application with no finalizer does.
func (w *world) deleteApp(name string) {
	w.applicationsOf(name)[0].vanish()
	w.truth.appDeleted(name)
}

func (a *argoApp) vanish() {
	a.life, a.comparing, a.operating = a.life+1, false, false
	a.apps.put(id(a.application), nil)
}

func (w *world) declareOrder(app *argoapi.Application, declared App) {
	var after []string
	for _, name := range declared.After {
		if placed := w.placed[name]; !placed.dropped {
			after = append(after, placed.application(name))
		}
	}
	app.Annotations[v1alpha1.AnnotationSyncWave] = strconv.Itoa(declared.Wave)
	app.Annotations[v1alpha1.AnnotationDependsOn] = strings.ReplaceAll(strings.Join(after, ","), "set:", "applicationset:")
}

func (a *argoApp) object() *argoapi.Application { return a.apps.live[id(a.application)] }

func (a *argoApp) declared() App { return a.truth.app(a.name).App }

// shownCommit is the one that Argo CD last compared an app with.
func shownCommit(status argoapi.Status) string {
	return cmp.Or(status.Sync.Revision, commitIn(status.Sync.Revisions))
}

func (w *world) comparisonOf(name string) comparison {
	app := w.liveApp(name)
	if app == nil {
		return comparison{}
	}
	commit, _ := strconv.Atoi(shownCommit(app.Status)) // none is 0
	hasOtherValues := w.deployments[name].workload.folder != folderOf(name, app.Sources())
	return comparison{commit, app.Status.Sync.Status == argoapi.OutOfSync, hasOtherValues}
}

// later does something unless the Application has been deleted by then.
func (a *argoApp) later(delay time.Duration, do func()) {
	life := a.life
	a.after(delay, func() {
		if a.life == life && a.object() != nil {
			do()
		}
	})
}

// notice reacts to a change of the Application. One request in thirty is missed, until syncdag touches the app.
func (a *argoApp) notice() {
	app, delay := a.object(), a.lag(time.Second)
	if a.chance(30) {
		delay += 2 * time.Second
	}
	if app.Operation != nil && !a.operating {
		a.operating = true
		a.later(delay, a.operate)
	}
	if (app.RefreshPending() || !app.StatusIsCurrent()) && !a.comparing {
		a.compare(delay, true)
	}
}

// compare writes a status as things were when it began. Only a refresh looks at git, and it swallows any that is asked for meanwhile.
func (a *argoApp) compare(delay time.Duration, refresh bool) {
	if a.comparing || a.object() == nil {
		a.compareAgain = true
		return
	}
	a.comparing = true
	a.later(delay, func() {
		began := a.object()
		revision := shownCommit(began.Status)
		if refresh {
			revision = ""
			a.git[a.git.last()].wasSeen = true
		}
		commit, _ := a.git.resolve(a.repository, revision)
		status := a.statusAt(began, commit)
		a.later(a.lag(time.Second), func() {
			a.comparing = false
			a.editApp(a.application, func(app *argoapi.Application) {
				status.OperationState, status.History = app.Status.OperationState, app.Status.History
				if !refresh {
					status.ReconciledAt = app.Status.ReconciledAt
				}
				app.Status = status
				if began.RefreshPending() && refresh {
					delete(app.Annotations, v1alpha1.AnnotationRefresh)
				}
			})
			a.autoSync()
			if a.compareAgain && !a.comparing {
				a.compareAgain = false
				a.compare(0, false)
			}
		})
	})
}

func syncStatus(same bool) string {
	if same {
		return argoapi.Synced
	}
	return argoapi.OutOfSync
}

func (a *argoApp) workloadRef() argoapi.ResourceRef {
	return argoapi.ResourceRef{Group: "apps", Kind: "Deployment", Name: a.name}
}

func (a *argoApp) statusAt(app *argoapi.Application, commit int) argoapi.Status {
	wanted := a.git.at(commit, a.name)
	wanted.spec = specOf(app.Sources())
	status := argoapi.Status{Health: argoapi.Health{Status: a.seen.health}, ReconciledAt: a.timestamp()}
	if a.seen.version == 0 {
		status.Health.Status = argoapi.Missing
	}
	isItsOwn := a.seen.owner == a.application && a.seen.folder == folderOf(a.name, app.Sources())
	status.Resources = []argoapi.Resource{{ResourceRef: a.workloadRef(), Status: syncStatus(a.seen.content == wanted && !a.seen.drifted && isItsOwn)}}
	status.Resources = append(status.Resources, a.childrenAt(commit)...)
	if a.declared().AppliesGraph {
		status.Resources = append(status.Resources, argoapi.Resource{ResourceRef: graphRef, Status: syncStatus(!a.graphDiffersFrom(commit))})
	}
	if a.seen.version > 0 && a.seen.owner != a.application {
		shared := "Deployment/" + a.name + " is part of applications " + id(a.application) + " and " + a.seen.owner
		status.Conditions = []argoapi.Condition{{Type: "SharedResourceWarning", Message: shared}}
	}
	status.Resources = append(status.Resources, a.extrasAt(commit)...)
	status.Conditions = append(status.Conditions, a.sharedExtras(commit)...)
	same := !slices.ContainsFunc(status.Resources, func(r argoapi.Resource) bool { return r.Status != argoapi.Synced })
	status.Sync = argoapi.SyncStatus{Status: syncStatus(same)}
	status.Sync.ComparedTo = argoapi.ComparedTo{Source: ptr.Deref(app.Spec.Source, argoapi.Source{}), Sources: app.Spec.Sources, Destination: app.Spec.Destination}
	status.Sync.Revision, status.Sync.Revisions = revisionsOf(a.declared(), strconv.Itoa(commit))
	if outage := a.outage(); outage != nil && outage.blind {
		status.Sync.Status, status.Conditions = "Unknown", []argoapi.Condition{{Type: "ComparisonError", Message: "Failed to load live state: " + refused}}
	}
	if wanted.flaw == "render" {
		status.Sync.Status, status.Health.Status = "Unknown", argoapi.Healthy
		status.Conditions = []argoapi.Condition{{Type: "ComparisonError", Message: "bad YAML"}}
		for i := range status.Resources {
			status.Resources[i].Status, status.Resources[i].RequiresPruning = "Unknown", true
		}
	}
	return status
}

func childRef(application string) argoapi.ResourceRef {
	return argoapi.ResourceRef{Group: argoapi.GroupVersion.Group, Kind: "Application", Namespace: namespace, Name: application}
}

// timestamp has whole seconds, as those of the API server do.
func (w *world) timestamp() *metav1.Time { return ptr.To(metav1.NewTime(w.now.Truncate(time.Second))) }

// admit is the hold's admission policy, for an automated operation.
func (w *world) admit(name string) error {
	graph := w.graphs.live[graphName]
	if graph == nil || graph.Spec.Hold == nil || graph.Status.Hold == nil {
		return nil
	}
	app, hold := w.apps.live[id(name)], graph.Status.Hold
	isNew := app != nil && app.Status.History == nil && app.Status.OperationState == nil
	if isHeld := hold.Covers(id(name)) || isNew; !isHeld || slices.Contains(hold.Exempt, id(name)) {
		return nil
	}
	return errors.New("AppGraph " + id(graphName) + " holds this app")
}

// autoSync tries each revision once, and heals what a sync of it has left in order.
func (a *argoApp) autoSync() {
	app := a.object()
	denied := slices.ContainsFunc(a.projects.live[projectName].Spec.SyncWindows, func(window argoapi.Window) bool { return window.Matches(app) })
	if !app.AutoSyncs() || app.Operation != nil || app.Status.Sync.Status != argoapi.OutOfSync || !app.StatusIsCurrent() {
		return
	}
	if denied || a.admit(a.application) != nil {
		a.truth.checkHold(a.name, false)
		return
	}
	operation := &argoapi.Operation{Sync: argoapi.SyncOperation{Revision: app.Status.Sync.Revision, Revisions: app.Status.Sync.Revisions, Prune: true}, InitiatedBy: argoapi.Initiator{Automated: true}}
	if last := app.NewestOperation(); !last.DryRun() && app.Targets(app.Revisions()) {
		operation.Sync.Resources, _ = app.Differing()
		if last.Failed() || a.now.Sub(last.FinishedAt.Time) < 5*time.Second {
			return
		}
		operation.Sync.Resources = append(operation.Sync.Resources, app.Leftovers()...)
	}
	a.truth.checkHold(a.name, true)
	a.startOperation(a.application, operation)
}

// startOperation is for all but syncdag.
func (w *world) startOperation(name string, operation *argoapi.Operation) {
	w.editApp(name, func(app *argoapi.Application) { app.Operation, app.Status.OperationState = operation, nil })
	w.operationBegan(name, operation)
}

// poll is Argo CD's own look at git, every three minutes. It writes nothing where nothing has changed.
func (w *world) poll() {
	for _, name := range sortedKeys(w.argoCD) {
		a := w.argoCD[name]
		app := a.object()
		if app == nil {
			continue
		}
		head, _ := w.git.resolve(a.repository, "")
		fresh := a.statusAt(app, head)
		if shownCommit(fresh) != shownCommit(app.Status) || fresh.Sync.Status != app.Status.Sync.Status || fresh.Health != app.Status.Health || !slices.Equal(fresh.Resources, app.Status.Resources) {
			a.compare(w.lag(time.Second), true)
		} else {
			a.autoSync()
		}
	}
	w.after(3*time.Minute, w.poll)
}
