package stack

import (
	"net"
	"runtime"
)

// RepoServerMetrics is the URL of the metrics of Argo CD's repo server.
func (s *Stack) RepoServerMetrics() string { return "http://" + s.repoServerMetrics + "/metrics" }

// AppControllerMetrics is the URL of the metrics of Argo CD's application controller. copyArgoCD has chosen its host.
func (s *Stack) AppControllerMetrics() string {
	host := "127.0.0.1"
	if runtime.GOOS == "linux" && hasIPv6() {
		host = "::1"
	}
	return "http://" + net.JoinHostPort(host, s.appControllerMetricsPort) + "/metrics"
}
