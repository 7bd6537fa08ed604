package stack

import (
	"cmp"
	"context"
	"net"
	"slices"

	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// executorImage is what the engine calls Argo's executor.
const executorImage = "argoexec:local"

// EngineSettings are what an installation of Argo Workflows can differ in. The zero value is a stock one.
type EngineSettings struct {
	// Config is added to the engine's ConfigMap.
	Config    map[string]string
	Args, Env []string
	// Namespace holds the engine and its ConfigMap. The default is argo.
	Namespace string
	// Account is a service account in Namespace. The default is the cluster's administrator.
	Account string
}

func (s *Stack) startEngine() error {
	// The engine has no flag for its health port, and goes on without it if the port is taken.
	if blocker, err := net.Listen("tcp", "127.0.0.1:6060"); err == nil {
		context.AfterFunc(s.lifetime, func() { _ = blocker.Close() })
	}
	return s.RestartEngine(EngineSettings{})
}

// RestartEngine replaces the engine by one with other settings.
func (s *Stack) RestartEngine(settings EngineSettings) error {
	if s.Engine != nil {
		s.Engine.Kill()
		if err := s.Client.Delete(s.lifetime, s.engineConfig); err != nil {
			return err
		}
	}
	namespace := cmp.Or(settings.Namespace, "argo")
	// The metrics would listen on all addresses.
	s.engineConfig = &corev1.ConfigMap{Data: map[string]string{"metricsConfig": "enabled: false\n"}}
	s.engineConfig.Namespace, s.engineConfig.Name = namespace, "workflow-controller-configmap"
	for name, value := range settings.Config {
		// The engine takes a value with no end of line for a plain word.
		s.engineConfig.Data[name] = value + "\n"
	}
	if err := client.IgnoreAlreadyExists(s.Client.Create(s.lifetime, s.engineConfig)); err != nil {
		return err
	}
	kubeconfig, err := s.writeKubeconfig("admin", namespace, s.Config.BearerToken)
	if settings.Account != "" {
		kubeconfig, err = s.accountKubeconfig(namespace, settings.Account)
	}
	if err != nil {
		return err
	}
	env := []string{"KUBECONFIG=" + kubeconfig, "LEADER_ELECTION_DISABLE=true"}
	if s.options.QuickEngine && s.EngineMajor() != "3" {
		env = append(env, "DEFAULT_REQUEUE_TIME=300ms")
	}
	s.Engine, err = s.launch("workflow-controller", append(env, settings.Env...),
		slices.Concat([]string{s.Bin("workflow-controller"), "--loglevel", "warn", "--executor-image", executorImage}, settings.Args)...)
	return err
}

// EngineMajor is "3" or "4".
func (s *Stack) EngineMajor() string {
	if s.EngineHas("github.com/argoproj/argo-workflows/v4/") {
		return "4"
	}
	return "3"
}
