package stack

import (
	"errors"
	"os"
	"path/filepath"
)

// StartStandby starts another controller, which serves Argo CD's extension at the address that is returned. The first keeps the lease.
func (s *Stack) StartStandby() (*Process, string, error) {
	token, err := s.accountToken("syncdag", "syncdag-controller")
	if err != nil {
		return nil, "", err
	}
	address, port := FreeAddress()
	name := "syncdag-standby-" + port
	kubeconfig, err := s.writeKubeconfig(name, "syncdag", token)
	if err != nil {
		return nil, "", err
	}
	standby, err := s.launch(name, []string{"KUBECONFIG=" + kubeconfig}, s.Bin("syncdag"), "controller", "--extension-address", address)
	if err != nil {
		return nil, "", err
	}
	return standby, address, standby.await(listening(address))
}

// MountInArgoCD lays a ConfigMap's file out in the folder of extensions as a kubelet does: in a hidden folder, with links to it.
func (s *Stack) MountInArgoCD(volume, name, content string) error {
	const version = "..2026_01_01"
	folder := filepath.Join(s.ArgoCDExtensions(), volume)
	return errors.Join(
		os.RemoveAll(folder), os.MkdirAll(filepath.Join(folder, version), 0o750),
		os.WriteFile(filepath.Join(folder, version, name), []byte(content), 0o600),
		os.Symlink(version, filepath.Join(folder, "..data")), os.Symlink(filepath.Join("..data", name), filepath.Join(folder, name)),
	)
}

// React returns a folder of npm packages that has React and ReactDOM in one version.
func React(version string) (string, error) {
	prefix, err := cached("react-"+version, func(path string) error {
		_, err := output("", "npm", "install", "--prefix", path, "--ignore-scripts", "--no-bin-links", "--no-audit", "--no-fund", "react@"+version, "react-dom@"+version)
		return err
	})
	return filepath.Join(prefix, "node_modules"), err
}

// ArgoCDManifests returns the file from which Argo CD is installed without Helm.
func ArgoCDManifests() (string, error) {
	crds, err := argoCDCRDs("3")
	return filepath.Join(filepath.Dir(crds), "namespace-install.yaml"), err
}
