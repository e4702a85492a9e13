// Package toolchain builds the programs that a sandbox runs, from pinned sources into the user's cache.
package toolchain

import (
	"context"
	"crypto/sha256"
	"embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"time"

	"github.com/chandler-io/chandler/internal/sandbox/process"
)

// pins holds a go.mod and a go.sum for each set of programs. Under those names they would be
// modules of their own, which are neither embedded nor part of this module's download.
//
//go:embed pins
var pins embed.FS

// Kubernetes reports v0.0.0 unless the linker gives it a version, and kubectl and Helm refuse that.
const kubernetesFlags = "-X k8s.io/component-base/version.gitVersion=v1.37.2" +
	" -X k8s.io/component-base/version.gitMajor=1 -X k8s.io/component-base/version.gitMinor=37"

type recipe struct{ pins, pkg, ldflags string }

var recipes = map[string]recipe{
	"etcd":                    {"kubernetes", "go.etcd.io/etcd/server/v3", ""},
	"kube-apiserver":          {"kubernetes", "k8s.io/kubernetes/cmd/kube-apiserver", kubernetesFlags},
	"kube-controller-manager": {"kubernetes", "k8s.io/kubernetes/cmd/kube-controller-manager", kubernetesFlags},
	"kube-scheduler":          {"kubernetes", "k8s.io/kubernetes/cmd/kube-scheduler", kubernetesFlags},
	"kubectl":                 {"kubernetes", "k8s.io/kubernetes/cmd/kubectl", kubernetesFlags},
	"kwok":                    {"kubernetes", "sigs.k8s.io/kwok/cmd/kwok", ""},
	"victoria-metrics":        {"victoria-metrics", "github.com/VictoriaMetrics/VictoriaMetrics/app/victoria-metrics", ""},
}

// Builder builds programs on first use. Any number of processes may do so at once.
type Builder struct {
	// Group is where the compiler runs.
	Group *process.Group
	// Progress is told what is being built.
	Progress io.Writer

	announced bool
}

// Program returns the path of a program, which it builds unless the cache has it.
func (b *Builder) Program(ctx context.Context, name string) (string, error) {
	r, ok := recipes[name]
	if !ok {
		return "", fmt.Errorf("no recipe for %s", name)
	}
	mod, modErr := pins.ReadFile("pins/" + r.pins + ".mod")
	sum, sumErr := pins.ReadFile("pins/" + r.pins + ".sum")
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(modErr, sumErr, cacheErr); err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, r, runtime.GOOS, runtime.GOARCH, string(mod), string(sum)))
	dir := filepath.Join(cache, "chandler", fmt.Sprintf("%s-%x", name, key[:6]))
	path := filepath.Join(dir, name)
	if exists(path) {
		return path, nil
	}
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return "", err
	}
	lock, err := process.Lock(ctx, filepath.Join(dir, "lock"), func() {
		fmt.Fprintf(b.Progress, "waiting for another sandbox to build %s\n", name)
	})
	if err != nil {
		return "", err
	}
	defer lock.Close()
	if exists(path) {
		return path, nil
	}
	err = errors.Join(os.WriteFile(filepath.Join(dir, "go.mod"), mod, 0o644), os.WriteFile(filepath.Join(dir, "go.sum"), sum, 0o644))
	if err == nil {
		err = b.build(ctx, r, path)
	}
	if err != nil {
		return "", fmt.Errorf("building %s: %w", name, err)
	}
	return path, nil
}

func (b *Builder) build(ctx context.Context, r recipe, path string) error {
	name, dir := filepath.Base(path), filepath.Dir(path)
	if !b.announced {
		b.announced = true
		fmt.Fprintf(b.Progress, "The sandbox builds its programs once, into %s. That can take 15 minutes.\n", filepath.Dir(dir))
	}
	fmt.Fprintf(b.Progress, "building %s\n", name)
	output := &compilerOutput{}
	cmd := exec.CommandContext(ctx, "go", "build", "-v", "-mod=readonly", "-buildvcs=false",
		"-ldflags", "-s -w "+r.ldflags, "-o", path+".new", r.pkg)
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, output, time.Second
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if err := b.Group.Start(cmd); err != nil {
		return fmt.Errorf("the first run needs Go: %w", err)
	}
	done := make(chan error, 1)
	go func() { done <- cmd.Wait() }()
	for start := time.Now(); ; {
		select {
		case <-time.After(10 * time.Second):
			fmt.Fprintf(b.Progress, "building %s: %s (%s)\n", name, output.progress(), time.Since(start).Round(time.Second))
		case err := <-done:
			if err != nil {
				return fmt.Errorf("%w\n%s", err, output.complaints())
			}
			return os.Rename(path+".new", path)
		}
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
