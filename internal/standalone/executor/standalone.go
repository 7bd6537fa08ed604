package executor

import (
	"context"
	"errors"
	"fmt"
	"time"

	wfv1 "github.com/argoproj/argo-workflows/v3/pkg/apis/workflow/v1alpha1"
	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	toolscache "k8s.io/client-go/tools/cache"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/graph"
	"github.com/syncdag/syncdag/internal/argoapi"
	"github.com/syncdag/syncdag/internal/argoapi/diagnose"
	"github.com/syncdag/syncdag/internal/argoapi/kube"
	"github.com/syncdag/syncdag/internal/standalone/step"
	"github.com/syncdag/syncdag/internal/workflow"
	"github.com/syncdag/syncdag/internal/workflow/runs"
)

// Standalone is an executor outside the controller: a runner pod, or `syncdag run`.
type Standalone struct {
	Config          *rest.Config
	Workflow        client.ObjectKey
	ArgoCDNamespace string
	// Holder must differ from that of any other executor.
	Holder string
	Log    logr.Logger
}

// How a Standalone can end, other than with every step having succeeded.
var (
	ErrStepsFailed = errors.New("not every step has succeeded")
	ErrTakenOver   = errors.New("another executor has taken the workflow over")
)

const (
	retryPause = time.Second
	// closeWithin fits into the time that a pod gets to end in.
	closeWithin = 20 * time.Second
)

// Run takes the Workflow over from any other executor, and carries out its steps until all have ended or ctx does.
func (s Standalone) Run(parent context.Context) error {
	ctx, cancel := context.WithCancel(parent)
	defer cancel()
	direct, err := kube.NewStepClient(s.Config)
	if err != nil {
		return err
	}
	// The cache is filled after this, so it never has the Workflow without our name or a successor's.
	if err := runs.Annotate(ctx, direct, s.Workflow, v1alpha1.AnnotationExecutor, s.Holder); err != nil {
		return fmt.Errorf("taking %s over: %w", s.Workflow, err)
	}
	changed := make(chan struct{}, 1)
	cluster, err := s.watch(ctx, direct, changed)
	if err != nil {
		return err
	}
	executor := New(ctx, Home{
		Direct: direct, Cluster: cluster, ArgoCDNamespace: s.ArgoCDNamespace, Plans: newPlans(direct, s.Workflow.Namespace).store, Holder: s.Holder, Log: s.Log,
		Newest:    func(ctx context.Context) (*wfv1.Workflow, error) { return s.newest(ctx, direct, cluster.Client) },
		Diagnose:  diagnose.New(kube.Unthrottled(s.Config)).Clause,
		StepEnded: func() { step.Signal(changed) },
	})
	err = s.carry(ctx, executor, cluster.Client, changed)
	// The engine may be ending this pod because the Workflow was stopped.
	last, done := context.WithTimeout(context.WithoutCancel(ctx), closeWithin)
	defer done()
	wf := &wfv1.Workflow{}
	_ = direct.Get(last, s.Workflow, wf) // one that cannot be read counts as not stopped
	return errors.Join(err, executor.Close(last, wf))
}

func (s Standalone) carry(ctx context.Context, executor *Executor, cached client.Reader, changed <-chan struct{}) error {
	for {
		wf := &wfv1.Workflow{}
		if err := cached.Get(ctx, s.Workflow, wf); err != nil {
			return err
		}
		switch _, unreadable := workflow.Nodes(wf); {
		case wf.Annotations[v1alpha1.AnnotationExecutor] != s.Holder:
			return fmt.Errorf("%w: %s", ErrTakenOver, wf.Annotations[v1alpha1.AnnotationExecutor])
		case wf.Status.Phase == wfv1.WorkflowSucceeded:
			return nil
		case wf.Status.Fulfilled() || workflow.Stopped(wf):
			return ErrStepsFailed
		case unreadable != nil:
			return errors.Join(unreadable, runs.Stop(ctx, step.Direct(executor.home.Direct), wf))
		}
		moves, err := executor.Advance(ctx, wf)
		switch {
		case err != nil:
			s.Log.Error(err, "writing to the workflow")
			moves.Wake = time.Now().Add(retryPause)
		case moves.Finished && moves.Failed:
			return ErrStepsFailed
		case moves.Finished && len(moves.Write) == 0:
			return nil
		}
		var wake <-chan time.Time
		if !moves.Wake.IsZero() {
			wake = time.After(time.Until(moves.Wake))
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-changed:
		case <-wake:
		}
	}
}

