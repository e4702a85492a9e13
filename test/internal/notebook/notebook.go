// Package notebook gives tests a user's own kind with backups, whose data is the file /data/notes, and helps them with
// the backups of any kind.
package notebook

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// Kind is the name of the kind, which runs on the stand-in image debian.
const Kind = "Notebook"

var (
	//go:embed chart/values.yaml
	values string
	//go:embed chart/templates/objects.yaml
	objects string
)

// A test changes what either command does by a script on the volume. Like most people's, the restore command takes
// any end of its input for the end of the dump.
const (
	dump    = `[ ! -f /data/dump.sh ] || . /data/dump.sh; cat /data/notes`
	restore = `{ [ ! -f /data/restore.sh ] || . /data/restore.sh; cat; } > /data/new && mv /data/new /data/notes`
)

// Define defines the kind, whose chart is served until the end of the test.
func Define(t testing.TB, env *testenv.Env) {
	t.Helper()
	repository := env.ChartRepository(t, "default")
	repository.Add(t, testenv.Chart{Name: "notebook", Version: "1.0.0", Files: map[string]string{"values.yaml": values, "templates/objects.yaml": objects}})
	def := kinds.New(t, Kind, `{type: object, properties: {title: {type: string}, keepVolume: {type: boolean}}}`)
	def.Spec.Release.Chart.SourceRef.Name = repository.Name
	def.Spec.Operations.Backup = &cozyv1.BackupOperation{Type: "main", Dump: []string{"sh", "-c", dump}, Restore: []string{"sh", "-c", restore}}
	kinds.Define(t, env, def)
}

// Notebook is one application.
type Notebook struct {
	apps.App
	Admin tenant.Admin
	Pod   testenv.Pod
}

// Named returns a notebook that need not exist.
func Named(admin tenant.Admin, name string) Notebook {
	return Notebook{
		App:   apps.App{Env: admin.Env, Kind: Kind, Namespace: admin.Namespace, Name: name},
		Admin: admin, Pod: testenv.Pod{Env: admin.Env, Namespace: admin.Namespace, Name: "notebook-" + name + "-0"},
	}
}

// Order creates a notebook that holds a text.
func Order(t testing.TB, admin tenant.Admin, name, spec, text string) Notebook {
	t.Helper()
	testenv.Eventually(t, func() error {
		if result := admin.Kubectl("auth", "can-i", "create", "notebooks").Run(t); result.Code != 0 {
			return fmt.Errorf("the admin cannot order notebooks yet: %s%s", result.Stdout, result.Stderr)
		}
		return nil
	})
	admin.Order(t, Kind, name, spec)
	n := Named(admin, name)
	n.Write(t, "notes", text)
	return n
}

// Ref returns the notebook as commands take it.
func (n Notebook) Ref() string { return "notebook/" + n.Name }

// Run runs a script in the pod.
func (n Notebook) Run(t testing.TB, script string, args ...string) string {
	t.Helper()
	output, err := n.Pod.Exec(t, append([]string{"sh", "-c", script, "sh"}, args...)...)
	kinds.Check(t, err)
	return output
}

// Write replaces a file in /data: notes, dump.sh or restore.sh.
func (n Notebook) Write(t testing.TB, file, text string) {
	t.Helper()
	n.Run(t, `printf %s "$2" > "/data/$1"`, file, text)
}

// Holds fails the test unless the notebook has a text.
func (n Notebook) Holds(t testing.TB, want string) {
	t.Helper()
	if got := n.Run(t, "head -c 1000 /data/notes"); got != want {
		t.Fatalf("%s holds %q, want %q", n.Ref(), got, want)
	}
}

// AwaitFile waits until a script has made a file in /data.
func (n Notebook) AwaitFile(t testing.TB, file string) {
	t.Helper()
	testenv.Eventually(t, func() error {
		_, err := n.Pod.Exec(t, "test", "-e", "/data/"+file)
		return err
	})
}

// AwaitNoCommand waits until no process of a dump or a restore runs in the pod. Each has the volume in its arguments.
func (n Notebook) AwaitNoCommand(t testing.TB) {
	t.Helper()
	testenv.Eventually(t, func() error {
		if all := n.Run(t, `cat /proc/[0-9]*/cmdline 2>/dev/null | tr '\0' ' '`); strings.Contains(all, "/data/") {
			return fmt.Errorf("a command still runs: %.300s", all)
		}
		return nil
	})
}
