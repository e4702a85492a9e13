package backup

import (
	"strings"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/podexec"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// trickle is a dump that never ends.
const trickle = "touch /data/began; while echo more; do sleep 0.1; done; exit 1"

func failedDumpsLeaveNothing(t *testing.T, admin tenant.Admin) {
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	diary.Write(t, "dump.sh", `head -c 3000000 /dev/urandom; printf 'disk \033[2Jerror' >&2; exit 7`)
	said := admin.Chandler("backup", diary.Ref()).Fails(t)
	wantText(t, said, "exit code 7: disk", "error")
	if strings.Contains(said, "\033") {
		t.Errorf("an escape reaches the terminal: %q", said)
	}
	awaitFiles(t, admin)

	t.Log("an endless dump holds up its own namespace, and no other")
	diary.Write(t, "dump.sh", trickle)
	diary.StartBackup(t, "endless")
	diary.AwaitFile(t, "began")
	diary.Write(t, "dump.sh", "")
	diary.StartBackup(t, "second")
	neighbour := tenant.New(t, admin.Env, "neighbour")
	notebook.Backup(t, neighbour, notebook.Order(t, neighbour, "diary", "{}", "text").Ref())
	notebook.Await(t, admin, "second", chandlerv1.BackupPending)
	wantText(t, admin.Chandler("restore", "endless", "--to", "notebook/copy").Fails(t), "not completed")

	admin.Kubectl("delete", "applicationbackup", "endless").OK(t)
	awaitFiles(t, admin, notebook.Await(t, admin, "second", chandlerv1.BackupCompleted))
	diary.AwaitNoCommand(t)
}

func limitsEndADump(t *testing.T, admin tenant.Admin) {
	limit := func(limits string) {
		notebook.EditLocation(t, admin.Env, "spec: {limits: "+limits+"}", chandlerv1.ReasonAvailable)
	}
	defer limit("null")
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	good := notebook.Backup(t, admin, diary.Ref())

	limit("{namespaceSize: 5M}")
	diary.Write(t, "dump.sh", "cat /dev/urandom /data/notes; exit 0")
	wantText(t, admin.Chandler("backup", diary.Ref()).Fails(t), "may hold 5M")

	limit("{timeoutSeconds: 1}")
	diary.Write(t, "dump.sh", trickle)
	wantText(t, admin.Chandler("backup", diary.Ref()).Fails(t), "longer than the 1s")

	limit("{timeoutSeconds: null, namespaceBackups: 1}")
	wantText(t, admin.Chandler("backup", diary.Ref()).Fails(t), "may have 1")
	awaitFiles(t, admin, good)
	diary.AwaitNoCommand(t)

	for change, want := range map[string]string{
		`{"limits": {"namespaceSize": "1e99"}}`:                                               "spec.limits.namespaceSize",
		`{"s3": {"endpoint": "http://127.0.0.1", "bucket": "abc", "credentialsSecret": "s"}}`: "set either s3 or volume",
	} {
		wantText(t, admin.Env.KubectlCmd("patch", "backuplocation/default", "--type=merge", "--dry-run=server", "-p", `{"spec": `+change+`}`).Fails(t), want)
	}
}

func aContainerWithoutAShellDumps(t *testing.T, admin tenant.Admin) {
	namespace := admin.Env.Namespace(t)
	admin.Env.Apply(t, namespace, `
apiVersion: v1
kind: Pod
metadata: {name: bare}
spec:
  containers:
  - {name: main, image: "victoriametrics/victoria-metrics:v1.151.0", command: [/victoria-metrics-prod, -storageDataPath=/data], volumeMounts: [{name: data, mountPath: /data}]}
  volumes: [{name: data, emptyDir: {}}]`)
	testenv.Pod{Env: admin.Env, Namespace: namespace, Name: "bare"}.WaitReady(t)
	container := podexec.Container{Config: admin.Env.Config, Namespace: namespace, Pod: "bare", Name: "main"}
	var out strings.Builder
	must(t, container.Dump(t.Context(), []string{"/victoria-metrics-prod", "-help"}, &out))
	wantText(t, out.String(), "victoria-metrics")
	if err := container.Dump(t.Context(), []string{"/nothing"}, &out); err == nil {
		t.Error("a program that does not exist has dumped")
	}
}
