// Package backend serves the view to Argo CD's proxy for extensions, from the controller's caches.
package backend

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/syncdag/syncdag/api/v1alpha1"
	"github.com/syncdag/syncdag/internal/view/live"
)

// Cluster is what the controller lends the backend.
type Cluster struct {
	// Cached has the AppGraphs, and all that their order is made from. Direct talks to the API server.
	Cached client.Reader
	Direct client.WithWatch
	// User is the controller's own name at the API server.
	User string
	// Namespaces are those of the AppGraphs. Argo CD's own comes first.
	Namespaces []string
	// MayRelease reports whether the controller's limits let an AppGraph have an app. A tenant may be able to write its own status.
	MayRelease func(appGraph *v1alpha1.AppGraph, app string) bool
}

// Server is an http.Handler.
type Server struct {
	cluster Cluster
	secrets *secrets
	graphs  *graphs
	differ  differ
}

// New reads nothing yet.
func New(cluster Cluster) *Server {
	return &Server{
		cluster: cluster,
		secrets: &secrets{client: cluster.Direct, namespace: cluster.Namespaces[0]},
		graphs:  &graphs{cluster: cluster, known: map[client.ObjectKey]*graph{}},
	}
}

// Serve returns when ctx ends.
func (s *Server) Serve(ctx context.Context, listener net.Listener) error {
	go s.prepareSecrets(ctx)
	for _, namespace := range s.cluster.Namespaces {
		go s.graphs.watchReleases(ctx, namespace)
	}
	server := &http.Server{Handler: s, ReadTimeout: time.Minute, ReadHeaderTimeout: 10 * time.Second, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() }) // the pages ask again
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return fmt.Errorf("serving Argo CD's extension: %w", err)
	}
	return nil
}

// prepareSecrets does not wait for a request, as Argo CD must have them before it sends one.
func (s *Server) prepareSecrets(ctx context.Context) {
	_ = wait.PollUntilContextCancel(ctx, 2*secretsLast, true, func(ctx context.Context) (bool, error) { // it only fails while shutting down
		_, err := s.secrets.current(ctx)
		if err != nil {
			log.FromContext(ctx).Error(err, "the extension has no secrets")
		}
		return err == nil, nil
	})
}

// AppGraphChanged wakes those who view it. It never waits.
func (s *Server) AppGraphChanged(key client.ObjectKey) { s.graphs.changed(key) }

// AppGraphDeleted also frees what was kept for them.
func (s *Server) AppGraphDeleted(key client.ObjectKey) { s.graphs.forget(key) }

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	secrets, err := s.secrets.current(r.Context())
	if err != nil {
		live.Refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	caller, err := callerOf(r.Header, secrets)
	if err != nil {
		live.Refuse(w, http.StatusForbidden, err.Error())
		return
	}
	appGraph, err := s.graphs.releasing(r.Context(), caller.app)
	if err != nil {
		live.Refuse(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	switch route := r.Method + " " + r.URL.Path; {
	case appGraph == nil:
		live.Refuse(w, http.StatusNotFound, "No AppGraph releases this app.")
	case route == "GET /access":
		// The page asks under which name it may call.
		w.Header().Set("Cache-Control", "no-store")
		w.WriteHeader(http.StatusNoContent)
	case route == "POST /diff":
		s.differ.ServeHTTP(w, r)
	default:
		s.viewFor(caller, appGraph).ServeHTTP(w, r)
	}
}

func (s *Server) viewFor(caller caller, appGraph *v1alpha1.AppGraph) live.Handler {
	own := map[string]bool{caller.app: true}
	if ring := ringOf(appGraph, caller.app); ring != nil && namesApprover(ring, caller.user) {
		own[v1alpha1.RingPrefix+ring.Name] = true
	}
	feed := s.graphs.of(client.ObjectKeyFromObject(appGraph)).feed
	view := live.Handler{Feed: feed, User: caller.user, Sees: func(id string) bool { return own[id] }}
	if caller.mayAct {
		view.Actor = actor{s.cluster, caller.user}
	}
	return view
}
