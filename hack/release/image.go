package main

import (
	"bytes"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"path"
	"path/filepath"
	"strings"
	"testing/fstest"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"
	"golang.org/x/crypto/x509roots/fallback/bundle"
)

// publicRoots leaves out each root that is trusted only under conditions, which PEM cannot express.
func publicRoots() (certificates []byte) {
	for root := range bundle.Roots() {
		if root.Constraint == nil {
			certificates = append(certificates, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: root.Certificate})...)
		}
	}
	return certificates
}

// rootsFile is where Go looks first. Roots that are compiled in would not count beside a private CA.
const rootsFile = "etc/ssl/certs/ca-certificates.crt"

// image holds the program, and the roots that notifications need.
func (b build) image(version string) (v1.Image, error) {
	content, err := tarOf(fstest.MapFS{"syncdag": {Data: b.binary, Mode: 0o755}, rootsFile: {Data: publicRoots(), Mode: 0o644}})
	if err != nil {
		return nil, err
	}
	layer, err := tarball.LayerFromOpener(func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(content)), nil },
		tarball.WithMediaType(types.OCILayer), tarball.WithCompressedCaching)
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: b.platform.OS, Architecture: b.platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{"/syncdag"}, User: "8737", Labels: map[string]string{"org.opencontainers.image.version": version}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// tag is the image's whole name. It is checked first, as the builds take minutes.
func (o options) tag(version string) (name.Tag, error) {
	image := o.image
	// A colon before the last slash is that of a registry's port.
	if !strings.Contains(path.Base(image), ":") {
		image += ":" + version
	}
	tag, err := name.NewTag(image)
	if err != nil {
		return tag, err
	}
	if o.push && tag.RegistryStr() == name.DefaultRegistry && tag.RepositoryStr() == "library/syncdag" {
		return tag, fmt.Errorf("%s is in no registry of yours; set IMAGE", image)
	}
	return tag, nil
}

// writeImages writes the first platform's image as a file to load, and all as an OCI layout.
func (o options) writeImages(builds []build, version string, tag name.Tag) error {
	var images []mutate.IndexAddendum
	for _, b := range builds {
		if b.platform.OS != "linux" {
			continue
		}
		image, err := b.image(version)
		if err == nil && images == nil {
			err = tarball.WriteToFile(filepath.Join(o.out, "image.tar"), tag, image)
		}
		if err != nil {
			return err
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &b.platform}})
	}
	index := mutate.AppendManifests(empty.Index, images...)
	if _, err := layout.Write(filepath.Join(o.out, "oci"), index); err != nil {
		return err
	}
	fmt.Println("wrote", o.out)
	if !o.push {
		return nil
	}
	if images == nil {
		return errors.New("there is no image to push; add a Linux platform to PLATFORMS")
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	fmt.Println("pushed", tag)
	return nil
}
