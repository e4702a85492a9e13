// Package request is the work behind the commands backup and restore. It acts with the user's own rights.
package request

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

// User makes requests in one namespace.
type User struct {
	*kube.Clients
	// Group is the API group of applications.
	Group, Namespace string
	// Progress takes what a request is waiting for.
	Progress io.Writer
}

// resolve reads KIND/NAME, where KIND is any name that kubectl takes.
func (u User) resolve(reference string) (chandlerv1.ApplicationReference, error) {
	kind, name, _ := strings.Cut(reference, "/")
	if kind == "" || name == "" || strings.Contains(name, "/") {
		return chandlerv1.ApplicationReference{}, fmt.Errorf("%q is not of the form KIND/NAME, such as postgres/db", reference)
	}
	found, err := appkind.Resolve(u.Discovery, u.Group, kind)
	return chandlerv1.ApplicationReference{Kind: found.Name, Name: name}, err
}

// Backup backs up the application that KIND/NAME refers to, and returns the backup's name once it is completed.
func (u User) Backup(ctx context.Context, reference string) (string, error) {
	ref, err := u.resolve(reference)
	if err != nil {
		return "", err
	}
	backup := &chandlerv1.ApplicationBackup{ObjectMeta: u.newName(ref), Spec: chandlerv1.ApplicationBackupSpec{ApplicationRef: ref}}
	if err := u.Client.Create(ctx, backup); err != nil {
		return "", err
	}
	err = u.await(ctx, "applicationbackup", backup, func() (string, bool) { return string(backup.Status.Phase), backup.Status.Phase.Finished() })
	if err == nil && backup.Status.Phase != chandlerv1.BackupCompleted {
		err = fmt.Errorf("backup %s has failed: %s", backup.Name, backup.Status.Message)
	}
	return backup.Name, err
}

func (u User) newName(ref chandlerv1.ApplicationReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{Namespace: u.Namespace, GenerateName: ref.Name + "-" + time.Now().UTC().Format("20060102-1504") + "-"}
}
