// Command release builds syncdag's image, with no Docker, its archives and its chart's package.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
)

type options struct {
	out, image               string
	push, packages, trimPath bool
	// root is the checkout.
	root string
}

func main() {
	o := options{root: ".."}
	flag.StringVar(&o.out, "out", "dist", "folder to write to")
	flag.StringVar(&o.image, "image", "syncdag", "name of the image; with no tag it gets the version")
	flag.BoolVar(&o.push, "push", false, "push the image, with Docker's stored credentials")
	flag.BoolVar(&o.packages, "package", false, "also write archives, the chart and their checksums")
	flag.BoolVar(&o.trimPath, "trimpath", false, "keep this machine's paths out of the program")
	list := flag.String("platforms", "linux/"+runtime.GOARCH, "what to build for, separated by commas")
	flag.Parse()
	platforms, err := parsePlatforms(*list)
	if err != nil {
		log.Fatal(err)
	}
	if err := o.release(platforms, o.compile); err != nil {
		log.Fatal(err)
	}
}

func parsePlatforms(list string) ([]v1.Platform, error) {
	var platforms []v1.Platform
	for text := range strings.SplitSeq(list, ",") {
		system, architecture, _ := strings.Cut(text, "/")
		if system == "" || architecture == "" {
			return nil, fmt.Errorf("%q is no platform; write PLATFORMS as linux/amd64,darwin/arm64", text)
		}
		platforms = append(platforms, v1.Platform{OS: system, Architecture: architecture})
	}
	return platforms, nil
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
	command := exec.Command("go", "build", fmt.Sprint("-trimpath=", o.trimPath), "-ldflags=-s -w", "-o", path, "./cmd/syncdag")
	command.Dir, command.Stderr = o.root, os.Stderr
	command.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+platform.OS, "GOARCH="+platform.Architecture)
	if err := command.Run(); err != nil {
		return nil, err
	}
	return os.ReadFile(path)
}

func (o options) release(platforms []v1.Platform, compile func(v1.Platform) ([]byte, error)) error {
	version, err := o.version()
	if err != nil {
		return err
	}
	tag, err := o.tag(version)
	if err != nil {
		return err
	}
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
	if o.packages {
		if err := o.writePackages(builds, version, tag.String()); err != nil {
			return err
		}
	}
	return o.writeImages(builds, version, tag)
}
