// Package toolchain builds the programs that a sandbox runs, from pinned sources into the user's cache.
package toolchain

import (
	"cmp"
	"context"
	"crypto/sha256"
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
	files, filesErr := r.module()
	cache, cacheErr := os.UserCacheDir()
	if err := errors.Join(filesErr, cacheErr); err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, r, runtime.GOOS, runtime.GOARCH, files))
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
	for file, content := range files {
		err = errors.Join(err, os.WriteFile(filepath.Join(dir, file), []byte(content), 0o644))
	}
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
		"-tags", r.tags, "-ldflags", "-s -w "+r.ldflags, "-o", path+".new", cmp.Or(r.pkg, "."))
	cmd.Dir, cmd.Stderr, cmd.WaitDelay = dir, output, time.Second
	cmd.Env = append(cmd.Environ(), "GOWORK=off", "GOOS="+runtime.GOOS, "GOARCH="+runtime.GOARCH)
	if r.static {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=0")
	}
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
