package node

import (
	"archive/tar"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-containerregistry/pkg/v1/empty"
	ocilayout "github.com/google/go-containerregistry/pkg/v1/layout"
	"github.com/google/go-containerregistry/pkg/v1/random"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

func wantRefusal(t *testing.T, want string, args ...string) {
	t.Helper()
	if said := testenv.Command(testenv.Binary(t), append([]string{"sandbox"}, args...)...).Fails(t); !strings.Contains(said, want) {
		t.Errorf("%v: want %q in:\n%s", args, want, said)
	}
}

func TestFlagsThatCannotWork(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	for want, args := range map[string][]string{
		"--images and --offline need --containers": {"--images", dir},
		"--nodes: --containers runs one node":      {"--containers", "--offline", "--nodes=2"},
		"--demo: its applications need more room":  {"--containers", "--offline", "--demo"},
		"holds no .tar archive":                    {"--containers", "--offline", "--images", dir},
		"missing.tar: no such file":                {"--containers", "--offline", "--images", "missing.tar"},
		"is not a sandbox's directory":             {"remove"},
	} {
		wantRefusal(t, want, append(args, "--dir", dir)...)
	}
	if left, _ := os.ReadDir(dir); len(left) > 0 {
		t.Errorf("a refusal left %v", left)
	}
}

func TestImagesThatCannotBeUsed(t *testing.T) {
	t.Parallel()
	realNode.Get(t) // builds the programs
	files := t.TempDir()
	text, other, nameless := filepath.Join(files, "text.tar"), filepath.Join(files, "other.tar"), filepath.Join(files, "nameless")
	must(t, os.WriteFile(text, []byte("no archive"), 0o600))
	file, err := os.Create(other)
	must(t, errors.Join(err, tar.NewWriter(file).Close(), file.Close()))
	image, err := random.Image(10, 1)
	must(t, err)
	path, err := ocilayout.Write(nameless, empty.Index)
	must(t, errors.Join(err, path.AppendImage(image)))

	dir := filepath.Join(files, "sandbox")
	t.Cleanup(func() { testenv.Command(testenv.Binary(t), "sandbox", "remove", "--dir", dir).OK(t) })
	for path, want := range map[string]string{text: text + " as an OCI layout", other: other + " as an OCI layout", nameless: "gives no image a name"} {
		wantRefusal(t, want, "--dir", dir, "--containers", "--offline", "--bare", "--images", path)
	}
}

func TestRemoveLeavesWhatItDoesNotKnow(t *testing.T) {
	t.Parallel()
	wantRefusal(t, "--dir: must not be empty", "remove", "--dir=")
	for state, want := range map[string]string{"": "sandbox.json", "{}": "sandbox.json", `{"version": 99}`: "made by a newer Chandler"} {
		dir := t.TempDir()
		must(t, errors.Join(os.WriteFile(filepath.Join(dir, "sandbox.lock"), nil, 0o600), os.WriteFile(filepath.Join(dir, "data"), nil, 0o600)))
		if state != "" {
			must(t, os.WriteFile(filepath.Join(dir, "sandbox.json"), []byte(state), 0o600))
		}
		wantRefusal(t, want, "remove", "--dir", dir)
		_, err := os.Stat(filepath.Join(dir, "data"))
		must(t, err)
	}
}

func TestASimulatedSandboxIsKeptUntilItIsRemoved(t *testing.T) {
	t.Parallel()
	testenv.StandIns(t)
	dir := t.TempDir()
	// What the released sandbox leaves, in a directory that was in use before.
	for name, content := range map[string]string{
		"sandbox.lock": "", "sandbox.json": `{"version": 1, "ports": {}}`, "data/etcd/db": "", "logs/etcd.log": "", "bin/kubectl": "",
		"notes.txt": "mine", "logs/mine.log": "mine", "bin/mine": "mine",
	} {
		path := filepath.Join(dir, name)
		must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
	}
	wantRefusal(t, "has simulated nodes", "--dir", dir, "--containers", "--offline")
	testenv.Command(testenv.Binary(t), "sandbox", "remove", "--dir", dir).OK(t)
	top, _ := filepath.Glob(filepath.Join(dir, "*"))
	below, _ := filepath.Glob(filepath.Join(dir, "*", "*"))
	if got := strings.ReplaceAll(strings.Join(append(top, below...), " "), dir+"/", ""); got != "bin logs notes.txt bin/mine logs/mine.log" {
		t.Errorf("the directory holds: %s", got)
	}
}
