package stack

import (
	_ "embed"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"
)

//go:embed argo.yaml
var argoSettings string

//go:embed argocd-cm.yaml
var argoCDSettings string

func (s *Stack) applyArgo() error {
	if _, err := s.Run("", "kubectl", "create", "--validate=false", "-f", strings.Join(s.crdFiles(), ",")); err != nil {
		return err
	}
	if err := Poll(time.Minute, func() error {
		_, err := s.Run("", "kubectl", "wait", "--for=condition=Established", "crd", "--all")
		return err
	}); err != nil {
		return err
	}
	return errors.Join(s.Apply(argoSettings+"---\n"+argoCDSettings), s.startControllerManager())
}

// ResetArgoCDSettings takes back what a test has changed in argocd-cm.
func (s *Stack) ResetArgoCDSettings() error {
	_, err := s.Run(argoCDSettings, "kubectl", "replace", "-f", "-")
	return err
}

func (s *Stack) launchArgoCD(role string, args ...string) (*Process, error) {
	data := filepath.Join(s.Dir, "argocd")
	if err := os.MkdirAll(data, 0o750); err != nil {
		return nil, err
	}
	return s.launch(role, []string{
		"ARGOCD_BINARY_NAME=" + role, "ARGOCD_FAKE_IN_CLUSTER=true", "ARGOCD_GPG_ENABLED=false", "NAMESPACE=argocd",
		"ARGOCD_TLS_DATA_PATH=" + data, "ARGOCD_SSH_DATA_PATH=" + data, "ARGOCD_PLUGINSOCKFILEPATH=" + data,
		"ARGOCD_ASK_PASS_SOCK=" + filepath.Join(s.Dir, "askpass.sock"), s.collectorSetting(),
	}, append([]string{s.Bin("argocd"), "--loglevel", "warn"}, args...)...)
}

// collectorSetting trades memory for time in tests. Benchmarks have Go's default.
func (s *Stack) collectorSetting() string {
	if s.options.QuickEngine {
		return "GOGC=250"
	}
	return "GOGC=100"
}

func (s *Stack) startArgoCD() error {
	var redisPort, repoPort, repoMetricsPort string
	s.repoServerMetrics, repoMetricsPort = FreeAddress()
	s.redis, redisPort = FreeAddress()
	s.repoServer, repoPort = FreeAddress()
	address := func() string { address, _ := FreeAddress(); return address }
	port := func() string { _, port := FreeAddress(); return port }
	if _, err := s.launch("redis", nil, s.Bin("redis-server"), "--bind", "127.0.0.1", "--port", redisPort, "--save", ""); err != nil {
		return err
	}
	repoServer, err := s.launchArgoCD("argocd-repo-server", "--redis", s.redis, "--address", "127.0.0.1", "--port", repoPort, "--metrics-address", "127.0.0.1", "--metrics-port", repoMetricsPort)
	if err != nil {
		return err
	}
	s.RepoServer = repoServer
	if err := repoServer.await(listening(s.repoServer)); err != nil {
		return err
	}
	commitServer, commitPort := FreeAddress()
	if _, err := s.launchArgoCD("argocd-commit-server", "--address", "127.0.0.1", "--port", commitPort, "--metrics-address", "127.0.0.1", "--metrics-port", port()); err != nil {
		return err
	}
	s.appControllerMetricsPort = port()
	if s.AppController, err = s.launchArgoCD("argocd-application-controller", "--redis", s.redis, "--repo-server", s.repoServer, "--metrics-port", s.appControllerMetricsPort,
		"--hydrator-enabled", "--commit-server", commitServer); err != nil {
		return err
	}
	_, err = s.launchArgoCD("argocd-applicationset-controller", "--argocd-repo-server", s.repoServer, "--enable-progressive-syncs",
		"--metrics-addr", address(), "--probe-addr", address(), "--webhook-addr", address())
	return err
}
