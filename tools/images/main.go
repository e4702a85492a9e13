// Images builds stand-ins for the images that the charts name, for tests and for machines that reach no registry.
// Run it as "make images" does, with the names of the stand-ins to build, or none for all.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
)

func main() {
	out := flag.String("out", "bin/images", "directory to write to")
	flag.Parse()
	if err := buildAll(context.Background(), *out, flag.Args()); err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func buildAll(ctx context.Context, out string, kinds []string) error {
	all := slices.Sorted(maps.Keys(standIns))
	if len(kinds) == 0 {
		kinds = all
	}
	for _, kind := range kinds {
		if !slices.Contains(all, strings.ToLower(kind)) {
			return fmt.Errorf("KINDS: there is no stand-in for %q; choose among %s", kind, strings.Join(all, ", "))
		}
	}
	if err := os.MkdirAll(out, 0o755); err != nil {
		return err
	}
	for _, kind := range kinds {
		kind = strings.ToLower(kind)
		path := filepath.Join(out, kind+".tar")
		if err := standIns[kind].write(ctx, path); err != nil {
			return fmt.Errorf("%s: %w", kind, err)
		}
		fmt.Println("wrote", path, "as", standIns[kind].name)
	}
	return nil
}

// write replaces an archive, so that a sandbox that is starting never reads half of one.
func (s standIn) write(ctx context.Context, path string) error {
	var layers []v1.Layer
	for _, source := range s.layers {
		entries, err := source(ctx)
		if err != nil {
			return err
		}
		layer, err := ociarchive.Layer(entries...)
		if err != nil {
			return err
		}
		layers = append(layers, layer)
	}
	image, err := ociarchive.Image(s.config, layers...)
	if err != nil {
		return err
	}
	file, err := os.Create(path + ".new")
	if err != nil {
		return err
	}
	if err := errors.Join(ociarchive.Write(file, image, s.name), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
