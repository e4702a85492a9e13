package main

import (
	"archive/tar"
	"bytes"
	"debug/elf"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/validate"
)

// verifyImage reads a layout back, if there is one. Every digest must hold, and each image's entry point must
// be a program, static if asked. The one for this machine is run, and must report the version.
func verifyImage(dir, version string, static bool) error {
	if _, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	index, err := readImage(dir)
	if err != nil {
		return err
	}
	if err := validate.Index(index); err != nil {
		return err
	}
	manifest, err := index.IndexManifest()
	if err != nil {
		return err
	}
	for _, descriptor := range manifest.Manifests {
		image, err := index.Image(descriptor.Digest)
		if err != nil {
			return err
		}
		program, err := entryProgram(image)
		if err == nil && static {
			err = checkStatic(program)
		}
		if err == nil && descriptor.Platform.Equals(v1.Platform{OS: runtime.GOOS, Architecture: runtime.GOARCH}) {
			err = checkVersion(program, version)
		}
		if err != nil {
			return fmt.Errorf("image for %s: %w", descriptor.Platform, err)
		}
		fmt.Println("verified the image for", descriptor.Platform)
	}
	return nil
}

// entryProgram returns the file that the image's entry point names.
func entryProgram(image v1.Image) ([]byte, error) {
	config, err := image.ConfigFile()
	if err != nil {
		return nil, err
	}
	files := mutate.Extract(image)
	defer files.Close()
	for archive := tar.NewReader(files); ; {
		header, err := archive.Next()
		if err != nil {
			return nil, fmt.Errorf("looking for the entry point %v: %w", config.Config.Entrypoint, err)
		}
		if slices.Equal(config.Config.Entrypoint, []string{"/" + header.Name}) && header.Mode&0o005 == 0o005 {
			return io.ReadAll(archive)
		}
	}
}

func checkStatic(program []byte) error {
	parsed, err := elf.NewFile(bytes.NewReader(program))
	if err != nil {
		return err
	}
	if slices.ContainsFunc(parsed.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP }) {
		return errors.New("the entry point needs a dynamic loader, and the image has none")
	}
	return nil
}

func checkVersion(program []byte, version string) error {
	dir, err := os.MkdirTemp("", "chandler-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	cmd := exec.Command(filepath.Join(dir, "chandler"), "version")
	cmd.Env = []string{}
	if err := os.WriteFile(cmd.Path, program, 0o755); err != nil {
		return err
	}
	output, err := cmd.CombinedOutput()
	if err != nil {
		return fmt.Errorf("running the entry point: %w: %s", err, output)
	}
	if !strings.HasPrefix(string(output), "chandler "+version+" ") {
		return fmt.Errorf("the entry point is not chandler %s: it says %q", version, output)
	}
	return nil
}
