package scene

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/order/ordertest"
	"github.com/syncdag/syncdag/internal/release/model"
	"github.com/syncdag/syncdag/internal/workflow"
)

// Downgrade leaves what a controller with no ledger would have stored.
func (s *Scene) Downgrade() { s.Ledger, s.Memory, s.Status.LastRelease = nil, model.Memory{}, 0 }

// Edit replaces the AppGraph's spec.
func (s *Scene) Edit(spec string) {
	s.AppGraph.Spec = ordertest.Rules(s.T, spec).Spec
	s.AppGraph.Generation++
	s.Pass(time.Second)
}

// Send leaves a request for the next round.
func (s *Scene) Send(request v1alpha1.Request) {
	s.AppGraph.Annotations = map[string]string{v1alpha1.AnnotationRequest: string(must(json.Marshal(request)))}
}

// Freeze closes a sync window for every app.
func (s *Scene) Freeze() (thaw func()) {
	usual, window := s.Project, argoapi.Window{Kind: "deny", Schedule: "* * * * *", Duration: "1h", Applications: []string{"*"}}
	s.Project = func(*argoapi.Application) *argoapi.AppProject {
		return &argoapi.AppProject{Spec: argoapi.ProjectSpec{SyncWindows: []argoapi.Window{window}}}
	}
	return func() { s.Project = usual }
}

// Approve has a proven person answer the gate that the app a is at.
func (s *Scene) Approve(by string) {
	s.Sign(v1alpha1.ApprovalSpec{By: by}, true)
}

// EndNode does to the task that the app a is at what anyone can who may patch its Workflow.
func (s *Scene) EndNode(gate string, phase wfv1.NodePhase, message string) {
	recorded := s.Runs[s.Record("a").Run].Recorded
	task := &recorded[slices.IndexFunc(recorded, func(task workflow.Task) bool { return task.Gate == gate })]
	task.Phase, task.Message = phase, message
	s.Pass(time.Second)
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// Sign answers for the release that is at the gate of the app a, unless the spec names one.
func (s *Scene) Sign(spec v1alpha1.ApprovalSpec, proven bool) {
	asking := s.Record("a").Approval
	if spec.Release == 0 {
		spec.Release, spec.Revisions = asking.Release, asking.AskedFor
	}
	spec.App, spec.Question = "argocd/a", asking.Question
	approval := v1alpha1.Approval{Spec: spec}
	approval.Name = fmt.Sprint("approval-", len(s.Proven))
	s.Approvals, s.Proven[approval.Name] = append(s.Approvals, approval), proven
	s.Pass(time.Second)
}
