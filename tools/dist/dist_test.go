package main

import (
	"crypto/sha256"
	"fmt"
	"io"
	"log"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/name"
	"github.com/google/go-containerregistry/pkg/registry"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"helm.sh/helm/v4/pkg/chart/v2/loader"

	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
	"github.com/chandler-io/chandler/test/need"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// written writes a release with a script in place of each binary. A real one takes many minutes to
// compile, and "make dist" verifies that one itself.
func written(t *testing.T) (r release, out string) {
	t.Helper()
	bundle := filepath.Join(t.TempDir(), "roots.pem")
	must(t, os.WriteFile(bundle, []byte("roots"), 0o600))
	r, err := readRelease("../..", bundle)
	must(t, err)
	for _, platform := range []string{"linux/amd64", "linux/arm64", "darwin/amd64", "darwin/arm64"} {
		parsed, err := v1.ParsePlatform(platform)
		must(t, err)
		r.binaries = append(r.binaries, binary{*parsed, fmt.Appendf(nil, "#!/bin/sh\necho chandler %s %s \"$@\"\n", r.chart.AppVersion(), platform)})
	}
	out = t.TempDir()
	must(t, r.write(out))
	return r, out
}

func TestArchivesUnpackIntoAWorkingPlugin(t *testing.T) {
	r, out := written(t)
	sums, err := os.ReadFile(filepath.Join(out, "checksums.txt"))
	must(t, err)
	if lines := strings.Count(string(sums), "\n"); lines != 5 {
		t.Errorf("%d checksums, want four archives and the chart", lines)
	}
	for line := range strings.Lines(string(sums)) {
		fields := strings.Fields(line)
		content, err := os.ReadFile(filepath.Join(out, fields[1]))
		must(t, err)
		if got := fmt.Sprintf("%x", sha256.Sum256(content)); got != fields[0] {
			t.Errorf("%s has checksum %s, listed as %s", fields[1], got, fields[0])
		}
	}

	dir := t.TempDir()
	must(t, exec.Command(need.Program(t, "tar"), "-xzf", filepath.Join(out, "chandler_"+r.chart.AppVersion()+"_darwin_arm64.tar.gz"), "-C", dir).Run())
	cmd := exec.Command(filepath.Join(dir, "kubectl_complete-chandler"), "ins")
	cmd.Env = []string{"PATH=" + dir}
	output, err := cmd.Output()
	must(t, err)
	if !strings.HasSuffix(string(output), "darwin/arm64 __complete ins\n") {
		t.Errorf("the completer ran %q", output)
	}
}

func TestTheChartHoldsNoStrayFiles(t *testing.T) {
	r, out := written(t)
	packaged, err := loader.Load(filepath.Join(out, "chandler-"+r.chart.Metadata.Version+".tgz"))
	must(t, err)
	for _, file := range packaged.Files {
		if !strings.HasPrefix(file.Name, "files/") && file.Name != ".helmignore" {
			t.Errorf("the chart holds %s", file.Name)
		}
	}
}

func TestTheImageIsRepeatableAndCanBePushed(t *testing.T) {
	r, out := written(t)
	dir := filepath.Join(out, imageDir)
	must(t, verifyImage(dir, r.chart.AppVersion(), false))
	t.Setenv("DOCKER_CONFIG", t.TempDir())
	server := httptest.NewServer(registry.New(registry.Logger(log.New(io.Discard, "", 0))))
	defer server.Close()
	reference := strings.TrimPrefix(server.URL, "http://") + "/team/chandler:v1"
	must(t, push(dir, reference))

	ref, err := name.ParseReference(reference)
	must(t, err)
	pulled, err := remote.Image(ref, remote.WithPlatform(v1.Platform{OS: "linux", Architecture: "arm64"}))
	must(t, err)
	config, err := pulled.ConfigFile()
	must(t, err)
	program, err := entryProgram(pulled)
	must(t, err)
	if config.Config.User != "65532:65532" || config.Architecture != "arm64" || !strings.Contains(string(program), "linux/arm64") {
		t.Errorf("pulled %+v with the program %q", config, program)
	}

	again, err := r.image(r.binaries[1])
	must(t, err)
	first, _ := pulled.Digest()
	if second, _ := again.Digest(); first != second {
		t.Errorf("the same input gave %s and %s", first, second)
	}
}

func TestVerifyRefusesABadImage(t *testing.T) {
	r, out := written(t)
	dir := filepath.Join(out, imageDir)
	if verifyImage(dir, r.chart.AppVersion(), true) == nil {
		t.Error("a script passed for a static program")
	}
	if runtime.GOOS == "linux" && verifyImage(dir, "v9.9.9", false) == nil {
		t.Error("another version passed")
	}
	image, err := r.image(r.binaries[1])
	must(t, err)
	layers, err := image.Layers()
	must(t, err)
	digest, err := layers[0].Digest()
	must(t, err)
	other, err := pack([]ociarchive.Entry{ociarchive.File("chandler", 0o755, nil)})
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "blobs", "sha256", digest.Hex), other, 0o644))
	if verifyImage(dir, r.chart.AppVersion(), false) == nil {
		t.Error("a changed layer passed")
	}
}
