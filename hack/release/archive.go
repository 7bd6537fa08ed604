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
	"os"
	"path/filepath"
	"testing/fstest"
)

func tarOf(files fs.FS) ([]byte, error) {
	var out bytes.Buffer
	writer := tar.NewWriter(&out)
	err := errors.Join(writer.AddFS(files), writer.Close())
	return out.Bytes(), err
}

func (b build) archive(licence []byte) (ending string, content []byte, err error) {
	files, program := fstest.MapFS{"LICENSE": {Data: licence, Mode: 0o644}}, &fstest.MapFile{Data: b.binary, Mode: 0o755}
	var out bytes.Buffer
	if b.platform.OS == "windows" {
		files["syncdag.exe"] = program
		writer := zip.NewWriter(&out)
		err = errors.Join(writer.AddFS(files), writer.Close())
		return ".zip", out.Bytes(), err
	}
	files["syncdag"] = program
	plain, err := tarOf(files)
	writer := gzip.NewWriter(&out)
	_, writing := writer.Write(plain)
	err = errors.Join(err, writing, writer.Close())
	return ".tar.gz", out.Bytes(), err
}

func (o options) writeArchives(builds []build) error {
	licence, err := os.ReadFile(filepath.Join(o.root, "LICENSE"))
	if err != nil {
		return err
	}
	var sums []byte
	for _, b := range builds {
		ending, content, err := b.archive(licence)
		name := fmt.Sprintf("syncdag_%s_%s_%s%s", o.version, b.platform.OS, b.platform.Architecture, ending)
		if err = errors.Join(err, os.WriteFile(filepath.Join(o.out, name), content, 0o644)); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), name)
	}
	return os.WriteFile(filepath.Join(o.out, "checksums.txt"), sums, 0o644)
}
