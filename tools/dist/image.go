package main

import (
	"archive/tar"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
)

const (
	// imageDir is an OCI image layout with one entry: an index of the image for each architecture.
	imageDir   = "image"
	entrypoint = "/chandler"
	bundlePath = "etc/ssl/certs/ca-certificates.crt"
	// user is the one that the chart's pods run as.
	user = "65532:65532"
)

func (r release) image(b binary) (v1.Image, error) {
	var entries []ociarchive.Entry
	for _, dir := range []string{"etc/", "etc/ssl/", "etc/ssl/certs/"} {
		entries = append(entries, ociarchive.Entry{Header: tar.Header{Name: dir, Typeflag: tar.TypeDir, Mode: 0o755}})
	}
	packed, err := pack(append(entries, ociarchive.File(bundlePath, 0o644, r.bundle), ociarchive.File(entrypoint[1:], 0o755, b.content)))
	if err != nil {
		return nil, err
	}
	open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }
	layer, err := tarball.LayerFromOpener(open, tarball.WithMediaType(types.OCILayer))
	if err != nil {
		return nil, err
	}
	base, err := mutate.ConfigFile(mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON), &v1.ConfigFile{
		OS: b.platform.OS, Architecture: b.platform.Architecture, RootFS: v1.RootFS{Type: "layers"},
		Config: v1.Config{Entrypoint: []string{entrypoint}, User: user, Labels: map[string]string{
			"org.opencontainers.image.title":    "chandler",
			"org.opencontainers.image.version":  r.chart.AppVersion(),
			"org.opencontainers.image.licenses": "Apache-2.0",
		}},
	})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layer)
}

// writeImage replaces the layout in dir. Without a binary for Linux it leaves none.
func (r release) writeImage(dir string) error {
	var images []mutate.IndexAddendum
	for _, b := range r.binaries {
		if b.platform.OS != "linux" {
			continue
		}
		image, err := r.image(b)
		if err != nil {
			return err
		}
		images = append(images, mutate.IndexAddendum{Add: image, Descriptor: v1.Descriptor{Platform: &b.platform}})
	}
	if err := os.RemoveAll(dir); err != nil || len(images) == 0 {
		return err
	}
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	fmt.Println("writing", dir)
	// containerd imports the image under this name, which is the chart's default.
	return path.AppendIndex(mutate.AppendManifests(empty.Index, images...), layout.WithAnnotations(map[string]string{
		"org.opencontainers.image.ref.name": r.chart.AppVersion(),
		"io.containerd.image.name":          "localhost/chandler:" + r.chart.AppVersion(),
	}))
}

// readImage returns the index that a layout holds.
func readImage(dir string) (v1.ImageIndex, error) {
	top, err := layout.ImageIndexFromPath(dir)
	if err != nil {
		return nil, err
	}
	manifest, err := top.IndexManifest()
	if err != nil {
		return nil, err
	}
	if len(manifest.Manifests) != 1 {
		return nil, errors.New(dir + " must hold exactly one image")
	}
	return top.ImageIndex(manifest.Manifests[0].Digest)
}

// push uses the credentials of "docker login" or "podman login".
func push(dir, reference string) error {
	ref, err := name.ParseReference(reference, name.StrictValidation)
	if err != nil {
		return fmt.Errorf("-push: want REGISTRY/NAME:TAG: %w", err)
	}
	index, err := readImage(dir)
	if err != nil {
		return fmt.Errorf("no image to push; run make dist: %w", err)
	}
	if err := remote.WriteIndex(ref, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	fmt.Printf("pushed %s@%s\n", ref, digest)
	return err
}
