package argocd

import (
	"context"
	"errors"
	"strconv"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Cluster is how plans and steps reach Kubernetes.
type Cluster struct {
	// Client may read from a cache.
	Client client.Client
	// Changes returns a channel that fires whenever one of the apps may have changed, until ctx ends.
	Changes func(ctx context.Context, apps []string) <-chan struct{}
}

// Key turns namespace/name into an object key.
func Key(id string) types.NamespacedName {
	namespace, name := SplitID(id)
	return types.NamespacedName{Namespace: namespace, Name: name}
}

// App reads an Application. It returns nil for one that does not exist.
func (c Cluster) App(ctx context.Context, id string) (*Application, error) {
	app := &Application{}
	if err := c.Client.Get(ctx, Key(id), app); err != nil {
		return nil, client.IgnoreNotFound(err)
	}
	return app, nil
}

// terminateFor bounds the wait for a terminated operation to end.
const terminateFor = 15 * time.Second

// TerminateOwn stops the app's operation if it is under way and mine says that it is the caller's.
// It watches the operation end, as Argo CD overwrites a request that lands during a failing attempt.
func (c Cluster) TerminateOwn(ctx context.Context, id string, mine func(*OperationState) bool) error {
	ctx, cancel := context.WithTimeout(ctx, terminateFor)
	defer cancel()
	terminating := false
	err := c.follow(ctx, id, func(h *handle) (bool, error) {
		if h.app == nil || !h.app.LastOperation().InFlight() || !mine(h.app.LastOperation()) {
			return true, nil
		}
		if terminating = h.app.LastOperation().terminating(); terminating || h.app.LastOperation().Pending() {
			return false, nil
		}
		return false, h.patch(ctx, h.app.terminatePatch())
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
	app *Application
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

func version(app *Application) uint64 {
	number, _ := strconv.ParseUint(app.ResourceVersion, 10, 64)
	return number
}

func (h *handle) patch(ctx context.Context, patch client.Patch) error {
	patched := &Application{}
	patched.Namespace, patched.Name = SplitID(h.id)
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
