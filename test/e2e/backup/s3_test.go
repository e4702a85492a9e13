package backup

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
	"github.com/chandler-io/chandler/test/s3server"
)

func s3HoldsWhatAgeAndZstdOpen(t *testing.T, admin tenant.Admin) {
	env := admin.Env
	need.Program(t, "age")
	need.Program(t, "zstd")
	server := s3server.Start(t)
	check := says(t, env.ChandlerCmd("check"))
	must(t, check.Holds("ok       backup location default can be written and read")())

	diary := notebook.Order(t, admin, "diary", "{title: mine}", "")
	earlier := notebook.Backup(t, admin, diary.Ref())

	t.Log("the backups on the volume are lost to a move, until another location has them")
	notebook.UseS3(t, env, server, chandlerv1.ReasonAvailable)
	notebook.Await(t, admin, earlier.Name, chandlerv1.BackupLost)
	must(t, check.Holds("backup(s) that cannot be read")())
	env.Apply(t, "", notebook.Manifest("BackupLocation", "old", "{volume: {path: "+storedFile(env, "")+"}}"))
	notebook.Await(t, admin, earlier.Name, chandlerv1.BackupCompleted)
	admin.Kubectl("delete", "applicationbackup", earlier.Name).OK(t)
	awaitFiles(t, admin)

	notebook.EditLocation(t, env, "spec: {s3: {bucket: missing, credentialsSecret: nothing}}", chandlerv1.ReasonStoreUnavailable)
	must(t, check.Holds(`problem  backup location default: BackupLocation default: s3.credentialsSecret: secrets "nothing" not found`)())
	notebook.UseS3(t, env, server, chandlerv1.ReasonAvailable)

	const sum = "sha256sum < /data/notes"
	want := diary.Run(t, "head -c 20000000 /dev/urandom > /data/notes; "+sum) // several parts
	backup := notebook.Backup(t, admin, diary.Ref())
	stored := "prod/" + backup.Status.Path
	if objects, uploads := server.Contents(t, "prod/tenant-"); !slices.Equal(objects, []string{stored + ".json.age", stored + ".zst.age"}) || uploads != nil {
		t.Errorf("the bucket holds %q and %q", objects, uploads)
	}

	t.Log("the commands of the docs open it")
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, "backup.key"), []byte(notebook.Key(t, env)), 0o600))
	for _, ending := range []string{".zst.age", ".json.age"} {
		must(t, os.Rename(server.Download(t, stored+ending), filepath.Join(dir, "BACKUP"+ending)))
	}
	said := testenv.Command("sh", "-ec", `cd "$0"`+documented(t, "age --decrypt")+"sha256sum < dump", dir).OK(t)
	wantText(t, said, want, `"title": "mine"`, backup.Status.Checksum, strings.TrimPrefix(backup.Status.Checksum, "sha256:")+"  BACKUP.zst.age")

	admin.Chandler("restore", backup.Name, "--to", "notebook/copy").OK(t)
	if got := notebook.Named(admin, "copy").Run(t, sum); got != want {
		t.Errorf("the copy has the checksum %s, want %s", got, want)
	}

	diary.Write(t, "dump.sh", "cat /data/notes; exit 1")
	admin.Chandler("backup", diary.Ref()).Fails(t)
	admin.Kubectl("delete", "applicationbackup", backup.Name).OK(t)
	if objects, uploads := server.Contents(t, "prod/tenant-"); objects != nil || uploads != nil {
		t.Errorf("the bucket still holds %q and %q", objects, uploads)
	}
}

// documented returns the block of commands in the docs that has a text.
func documented(t *testing.T, text string) string {
	page, err := os.ReadFile(testenv.RepoPath("docs", "backup-setup.md"))
	must(t, err)
	for block := range strings.SplitSeq(string(page), "```") {
		if script, isShell := strings.CutPrefix(block, "sh"); isShell && strings.Contains(script, text) {
			return script
		}
	}
	t.Fatalf("the docs have no commands with %q", text)
	return ""
}
