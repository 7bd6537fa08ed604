// Package stack runs a real Kubernetes API server, Argo CD and Argo Workflows
// as plain processes on loopback. Pods run on a stand-in Node or, with NODE=real, under a kubelet.
package stack

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-logr/logr"
	corev1 "k8s.io/api/core/v1"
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
	// Node is nil on the real node.
	Node *Node

	APIServer, Etcd, AppController, RepoServer, Engine *Process
	// Controller is syncdag's, once Install has started it. On the real node it is a pod instead.
	Controller *Process
	// MetricsAddress and ProbeAddress are the controller's.
	MetricsAddress, ProbeAddress string

	options           Options
	tools             map[string]string
	argoCD, workflows argoRelease
	engineConfig      *corev1.ConfigMap
	nodeDir           string
	redis, repoServer string
	observers         sync.Map // of *Observer
	watchSyncs        sync.Once
	processes         []*Process
	lifetime          context.Context
	stop              context.CancelFunc

	repoServerMetrics, appControllerMetricsPort string
}

// Options are what a program chooses. The person who runs it chooses the versions and the node, through variables.
type Options struct {
	// QuickEngine makes Argo Workflows 4 look at a changed Workflow soon, and not after 10 s.
	QuickEngine bool
}

// Start builds what is missing and starts the stack. With NODE=real it runs the
// whole program again beside the node, and exits as that one does.
func Start(options Options) (_ *Stack, err error) {
	log.SetLogger(logr.Discard())
	klog.SetLogger(logr.Discard())
	s := &Stack{options: options, nodeDir: os.Getenv(nodeDirVariable)}
	node := os.Getenv("NODE")
	if node != "" && node != "stand-in" && node != "real" {
		return nil, fmt.Errorf("NODE is %q; use stand-in or real", node)
	}
	if err := s.findPrograms(); err != nil {
		return nil, err
	}
	if node == "real" && !s.RealNode() {
		code, err := s.runBesideKubelet()
		if err != nil {
			return nil, err
		}
		os.Exit(code)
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
	removeLogs(s.Dir)
}

func removeLogs(dir string) {
	if os.Getenv("KEEP_LOGS") != "" {
		fmt.Fprintln(os.Stderr, "The stack's logs are in", dir)
		return
	}
	_ = os.RemoveAll(dir) // it is in the temporary folder anyway
}

// Bin returns the path of one of the stack's programs, syncdag among them.
func (s *Stack) Bin(name string) string { return filepath.Join(s.Dir, "bin", name) }

func (s *Stack) findPrograms() (err error) {
	if s.tools, err = findTools(); err != nil {
		return err
	}
	if s.workflows, err = chooseRelease("WORKFLOWS", buildWorkflows, "4", "3"); err != nil {
		return err
	}
	s.argoCD, err = chooseRelease("ARGOCD", getArgoCD, "3.4", "3.2", "2.14")
	return err
}

func (s *Stack) linkPrograms() error {
	err := errors.Join(os.Mkdir(s.Bin(""), 0o750), os.Mkdir(filepath.Join(s.Dir, "tmp"), 0o750))
	programs := maps.Clone(s.tools)
	maps.Copy(programs, s.workflows.programs)
	maps.Copy(programs, s.argoCD.programs)
	for _, needed := range []string{"argocd", "workflow-controller"} {
		if programs[needed] == "" {
			return fmt.Errorf("neither ARGOCD_BIN nor WORKFLOWS_BIN holds the program %s", needed)
		}
	}
	for name, path := range programs {
		place := os.Symlink
		if name == "argocd" {
			place = copyArgoCD
		}
		err = errors.Join(err, place(path, s.Bin(name)))
	}
	if err != nil {
		return err
	}
	return s.buildSyncdag()
}

// Env is the whole environment of the stack's programs. Nothing in it leads to another cluster.
func (s *Stack) Env() []string {
	return []string{
		"PATH=" + s.Bin("") + string(os.PathListSeparator) + os.Getenv("PATH"),
		"HOME=" + s.Dir, "TMPDIR=" + filepath.Join(s.Dir, "tmp"), "KUBECONFIG=" + filepath.Join(s.Dir, "admin-argocd.kubeconfig"),
		"GORACE=atexit_sleep_ms=0 log_path=" + s.raceLog(),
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
func (s *Stack) Install() error { return s.InstallWith("syncdag") }

// InstallWith is Install for a syncdag program of another name in Bin. The stand-in runs it for the image of that name.
func (s *Stack) InstallWith(program string) error {
	if _, err := s.Run("", program, "install", "--image", program+":dev"); err != nil {
		return err
	}
	if s.RealNode() {
		_, err := s.Run("", "kubectl", "-n", "syncdag", "rollout", "status", "--timeout=2m", "deployment/syncdag-controller")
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
	s.Controller, err = s.launch("syncdag-controller", []string{"KUBECONFIG=" + kubeconfig}, s.Bin(program), "controller", "--verbose",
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
