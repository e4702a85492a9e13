package notebook

import (
	"fmt"
	"strings"
	"testing"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/request"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/test/internal/tenant"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
	"github.com/chandler-io/chandler/test/s3server"
)

// Where the default location keeps its key.
const (
	Home      = "chandler-system"
	KeySecret = "chandler-backup-key"
)

// Backup backs up KIND/NAME as a tenant's admin.
func Backup(t testing.TB, admin tenant.Admin, reference string) *chandlerv1.ApplicationBackup {
	t.Helper()
	return Await(t, admin, strings.TrimSpace(admin.Chandler("backup", reference).OK(t)), chandlerv1.BackupCompleted)
}

// Manifest returns an object of chandler.io with a spec in YAML.
func Manifest(kind, name, spec string) string {
	return fmt.Sprintf("apiVersion: chandler.io/v1alpha1\nkind: %s\nmetadata: {name: %s}\nspec: %s\n", kind, name, spec)
}

// Create creates such an object as a tenant's admin.
func Create(t testing.TB, admin tenant.Admin, kind, name, spec string) {
	t.Helper()
	admin.Kubectl("create", "-f", "-").Stdin(Manifest(kind, name, spec)).OK(t)
}

// StartBackup creates a backup of a notebook, and does not wait.
func (n Notebook) StartBackup(t testing.TB, name string) {
	t.Helper()
	Create(t, n.Admin, "ApplicationBackup", name, "{applicationRef: {kind: Notebook, name: "+n.Name+"}}")
}

// Await waits until a backup has a phase.
func Await(t testing.TB, admin tenant.Admin, name string, phase chandlerv1.BackupPhase) *chandlerv1.ApplicationBackup {
	t.Helper()
	backup := &chandlerv1.ApplicationBackup{}
	testenv.Eventually(t, func() error {
		err := admin.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: admin.Namespace, Name: name}, backup)
		if err == nil && backup.Status.Phase != phase {
			return fmt.Errorf("backup %s is not %s: %+v", name, phase, backup.Status)
		}
		return err
	})
	return backup
}

// AwaitRestore waits until a restore has ended.
func AwaitRestore(t testing.TB, admin tenant.Admin, name string) chandlerv1.ApplicationRestoreStatus {
	t.Helper()
	restore := &chandlerv1.ApplicationRestore{}
	testenv.Eventually(t, func() error {
		err := admin.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: admin.Namespace, Name: name}, restore)
		if err == nil && !restore.Status.Phase.Finished() {
			return fmt.Errorf("restore %s has not ended: %+v", name, restore.Status)
		}
		return err
	})
	return restore.Status
}

// MakeDue brings a plan's next backup forward to a time that has passed, and returns that backup's name.
func MakeDue(t testing.TB, admin tenant.Admin, plan string, ago time.Duration) string {
	t.Helper()
	object := &chandlerv1.BackupPlan{}
	testenv.Eventually(t, func() error {
		err := admin.Env.Client.Get(t.Context(), client.ObjectKey{Namespace: admin.Namespace, Name: plan}, object)
		if err == nil && object.Status.NextBackup == nil {
			return fmt.Errorf("plan %s has no next backup: %+v", plan, object.Status)
		}
		return err
	})
	at := time.Now().Add(-ago).UTC()
	patch := fmt.Appendf(nil, `{"status": {"nextBackup": %q}}`, at.Format(time.RFC3339))
	kinds.Check(t, admin.Env.Client.Status().Patch(t.Context(), object, client.RawPatch(types.MergePatchType, patch)))
	return plan + at.Format("-20060102-150405")
}

// EditLocation merges YAML into the default location, and waits until that has been tested, with a reason.
func EditLocation(t testing.TB, env *testenv.Env, change, reason string) *chandlerv1.BackupLocation {
	t.Helper()
	patch, err := yaml.YAMLToJSON([]byte(change))
	kinds.Check(t, err)
	location := &chandlerv1.BackupLocation{}
	location.Name = chandlerv1.DefaultBackupLocation
	kinds.Check(t, env.Client.Patch(t.Context(), location, client.RawPatch(types.MergePatchType, patch)))
	testenv.Eventually(t, func() error {
		err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(location), location)
		ready := meta.FindStatusCondition(location.Status.Conditions, chandlerv1.ConditionReady)
		if err == nil && (ready == nil || ready.Reason != reason || ready.ObservedGeneration != location.Generation) {
			return fmt.Errorf("the location is not %s: %+v", reason, ready)
		}
		return err
	})
	return location
}

// Rescan has the default location scanned now, and returns it afterwards, with a reason.
func Rescan(t testing.TB, env *testenv.Env, reason string) *chandlerv1.BackupLocation {
	t.Helper()
	_, err := request.User{Clients: &kube.Clients{Client: env.Client}}.Scan(t.Context(), chandlerv1.DefaultBackupLocation)
	kinds.Check(t, err)
	return EditLocation(t, env, "{}", reason)
}

// UseS3 points the default location at a server, with the prefix "prod".
func UseS3(t testing.TB, env *testenv.Env, server *s3server.Server, reason string) {
	t.Helper()
	env.Apply(t, Home, fmt.Sprintf("apiVersion: v1\nkind: Secret\nmetadata: {name: s3}\nstringData: {accessKeyID: %s, secretAccessKey: %s}",
		s3server.AccessKeyID, s3server.SecretAccessKey))
	EditLocation(t, env, fmt.Sprintf("spec: {volume: null, s3: {endpoint: %q, bucket: %s, prefix: prod, credentialsSecret: s3}}", server.Endpoint, s3server.Bucket), reason)
}

// Key returns the default location's key file.
func Key(t testing.TB, env *testenv.Env) string {
	t.Helper()
	secret := &corev1.Secret{}
	kinds.Check(t, env.Client.Get(t.Context(), client.ObjectKey{Namespace: Home, Name: KeySecret}, secret))
	return string(secret.Data["key"])
}

// SetKey replaces that file.
func SetKey(t testing.TB, env *testenv.Env, key string) {
	t.Helper()
	secret := &corev1.Secret{Data: map[string][]byte{"key": []byte(key)}}
	secret.Namespace, secret.Name = Home, KeySecret
	if env.Client.Update(t.Context(), secret) != nil {
		kinds.Check(t, env.Client.Create(t.Context(), secret))
	}
}
