//go:build long

// Package backup breaks backups and restores midway, and restores in a second cluster.
package backup

import (
	"fmt"
	"slices"
	"testing"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/s3server"
)

var must = kinds.Check

// gate holds a command until the test lets it go on.
const gate = "touch /data/midway; while [ ! -e /data/go ]; do sleep 0.1; done"

// fault breaks something, and returns how to mend it.
type fault struct {
	name   string
	strike func(t *testing.T) (mend func())
}

type site struct {
	env    *testenv.Env
	server *s3server.Server
	admin  tenant.Admin
	diary  notebook.Notebook
}

func (s site) faults() []fault {
	crash := func(name string) fault {
		return fault{name, func(t *testing.T) func() {
			s.env.Crash(t, name)
			return func() { s.env.Start(t, name) }
		}}
	}
	return []fault{
		{"a kill of the process", crash(layout.Backup).strike},
		{"a stop of the process", func(t *testing.T) func() {
			s.env.Stop(t, layout.Backup)
			return func() { s.env.Start(t, layout.Backup) }
		}},
		{"the pod", func(t *testing.T) func() {
			s.diary.Pod.Crash(t)
			return func() {}
		}},
		{"the store", func(t *testing.T) func() {
			s.server.Kill()
			s.diary.Write(t, "go", "")
			testenv.Eventually(t, func() error { return s.allEnded(t) })
			return func() { s.server.Resume(t) }
		}},
		crash(layout.APIServer),
	}
}

func (s site) allEnded(t *testing.T) error {
	phases := s.admin.Kubectl("get", "applicationbackups,applicationrestores", "-o", "jsonpath={..phase}").OK(t)
	if testenv.Lacking(phases, "Running") == nil || testenv.Lacking(phases, "Restoring") == nil {
		return fmt.Errorf("the phases are %s", phases)
	}
	return nil
}

// settle lets the command that was held go on, if it still runs, and waits until all is as before the fault.
func (s site) settle(t *testing.T) {
	t.Helper()
	testenv.Eventually(t, func() error {
		_, err := s.diary.Pod.Exec(t, "touch", "/data/go")
		return err
	})
	s.diary.AwaitNoCommand(t)
	s.diary.Run(t, "rm -f /data/go /data/midway /data/dump.sh /data/restore.sh")
	s.diary.WaitReady(t)
}

func (s site) awaitOnly(t *testing.T, backup *chandlerv1.ApplicationBackup) {
	t.Helper()
	want := []string{"prod/" + backup.Status.Path + ".json.age", "prod/" + backup.Status.Path + ".zst.age"}
	testenv.Eventually(t, func() error {
		if objects, uploads := s.server.Contents(t, "prod/tenant-"); !slices.Equal(objects, want) || uploads != nil {
			return fmt.Errorf("the bucket holds %q, and the uploads %q", objects, uploads)
		}
		return nil
	})
}

