package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing/fstest"
)

func tarOf(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	err := errors.Join(writer.AddFS(files), writer.Close())
	return out.Bytes(), err
}

func compressedTarOf(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	plain, err := tarOf(files)
	writer := gzip.NewWriter(&out)
	_, writing := writer.Write(plain)
	err = errors.Join(err, writing, writer.Close())
	return out.Bytes(), err
}

func (b build) archive(licence []byte) (ending string, content []byte, err error) {
	files, program := fstest.MapFS{"LICENSE": {Data: licence, Mode: 0o644}}, &fstest.MapFile{Data: b.binary, Mode: 0o755}
	if b.platform.OS == "windows" {
		files["syncdag.exe"] = program
		var out bytes.Buffer
		writer := zip.NewWriter(&out)
		err = errors.Join(writer.AddFS(files), writer.Close())
		return ".zip", out.Bytes(), err
	}
	files["syncdag"] = program
	content, err = compressedTarOf(files)
	return ".tar.gz", content, err
}

// writePackages writes what people download: an archive for each platform, and the chart, which names the image.
func (o options) writePackages(builds []build, version, image string) error {
	licence, err := os.ReadFile(filepath.Join(o.root, "LICENSE"))
	if err != nil {
		return err
	}
	chart, err := o.chart(image, licence)
	if err != nil {
		return err
	}
	packages := map[string][]byte{"syncdag-" + version + ".tgz": chart}
	for _, b := range builds {
		ending, content, err := b.archive(licence)
		if err != nil {
			return err
		}
		packages[fmt.Sprintf("syncdag_%s_%s_%s%s", version, b.platform.OS, b.platform.Architecture, ending)] = content
	}
	var sums []byte
	for _, name := range slices.Sorted(maps.Keys(packages)) {
		if err := os.WriteFile(filepath.Join(o.out, name), packages[name], 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(packages[name]), name)
	}
	return os.WriteFile(filepath.Join(o.out, "checksums.txt"), sums, 0o644)
}
