// Package model holds what a round of the core knows: the snapshot, the records, and the questions that can be asked of them.
package model

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/release/record"
)

// Snapshot is what the controller knows of one AppGraph at one moment.
type Snapshot struct {
	// AppGraph's own status is not read.
	AppGraph *v1alpha1.AppGraph
	// State is the newest, which may not have been stored yet.
	record.State
	Memory Memory
	// Refusal says why the AppGraph cannot be acted on at all, if so. Then only Hold is read of the rest.
	Refusal string
	Layout  *Layout
	// Apps holds those of the layout, and every other that the AppGraph may know of.
	Apps    map[string]*argoapi.Application
	Project func(*argoapi.Application) *argoapi.AppProject
	// Runs are by number.
	Runs map[int64]RunView
	// RunsTaken and ReleasesTaken are the highest numbers that anything with the AppGraph's name has used.
	RunsTaken, ReleasesTaken int64
	Approvals                []v1alpha1.Approval
	// Proven holds the Approvals, by name, and the request, by its text, that came while the API server refused forged names.
	Proven map[string]bool
	// ControllerUser is the controller's own name at the API server. It signs with that for the users of Argo CD.
	ControllerUser string
	EarlierSpecs   []v1alpha1.EarlierSpec
	// Overlaps holds, for each app that another AppGraph selects too, that one's name.
	Overlaps map[string]string
	// Contested says of each app that is not this AppGraph's to release why not.
	Contested map[string]string
	// Others are the statuses of the other AppGraphs.
	Others []*v1alpha1.AppGraphStatus
	Hold   Hold
	// HealthWaitsForOwnAppGraph is the Input's.
	HealthWaitsForOwnAppGraph bool
}

// OthersRecord returns what another AppGraph says of an app that it releases, or nil.
func (s *Snapshot) OthersRecord(app string) *v1alpha1.AppStatus {
	for _, status := range s.Others {
		if rec := status.Record(app); rec != nil {
			return rec
		}
	}
	return nil
}

// Hold is how an AppGraph's spec.hold stands. Each text is empty where there is nothing to say.
type Hold struct {
	// Status is nil where no hold is asked for, or it has yet to begin.
	Status *v1alpha1.HoldStatus
	// Trouble says why auto-sync may get at some apps all the same.
	Trouble string
	// Note says what else people should know of a hold that works.
	Note string
	// Stall says what keeps apps from any sync until a person acts.
	Stall string
	// Endangering says of each app whose sync could drop the hold why it waits.
	Endangering map[string]string
	// OwnManifest is set where a commit to the AppGraph itself is to be applied.
	OwnManifest *Manifest
}

// Manifest is an AppGraph among the resources of an app.
type Manifest struct {
	App      *argoapi.Application
	Project  *argoapi.AppProject
	Resource argoapi.ResourceRef
}

// RunName is the name of an AppGraph's Workflow.
func RunName(appGraph string, number int64) string { return fmt.Sprintf("%s-%d", appGraph, number) }

// RunID marks the operations of an AppGraph's run. Those of no run have the number 0.
func RunID(appGraph *v1alpha1.AppGraph, number int64) string {
	return fmt.Sprintf("%s#%d", appGraph.UID, number)
}

// ParseRunID undoes RunID. found is false for an operation that no controller has started.
func ParseRunID(id string) (appGraphUID string, number int64, found bool) {
	appGraphUID, text, found := strings.Cut(id, "#")
	number, _ = strconv.ParseInt(text, 10, 64) // with none it is 0
	return appGraphUID, number, found
}

// Earliest takes the zero time for never.
func Earliest(moments ...time.Time) (first time.Time) {
	for _, moment := range moments {
		if first.IsZero() || !moment.IsZero() && moment.Before(first) {
			first = moment
		}
	}
	return first
}
