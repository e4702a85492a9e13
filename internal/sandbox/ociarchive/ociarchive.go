// Package ociarchive assembles container images for this machine, and writes them as archives that containerd imports.
// Layers stay uncompressed, since these images never cross a network.
package ociarchive

import (
	"archive/tar"
	"bytes"
	"errors"
	"io"
	"os"
	"runtime"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/static"
	"github.com/google/go-containerregistry/pkg/v1/types"
)

// Entry is a file, a directory or a link in a layer.
type Entry struct {
	tar.Header
	Content []byte
}

// File returns a regular file that belongs to root.
func File(name string, mode int64, content []byte) Entry {
	return Entry{tar.Header{Name: name, Mode: mode, Size: int64(len(content))}, content}
}

// Pack writes a tar archive of these entries.
func Pack(w io.Writer, entries []Entry) error {
	archive := tar.NewWriter(w)
	for _, entry := range entries {
		if err := archive.WriteHeader(&entry.Header); err != nil {
			return err
		}
		if _, err := archive.Write(entry.Content); err != nil {
			return err
		}
	}
	return archive.Close()
}

// PackDir writes a tar archive of a directory's content.
func PackDir(w io.Writer, dir string) error {
	archive := tar.NewWriter(w)
	return errors.Join(archive.AddFS(os.DirFS(dir)), archive.Close())
}

// Layer returns a layer of these entries.
func Layer(entries ...Entry) (v1.Layer, error) {
	var packed bytes.Buffer
	err := Pack(&packed, entries)
	return static.NewLayer(packed.Bytes(), types.OCIUncompressedLayer), err
}

// Image returns an image for Linux on this machine's architecture.
func Image(config v1.Config, layers ...v1.Layer) (v1.Image, error) {
	blank := mutate.ConfigMediaType(mutate.MediaType(empty.Image, types.OCIManifestSchema1), types.OCIConfigJSON)
	base, err := mutate.ConfigFile(blank, &v1.ConfigFile{OS: "linux", Architecture: runtime.GOARCH, RootFS: v1.RootFS{Type: "layers"}, Config: config})
	if err != nil {
		return nil, err
	}
	return mutate.AppendLayers(base, layers...)
}

// Write writes an OCI archive that holds one image under each of these names, which include their registry.
func Write(w io.Writer, image v1.Image, names ...string) error {
	dir, err := os.MkdirTemp("", "chandler-image-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path, err := layout.Write(dir, empty.Index)
	if err != nil {
		return err
	}
	for _, name := range names {
		if err := path.AppendImage(image, layout.WithAnnotations(map[string]string{"io.containerd.image.name": name})); err != nil {
			return err
		}
	}
	return PackDir(w, dir)
}
