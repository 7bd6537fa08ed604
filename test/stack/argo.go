package stack

import (
	"context"
	_ "embed"
	"errors"
	"net"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed argo.yaml
var argoSettings string

func (s *Stack) applyArgo() error {
	cd, err := moduleDir("argocd"+s.ArgoCDMajor, "github.com/argoproj/argo-cd/v"+s.ArgoCDMajor)
	if err != nil {
		return err
	}
	workflows, err := moduleDir("workflows", "github.com/argoproj/argo-workflows/v3")
	if err != nil {
		return err
	}
	for _, folder := range []string{filepath.Join(cd, "manifests", "crds"), filepath.Join(workflows, "manifests", "base", "crds", "minimal")} {
		files, _ := filepath.Glob(filepath.Join(folder, "a*.yaml")) // the pattern is valid
		if _, err := s.Run("", "kubectl", "create", "--validate=false", "-f", strings.Join(files, ",")); err != nil {
			return err
		}
	}
	if err := Poll(time.Minute, func() error {
		_, err := s.Run("", "kubectl", "wait", "--for=condition=Established", "crd", "--all")
		return err
	}); err != nil {
		return err
	}
	return errors.Join(s.Apply(argoSettings), s.startGarbageCollector())
}

func (s *Stack) launchArgoCD(role string, args ...string) (*Process, error) {
	data := filepath.Join(s.Dir, "argocd")
	if err := os.MkdirAll(data, 0o750); err != nil {
		return nil, err
	}
	return s.launch(role, []string{
		"ARGOCD_BINARY_NAME=" + role, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "NAMESPACE=argocd",
		"ARGOCD_TLS_DATA_PATH=" + data, "ARGOCD_SSH_DATA_PATH=" + data, "ARGOCD_PLUGINSOCKFILEPATH=" + data,
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(s.Dir, "askpass.sock"),
	}, append([]string{s.Bin("argocd"), "--loglevel", "warn"}, args...)...)
}

func (s *Stack) startArgoCD() error {
	var redisPort, repoPort string
	s.redis, redisPort = FreeAddress()
	s.repoServer, repoPort = FreeAddress()
	address := func() string { address, _ := FreeAddress(); return address }
	port := func() string { _, port := FreeAddress(); return port }
	if _, err := s.launch("redis", nil, s.Bin("redis-server"), "--bind", "127.0.0.1", "--port", redisPort, "--save", ""); err != nil {
		return err
	}
	repoServer, err := s.launchArgoCD("argocd-repo-server", "--redis", s.redis, "--address", "127.0.0.1", "--port", repoPort, "--metrics-address", "127.0.0.1", "--metrics-port", port())
	if err != nil {
		return err
	}
	s.RepoServer = repoServer
	if err := repoServer.await(listening(s.repoServer)); err != nil {
		return err
	}
	if s.AppController, err = s.launchArgoCD("argocd-application-controller", "--redis", s.redis, "--repo-server", s.repoServer, "--metrics-port", port()); err != nil {
		return err
	}
	_, err = s.launchArgoCD("argocd-applicationset-controller", "--argocd-repo-server", s.repoServer, "--enable-progressive-syncs",
		"--metrics-addr", address(), "--probe-addr", address(), "--webhook-addr", address())
	return err
}

// StartArgoCDServer starts Argo CD's API server, without TLS, and returns it with its address.
func (s *Stack) StartArgoCDServer() (*Process, string, error) {
	address, port := FreeAddress()
	unused, _ := FreeAddress()
	_, metricsPort := FreeAddress()
	server, err := s.launchArgoCD("argocd-server", "--insecure", "--redis", s.redis, "--repo-server", s.repoServer, "--dex-server", unused,
		"--address", "127.0.0.1", "--port", port, "--metrics-address", "127.0.0.1", "--metrics-port", metricsPort, "--staticassets", s.Dir)
	if err != nil {
		return nil, "", err
	}
	return server, address, server.await(listening(address))
}

// startEngine keeps every setting that bears on speed as it comes.
func (s *Stack) startEngine() error {
	// The engine has no flag for its health port, and goes on without it if the port is taken.
	if blocker, err := net.Listen("tcp", "127.0.0.1:6060"); err == nil {
		context.AfterFunc(s.lifetime, func() { _ = blocker.Close() })
	}
	kubeconfig, err := s.writeKubeconfig("admin", "argo", s.Config.BearerToken)
	if err != nil {
		return err
	}
	s.Engine, err = s.launch("workflow-controller", []string{"KUBECONFIG=" + kubeconfig, "LEADER_ELECTION_DISABLE=true"},
		s.Bin("workflow-controller"), "--loglevel", "warn", "--executor-image", "argoexec")
	return err
}
