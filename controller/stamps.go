package controller

import (
	"context"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/log"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/runs"
)

const (
	// enginesSilence is how long the engine may leave a Workflow alone before its last reply could have been lost.
	enginesSilence = 30 * time.Second
	// rewindFor outlasts the engine's stock requeue time. An engine that has lost nothing ignores the Workflow meanwhile.
	rewindFor = 15 * time.Second
)

// stampKeeper rewinds the stamp of a Workflow whose engine answers no touch. See runs.Stamp for why.
type stampKeeper struct {
	*shared
	silences map[types.NamespacedName]*silence
}

// silence is the time since the engine last wrote a Workflow.
type silence struct {
	stamp string
	since time.Time
	// earlierStamp is looked up before it is needed, as the API server keeps only minutes of history.
	earlierStamp string
	lookedUp     bool
	// touch is the last one seen. rewindAt is set by the first that is unanswered, and restoreAt by the rewind.
	touch               string
	rewindAt, restoreAt time.Time
}

func addStampKeeper(mgr manager.Manager, s *shared) error {
	return builder.ControllerManagedBy(mgr).Named("stamps").For(&wfv1.Workflow{}).
		WithOptions(controller.Options{RateLimiter: retries()}).
		Complete(&stampKeeper{s, map[types.NamespacedName]*silence{}})
}

func (r *stampKeeper) Reconcile(ctx context.Context, request reconcile.Request) (reconcile.Result, error) {
	key, wf := request.NamespacedName, &wfv1.Workflow{}
	if err := r.cached.Get(ctx, key, wf); err != nil || wf.Status.Phase != wfv1.WorkflowRunning || runs.Stamp(wf) == "" {
		delete(r.silences, key)
		return reconcile.Result{}, client.IgnoreNotFound(err)
	}
	now, touch := time.Now(), wf.Annotations[v1alpha1.AnnotationTouched]
	if known := r.silences[key]; known == nil || known.stamp != runs.Stamp(wf) {
		r.silences[key] = &silence{stamp: runs.Stamp(wf), since: now, touch: touch}
	}
	s := r.silences[key]
	if runs.Rewound(wf) {
		if now.Before(s.restoreAt) {
			return requeueAt(s.restoreAt), nil
		}
		s.touch, s.rewindAt = touch, time.Time{}
		return reconcile.Result{}, runs.RestoreStamp(ctx, r.direct, wf)
	}
	if touch != s.touch && s.rewindAt.IsZero() {
		s.touch, s.rewindAt = touch, now.Add(enginesSilence)
	}
	if lookUpAt := s.since.Add(enginesSilence); now.Before(lookUpAt) {
		return requeueAt(lookUpAt), nil
	}
	if !s.lookedUp {
		earlier, err := runs.EarlierStamp(ctx, r.direct, wf)
		if err != nil {
			return reconcile.Result{}, err
		}
		s.earlierStamp, s.lookedUp = earlier, true
	}
	switch {
	case s.earlierStamp == "" || s.rewindAt.IsZero():
		return reconcile.Result{}, nil
	case now.Before(s.rewindAt):
		return requeueAt(s.rewindAt), nil
	}
	log.FromContext(ctx).Info("rewinding the stamp of a run that the engine ignores")
	s.restoreAt = now.Add(rewindFor)
	return reconcile.Result{}, runs.RewindStamp(ctx, r.direct, wf, s.earlierStamp)
}
