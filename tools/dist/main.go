// Dist builds a release into dist/: an archive for each platform, the chart, and an OCI image.
// It needs Go alone. Run it from the root of the repository, as "make dist" does.
package main

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	chart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
)

const versionSymbol = "github.com/chandler-io/chandler/internal/cli/version.release"

func main() {
	out := flag.String("out", "dist", "directory to write to")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64,darwin/amd64,darwin/arm64", "platforms to build for")
	bundle := flag.String("ca-bundle", hostBundle(), "root certificates to put in the image")
	image := flag.String("push", "", "build nothing, and push the image that was built to this reference")
	flag.Parse()
	var err error
	if *image != "" {
		err = push(filepath.Join(*out, imageDir), *image)
	} else {
		err = build(*out, strings.Split(*platforms, ","), *bundle)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "error:", err)
		os.Exit(1)
	}
}

func hostBundle() string {
	for _, path := range []string{"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/cert.pem"} {
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	return "/" + bundlePath
}

// binary is chandler for one platform.
type binary struct {
	platform v1.Platform
	content  []byte
}

// release is what a release is made from. Its version is the chart's appVersion.
type release struct {
	chart    *chart.Chart
	binaries []binary
	// bundle holds root certificates, and texts the files that go with each binary, by name.
	bundle []byte
	texts  map[string][]byte
}

// readRelease reads all but the binaries from a checkout.
func readRelease(root, bundle string) (r release, err error) {
	if r.chart, err = loader.Load(filepath.Join(root, "deploy")); err != nil {
		return r, err
	}
	if r.bundle, err = os.ReadFile(bundle); err != nil {
		return r, fmt.Errorf("-ca-bundle: %w", err)
	}
	license, err := os.ReadFile(filepath.Join(root, "LICENSE"))
	r.texts = map[string][]byte{"LICENSE": license}
	return r, err
}

func build(out string, platforms []string, bundle string) error {
	r, err := readRelease(".", bundle)
	if err != nil {
		return err
	}
	for _, name := range platforms {
		system, architecture, _ := strings.Cut(name, "/")
		if system != "linux" && system != "darwin" || architecture == "" {
			return fmt.Errorf("-platforms: %q is not linux/ARCH or darwin/ARCH", name)
		}
		r.binaries = append(r.binaries, binary{platform: v1.Platform{OS: system, Architecture: architecture}})
	}
	for i := range r.binaries {
		if err := r.binaries[i].compile(r.chart.AppVersion()); err != nil {
			return err
		}
	}
	if err := r.write(out); err != nil {
		return err
	}
	return verifyImage(filepath.Join(out, imageDir), r.chart.AppVersion(), true)
}

func (b *binary) compile(version string) error {
	fmt.Println("building", b.platform)
	dir, err := os.MkdirTemp("", "chandler-dist-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "chandler")
	cmd := exec.Command("go", "build", "-trimpath", "-buildvcs=false", "-ldflags=-s -X "+versionSymbol+"="+version, "-o", path, "./cmd/chandler")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+b.platform.OS, "GOARCH="+b.platform.Architecture)
	cmd.Stderr = os.Stderr
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("building %s: %w", b.platform, err)
	}
	b.content, err = os.ReadFile(path)
	return err
}
