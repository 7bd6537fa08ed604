package stack

import "path/filepath"

// ApplicationCRD returns the path of the one that the stack has by default.
func ApplicationCRD() (string, error) {
	folder, err := argoCDCRDs("3")
	return filepath.Join(folder, "application-crd.yaml"), err
}
