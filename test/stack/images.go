package stack

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// WorkloadImage holds busybox, and sleeps.
const WorkloadImage = "workload:1"

// MakeRelease runs `make release` into a folder, for this platform alone and with the build cache. An empty image is the default.
func MakeRelease(dir, image string) error {
	_, err := output(Root(), "make", "release", "PLATFORMS="+runtime.GOOS+"/"+runtime.GOARCH, "TRIMPATH=", "IMAGE="+image, "PUSH=", "DIST="+dir)
	return err
}

// Shipped returns the path of a file of the `make release` whose image the real node has.
func (s *Stack) Shipped(name string) string { return filepath.Join(s.nodeDir, name) }

// writeImages writes what the real node loads: image.tar as `make release` builds it, and images.tar with all others.
func (s *Stack) writeImages(dir string) error {
	if err := MakeRelease(dir, "syncdag:dev"); err != nil {
		return err
	}
	executor, err := imageOf(s.workflows.programs["argoexec"], "argoexec")
	if err != nil {
		return err
	}
	workload, err := imageOf(filepath.Join(dir, "bin", "busybox"), "busybox", "sleep", "2147483647")
	if err != nil {
		return err
	}
	names, err := exampleImages()
	if err != nil {
		return err
	}
	images := map[name.Reference]v1.Image{name.MustParseReference(executorImage): executor, name.MustParseReference(WorkloadImage): workload}
	for _, repository := range names {
		for _, release := range []string{"1", "2"} {
			tag, err := name.NewTag(repository + ":" + release)
			if err != nil {
				return err
			}
			images[tag] = workload
		}
	}
	return tarball.MultiRefWriteToFile(filepath.Join(dir, "images.tar"), images)
}

// imageOf makes an image that runs one static program.
func imageOf(program string, entrypoint ...string) (v1.Image, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	var content bytes.Buffer
	writer := tar.NewWriter(&content)
	files := fstest.MapFS{
		"bin/" + entrypoint[0]: {Data: binary, Mode: 0o755},
		// Argo's executor does not start without it.
		"etc/mime.types": {Mode: 0o644},
	}
	if entrypoint[0] == "busybox" {
		files["bin/sh"] = files["bin/busybox"]
	}
	if err := errors.Join(writer.AddFS(files), writer.Close()); err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content.Bytes())), nil }, tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: entrypoint, Env: []string{"PATH=/bin"}}})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

var exampleImage = regexp.MustCompile(`image: (registry\.example\.com/[-a-z0-9]+):1`)

// exampleImages returns the made-up images that the examples name, without their tags.
func exampleImages() (names []string, err error) {
	examples := os.DirFS(filepath.Join(Root(), "examples"))
	err = fs.WalkDir(examples, ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(examples, path)
		for _, match := range exampleImage.FindAllSubmatch(content, -1) {
			names = append(names, string(match[1]))
		}
		return err
	})
	return names, err
}
