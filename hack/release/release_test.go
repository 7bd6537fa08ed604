package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
)

func filesOf(t *testing.T, content io.Reader) map[string]fstest.MapFile {
	t.Helper()
	files := map[string]fstest.MapFile{}
	for archive := tar.NewReader(content); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return files
		} else if err != nil {
			t.Fatal(err)
		}
		content, _ := io.ReadAll(archive) // the content is checked
		files[header.Name] = fstest.MapFile{Data: content, Mode: header.FileInfo().Mode()}
	}
}

func TestReleasePushesEachArchitectureAndSumsEachArchive(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	t.Setenv("HOME", t.TempDir())
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	o := options{out: t.TempDir(), image: server.Listener.Addr().String() + "/syncdag", push: true, packages: true, root: "../.."}
	version, err := o.version()
	must(err)
	platforms := []v1.Platform{{OS: "linux", Architecture: "amd64"}, {OS: "linux", Architecture: "arm64"}, {OS: "windows", Architecture: "amd64"}}
	must(o.release(platforms, func(platform v1.Platform) ([]byte, error) { return []byte(platform.String()), nil }))

	tag, err := name.NewTag(o.image + ":" + version)
	must(err)
	for _, platform := range platforms[:2] {
		image, err := remote.Image(tag, remote.WithPlatform(platform))
		must(err)
		config, err := image.ConfigFile()
		must(err)
		if label := config.Config.Labels["org.opencontainers.image.version"]; label != version {
			t.Errorf("%s has the version %q", platform, label)
		}
		files := filesOf(t, mutate.Extract(image))
		if program := files["syncdag"]; program.Mode&0o005 != 0o005 || string(program.Data) != platform.String() {
			t.Errorf("%s has the program %+v", platform, program)
		}
		roots := files[rootsFile]
		if roots.Mode&0o004 == 0 || strings.Count(string(roots.Data), "BEGIN CERTIFICATE") < 50 || !x509.NewCertPool().AppendCertsFromPEM(roots.Data) {
			t.Errorf("%s lacks the public roots", platform)
		}
	}
	sums, err := os.ReadFile(filepath.Join(o.out, "checksums.txt"))
	must(err)
	for _, archive := range []string{"syncdag_" + version + "_linux_arm64.tar.gz", "syncdag_" + version + "_windows_amd64.zip", "syncdag-" + version + ".tgz"} {
		content, err := os.ReadFile(filepath.Join(o.out, archive))
		must(err)
		if !strings.Contains(string(sums), fmt.Sprintf("%x  %s\n", sha256.Sum256(content), archive)) {
			t.Errorf("%s is not in\n%s", archive, sums)
		}
	}
}

func TestThePackagedChartNamesItsImage(t *testing.T) {
	packaged, err := options{root: "../.."}.chart("example.com:5000/syncdag:1", nil)
	if err != nil {
		t.Fatal(err)
	}
	plain, err := gzip.NewReader(bytes.NewReader(packaged))
	if err != nil {
		t.Fatal(err)
	}
	files := filesOf(t, plain)
	if values := string(files["syncdag/values.yaml"].Data); !strings.Contains(values, "\nimage: \"example.com:5000/syncdag:1\"\n") {
		t.Errorf("the values are\n%s", values)
	}
	for _, name := range []string{"Chart.yaml", "files/crd.yaml", "templates/syncdag.yaml"} {
		if len(files["syncdag/"+name].Data) == 0 {
			t.Errorf("%s is missing", name)
		}
	}
}

func TestBadSettingsAreRefusedBeforeAnythingIsBuilt(t *testing.T) {
	for image, want := range map[string]string{"syncdag": "set IMAGE", "Not An Image": "can only contain"} {
		o := options{out: t.TempDir(), image: image, push: true, root: "../.."}
		err := o.release([]v1.Platform{{OS: "linux"}}, func(v1.Platform) ([]byte, error) { return nil, errors.New("a build began") })
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: %v", image, err)
		}
	}
	if platforms, err := parsePlatforms("linux/amd64,darwin"); err == nil {
		t.Errorf("a platform needs its architecture: %v", platforms)
	}
}
