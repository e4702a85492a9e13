package backup

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func aBackupOutlivesItsApplication(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{title: first}", "dear diary")
	backup := notebook.Backup(t, admin, diary.Ref())
	awaitFiles(t, admin, backup)
	if backup.Status.DumpSize != int64(len("dear diary")) || !strings.HasPrefix(backup.Status.Checksum, "sha256:") {
		t.Errorf("the status is %+v", backup.Status)
	}
	diary.Wait(t, func(app *appsv1.Application) error {
		if !app.Status.LastBackup.Equal(backup.Status.StartedAt) {
			return fmt.Errorf("lastBackup is %v, want %v", app.Status.LastBackup, backup.Status.StartedAt)
		}
		return nil
	})

	diary.Delete(t)
	wantText(t, admin.Chandler("backup", "list", diary.Ref()).OK(t), backup.Name, "notebook/diary", "Completed")
	wantText(t, admin.Chandler("backup", diary.Ref()).Fails(t), "there is no notebook/diary")
	wantText(t, admin.Chandler("backup", "tenant/x").Fails(t), "the kind Tenant has no backups")
	wantText(t, admin.Chandler("restore", backup.Name, "--to", "postgres/db").Fails(t), "is of a Notebook")
	wantText(t, admin.Chandler("restore", backup.Name, "--to", "notebook/copy", "--set", "titel=x").Fails(t), "spec.titel", "No data was changed")

	admin.Chandler("restore", backup.Name, "--to", "notebook/copy", "--set", "title=2").OK(t)
	notebook.Named(admin, "copy").Holds(t, "dear diary")
	must(t, says(t, admin.Kubectl("get", "notebook/copy", "-o", "jsonpath={.spec} {.status.phase}")).Is(`{"title":"2"} Ready`)())

	t.Log("an object that is lost, as by a restore of etcd, comes back from the store")
	folder, aside := filepath.Dir(storedFile(admin.Env, backup.Status.Path)), storedFile(admin.Env, "aside")
	must(t, os.Rename(folder, aside))
	admin.Kubectl("delete", "applicationbackup", backup.Name).OK(t)
	must(t, os.Rename(aside, folder))
	notebook.Rescan(t, admin.Env, chandlerv1.ReasonAvailable)
	if again := notebook.Await(t, admin, backup.Name, chandlerv1.BackupCompleted); again.UID == backup.UID || again.Status.Checksum != backup.Status.Checksum {
		t.Errorf("it came back as %+v", again)
	}

	admin.Kubectl("delete", "applicationbackup", backup.Name).OK(t)
	awaitFiles(t, admin)
}

func overwriteBacksUpFirst(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{keepVolume: true}", "monday")
	monday := notebook.Backup(t, admin, diary.Ref())
	diary.Write(t, "notes", "tuesday")
	restore := func(flags ...string) testenv.Cmd {
		return admin.Chandler(append([]string{"restore", monday.Name, "--to", diary.Ref()}, flags...)...)
	}
	wantText(t, restore().Fails(t), "notebook/diary exists", "--overwrite")
	wantText(t, restore("--overwrite", "--set", "title=x").Fails(t), "keeps its spec")

	diary.Write(t, "dump.sh", "exit 3")
	wantText(t, restore("--overwrite").Fails(t), "cannot back up notebook/diary first", "No data was changed")
	diary.Holds(t, "tuesday")
	diary.Write(t, "dump.sh", "")

	t.Log("a new application that takes up a kept volume is not empty")
	diary.Delete(t)
	wantText(t, restore().Fails(t), "older volume data-notebook-diary-0")
	diary.Holds(t, "tuesday")

	said := strings.Fields(restore("--overwrite").OK(t))
	diary.Holds(t, "monday")
	safety := said[len(said)-9] // backup NAME has what it held when the restore began
	admin.Chandler("restore", safety, "--to", diary.Ref(), "--overwrite").OK(t)
	diary.Holds(t, "tuesday")

	diary.Write(t, "restore.sh", "echo no room >&2; exit 1")
	wantText(t, restore("--overwrite").Fails(t), "exit code 1: no room", "may be incomplete; backup diary-before-restore-")
}

func damageIsFoundFirst(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{}", "")
	diary.Run(t, "head -c 3000000 /dev/urandom > /data/notes")
	backup := notebook.Backup(t, admin, diary.Ref())
	diary.Write(t, "notes", "now")
	file := storedFile(admin.Env, backup.Status.Path+".zst.age")
	content, err := os.ReadFile(file)
	must(t, err)
	flip := func() {
		content[len(content)-100] ^= 1
		must(t, os.WriteFile(file, content, 0o600))
	}

	flip()
	wantText(t, admin.Chandler("restore", backup.Name, "--to", diary.Ref(), "--overwrite").Fails(t), "damaged", "No data was changed")
	wantText(t, admin.Chandler("restore", backup.Name, "--to", "notebook/copy").Fails(t), "damaged")
	diary.Holds(t, "now")
	must(t, says(t, admin.Kubectl("get", "notebooks,applicationbackups", "-o", "jsonpath={.items[*].metadata.name}")).Is("diary "+backup.Name)())
	notebook.Await(t, admin, backup.Name, chandlerv1.BackupLost)

	flip()
	admin.Chandler("restore", backup.Name, "--to", diary.Ref(), "--overwrite").OK(t)
	notebook.Await(t, admin, backup.Name, chandlerv1.BackupCompleted)
	if size := diary.Run(t, "wc -c < /data/notes"); size != "3000000" {
		t.Errorf("%s bytes came back", size)
	}
}
