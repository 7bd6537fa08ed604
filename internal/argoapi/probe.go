package argoapi

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Argo CD's status compares only with the newest commit, and outlives its cluster. A probe asks instead: it is
// a dry run that is pinned to what is deployed, lists only what differs from that, and fails if the cluster does not answer.

const (
	// infoProbed is when a probe was asked for, and infoSigns is what the app's status showed then.
	infoProbed = "syncdag.io/probed"
	infoSigns  = "syncdag.io/signs"
	// infoReplaces is the operation whose place a probe has taken, as JSON.
	infoReplaces = "syncdag.io/replaces"
	// infoStarted is the probe's own startedAt, once it is disarmed.
	infoStarted = "syncdag.io/started"
	// annotationNotified is on each app that Argo CD has sent a notification about.
	annotationNotified = "notified.notifications.argoproj.io"
	// maxCarried bounds each list of resources in infoReplaces.
	maxCarried = 30
)

// Probe is an app's newest operation, where that is one.
type Probe struct {
	*OperationState
	// Asked is by the clock of the one who asked.
	Asked time.Time
	app   *Application
}

// IsProbe reports a probe of syncdag's.
func (s *OperationState) IsProbe() bool { return s.info(InfoKind) == KindProbe }

// Argo CD merges an operation that is started with kubectl into the last one's state. After a probe it would become a dry
// run in its second pass, and succeed with nothing deployed. So a probe that has ended is disarmed: it loses all but its marks.

// inheritsFromProbe reports such an operation, whose marks are not its own.
func (s *OperationState) inheritsFromProbe() bool {
	if s.Operation.info(InfoKind) != KindProbe {
		return false
	}
	isAsStarted := s.Operation.Sync.DryRun || s.Operation.info(infoStarted) == s.started()
	return s.Operation.InitiatedBy.Username != Username || !isAsStarted
}

func (s *OperationState) started() string {
	if s.StartedAt == nil {
		return ""
	}
	return strconv.FormatInt(s.StartedAt.Unix(), 10)
}

// HasArmedProbe reports that the app's newest operation is a probe which has ended, and has yet to be disarmed.
func (a *Application) HasArmedProbe() bool {
	newest := a.NewestOperation()
	return newest.IsProbe() && newest.Operation.Sync.DryRun && !newest.InFlight()
}

// DisarmPatch is for an app that HasArmedProbe. It fails if the app has changed since it was read.
// Times are in whole seconds, so it moves the start back by one: no later operation can then have the same.
func (a *Application) DisarmPatch() client.Patch {
	probe := *a.NewestOperation()
	if probe.StartedAt != nil {
		probe.StartedAt = &metav1.Time{Time: probe.StartedAt.Add(-time.Second)}
	}
	startedAt, _ := json.Marshal(probe.StartedAt)
	info, _ := json.Marshal(append(slices.Clone(probe.Operation.Info), Info{infoStarted, probe.started()})) // it has only text
	const sync = `{"dryRun":null,"syncStrategy":null,"syncOptions":null,"source":null,"sources":null}`
	const patch = `{"metadata":{"resourceVersion":%q},"status":{"operationState":{"startedAt":%s,"operation":{"sync":%s,"info":%s}}}}`
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, patch, a.ResourceVersion, startedAt, sync, info))
}

// ProbeOperation is pinned to the revisions and the app's sources.
func (a *Application) ProbeOperation(run string, revisions []string, now time.Time) *Operation {
	operation := a.PinnedOperation(run, KindProbe, revisions)
	operation.Sync.DryRun = true
	operation.Sync.SyncOptions = slices.Concat(operation.Sync.SyncOptions, []string{onlyDifferences})
	// A resource that another app is taking over says nothing of the cluster.
	operation.DropSyncOption(FailOnShared)
	operation.SkipHooks()
	operation.Retry = Retry{}
	operation.Note(infoProbed, now.UTC().Format(time.RFC3339Nano))
	operation.Note(infoSigns, a.signs())
	operation.Note(infoReplaces, a.carriedOperation())
	return operation
}

// carriedOperation is all that is read of the last one. It has no sources, as those may hold secrets and Argo CD's UI shows this text.
func (a *Application) carriedOperation() string {
	last := a.LastOperation()
	if last == nil {
		return ""
	}
	carried := *last
	carried.Message = OneLine(redact(last.Message, last.Sources()))
	carried.Operation.Retry = Retry{}
	sync := &carried.Operation.Sync
	sync.Source, sync.Sources = nil, nil
	sync.Resources = sync.Resources[:min(len(sync.Resources), maxCarried)]
	carried.Operation.Info = kept(last.Operation.Info, func(info Info) bool { return strings.HasPrefix(info.Name, "syncdag.io/") })
	if last.Spec() == "" && a.Targets(last.Revisions()) {
		carried.Operation.Note(InfoSpec, a.SpecHash())
	}
	if result := last.SyncResult; result != nil {
		carried.SyncResult = &SyncResult{Revision: result.Revision, Revisions: result.Revisions, Resources: last.carriedResults()}
	}
	text, _ := json.Marshal(carried) // it has only plain fields
	return string(text)
}

func (s *OperationState) carriedResults() []ResourceResult {
	results := kept(s.results(), ResourceResult.isNotable)
	results = results[:min(len(results), maxCarried)]
	for i := range results {
		if results[i].Failed() {
			results[i].Message = OneLine(redact(results[i].Message, s.Sources()))
		} else {
			results[i].Message = ""
		}
	}
	return results
}

