package backup

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/notebook"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

func strangersGetNothing(t *testing.T, owner tenant.Admin) {
	env := owner.Env
	backup := notebook.Backup(t, owner, notebook.Order(t, owner, "diary", "{}", "secret").Ref())

	other := tenant.New(t, env, "other")
	wantText(t, env.KubectlCmd("get", "applicationbackups", "-n", owner.Namespace, "--as=someone", "--as-group=tenant-other-admin").Fails(t), "Forbidden")
	cannotUse(t, other, backup)

	t.Log("a deleted tenant's backups stay, and are not its successor's")
	apps.App{Env: env, Kind: "Tenant", Namespace: "tenant-root", Name: "strangers"}.Delete(t)
	testenv.Eventually(t, says(t, env.KubectlCmd("get", "namespace", owner.Namespace)).Holds("NotFound"))
	successor := tenant.New(t, env, "strangers")
	wantText(t, fmt.Sprint(notebook.Rescan(t, env, chandlerv1.ReasonAvailable).Status.Unattached), owner.Namespace+"/")
	must(t, says(t, successor.Kubectl("get", "applicationbackups", "-o", "name")).Is("")())
	cannotUse(t, successor, backup)
	awaitFiles(t, owner, backup)

	t.Log("the platform may give them to it")
	wantText(t, env.Chandler(t, "backup", "attach", owner.Namespace, "-n", successor.Namespace), "1 backup(s) attached")
	successor.Chandler("restore", backup.Name, "--to", "notebook/diary").OK(t)
	notebook.Named(successor, "diary").Holds(t, "secret")
	cannotUse(t, other, backup)

	t.Log("a copy of its object stands for nothing, and takes no files along")
	successor.Kubectl("create", "-f", "-").Stdin(notebook.Manifest("ApplicationBackup",
		fmt.Sprintf("twin, annotations: {%s: default/%s}", chandlerv1.StoredAsAnnotation, backup.Status.Path), "{applicationRef: {kind: Notebook, name: diary}}")).OK(t)
	wantText(t, notebook.Await(t, successor, "twin", chandlerv1.BackupFailed).Status.Message, backup.Name)
	successor.Kubectl("delete", "applicationbackup/twin").OK(t)

	t.Log("the platform may take them back")
	env.Kubectl(t, "patch", "backuplocation/default", "--type=merge", "-p", `{"spec": {"attachments": null}}`)
	wantText(t, notebook.Await(t, successor, backup.Name, chandlerv1.BackupFailed).Status.Message, "detached")
	successor.Kubectl("delete", "applicationbackups", "--all").OK(t)
	awaitFiles(t, owner, backup)
}

// cannotUse has an admin who knows all about a backup write objects that name it.
func cannotUse(t *testing.T, admin tenant.Admin, backup *chandlerv1.ApplicationBackup) {
	t.Helper()
	status := fmt.Sprintf(`{"phase": "Completed", "location": "default", "path": %q, "checksum": %q}`, backup.Status.Path, backup.Status.Checksum)
	own := strings.TrimSpace(admin.Kubectl("get", "namespace", admin.Namespace, "-o", "jsonpath={.metadata.name}/{.metadata.uid}").OK(t))
	for name, storedAs := range map[string]string{"status": "", "named": "default/" + backup.Status.Path, "dots": "default/" + own + "/../../" + backup.Status.Path} {
		admin.Kubectl("create", "-f", "-").Stdin(fmt.Sprintf(`{"apiVersion": "chandler.io/v1alpha1", "kind": "ApplicationBackup",
			"metadata": {"name": %q, "annotations": {%q: %q}}, "spec": {"applicationRef": {"kind": "Notebook", "name": "diary"}}, "status": %s}`,
			name, chandlerv1.StoredAsAnnotation, storedAs, status)).OK(t)
		if got := notebook.Await(t, admin, name, chandlerv1.BackupFailed).Status; got.Path != "" || got.Application != nil {
			t.Errorf("backup %s has the status %+v", name, got)
		}
	}
	wantText(t, admin.Kubectl("patch", "applicationbackup/named", "--subresource=status", "--type=merge", "-p", `{"status": `+status+`}`).Fails(t), "Forbidden")
	// For up to half a minute after its start, kube-apiserver refuses every restore. Only the command waits for that.
	trial := notebook.Manifest("ApplicationRestore", "trial", "{backupRef: {name: named}, applicationRef: {kind: Notebook, name: loot}}")
	testenv.Eventually(t, says(t, admin.Kubectl("create", "--dry-run=server", "-f", "-").Stdin(trial)).Holds("created"))
	for _, name := range []string{"named", backup.Name} {
		notebook.Create(t, admin, "ApplicationRestore", name, "{backupRef: {name: "+name+"}, applicationRef: {kind: Notebook, name: loot}}")
		if got := notebook.AwaitRestore(t, admin, name); got.Reason != chandlerv1.ReasonBackupUnusable {
			t.Errorf("the restore of %s has the status %+v", name, got)
		}
	}
	wantText(t, admin.Chandler("backup", "attach", backup.Namespace).Fails(t), "forbidden")
	admin.Kubectl("delete", "applicationbackups,applicationrestores", "--all").OK(t)
}

