// Package stack runs a real Kubernetes API server, Argo CD and Argo Workflows
// as plain processes on loopback. Its only stand-in is the Node.
package stack

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-logr/logr"
	"k8s.io/client-go/rest"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"
)

// Stack is a running cluster.
type Stack struct {
	// Dir holds the logs and all state, and is removed by Stop.
	Dir    string
	Config *rest.Config
	Client client.WithWatch
	// ArgoCDMajor is "2" or "3", from the variable ARGOCD.
	ArgoCDMajor string
	Node        *Node

	APIServer, Etcd, AppController, RepoServer, Engine *Process
	// Controller is syncdag's, once Install has started it.
	Controller *Process
	// MetricsAddress and ProbeAddress are the controller's.
	MetricsAddress, ProbeAddress string

	redis, repoServer string
	processes         []*Process
	lifetime          context.Context
	stop              context.CancelFunc
}

// Start builds what is missing and starts the stack.
func Start() (_ *Stack, err error) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	s := &Stack{ArgoCDMajor: cmp.Or(os.Getenv("ARGOCD"), "2")}
	if s.ArgoCDMajor != "2" && s.ArgoCDMajor != "3" {
		return nil, fmt.Errorf("ARGOCD is %q; use 2 or 3", s.ArgoCDMajor)
	}
	if s.Dir, err = os.MkdirTemp("", "syncdag-"); err != nil {
		return nil, err
	}
	s.lifetime, s.stop = context.WithCancel(context.Background())
	for _, step := range []func() error{s.linkPrograms, s.startKubernetes, s.applyArgo, s.startArgoCD, s.startEngine, s.startNode} {
		if err := step(); err != nil {
			s.Stop()
			return nil, err
		}
	}
	return s, nil
}

// Stop ends every process. It keeps Dir only where the variable KEEP_LOGS is set.
func (s *Stack) Stop() {
	s.stop()
	for _, process := range slices.Backward(s.processes) {
		process.Kill()
	}
	if s.Node != nil {
		s.Node.running.Wait()
	}
	if os.Getenv("KEEP_LOGS") != "" {
		fmt.Fprintln(os.Stderr, "The stack's logs are in", s.Dir)
		return
	}
	_ = os.RemoveAll(s.Dir) // it is in the temporary folder anyway
}

// Bin returns the path of one of the stack's programs, syncdag among them.
func (s *Stack) Bin(name string) string { return filepath.Join(s.Dir, "bin", name) }

func (s *Stack) linkPrograms() error {
	programs, err := findTools()
	if err != nil {
		return err
	}
	if programs["workflow-controller"], err = Program("workflows", "github.com/argoproj/argo-workflows/v3/cmd/workflow-controller"); err != nil {
		return err
	}
	if programs["argocd"], err = Program("argocd"+s.ArgoCDMajor, "github.com/argoproj/argo-cd/v"+s.ArgoCDMajor+"/cmd"); err != nil {
		return err
	}
	err = errors.Join(os.Mkdir(s.Bin(""), 0o750), os.Mkdir(filepath.Join(s.Dir, "tmp"), 0o750))
	for name, path := range programs {
		err = errors.Join(err, os.Symlink(path, s.Bin(name)))
	}
	if err == nil {
		_, err = output(Root(), "go", "build", "-ldflags=-s -w", "-o", s.Bin("syncdag"), "./cmd/syncdag")
	}
	return err
}

// Env is the whole environment of the stack's programs. Nothing in it leads to another cluster.
func (s *Stack) Env() []string {
	return []string{
		"PATH=" + s.Bin("") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + s.Dir, "TMPDIR=" + filepath.Join(s.Dir, "tmp"), "KUBECONFIG=" + filepath.Join(s.Dir, "admin-argocd.kubeconfig"),
	}
}

// Command returns one of the stack's programs, ready to run as the cluster's administrator.
func (s *Stack) Command(name string, args ...string) *exec.Cmd {
	command := exec.Command(s.Bin(name), args...)
	command.Env, command.SysProcAttr = s.Env(), ownGroup()
	return command
}

// Run runs a Command and returns its stdout.
func (s *Stack) Run(stdin, name string, args ...string) (string, error) {
	command := s.Command(name, args...)
	var stderr bytes.Buffer
	command.Stdin, command.Stderr = strings.NewReader(stdin), &stderr
	out, err := command.Output()
	if err != nil {
		err = fmt.Errorf("%s %s: %w\n%s%s", name, strings.Join(args, " "), err, out, &stderr)
	}
	return string(out), err
}

// Apply applies YAML.
func (s *Stack) Apply(manifests string) error {
	// Without the first line, kubectl would take YAML that starts with a brace for JSON.
	_, err := s.Run("---\n"+manifests, "kubectl", "apply", "--validate=false", "-f", "-")
	return err
}

// Install runs `syncdag install` and starts the controller under the RBAC that it granted.
func (s *Stack) Install() error {
	if _, err := s.Run("", "syncdag", "install"); err != nil {
		return err
	}
	if _, err := s.Run("", "kubectl", "wait", "--for=condition=Established", "crd/appgraphs.syncdag.io"); err != nil {
		return err
	}
	kubeconfig, err := s.accountKubeconfig("syncdag", "syncdag-controller")
	if err != nil {
		return err
	}
	s.MetricsAddress, _ = FreeAddress()
	s.ProbeAddress, _ = FreeAddress()
	s.Controller, err = s.launch("syncdag-controller", []string{"KUBECONFIG=" + kubeconfig}, s.Bin("syncdag"), "controller", "--verbose",
		"--metrics-address", s.MetricsAddress, "--probe-address", s.ProbeAddress)
	if err != nil {
		return err
	}
	return s.Controller.await(listening(s.MetricsAddress))
}

// RestartController kills the controller and starts it again, without waiting for its lease to run out.
func (s *Stack) RestartController() error {
	s.Controller.Kill()
	_, _ = s.Run("", "kubectl", "-n", "syncdag", "delete", "lease", "syncdag-controller") // only saves time
	return s.Controller.Start()
}

// ReviveUntilStopped starts controllers again that end by themselves, until the result is called.
func (s *Stack) ReviveUntilStopped() (stop func()) {
	ctx, stop := context.WithCancel(s.lifetime)
	go func() {
		for ; ctx.Err() == nil; time.Sleep(time.Second) {
			for _, process := range []*Process{s.Controller, s.AppController, s.Engine} {
				process.revive()
			}
		}
	}()
	return stop
}
