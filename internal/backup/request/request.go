// Package request is the work behind the commands backup and restore. It acts with the user's own rights.
package request

import (
	"context"
	"fmt"
	"io"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
	"github.com/chandler-io/chandler/internal/terminal"
)

const (
	// A wait asks often at first, and then after a share of the time that has passed.
	firstPoll, slowestPoll = 25 * time.Millisecond, 2 * time.Second
	pollShare              = 50
	// quietFor is how long a wait may last before it says what it waits for.
	quietFor = 5 * time.Second
	// outageLimit is how long a wait outlasts a cluster that does not answer.
	outageLimit = 5 * time.Minute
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

// await reads obj again and again, until look says that it has finished. An empty state is one that nobody has written.
func (u User) await(ctx context.Context, resource string, obj client.Object, look func() (state string, finished bool)) error {
	began, answered, told := time.Now(), time.Now(), ""
	var delay wait.DelayFunc = func() time.Duration { return min(max(time.Since(began)/pollShare, firstPoll), slowestPoll) }
	err := delay.Until(ctx, false, true, func(ctx context.Context) (bool, error) {
		err := u.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		if err != nil {
			// Forbidden is not final: a kube-apiserver that has just started refuses until it has read the roles.
			if apierrors.IsNotFound(err) || time.Since(answered) > outageLimit {
				return false, err
			}
			return false, nil
		}
		answered = time.Now()
		state, finished := look()
		if state == "" {
			state = "waiting for the backup controller"
		}
		if !finished && state != told && time.Since(began) > quietFor {
			told = state
			fmt.Fprintf(u.Progress, "%s: %s\n", obj.GetName(), terminal.Line(state))
		}
		return finished, nil
	})
	if ctx.Err() != nil {
		return fmt.Errorf("stopped waiting, and %s/%s goes on; deleting it ends it", resource, obj.GetName())
	}
	return err
}
