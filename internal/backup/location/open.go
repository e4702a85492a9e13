// Package location opens BackupLocations, tests them, and keeps the cluster's ApplicationBackups in step with what
// their stores hold.
package location

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/store"
)

// keyEntry is the entry of the key's Secret.
const keyEntry = "key"

var (
	// ErrNoLocation is among the errors of opening a location that does not exist.
	ErrNoLocation = errors.New("no such BackupLocation")
	errNoSecret   = errors.New("no such Secret")
)

// Opener opens locations.
type Opener struct {
	// Live must not be a cache.
	Live client.Client
	// Namespace is Chandler's own.
	Namespace string
}

// Location is an open BackupLocation. The caller has to close it.
type Location struct {
	archive.Archive
	Name string
	Spec chandlerv1.BackupLocationSpec
}

// Close frees the location's connections.
func (l *Location) Close() { l.Store.Close() }

// Open returns a location with its keys.
func (o Opener) Open(ctx context.Context, name string) (*Location, error) {
	l, err := o.OpenStore(ctx, name)
	if err != nil {
		return nil, err
	}
	if l.Keys, err = o.readKeys(ctx, l.Spec.KeySecret); err != nil {
		l.Close()
		return nil, err
	}
	return l, nil
}

// OpenStore returns a location without its keys, which is enough to list and to remove backups.
func (o Opener) OpenStore(ctx context.Context, name string) (*Location, error) {
	object := &chandlerv1.BackupLocation{}
	err := o.Live.Get(ctx, client.ObjectKey{Name: name}, object)
	if apierrors.IsNotFound(err) {
		return nil, errors.Join(ErrNoLocation, job.Fail(chandlerv1.ReasonStoreUnavailable, "the platform has no BackupLocation %q", name))
	}
	if err != nil {
		return nil, err
	}
	l := &Location{Name: name, Spec: object.Spec}
	if object.Spec.Volume != nil {
		l.Store, err = store.OpenVolume(object.Spec.Volume.Path)
	} else {
		l.Store, err = o.openS3(ctx, object.Spec.S3)
	}
	if err != nil {
		return nil, job.Fail(chandlerv1.ReasonStoreUnavailable, "BackupLocation %s: %v", name, err)
	}
	return l, nil
}

func (o Opener) openS3(ctx context.Context, spec *chandlerv1.S3Store) (store.Store, error) {
	secret := &corev1.Secret{}
	if err := o.Live.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: spec.CredentialsSecret}, secret); err != nil {
		return nil, errors.New("s3.credentialsSecret: " + err.Error())
	}
	config := store.S3Config{
		Endpoint: spec.Endpoint, Region: spec.Region, Bucket: spec.Bucket, Prefix: spec.Prefix, CA: secret.Data["ca.crt"],
		AccessKeyID:     strings.TrimSpace(string(secret.Data["accessKeyID"])),
		SecretAccessKey: strings.TrimSpace(string(secret.Data["secretAccessKey"])),
	}
	if config.AccessKeyID == "" || config.SecretAccessKey == "" {
		return nil, errors.New("s3.credentialsSecret: Secret " + secret.Name + " needs the entries accessKeyID and secretAccessKey")
	}
	return store.OpenS3(config)
}

func (o Opener) readKeys(ctx context.Context, name string) (*archive.Keys, error) {
	secret := &corev1.Secret{}
	err := o.Live.Get(ctx, client.ObjectKey{Namespace: o.Namespace, Name: name}, secret)
	if apierrors.IsNotFound(err) {
		return nil, errors.Join(errNoSecret, job.Fail(chandlerv1.ReasonKeyMissing,
			"the encryption key is missing: the platform has to put it in the entry %q of Secret %s/%s", keyEntry, o.Namespace, name))
	}
	if err != nil {
		return nil, err
	}
	keys, err := archive.ParseKeys(secret.Data[keyEntry])
	if err != nil {
		return nil, job.Fail(chandlerv1.ReasonKeyMissing, "entry %q of Secret %s/%s: %v", keyEntry, o.Namespace, name, err)
	}
	return keys, nil
}

// Grants reports whether a backup belongs to a namespace: it was taken there, or the platform has attached its folder.
func (l *Location) Grants(namespace metav1.Object, path archive.Path) bool {
	attachment := chandlerv1.BackupAttachment{Folder: path.Folder(), NamespaceUID: namespace.GetUID()}
	return path.Folder() == archive.Folder(namespace.GetName(), namespace.GetUID()) || slices.Contains(l.Spec.Attachments, attachment)
}

// WithTimeout returns a context for one dump, or one reading of a dump.
func (l *Location) WithTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	limit := time.Duration(l.Spec.Limits.TimeoutSeconds) * time.Second
	return context.WithTimeoutCause(ctx, limit, job.Fail(chandlerv1.ReasonTimedOut, "it took longer than the %s that the platform allows", limit))
}