// decodedOperation is the one that an infoReplaces holds. It never changes, so copies of an app share it.
type decodedOperation struct {
	text      string
	operation *OperationState
}

// DeepCopyInto is for generated code.
func (d *decodedOperation) DeepCopyInto(out *decodedOperation) { *out = *d }

// DecodeProbe spares each call of LastOperation the decoding of what a probe carries.
func (a *Application) DecodeProbe() {
	newest := a.NewestOperation()
	if text := newest.info(infoReplaces); text != a.decoded.text {
		a.decoded = decodedOperation{text, newest.replaced()}
	}
}

// replaced returns the operation that a probe carries, or nil.
func (s *OperationState) replaced() *OperationState {
	var earlier *OperationState
	if json.Unmarshal([]byte(s.info(infoReplaces)), &earlier) != nil || earlier == nil {
		return nil
	}
	if earlier.SyncResult != nil && earlier.Spec() == s.Spec() {
		earlier.SyncResult.Sources = s.Sources()
	}
	return earlier
}

// IsOperating reports that no operation may be started, as one has yet to end. That may be a probe.
func (a *Application) IsOperating() bool { return a.NewestOperation().InFlight() }

// ProbeOf returns the app's newest operation if that is a probe of the revisions and the spec, or nil.
func (a *Application) ProbeOf(revisions []string, spec string) *Probe {
	if probe := a.LastProbe(); probe != nil && probe.Spec() == spec && slices.Equal(probe.Revisions(), revisions) {
		return probe
	}
	return nil
}

// LastProbe returns the app's newest operation if that is a probe, or nil.
func (a *Application) LastProbe() *Probe {
	newest := a.NewestOperation()
	if !newest.IsProbe() {
		return nil
	}
	asked, _ := time.Parse(time.RFC3339Nano, newest.info(infoProbed)) // with none it is older than any question
	return &Probe{OperationState: newest, Asked: asked, app: a}
}

// isFromArgoCD3 is false also where Argo CD 3 is set to keep resources' health in the status, as Argo CD 2 does.
func (a *Application) isFromArgoCD3() bool { return a.Status.ResourceHealthSource != "" }

// IsSafeToProbe is false where a dry run may do what the app's own policy would not.
// That of Argo CD 2 really deletes and recreates a resource that has drifted and has Force=true.
func (a *Application) IsSafeToProbe() bool { return a.isFromArgoCD3() || a.Automated().SelfHeal }

// AnnouncesEveryOperation reports an app whose subscribers may hear of each probe.
// Argo CD's stock triggers fire once for each revision, and an app with several sources shows them none.
func (a *Application) AnnouncesEveryOperation() bool {
	_, isNotified := a.Annotations[annotationNotified]
	return isNotified && a.MultiSource()
}

// signs sums up all that drift can change in the status. Only the summary shows that a workload which differed already has lost its pods.
func (a *Application) signs() string {
	return Hash(a.Difference(true), a.Status.Health.Status, a.Status.Summary.digest)
}

// IsOutdated reports that the app's status has shown a sign of change since.
func (p *Probe) IsOutdated() bool { return p.info(infoSigns) != p.app.signs() }

// listed are the resources that a sync to what was probed would apply.
func (p *Probe) listed() []ResourceResult {
	return kept(p.results(), func(r ResourceResult) bool { return r.Status == Synced && r.HookType == "" })
}

// ListsWorkloads reports that Argo CD's cache may lack a resource with a health, as it was probed.
func (p *Probe) ListsWorkloads() bool {
	return slices.ContainsFunc(p.listed(), func(r ResourceResult) bool { return !r.HasNoHealth() })
}

// Drift returns the resources that are gone, and those that are not as they were probed. It leaves out Jobs, which go once they have
// completed, an AppGraph, which is applied ahead of its app, and what another app has taken over.
func (p *Probe) Drift() (missing, edited []ResourceRef) {
	if !p.Succeeded() {
		return nil, nil
	}
	differing, shared := p.app.differingByName(), p.app.SharedResources()
	for _, result := range p.listed() {
		// A result names the app's namespace also for a resource that has none.
		anywhere := ResourceRef{Group: result.Group, Kind: result.Kind, Name: result.Name}
		resource, isShown := result.ResourceRef, differing[result.ResourceRef]
		if !isShown {
			resource = anywhere
		}
		// Argo CD 2 lists every resource that has no namespace.
		isShown = isShown || differing[anywhere] && p.app.isFromArgoCD3()
		isShared := slices.ContainsFunc(shared, func(other Shared) bool { return other.ResourceRef == resource })
		switch {
		case result.isJob() || result.AppGraph() != "" || isShared:
		case strings.Contains(result.Message, " created ("):
			missing = append(missing, resource)
		case isShown:
			edited = append(edited, resource)
		}
	}
	return missing, edited
}

func (a *Application) differingByName() map[ResourceRef]bool {
	differing := map[ResourceRef]bool{}
	for _, resource := range a.Status.Resources {
		differing[resource.ResourceRef] = resource.differs()
	}
	return differing
}

// CouldNotRender reports a failure before any resource was tried, as for want of the repo server.
func (p *Probe) CouldNotRender() bool {
	return p.Failed() && len(p.results()) == 0 && strings.Contains(p.Message, "Failed to load target state")
}
