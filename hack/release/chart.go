package main

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"testing/fstest"
)

var (
	versionLine = regexp.MustCompile(`(?m)^version: &version (\S+)$`)
	imageLine   = regexp.MustCompile(`(?m)^image: .*$`)
)

func (o options) chartFolder() fs.FS { return os.DirFS(filepath.Join(o.root, "deploy", "chart")) }

// version is the chart's, which the program embeds.
func (o options) version() (string, error) {
	metadata, err := fs.ReadFile(o.chartFolder(), "Chart.yaml")
	if err != nil {
		return "", err
	}
	match := versionLine.FindSubmatch(metadata)
	if match == nil {
		return "", fmt.Errorf("deploy/chart/Chart.yaml has no line that matches %s", versionLine)
	}
	return string(match[1]), nil
}

// chart is what `helm package` would write, with the image as its default. So a release needs only Go.
func (o options) chart(image string, licence []byte) ([]byte, error) {
	files := fstest.MapFS{"syncdag/LICENSE": {Data: licence, Mode: 0o644}}
	err := fs.WalkDir(o.chartFolder(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(o.chartFolder(), name)
		if name == "values.yaml" {
			content = imageLine.ReplaceAllLiteral(content, fmt.Appendf(nil, "image: %q", image))
		}
		files[path.Join("syncdag", name)] = &fstest.MapFile{Data: content, Mode: 0o644}
		return err
	})
	if err != nil {
		return nil, err
	}
	return compressedTarOf(files)
}
