package history

import (
	"context"
	"slices"
	"strings"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/release/model"
)

// A run's history is read from its Workflow, where anyone who may patch that can write any name.
// So a name counts as proven only if the controller has also entered it in the Release.

// maxSigned keeps a Release with the longest texts within one object.
const maxSigned = 500

// AddSigned enters a proven name. submitted are the runs that are about to begin, as one may be the release's first.
func (s Store) AddSigned(ctx context.Context, signed model.Signed, submitted []*wfv1.Workflow) error {
	var commits []v1alpha1.Commit
	isOfRelease := func(wf *wfv1.Workflow) bool { return model.Number(wf, v1alpha1.LabelRelease) == signed.Release }
	if i := slices.IndexFunc(submitted, isOfRelease); i >= 0 {
		commits = provenanceOf(submitted[i]).Commits
	}
	return s.update(ctx, signed.Release, commits, func(status *v1alpha1.ReleaseStatus) {
		if !slices.Contains(status.Signed, signed.Text) {
			status.Signed = append(status.Signed[max(len(status.Signed)+1-maxSigned, 0):], signed.Text)
		}
	})
}

// vouchedFor returns the run with each name as claimed, but for those that are signed.
func vouchedFor(run v1alpha1.Run, signed []string) v1alpha1.Run {
	checked := func(text string) string {
		for _, signature := range signed {
			if before, found := strings.CutSuffix(text, signature); found {
				return model.Unproven(before) + signature
			}
		}
		return model.Unproven(text)
	}
	run.Cause, run.AskedBy, run.Reason = checked(run.Cause), checked(run.AskedBy), model.Unproven(run.Reason)
	run.Apps = slices.Clone(run.Apps)
	for i := range run.Apps {
		app := &run.Apps[i]
		app.Approved, app.Message = checked(app.Approved), checked(app.Message)
	}
	return run
}