func TestFaultsMidway(t *testing.T) {
	s := site{server: s3server.Start(t)}
	s.env = testenv.Start(t, testenv.Options{Images: testenv.StandIns(t, "debian"), Without: []string{layout.Console, layout.VictoriaMetrics}})
	notebook.Define(t, s.env)
	notebook.UseS3(t, s.env, s.server, chandlerv1.ReasonAvailable)
	s.admin = tenant.New(t, s.env, "acme")
	s.diary = notebook.Order(t, s.admin, "diary", "{}", "")
	const sum = "sha256sum < /data/notes"
	// More than the buffers on the way hold, so that a command at the gate has not been sent all of it.
	want := s.diary.Run(t, "head -c 150000000 /dev/urandom > /data/notes; "+sum)
	schedule := fmt.Sprintf("0 0 1 %d *", (time.Now().Month()+5)%12+1)
	notebook.Create(t, s.admin, "BackupPlan", "nightly", "{applicationRef: {kind: Notebook, name: diary}, schedule: '"+schedule+"', keep: {last: 1}}")
	good := notebook.Await(t, s.admin, notebook.MakeDue(t, s.admin, "nightly", time.Hour), chandlerv1.BackupCompleted)

	for i, f := range s.faults() {
		t.Run("a backup and "+f.name, func(t *testing.T) {
			s.diary.Write(t, "dump.sh", "head -c 30000000 /data/notes; "+gate)
			name := notebook.MakeDue(t, s.admin, "nightly", time.Duration(i+2)*time.Hour)
			testenv.Eventually(t, func() error {
				if _, uploads := s.server.Contents(t, "prod/tenant-"); uploads == nil {
					return fmt.Errorf("nothing is being uploaded")
				}
				return nil
			})
			s.diary.AwaitFile(t, "midway")
			f.strike(t)()
			failed := notebook.Await(t, s.admin, name, chandlerv1.BackupFailed)
			t.Logf("%s: %s", failed.Status.Reason, failed.Status.Message)
			s.awaitOnly(t, good)
			notebook.Await(t, s.admin, good.Name, chandlerv1.BackupCompleted)
			s.settle(t)
		})
	}

	s.admin.Kubectl("delete", "backupplan/nightly").OK(t)
	// Each round ends with a start of kube-apiserver, which may then refuse restores for a while. The command waits for it.
	restoreGood := func() {
		s.diary.Write(t, "notes", "damaged")
		s.admin.Chandler("restore", good.Name, "--to", s.diary.Ref(), "--overwrite").OK(t)
		if got := s.diary.Run(t, sum); got != want {
			t.Errorf("after those faults, the good backup gives %s, want %s", got, want)
		}
	}
	restoreGood()

	for i, f := range s.faults() {
		t.Run("a restore and "+f.name, func(t *testing.T) {
			s.diary.Write(t, "notes", "before")
			s.diary.Write(t, "restore.sh", "head -c 1000000; "+gate)
			name := fmt.Sprint("restore-", i)
			notebook.Create(t, s.admin, "ApplicationRestore", name, "{backupRef: {name: "+good.Name+"}, applicationRef: {kind: Notebook, name: diary}, overwrite: true}")
			s.diary.AwaitFile(t, "midway")
			f.strike(t)()
			s.settle(t)
			status := notebook.AwaitRestore(t, s.admin, name)
			t.Logf("%s: %s", status.Reason, status.Message)
			must(t, testenv.Lacking(string(status.Phase)+status.Message, "Failed", "backup "+status.SafetyBackup+" has what it held when"))
			s.diary.Holds(t, "before")
		})
	}

	restoreGood()

	t.Log("a crash after the description was stored loses no backup")
	s.env.Kubectl(t, "patch", "applicationbackup", good.Name, "-n", s.admin.Namespace, "--subresource=status", "--type=merge",
		"-p", `{"status": {"phase": "Running", "checksum": null, "application": null}}`)
	if got := notebook.Await(t, s.admin, good.Name, chandlerv1.BackupCompleted); got.Status.Checksum != good.Status.Checksum {
		t.Errorf("it has the status %+v", got.Status)
	}

	t.Log("a namespace goes without the backup controller, and the deletion of the CRD deletes no file")
	other := tenant.New(t, s.env, "other")
	notebook.Backup(t, other, notebook.Order(t, other, "diary", "{}", "text").Ref())
	before, _ := s.server.Contents(t, "prod/tenant-")
	s.env.Stop(t, layout.Backup)
	s.env.Kubectl(t, "delete", "tenant/other", "-n", "tenant-root")
	s.env.Kubectl(t, "wait", "--for=delete", "--timeout=2m", "namespace/"+other.Namespace)
	s.env.Start(t, layout.Backup)
	s.env.Kubectl(t, "delete", "crd/applicationbackups.chandler.io", "--timeout=2m")
	if after, _ := s.server.Contents(t, "prod/tenant-"); !slices.Equal(after, before) {
		t.Errorf("the bucket held %q, and holds %q", before, after)
	}
}
