package widget

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	v1 "github.com/google/go-containerregistry/pkg/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/ociarchive"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

const echoImage = "localhost/echo:test"

// EchoImage builds the program in ./echo into an image, and returns the path of its archive.
func EchoImage(t testing.TB) string {
	t.Helper()
	program, archive := filepath.Join(t.TempDir(), "echo"), filepath.Join(t.TempDir(), "echo.tar")
	testenv.Command("go", "build", "-ldflags=-s", "-o", program, "./test/internal/testenv/widget/echo").Env("CGO_ENABLED=0").OK(t)
	content, err := os.ReadFile(program)
	kinds.Check(t, err)
	layer, err := ociarchive.Layer(ociarchive.File("echo", 0o755, content))
	kinds.Check(t, err)
	image, err := ociarchive.Image(v1.Config{}, layer)
	kinds.Check(t, err)
	file, err := os.Create(archive)
	kinds.Check(t, err)
	kinds.Check(t, errors.Join(ociarchive.Write(file, image, echoImage), file.Close()))
	return archive
}

// EchoSpec is the spec of a widget whose pods run EchoImage, with further objects in YAML.
func EchoSpec(replicas int, extra ...string) string {
	return fmt.Sprintf(`{replicas: %d, image: %q, command: [/echo], cpu: 100m, extra: [%s]}`, replicas, echoImage, strings.Join(extra, ", "))
}

// EchoService is a Service, in YAML, whose port 80, or "echo", leads to the echo of the pods of a release.
func EchoService(name, release string) string {
	return fmt.Sprintf(`{apiVersion: v1, kind: Service, metadata: {name: %s}, spec: {selector: {app: %s}, ports: [{name: echo, port: 80, targetPort: 7000}]}}`,
		name, release)
}

// ExposeServices is a change for Define that exposes all of an application's Services.
func ExposeServices(def *cozyv1.ApplicationDefinition) {
	def.Spec.Services.Include = []cozyv1.ResourceSelector{{}}
}
