//go:build long

package backup

import (
	"strings"
	"syscall"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/s3server"
)

func sql(t *testing.T, admin tenant.Admin, text string) tenant.Query {
	primary := testenv.Pod{Env: admin.Env, Namespace: admin.Namespace, Name: "postgres-db-primary-0"}
	return tenant.SQL(t, primary, tenant.AppLogin(admin.Credentials(t, "postgres-db"), "host"), text)
}

func TestAFreshClusterRestoresADatabase(t *testing.T) {
	server := s3server.Start(t)
	options := testenv.Options{Images: testenv.StandIns(t, "postgres"), Without: []string{layout.Console, layout.VictoriaMetrics}}
	first := testenv.Start(t, options)
	notebook.UseS3(t, first, server, chandlerv1.ReasonAvailable)
	admin := tenant.New(t, first, "acme")
	admin.Order(t, "Postgres", "db", "{replicas: 1, resources: {cpu: 100m, memory: 256Mi}}")
	testenv.Eventually(t, sql(t, admin, "CREATE TABLE words AS SELECT 'kept'").Is(""))
	backup, key := notebook.Backup(t, admin, "postgres/db"), notebook.Key(t, first)
	_ = first.Signal(syscall.SIGKILL)

	second := testenv.Start(t, options)
	admin = tenant.New(t, second, "acme")
	notebook.UseS3(t, second, server, chandlerv1.ReasonAvailable)

	t.Log("without the key, none is made, and the check says so")
	second.Kubectl(t, "delete", "secret", "-n", notebook.Home, notebook.KeySecret)
	notebook.Rescan(t, second, chandlerv1.ReasonKeyMissing)
	must(t, testenv.Lacking(second.ChandlerCmd("check").Run(t).Stdout, "problem  backup location default: the encryption key is missing"))
	must(t, testenv.Lacking(second.ChandlerCmd("backup", "attach", "tenant-acme", "-n", "tenant-acme").Fails(t), "key is missing"))

	t.Log("with the key, the backups are there, and nobody's until they are attached")
	notebook.SetKey(t, second, key)
	notebook.Rescan(t, second, chandlerv1.ReasonAvailable)
	if list := admin.Chandler("backup", "list").OK(t); strings.Contains(list, backup.Name) {
		t.Errorf("a tenant of the same name has\n%s", list)
	}
	second.Chandler(t, "backup", "attach", "tenant-acme", "-n", "tenant-acme")
	admin.Chandler("restore", backup.Name, "--to", "postgres/db").OK(t)
	must(t, sql(t, admin, "TABLE words").Is("kept")())

	t.Log("a backup whose key has been replaced is lost until that returns")
	next, err := archive.NewKey()
	must(t, err)
	notebook.SetKey(t, second, string(next))
	notebook.Rescan(t, second, chandlerv1.ReasonAvailable)
	if got := notebook.Await(t, admin, backup.Name, chandlerv1.BackupLost); got.Status.Reason != chandlerv1.ReasonKeyMissing {
		t.Errorf("it has the status %+v", got.Status)
	}
	notebook.SetKey(t, second, string(next)+key)
	notebook.Rescan(t, second, chandlerv1.ReasonAvailable)
	notebook.Await(t, admin, backup.Name, chandlerv1.BackupCompleted)
}
