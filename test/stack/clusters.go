package stack

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/util/cert"
)

// Cluster is a destination that Argo CD reaches through a loopback proxy of its own, which can fail in the ways that real ones do.
type Cluster struct {
	Name            string
	address, target string
	mutex           sync.Mutex
	listener        net.Listener
	connections     []net.Conn
}

// AddCluster registers one with Argo CD. It is a namespace of that name in the stack's API server. labels are YAML in flow style.
func (s *Stack) AddCluster(name, labels string) (*Cluster, error) {
	return s.AddClusterOf(s, name, labels)
}

// AddClusterOf is AddCluster for a namespace in the API server of another stack.
func (s *Stack) AddClusterOf(host *Stack, name, labels string) (*Cluster, error) {
	c := &Cluster{Name: name, target: strings.TrimPrefix(host.Config.Host, "https://")}
	c.address, _ = FreeAddress()
	context.AfterFunc(s.lifetime, c.Refuse)
	authorities, err := c.authorities()
	if err != nil {
		return nil, err
	}
	return c, errors.Join(c.Restore(), host.Client.Create(s.lifetime, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}), s.Apply(fmt.Sprintf(`apiVersion: v1
kind: Secret
metadata: {name: cluster-%[1]s, namespace: argocd, labels: {argocd.argoproj.io/secret-type: cluster, %[2]s}}
stringData:
  name: %[1]s
  namespaces: %[1]s
  server: https://%[3]s
  config: '{"bearerToken": "%[4]s", "tlsClientConfig": {"caData": "%[5]s"}}'`, name, labels, c.address, host.Config.BearerToken, authorities)))
}

// trusted is the certificate with which a proxy answers by itself, and untrusted one that Argo CD is not told of.
var trusted, untrusted = sync.OnceValues(newCertificate), sync.OnceValues(newCertificate)

func newCertificate() (tls.Certificate, error) {
	chain, key, err := cert.GenerateSelfSignedCertKey("127.0.0.1", nil, nil)
	if err != nil {
		return tls.Certificate{}, err
	}
	return tls.X509KeyPair(chain, key)
}

// authorities is the caData that vouches for the API server and for the proxy.
func (c *Cluster) authorities() (string, error) {
	own, err := trusted()
	if err != nil {
		return "", err
	}
	connection, err := tls.Dial("tcp", c.target, &tls.Config{InsecureSkipVerify: true}) // the stack's API server signs its own
	if err != nil {
		return "", err
	}
	defer func() { _ = connection.Close() }()
	bundle, err := cert.EncodeCertificates(append(connection.ConnectionState().PeerCertificates, own.Leaf)...)
	return base64.StdEncoding.EncodeToString(bundle), err
}

// StartAPIServer starts a second Kubernetes, with a stand-in node and no Argo. It stops with the stack.
func (s *Stack) StartAPIServer() (*Stack, error) {
	dir, err := os.MkdirTemp(s.Dir, "cluster-")
	if err != nil {
		return nil, err
	}
	other := &Stack{Dir: dir, options: s.options, lifetime: s.lifetime}
	if err := os.Symlink(s.Bin(""), other.Bin("")); err != nil {
		return nil, err
	}
	err = other.startKubernetes()
	s.processes = append(s.processes, other.processes...)
	if err != nil {
		return nil, err
	}
	return other, other.startNode()
}

// Restore lets connections through.
func (c *Cluster) Restore() error {
	return c.listen(func(near net.Conn) { forward(near, c.target) })
}

// Hang takes connections, and answers none.
func (c *Cluster) Hang() error { return c.listen(func(net.Conn) {}) }

// Answer gives every request an HTTP status: 401 for expired credentials, 403 for lost rights, or 502 for a gateway with nothing behind it.
func (c *Cluster) Answer(status int) error { return c.answerAs(trusted, status) }

// ServeBadCertificate shows one that Argo CD does not trust.
func (c *Cluster) ServeBadCertificate() error { return c.answerAs(untrusted, http.StatusOK) }

func (c *Cluster) answerAs(identity func() (tls.Certificate, error), status int) error {
	certificate, err := identity()
	if err != nil {
		return err
	}
	return c.listen(func(near net.Conn) {
		secure := tls.Server(near, &tls.Config{Certificates: []tls.Certificate{certificate}})
		defer func() { _ = secure.Close() }()
		if request, err := http.ReadRequest(bufio.NewReader(secure)); err == nil {
			_, _ = io.Copy(io.Discard, request.Body)
			_ = (&http.Response{StatusCode: status, ProtoMajor: 1, ProtoMinor: 1, Close: true}).Write(secure)
		}
	})
}

// Refuse closes the port.
func (c *Cluster) Refuse() {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.listener != nil {
		_ = c.listener.Close()
	}
	for _, connection := range c.connections {
		_ = connection.Close()
	}
	c.listener, c.connections = nil, nil
}

// listen also ends the connections that there are.
func (c *Cluster) listen(handle func(net.Conn)) (err error) {
	c.Refuse()
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.listener, err = net.Listen("tcp", c.address); err != nil {
		return err
	}
	go c.serve(c.listener, handle)
	return nil
}

func (c *Cluster) serve(listener net.Listener, handle func(net.Conn)) {
	for {
		near, err := listener.Accept()
		if err != nil {
			return
		}
		c.mutex.Lock()
		c.connections = append(c.connections, near)
		c.mutex.Unlock()
		go handle(near)
	}
}

func forward(near net.Conn, target string) {
	defer func() { _ = near.Close() }()
	far, err := net.Dial("tcp", target)
	if err != nil {
		return
	}
	go func() {
		_, _ = io.Copy(far, near)
		_ = far.Close()
	}()
	_, _ = io.Copy(near, far)
}

// MostAtOnce returns how many groups of workloads have been taking a release at one time: from the first change in a group until all of it was ready.
func (o *Observer) MostAtOnce(groups [][]string, release int) (most int) {
	type span struct{ from, to uint64 }
	var spans []span
	for _, group := range groups {
		taking := span{from: math.MaxUint64}
		for _, name := range group {
			for _, rollout := range o.Rollouts(name) {
				if rollout.Release == release {
					taking = span{min(taking.from, rollout.Changed.Order), max(taking.to, cmp.Or(rollout.Ready.Order, math.MaxUint64))}
				}
			}
		}
		spans = append(spans, taking)
	}
	for _, one := range spans {
		most = max(most, len(slices.DeleteFunc(slices.Clone(spans), func(other span) bool { return other.from > one.from || other.to < one.from })))
	}
	return most
}
