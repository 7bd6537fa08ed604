package stack

import (
	"os/exec"
	"path/filepath"
)

// Actionlint returns the linter of GitHub's workflows, from PATH or else from conda-forge.
func Actionlint() (string, error) {
	if path, err := exec.LookPath("actionlint"); err == nil {
		return path, nil
	}
	const version = "1.7.12"
	prefix, err := cached("actionlint-"+version, func(path string) error { return installFromConda(path, "actionlint="+version) })
	return filepath.Join(prefix, "bin", "actionlint"), err
}
