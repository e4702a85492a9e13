package main

import (
	"archive/tar"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
	"github.com/chandler-io/chandler/internal/sandbox/process"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
)

// source returns the files of one layer.
type source func(context.Context) ([]ociarchive.Entry, error)

// debianPackages are some of those in debian:bookworm-slim.
const debianPackages = "base-files,bash,coreutils,dash,findutils,grep,hostname,libc-bin,sed,tzdata,util-linux"

// debian is the part of a Debian system that scripts use.
func debian(ctx context.Context) ([]ociarchive.Entry, error) {
	fetched, err := fetch(ctx, "mmdebstrap", func(target string) []string {
		return []string{"--quiet", "--variant=extract", "--format=tar", "--include=" + debianPackages, "bookworm", target}
	})
	if err != nil {
		return nil, err
	}
	file, err := os.Open(fetched)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	var entries []ociarchive.Entry
	for archive := tar.NewReader(file); ; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return entries, nil
		} else if err != nil {
			return nil, err
		}
		// Devices cannot be made in a user namespace, and mmdebstrap copies the two files from this machine.
		if below(header.Name, "./dev/", "./etc/resolv.conf", "./etc/hostname", "./etc/apt/", "./usr/share/doc/", "./usr/share/man/", "./usr/share/locale/", "./usr/share/info/") {
			continue
		}
		content, err := io.ReadAll(archive)
		if err != nil {
			return nil, err
		}
		entries = append(entries, ociarchive.Entry{Header: *header, Content: content})
	}
}

// condaForge is a package installed at prefix, with the libraries and data of its dependencies but not their programs.
func condaForge(prefix, name, version string) source {
	return func(ctx context.Context) ([]ociarchive.Entry, error) {
		root, err := fetch(ctx, "micromamba", func(target string) []string {
			return []string{"create", "--quiet", "--yes", "--always-copy", "--prefix", target, "--relocate-prefix", prefix,
				"--override-channels", "--channel", "conda-forge", name + "=" + version}
		})
		if err != nil {
			return nil, err
		}
		own, err := condaFiles(root, name+"-"+version)
		if err != nil {
			return nil, err
		}
		return readTree(root, prefix, func(file string) bool {
			if below(file, "bin/") {
				return slices.Contains(own, file)
			}
			return below(file, "lib/", "share/") && !below(file, "share/doc/", "share/man/", "share/terminfo/", "lib/terminfo") && path.Ext(file) != ".a"
		})
	}
}

// condaFiles lists the files of one installed package.
func condaFiles(root, release string) ([]string, error) {
	records, err := filepath.Glob(filepath.Join(root, "conda-meta", release+"-*.json"))
	if err != nil || len(records) != 1 {
		return nil, fmt.Errorf("%s has no record of %s", root, release)
	}
	content, err := os.ReadFile(records[0])
	if err != nil {
		return nil, err
	}
	var record struct{ Files []string }
	err = json.Unmarshal(content, &record)
	return record.Files, err
}

// readTree returns the files and links below root that keep accepts, moved to prefix.
func readTree(root, prefix string, keep func(file string) bool) (entries []ociarchive.Entry, err error) {
	err = fs.WalkDir(os.DirFS(root), ".", func(file string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !keep(file) {
			return err
		}
		name := path.Join(prefix, file)[1:]
		if entry.Type() == fs.ModeSymlink {
			target, err := os.Readlink(filepath.Join(root, file))
			entries = append(entries, ociarchive.Entry{Header: tar.Header{Name: name, Typeflag: tar.TypeSymlink, Linkname: target, Mode: 0o777}})
			return err
		}
		content, err := os.ReadFile(filepath.Join(root, file))
		entries = append(entries, ociarchive.File(name, 0o755, content))
		return err
	})
	return entries, err
}

// pinnedProgram is one of the programs that the sandbox builds.
func pinnedProgram(name, target string) source {
	return func(ctx context.Context) ([]ociarchive.Entry, error) {
		group, err := process.NewGroup()
		if err != nil {
			return nil, err
		}
		defer group.Close()
		program, err := (&toolchain.Builder{Group: group, Progress: os.Stderr}).Program(ctx, name)
		if err != nil {
			return nil, err
		}
		content, err := os.ReadFile(program)
		return []ociarchive.Entry{ociarchive.File(target[1:], 0o755, content)}, err
	}
}

// account is a user, and a group of the same name and ID.
type account struct {
	name string
	id   int
	home string
}

// accounts is /etc/passwd and /etc/group, with root, nobody and these.
func accounts(more ...account) source {
	var passwd, group []byte
	for _, a := range append([]account{{"root", 0, "/root"}, {"nobody", 65534, "/nonexistent"}}, more...) {
		passwd = fmt.Appendf(passwd, "%s:x:%d:%d::%s:/bin/sh\n", a.name, a.id, a.id, a.home)
		group = fmt.Appendf(group, "%s:x:%d:\n", a.name, a.id)
	}
	return func(context.Context) ([]ociarchive.Entry, error) {
		return []ociarchive.Entry{ociarchive.File("etc/passwd", 0o644, passwd), ociarchive.File("etc/group", 0o644, group)}, nil
	}
}

// fetch runs a program that downloads into a target path, unless the user's cache has the result, and returns where that is.
func fetch(ctx context.Context, program string, args func(target string) []string) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	key := sha256.Sum256(fmt.Append(nil, args("")))
	target := filepath.Join(cache, "chandler", fmt.Sprintf("%s-%x", program, key[:6]))
	if _, err := os.Stat(target); err == nil {
		return target, nil
	}
	if _, err := exec.LookPath(program); err != nil {
		return "", fmt.Errorf("install %s, which fetches this image's files: %w", program, err)
	}
	if err := errors.Join(os.MkdirAll(filepath.Dir(target), 0o755), os.RemoveAll(target+".new")); err != nil {
		return "", err
	}
	cmd := exec.CommandContext(ctx, program, args(target+".new")...)
	cmd.Stderr = os.Stderr
	fmt.Println("running", cmd)
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("%s: %w", program, err)
	}
	return target, os.Rename(target+".new", target)
}

func below(file string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(file, prefix) })
}