// newest does not trust the cache, which on a laptop that has slept can be hours old.
func (s Standalone) newest(ctx context.Context, direct, cached client.Reader) (*wfv1.Workflow, error) {
	meta, known := &metav1.PartialObjectMetadata{}, &wfv1.Workflow{}
	meta.SetGroupVersionKind(argoapi.GroupVersion.WithKind("Workflow"))
	if err := direct.Get(ctx, s.Workflow, meta); err != nil {
		return nil, err
	}
	if cached.Get(ctx, s.Workflow, known) == nil && known.ResourceVersion == meta.ResourceVersion {
		return known, nil
	}
	wf := &wfv1.Workflow{}
	return wf, direct.Get(ctx, s.Workflow, wf)
}

// watch fills a cache with the Workflow and the Applications, and signals each change of the Workflow.
func (s Standalone) watch(ctx context.Context, direct client.Client, changed chan<- struct{}) (step.Cluster, error) {
	namespaces, err := s.appNamespaces(ctx, direct)
	if err != nil {
		return step.Cluster{}, err
	}
	options := kube.StepOptions()
	watched, err := cache.New(kube.Unthrottled(s.Config), cache.Options{
		Scheme: options.Scheme, Mapper: options.Mapper, DefaultTransform: kube.Trim, NewInformer: kube.NewInformer, DefaultUnsafeDisableDeepCopy: ptr.To(true),
		ByObject: map[client.Object]cache.ByObject{
			&argoapi.Application{}: {Namespaces: namespaces},
			&wfv1.Workflow{}: {Namespaces: map[string]cache.Config{
				s.Workflow.Namespace: {FieldSelector: fields.OneTermEqualSelector("metadata.name", s.Workflow.Name)},
			}},
		},
	})
	if err != nil {
		return step.Cluster{}, err
	}
	changes, err := kube.NewAppChanges(ctx, watched)
	if err != nil {
		return step.Cluster{}, err
	}
	informer, err := watched.GetInformer(ctx, &wfv1.Workflow{})
	if err != nil {
		return step.Cluster{}, err
	}
	signal := func(any) { step.Signal(changed) }
	if _, err := informer.AddEventHandler(toolscache.ResourceEventHandlerFuncs{DeleteFunc: signal, UpdateFunc: func(_, wf any) { signal(wf) }}); err != nil {
		return step.Cluster{}, err
	}
	go func() { _ = watched.Start(ctx) }() // fails only when started twice
	if err := awaitSync(ctx, watched, &argoapi.Application{}, &wfv1.Workflow{}); err != nil {
		return step.Cluster{}, err
	}
	options.Cache = &client.CacheOptions{Reader: watched, DisableFor: []client.Object{&argoapi.AppProject{}, &corev1.ConfigMap{}, &v1alpha1.AppGraph{}}}
	cached, err := client.New(kube.Unthrottled(s.Config), options)
	return step.Cluster{Client: cached, Changes: changes.Subscribe}, err
}

// awaitSync stands for the cache's own wait, which looks only every 100 ms. That was the longest part of a run's start.
func awaitSync(ctx context.Context, watched cache.Cache, kinds ...client.Object) error {
	const lookEvery = 2 * time.Millisecond
	for _, kind := range kinds {
		informer, err := watched.GetInformer(ctx, kind, cache.BlockUntilSynced(false))
		if err != nil {
			return err
		}
		hasSynced := func(context.Context) (bool, error) { return informer.HasSynced(), nil }
		if err := wait.PollUntilContextCancel(ctx, lookEvery, true, hasSynced); err != nil {
			return err
		}
	}
	return nil
}

// appNamespaces returns those of all apps that the Workflow names. A cache would try for ever to list one that is forbidden, so each is tried here.
func (s Standalone) appNamespaces(ctx context.Context, direct client.Client) (map[string]cache.Config, error) {
	wf := &wfv1.Workflow{}
	if err := direct.Get(ctx, s.Workflow, wf); err != nil {
		return nil, err
	}
	wf, err := runs.WithSpec(ctx, direct, wf)
	if err != nil {
		return nil, err
	}
	named, namespaces := graph.Set{}, map[string]cache.Config{}
	for _, task := range workflow.TasksAt(wf, nil) {
		if task.Step == "" {
			continue
		}
		if command, invalid := Command(task.Step, workflow.Inputs(wf, nil, task)); invalid == nil {
			for _, id := range command.Apps(s.ArgoCDNamespace) {
				named[step.Key(id).Namespace] = true
			}
		}
	}
	if len(named) == 0 {
		named[s.ArgoCDNamespace] = true
	}
	for namespace := range named {
		if err := direct.List(ctx, &argoapi.ApplicationList{}, client.InNamespace(namespace), client.Limit(1)); apierrors.IsForbidden(err) {
			return nil, err
		}
		namespaces[namespace] = cache.Config{}
	}
	return namespaces, nil
}
