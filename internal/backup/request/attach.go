package request

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const attachPoll, attachTimeout = 250 * time.Millisecond, 2 * time.Minute

// Attach gives the backups in a location's folder to the namespace, and returns how many there are once they can be
// restored. from is NAMESPACE/UID, or just NAMESPACE if only one unattached folder has that name.
func (u User) Attach(ctx context.Context, locationName, from string) (int, error) {
	namespace := &corev1.Namespace{}
	if err := u.Client.Get(ctx, client.ObjectKey{Name: u.Namespace}, namespace); err != nil {
		return 0, err
	}
	location, err := u.Scan(ctx, locationName)
	if err != nil {
		return 0, err
	}
	folder, err := chooseFolder(location, from)
	if err != nil {
		return 0, err
	}
	err = retry.RetryOnConflict(retry.DefaultRetry, func() error {
		if err := u.Client.Get(ctx, client.ObjectKeyFromObject(location), location); err != nil {
			return err
		}
		patch := client.MergeFromWithOptions(location.DeepCopy(), client.MergeFromWithOptimisticLock{})
		others := slices.DeleteFunc(location.Spec.Attachments, func(a chandlerv1.BackupAttachment) bool { return a.Folder == folder.Folder })
		location.Spec.Attachments = append(others, chandlerv1.BackupAttachment{Folder: folder.Folder, NamespaceUID: namespace.UID})
		return u.Client.Patch(ctx, location, patch)
	})
	if err != nil {
		return 0, err
	}
	var count int
	err = wait.PollUntilContextTimeout(ctx, attachPoll, attachTimeout, false, func(ctx context.Context) (done bool, err error) {
		count, done, err = u.attached(ctx, location, folder.Folder)
		return done, err
	})
	if err == nil && count < int(folder.Backups) {
		err = fmt.Errorf("only %d of its %d backups can be read: Secret %s may lack their key, and the backup controller's log says more",
			count, folder.Backups, location.Spec.KeySecret)
	}
	if err != nil {
		return count, fmt.Errorf("folder %s is attached, but: %w", folder.Folder, err)
	}
	return count, nil
}

// Scan has a location's store compared with the cluster, and returns the location afterwards.
func (u User) Scan(ctx context.Context, name string) (*chandlerv1.BackupLocation, error) {
	location := &chandlerv1.BackupLocation{ObjectMeta: metav1.ObjectMeta{Name: name}}
	patch := client.MergeFrom(location.DeepCopy())
	location.Annotations = map[string]string{chandlerv1.ScanAnnotation: time.Now().UTC().Format(time.RFC3339Nano)}
	if err := u.Client.Patch(ctx, location, patch); err != nil {
		return nil, err
	}
	// Someone else may ask meanwhile, and their scan is as good.
	err := wait.PollUntilContextTimeout(ctx, attachPoll, attachTimeout, false, func(ctx context.Context) (bool, error) {
		err := u.Client.Get(ctx, client.ObjectKeyFromObject(location), location)
		return location.Status.HandledScan == location.Annotations[chandlerv1.ScanAnnotation], err
	})
	if err != nil {
		return nil, fmt.Errorf("waiting for the backup controller to scan location %s: %w", name, err)
	}
	return location, nil
}

func chooseFolder(location *chandlerv1.BackupLocation, from string) (chandlerv1.BackupFolder, error) {
	if ready := meta.FindStatusCondition(location.Status.Conditions, chandlerv1.ConditionReady); ready != nil && ready.Reason != chandlerv1.ReasonAvailable {
		return chandlerv1.BackupFolder{}, fmt.Errorf("location %s is not ready: %s", location.Name, ready.Message)
	}
	var matches []chandlerv1.BackupFolder
	var choices []string
	for _, folder := range location.Status.Unattached {
		if folder.Folder == from || strings.HasPrefix(folder.Folder, from+"/") {
			matches = append(matches, folder)
			choices = append(choices, fmt.Sprintf("%s (%d until %s)", folder.Folder, folder.Backups, folder.Newest.UTC().Format(time.DateOnly)))
		}
	}
	switch len(matches) {
	case 0:
		return chandlerv1.BackupFolder{}, fmt.Errorf("location %s has no unattached backups of %q; its status.unattached lists what it has", location.Name, from)
	case 1:
		return matches[0], nil
	}
	return chandlerv1.BackupFolder{}, fmt.Errorf("several namespaces were called %s; name one of %s", from, strings.Join(choices, ", "))
}

// attached counts the completed backups from a folder, and reports whether no more are to come.
func (u User) attached(ctx context.Context, edited *chandlerv1.BackupLocation, folder string) (count int, done bool, err error) {
	location := &chandlerv1.BackupLocation{}
	if err := u.Client.Get(ctx, client.ObjectKeyFromObject(edited), location); err != nil {
		return 0, false, err
	}
	ready := meta.FindStatusCondition(location.Status.Conditions, chandlerv1.ConditionReady)
	if ready == nil || ready.ObservedGeneration < edited.Generation {
		return 0, false, nil
	}
	backups, err := u.List(ctx, "")
	if err != nil {
		return 0, false, err
	}
	for _, backup := range backups.Items {
		if !strings.HasPrefix(backup.Annotations[chandlerv1.StoredAsAnnotation], location.Name+"/"+folder+"/") {
			continue
		}
		if !backup.Status.Phase.Finished() {
			return 0, false, nil
		}
		if backup.Status.Phase == chandlerv1.BackupCompleted {
			count++
		}
	}
	return count, true, nil
}
