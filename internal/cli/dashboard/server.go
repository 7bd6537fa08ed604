// Package dashboard hosts the view on loopback, with its user's kubeconfig.
//
// Other pages and other users of the machine can reach that port too. So all but the empty page needs a token, which only
// the printed address has. It travels in a header and not in a cookie, which a browser would send to every port.
package dashboard

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"time"

	"github.com/syncdag/syncdag/internal/view/live"
)

// Server is one dashboard.
type Server struct {
	listener net.Listener
	token    string
	cluster  Cluster
}

// Listen takes a port of 127.0.0.1. With 0 that is any.
func Listen(port uint16, cluster Cluster) (*Server, error) {
	listener, err := net.Listen("tcp", fmt.Sprint("127.0.0.1:", port))
	return &Server{listener, rand.Text(), cluster}, err
}

// Address has the token after its #, which a browser sends to no server.
func (s *Server) Address() string {
	return fmt.Sprintf("http://%s/#token=%s", s.listener.Addr(), s.token)
}

// Serve lasts until ctx ends.
func (s *Server) Serve(ctx context.Context) error {
	page, err := live.DashboardPage()
	if err != nil {
		return err
	}
	view := live.Handler{Feed: follow(ctx, s.cluster), Actor: s.cluster, User: s.cluster.WhoAmI(ctx).Username}
	routes := http.NewServeMux()
	routes.Handle("/", s.withToken(view))
	routes.HandleFunc("GET /{$}", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.Header().Set("Content-Security-Policy", "frame-ancestors 'none'")
		w.Header().Set("Cross-Origin-Opener-Policy", "same-origin")
		_, _ = io.WriteString(w, page) // the browser has gone
	})
	server := &http.Server{Handler: routes, ReadHeaderTimeout: 10 * time.Second}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()
	if err := server.Serve(s.listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func (s *Server) withToken(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if subtle.ConstantTimeCompare([]byte(r.Header.Get("Authorization")), []byte("Bearer "+s.token)) != 1 {
			live.Refuse(w, http.StatusUnauthorized, "open the whole address that syncdag dashboard printed, which is new each time")
			return
		}
		next.ServeHTTP(w, r)
	})
}
