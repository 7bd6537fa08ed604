package step

import (
	"context"
	"errors"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/syncdag/syncdag/internal/argoapi"
)

// Cluster is how plans and steps reach Kubernetes.
type Cluster struct {
	// Client may read from a cache.
	Client client.Client
	// Uncached reads AppGraphs, whose suspension must count at once, and their pages.
	Uncached client.Reader
	// Changes returns a channel that fires whenever one of the apps may have changed, until ctx ends.
	Changes func(ctx context.Context, apps []string) <-chan struct{}
}

// Key turns namespace/name into an object key.
func Key(id string) types.NamespacedName {
	namespace, name := argoapi.SplitID(id)
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// App reads an Application. It returns nil for one that does not exist.
func (c Cluster) App(ctx context.Context, id string) (*argoapi.Application, error) {
	app := &argoapi.Application{}
	if err := c.Client.Get(ctx, Key(id), app); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return app, nil
}

// Project reads an app's project with its global projects. It returns nil for one that does not exist.
func (c Cluster) Project(ctx context.Context, app *argoapi.Application) (*argoapi.AppProject, error) {
	home, name := argoapi.SplitID(app.ProjectID())
	find := func(name string) (*argoapi.AppProject, error) {
		project := &argoapi.AppProject{}
		if err := c.Client.Get(ctx, client.ObjectKey{Namespace: home, Name: name}, project); err != nil {
			return nil, client.IgnoreNotFound(err)
		}
		return project, nil
	}
	// A sync is waiting for these two reads, so they are made at once.
	var reads errgroup.Group
	var project *argoapi.AppProject
	var settings argoapi.Settings
	reads.Go(func() (err error) {
		project, err = find(name)
		return err
	})
	reads.Go(func() (err error) {
		settings, err = argoapi.ReadSettings(ctx, c.Client, home)
		return err
	})
	err := reads.Wait()
	// A starting API server forbids everything. Only after it has given the project does that mean a lack of rights.
	if err == nil && settings.Forbidden {
		settings, err = argoapi.ReadSettings(ctx, c.Client, home)
	}
	if err != nil || project == nil {
		return nil, err
	}
	return project, settings.Inherit(project, find)
}

// terminateFor bounds the wait for a terminated operation to end.
const terminateFor = 15 * time.Second

// TerminateOwn stops the app's operation if it is under way and mine says that it is the caller's.
// It watches the operation end, as Argo CD overwrites a request that lands during a failing attempt.
func (c Cluster) TerminateOwn(ctx context.Context, id string, mine func(*argoapi.OperationState) bool) error {
	ctx, cancel := context.WithTimeout(ctx, terminateFor)
	defer cancel()
	terminating := false
	err := c.follow(ctx, id, func(h *handle) (bool, error) {
		if h.app == nil || !h.app.LastOperation().InFlight() || !mine(h.app.LastOperation()) {
			return true, nil
		}
		if terminating = h.app.LastOperation().Terminating(); terminating || h.app.LastOperation().Pending() {
			return false, nil
		}
		return false, h.patch(ctx, h.app.TerminatePatch())
	})
	if terminating && errors.Is(err, context.DeadlineExceeded) {
		return nil
	}
	return err
}

// handle holds the newest state known of one app. A cache can lag behind our own writes.
type handle struct {
	Cluster
	id  string
	app *argoapi.Application
}

func (h *handle) read(ctx context.Context) error {
	app, err := h.App(ctx, h.id)
	if err != nil {
		return err
	}
	if app == nil || h.app == nil || app.UID != h.app.UID || version(app) >= version(h.app) {
		h.app = app
	}
	return nil
}

func version(app *argoapi.Application) uint64 {
	number, _ := strconv.ParseUint(app.ResourceVersion, 10, 64)
	return number
}

func (h *handle) patch(ctx context.Context, patch client.Patch) error {
	patched := &argoapi.Application{}
	patched.Namespace, patched.Name = argoapi.SplitID(h.id)
	if err := h.Client.Patch(ctx, patched, patch); err != nil {
		return err
	}
	h.app = patched
	return nil
}

// recheckEvery bounds how late a wait notices time passing, or a change that no watch reports.
const recheckEvery = 500 * time.Millisecond

// follow calls look with the app's newest state until it is finished or ctx
// ends. It outlasts conflicts and an API server that is away.
func (c Cluster) follow(ctx context.Context, id string, look func(*handle) (finished bool, err error), others ...string) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	h := &handle{Cluster: c, id: id}
	changes := c.Changes(ctx, append([]string{id}, others...))
	var trouble error
	var nudger nudger
	allowed := time.Now()
	for {
		finished, err := false, h.read(ctx)
		if err == nil {
			finished, err = look(h)
		}
		if !apierrors.IsForbidden(err) {
			allowed = time.Now()
		}
		if finished || apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) || time.Since(allowed) > forbiddenFor {
			return err
		}
		if ctx.Err() == nil && !apierrors.IsConflict(err) {
			trouble = err
		}
		nudger.look(ctx, h)
		select {
		case <-ctx.Done():
			return &interrupted{ctx.Err(), trouble}
		case <-changes:
		case <-time.After(recheckEvery):
		}
	}
}

// forbiddenFor is how long Forbidden is retried: a starting API server answers it too.
const forbiddenFor = 5 * time.Second

// interrupted is a wait whose context ended, with the error that it was last retrying, if any.
type interrupted struct{ cause, trouble error }

func (e *interrupted) Error() string { return errors.Join(e.cause, e.trouble).Error() }
func (e *interrupted) Unwrap() error { return e.cause }
