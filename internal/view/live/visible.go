package live

import (
	"net/http"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/standing"
)

func (h Handler) sees(id string) bool { return h.Sees == nil || h.Sees(id) }

const ringsRule = "be one of the users that its gates name as approvers, and start from one of its apps"

func outOfSight(id string) error {
	if v1alpha1.IsRing(id) {
		return refuse(http.StatusForbidden, "for %s you must %s", id, ringsRule)
	}
	return refuse(http.StatusForbidden, "%s is another app than the one that this view was opened for", id)
}

// visible is the viewer's part of the state. It copies what may be shown, so a field that is added later stays hidden.
func (h Handler) visible(state State) State {
	if h.Sees == nil {
		return state
	}
	whole, part := state.AppGraph, &v1alpha1.AppGraph{}
	part.Namespace, part.Name, part.UID, part.Generation = whole.Namespace, whole.Name, whole.UID, whole.Generation
	part.Spec = whole.Spec
	part.Spec.Skip = nil
	part.Status = v1alpha1.AppGraphStatus{
		ObservedGeneration: whole.Status.ObservedGeneration, Released: whole.Status.Released, LastRelease: whole.Status.LastRelease,
	}
	for _, condition := range whole.Status.Conditions {
		part.Status.Conditions = append(part.Status.Conditions, metav1.Condition{Type: condition.Type, Status: condition.Status})
	}
	for _, record := range whole.Status.Apps {
		if !h.Sees(record.Name) {
			record = nameAndState(record)
		}
		part.Status.Apps = append(part.Status.Apps, record)
	}
	state.AppGraph, state.Releases = part, h.visibleReleases(state.Releases)
	return state
}

func nameAndState(record v1alpha1.AppStatus) v1alpha1.AppStatus {
	bare := v1alpha1.AppStatus{
		Name: record.Name, Ring: record.Ring, Cluster: record.Cluster, ClusterName: record.ClusterName, AddOn: record.AddOn, State: record.State, Release: record.Release,
		WaitsFor: record.WaitsFor, Unreachable: record.Unreachable, RolledBack: record.RolledBack,
	}
	switch state := stateOf(record); {
	case record.AwaitsApproval():
		bare.Approval = &v1alpha1.Asking{AskedFor: []string{}, Release: record.Approval.Release}
	case state == standing.Queued && record.WaitsFor == "":
		bare.Reason = record.Reason
	case state == notReady:
		bare.Message = "is " + strings.ToLower(lookOf(state).Label)
	}
	return bare
}

func (h Handler) visibleReleases(releases []v1alpha1.Release) (visible []v1alpha1.Release) {
	for _, whole := range releases {
		part := v1alpha1.Release{Spec: v1alpha1.ReleaseSpec{Number: whole.Spec.Number}, Status: v1alpha1.ReleaseStatus{Outcome: whole.Status.Outcome}}
		part.CreationTimestamp = whole.CreationTimestamp
		for _, run := range whole.Status.Runs {
			own := v1alpha1.Run{Run: run.Run, Release: run.Release, Started: run.Started, Seconds: run.Seconds, Outcome: run.Outcome, CriticalPath: run.CriticalPath}
			own.Apps = slices.DeleteFunc(slices.Clone(run.Apps), func(app v1alpha1.AppRun) bool { return !h.Sees(app.Name) })
			if len(own.Apps) == 0 {
				continue
			}
			// The cause may quote another app's failure.
			own.AskedBy, own.Reason, own.IgnoredDependencies = run.AskedBy, run.Reason, run.IgnoredDependencies
			part.Status.Runs = append(part.Status.Runs, own)
		}
		visible = append(visible, part)
	}
	return visible
}

// hideVersions is for a viewer who knows the revisions of only some apps. The others would count as having none.
func (f *Fleet) hideVersions() {
	f.Splits = nil
	for i := range f.Rings {
		f.Rings[i].Versions = nil
	}
}
