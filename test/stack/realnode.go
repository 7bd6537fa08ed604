package stack

import (
	"errors"
	"os"
	"path/filepath"
	"time"

	"k8s.io/client-go/tools/clientcmd"
	clientcmdapi "k8s.io/client-go/tools/clientcmd/api"
)

// These addresses exist only in the real node's network namespace.
const (
	realServiceAddresses = "198.18.0.0/16"
	realAPIAddress       = "198.18.0.1"
	realPodAddresses     = "198.19.0.0/16"
)

// nodeDirVariable names the real node's folder to the program that runs beside it.
const nodeDirVariable = "SYNCDAG_NODE_DIR"

// RealNode reports whether pods run under a real kubelet.
func (s *Stack) RealNode() bool { return s.nodeDir != "" }

// joinKubelet gives the waiting kubelet its kubeconfig, and starts the scheduler.
func (s *Stack) joinKubelet() error {
	admin := filepath.Join(s.Dir, "admin-argocd.kubeconfig")
	if _, err := s.launch("kube-scheduler", nil, s.Bin("kube-scheduler"), "--kubeconfig", admin, "--leader-elect=false", "--secure-port", "0"); err != nil {
		return err
	}
	config, err := clientcmd.LoadFromFile(admin)
	if err != nil {
		return err
	}
	// The kubelet starts once the file is there, so it must be whole and readable by then.
	draft := filepath.Join(s.nodeDir, "kubeconfig.draft")
	if err := errors.Join(clientcmdapi.FlattenConfig(config), clientcmd.WriteToFile(*config, draft), os.Chmod(draft, 0o644),
		os.Rename(draft, filepath.Join(s.nodeDir, "kubeconfig"))); err != nil {
		return err
	}
	return Poll(2*time.Minute, func() error {
		_, err := s.Run("", "kubectl", "wait", "--for=condition=Ready", "node/node")
		return err
	})
}
