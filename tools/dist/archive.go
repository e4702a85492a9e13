package main

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
)

// completer is the program through which kubectl completes a plugin's arguments.
const completer = "#!/bin/sh\nexec kubectl-chandler __complete \"$@\"\n"

// pack returns a gzipped tar archive without times or owners, so equal inputs give equal bytes.
func pack(entries []ociarchive.Entry) ([]byte, error) {
	var packed bytes.Buffer
	zipper := gzip.NewWriter(&packed)
	err := errors.Join(ociarchive.Pack(zipper, entries), zipper.Close())
	return packed.Bytes(), err
}

func (r release) archive(b binary) ([]byte, error) {
	entries := []ociarchive.Entry{
		ociarchive.File("chandler", 0o755, b.content),
		{Header: tar.Header{Name: "kubectl-chandler", Typeflag: tar.TypeSymlink, Linkname: "chandler", Mode: 0o777}},
		ociarchive.File("kubectl_complete-chandler", 0o755, []byte(completer)),
	}
	for _, name := range slices.Sorted(maps.Keys(r.texts)) {
		entries = append(entries, ociarchive.File(name, 0o644, r.texts[name]))
	}
	return pack(entries)
}

// write writes the archives, the chart, their checksums and the image.
func (r release) write(out string) error {
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	chartPath, err := chartutil.Save(r.chart, out)
	if err != nil {
		return err
	}
	paths := []string{chartPath}
	for _, b := range r.binaries {
		path := filepath.Join(out, fmt.Sprintf("chandler_%s_%s_%s.tar.gz", r.chart.AppVersion(), b.platform.OS, b.platform.Architecture))
		content, err := r.archive(b)
		if err == nil {
			err = os.WriteFile(path, content, 0o644)
		}
		if err != nil {
			return err
		}
		paths = append(paths, path)
	}
	var sums []byte
	for _, path := range paths {
		content, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(content), filepath.Base(path))
		fmt.Println("wrote", path)
	}
	if err := os.WriteFile(filepath.Join(out, "checksums.txt"), sums, 0o644); err != nil {
		return err
	}
	return r.writeImage(filepath.Join(out, imageDir))
}