func restoresNeedTheRightToWrite(t *testing.T, admin tenant.Admin) {
	env, namespace := admin.Env, admin.Namespace
	diary := notebook.Order(t, admin, "diary", "{}", "text")
	backup := notebook.Backup(t, admin, diary.Ref())
	wantText(t, admin.Kubectl("patch", "applicationbackup", backup.Name, "--type=merge", "-p", `{"metadata": {"finalizers": null}}`).Fails(t), "belongs to the platform")
	wantText(t, admin.Kubectl("patch", "applicationbackup", backup.Name, "--type=merge", "-p", `{"spec": {"applicationRef": {"name": "x"}}}`).Fails(t), "cannot change")

	const controller = "--as=system:serviceaccount:chandler-system:chandler-backup"
	viewer, installer := "--as=x --as-group="+namespace+"-view", "--as=system:serviceaccount:"+namespace+":chandler-installer"
	for question, want := range map[string]string{
		"list applicationbackups " + viewer: "yes", "list backupplans " + viewer: "yes", "list applicationrestores " + viewer: "yes",
		"create applicationbackups " + viewer: "no", "delete applicationbackups --as=x --as-group=" + namespace + "-use": "no",
		"get applicationbackups " + installer: "no", "create applicationrestores " + installer: "no", "create backupplans " + installer: "no",
		"get secrets " + controller: "no", "patch helmreleases " + controller: "no", "update notebooks " + controller: "no", "delete notebooks " + controller: "no",
		"create pods --subresource=exec " + controller: "yes", "create pods --subresource=exec --as=system:serviceaccount:chandler-system:chandler-controller": "no",
	} {
		if got := strings.TrimSpace(env.KubectlCmd(strings.Fields("auth can-i -n " + namespace + " " + question)...).Run(t).Stdout); got != want {
			t.Errorf("can-i %s: %s", question, got)
		}
	}

	grant := func(role string, flags ...string) {
		env.Kubectl(t, append([]string{"create", "role", role, "-n", namespace}, flags...)...)
		env.Kubectl(t, "create", "rolebinding", role, "-n", namespace, "--role="+role, "--user=clerk")
	}
	ask := func(name string, overwrite bool) tenant.Query {
		spec := fmt.Sprintf("{backupRef: {name: %s}, applicationRef: {kind: Notebook, name: %s}, overwrite: %t}", backup.Name, name, overwrite)
		return says(t, env.KubectlCmd("create", "--dry-run=server", "--as=clerk", "-n", namespace, "-f", "-").Stdin(notebook.Manifest("ApplicationRestore", "r", spec)))
	}
	grant("restores", "--verb=create", "--resource=applicationrestores")
	grant("other-kind", "--verb=create,update", "--resource=redises")
	testenv.Eventually(t, ask("copy", false).Holds("takes the right to create notebooks"))
	grant("orders", "--verb=create", "--resource=notebooks")
	testenv.Eventually(t, ask("copy", false).Holds("created"))
	must(t, ask("diary", true).Holds("takes the right to update notebooks/diary")())
	grant("edits", "--verb=update", "--resource=notebooks", "--resource-name=diary")
	testenv.Eventually(t, ask("diary", true).Holds("created"))
	must(t, ask("ledger", true).Holds("takes the right to update notebooks/ledger")())

	t.Log("Velero's copy of a restore does not overwrite again")
	admin.Kubectl("create", "-f", "-").Stdin(notebook.Manifest("ApplicationRestore", "copied, labels: {velero.io/restore-name: r}",
		"{backupRef: {name: "+backup.Name+"}, applicationRef: {kind: Notebook, name: diary}, overwrite: true}")).OK(t)
	if got := notebook.AwaitRestore(t, admin, "copied"); got.Reason != chandlerv1.ReasonCopied {
		t.Errorf("it has the status %+v", got)
	}
}

func aRefusedDefinitionBlocksNoRestore(t *testing.T, admin tenant.Admin) {
	env, rival := admin.Env, kinds.New(t, "Rival", "")
	rival.Spec.Application.Kind = notebook.Kind // under a plural on which nobody has a right
	must(t, env.Client.Create(t.Context(), rival))
	kinds.Await(t, env, rival, cozyv1.ConditionAccepted, metav1.ConditionFalse)
	restore := notebook.Manifest("ApplicationRestore", "r", "{backupRef: {name: any}, applicationRef: {kind: Notebook, name: copy}}")
	allowed := says(t, admin.Kubectl("create", "--dry-run=server", "-f", "-").Stdin(restore)).Holds("created")
	testenv.Eventually(t, allowed)
	testenv.Consistently(t, time.Second, allowed)
	must(t, env.Client.Delete(t.Context(), rival))
}
