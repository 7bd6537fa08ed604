package stack

import (
	_ "embed"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"syscall"
	"time"
)

//go:embed kubelet.sh
var kubeletScript string

// The node's user and group IDs, from root up, are these on the machine. So it can change no setting of the kernel's.
const (
	firstNodeID = 100000
	nodeIDs     = 65536
)

// runBesideKubelet starts a real node, and runs this program again in the node's network
// namespace, which has no link to the outside. It returns that program's exit code.
func (s *Stack) runBesideKubelet() (int, error) {
	if os.Geteuid() != 0 {
		return 0, errors.New("NODE=real needs root, to give the node its range of user IDs")
	}
	dir, err := os.MkdirTemp("", "syncdag-node-")
	if err != nil {
		return 0, err
	}
	defer removeLogs(dir)
	if err := errors.Join(copyNodePrograms(dir), s.writeImages(dir), os.Chown(dir, firstNodeID, firstNodeID)); err != nil {
		return 0, err
	}
	node := nodeCommand(dir)
	keepAlive, err := node.StdinPipe()
	if err != nil {
		return 0, err
	}
	if err := node.Start(); err != nil {
		return 0, fmt.Errorf("starting the node in namespaces of its own: %w", err)
	}
	defer func() { _, _ = keepAlive.Close(), node.Wait() }()
	if err := Poll(2*time.Minute, func() error { _, err := os.Stat(filepath.Join(dir, "ready")); return err }); err != nil {
		return 0, fmt.Errorf("the node did not start: %w", err)
	}
	self, err := os.Executable()
	if err != nil {
		return 0, err
	}
	again := exec.Command("nsenter", append([]string{fmt.Sprintf("--net=/proc/%d/ns/net", node.Process.Pid), self}, os.Args[1:]...)...)
	again.Env, again.Stdout, again.Stderr = append(os.Environ(), nodeDirVariable+"="+dir), os.Stdout, os.Stderr
	again.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	// Ctrl-C reaches that program too, and this one cleans up after it.
	signal.Notify(make(chan os.Signal, 1), os.Interrupt)
	if err := again.Run(); again.ProcessState == nil {
		return 0, err
	}
	return again.ProcessState.ExitCode(), nil
}

func nodeCommand(dir string) *exec.Cmd {
	ids := []syscall.SysProcIDMap{{ContainerID: 0, HostID: firstNodeID, Size: nodeIDs}}
	node := exec.Command(filepath.Join(dir, "bin", "busybox"), "sh", "-c", kubeletScript)
	node.Dir, node.Stderr = dir, os.Stderr
	node.Env = []string{
		fmt.Sprintf("PATH=%[1]s/bin:%[1]s/usr/bin:%[1]s/usr/sbin:/usr/bin:/bin", dir),
		"API_ADDRESS=" + realAPIAddress, "POD_ADDRESSES=" + realPodAddresses, "SANDBOX_IMAGE=" + WorkloadImage,
	}
	node.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET | syscall.CLONE_NEWNS | syscall.CLONE_NEWPID,
		UidMappings: ids, GidMappings: ids, GidMappingsEnableSetgroups: true, Credential: &syscall.Credential{}, Setpgid: true,
	}
	return node
}

// copyNodePrograms puts them where the node's IDs can read them, which in a home folder they cannot.
func copyNodePrograms(dir string) error {
	programs, err := cached("node-"+kubernetesVersion, getNodePrograms)
	if err != nil {
		return err
	}
	_, err = output("", "cp", "--archive", programs+"/.", dir)
	return errors.Join(err, os.Chmod(dir, 0o755))
}

// getNodePrograms unpacks Debian's packages, as installing them would start a service.
func getNodePrograms(path string) error {
	downloads, err := os.MkdirTemp("", "syncdag-downloads-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(downloads) }()
	if _, err := output(downloads, "sh", "-ec", `apt-get update
		apt-get download containerd runc containernetworking-plugins busybox-static
		for package in *.deb; do dpkg --extract "$package" "$0"; done`, path); err != nil {
		return fmt.Errorf("NODE=real gets containerd and runc from Debian's packages: %w", err)
	}
	conda := filepath.Join(downloads, "conda")
	if err := installFromConda(conda, "kubernetes-node="+kubernetesVersion); err != nil {
		return err
	}
	_, err = output("", "cp", filepath.Join(conda, "bin", "kubelet"), filepath.Join(path, "bin"))
	return err
}
