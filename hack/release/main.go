// Command release builds syncdag's image, with no Docker, and its archives.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

type options struct {
	version, out, image string
	push, all           bool
	// root is the checkout.
	root string
}

func main() {
	o := options{root: ".."}
	flag.StringVar(&o.version, "version", "dev", "version to build in")
	flag.StringVar(&o.out, "out", "dist", "folder to write to")
	flag.StringVar(&o.image, "image", "syncdag:dev", "name of the image")
	flag.BoolVar(&o.push, "push", false, "push the image, with Docker's stored credentials")
	flag.BoolVar(&o.all, "all", false, "build for every platform, and write archives")
	flag.Parse()
	platforms := []v1.Platform{{OS: "linux", Architecture: runtime.GOARCH}}
	if o.all {
		platforms = nil
		for _, system := range []string{"linux", "darwin", "windows"} {
			platforms = append(platforms, v1.Platform{OS: system, Architecture: "amd64"}, v1.Platform{OS: system, Architecture: "arm64"})
		}
	}
	if err := o.release(platforms, o.compile); err != nil {
		log.Fatal(err)
	}
}

// build is the program for one platform.
type build struct {
	platform v1.Platform
	binary   []byte
}

func (o options) compile(platform v1.Platform) ([]byte, error) {
	fmt.Fprintln(os.Stderr, "building for", platform)
	path := filepath.Join(o.out, "syncdag.building")
	defer func() { _ = os.Remove(path) }()
	// Trimming paths forgoes the build cache, which only a release is worth.
	command := exec.Command("go", "build", fmt.Sprint("-trimpath=", o.all), "-ldflags", "-s -w -X main.version="+o.version, "-o", path, "./cmd/syncdag")
	command.Dir, command.Stderr = o.root, os.Stderr
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (o options) release(platforms []v1.Platform, compile func(v1.Platform) ([]byte, error)) error {
	if err := os.MkdirAll(o.out, 0o750); err != nil {
		return err
	}
	var builds []build
	for _, platform := range platforms {
		binary, err := compile(platform)
		if err != nil {
			return err
		}
		builds = append(builds, build{platform, binary})
	}
	if o.all {
		if err := o.writeArchives(builds); err != nil {
			return err
		}
	}
	return o.writeImages(builds)
}
