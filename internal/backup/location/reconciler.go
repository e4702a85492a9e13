package location

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/predicate"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/archive"
	"github.com/chandler-io/chandler/internal/backup/job"
	"github.com/chandler-io/chandler/internal/backup/store"
)

const (
	probeInterval = time.Minute
	probeTimeout  = 30 * time.Second
	// retryInterval is for a location that is not ready.
	retryInterval = 10 * time.Second
	scanInterval  = 10 * time.Minute
	scanTimeout   = 10 * time.Minute
)

type reconciler struct {
	Opener
	// scanned maps a location's name to its last scan.
	scanned sync.Map
}

type lastScan struct {
	at time.Time
	// inputs is what the scan's outcome rests on, besides the store.
	inputs string
}

// Setup has each location tested once a minute, and scanned every ten minutes and when it, or its key, changes.
func Setup(mgr ctrl.Manager, opener Opener) error {
	edited := predicate.Or(predicate.GenerationChangedPredicate{}, predicate.AnnotationChangedPredicate{})
	return ctrl.NewControllerManagedBy(mgr).For(&chandlerv1.BackupLocation{}, builder.WithPredicates(edited)).
		WithOptions(job.ControllerOptions()).Complete(&reconciler{Opener: opener})
}

func (r *reconciler) Reconcile(ctx context.Context, req ctrl.Request) (ctrl.Result, error) {
	object := &chandlerv1.BackupLocation{}
	if err := r.Live.Get(ctx, req.NamespacedName, object); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	ready := metav1.Condition{
		Type: chandlerv1.ConditionReady, Status: metav1.ConditionTrue, Reason: chandlerv1.ReasonAvailable,
		Message: "a file was written, read and deleted", ObservedGeneration: object.Generation,
	}
	next := probeInterval
	if err := r.examine(ctx, object); err != nil {
		r.scanned.Delete(object.Name)
		failure := job.Explain(err, chandlerv1.ReasonStoreUnavailable)
		ready.Status, ready.Reason, ready.Message, next = metav1.ConditionFalse, failure.Reason, failure.Message, retryInterval
	}
	meta.SetStatusCondition(&object.Status.Conditions, ready)
	object.Status.CheckedAt, object.Status.HandledScan = new(metav1.Now()), object.Annotations[chandlerv1.ScanAnnotation]
	if err := job.WriteStatus(ctx, r.Live, object, object.Status); err != nil {
		r.scanned.Delete(object.Name)
		return ctrl.Result{}, err
	}
	return ctrl.Result{RequeueAfter: next}, nil
}

// examine tests a location, and if a scan is due, puts its counts in the status of object.
func (r *reconciler) examine(ctx context.Context, object *chandlerv1.BackupLocation) error {
	ctx, cancel := context.WithTimeout(ctx, scanTimeout)
	defer cancel()
	l, err := r.OpenStore(ctx, object.Name)
	if err != nil {
		return err
	}
	defer l.Close()
	if err := probe(ctx, l.Store, "probe-"+string(object.UID)); err != nil {
		return err
	}
	if l.Keys, err = r.ensureKeys(ctx, l); err != nil {
		return err
	}
	inputs := fmt.Sprint(object.UID, object.Generation, object.Annotations[chandlerv1.ScanAnnotation], l.Keys.IDs())
	if last, ok := r.scanned.Load(l.Name); ok && last.(lastScan).inputs == inputs && time.Since(last.(lastScan).at) < scanInterval {
		return nil
	}
	if err := scanLocation(ctx, r.Live, l, &object.Status); err != nil {
		return err
	}
	r.scanned.Store(l.Name, lastScan{at: time.Now(), inputs: inputs})
	return nil
}

// probe writes, reads and deletes a file. Clusters that share a store must give it different names.
func probe(ctx context.Context, s store.Store, name string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, probeTimeout)
	defer cancel()
	text := rand.Text()
	if err := s.Put(ctx, name, strings.NewReader(text), int64(len(text))); err != nil {
		_ = s.Remove(ctx, name) // a full disk leaves an empty file
		return fmt.Errorf("cannot write to the store: %w", err)
	}
	defer func() {
		if removeErr := s.Remove(ctx, name); removeErr != nil && err == nil {
			err = fmt.Errorf("cannot delete from the store: %w", removeErr)
		}
	}()
	file, err := s.Get(ctx, name)
	if err != nil {
		return errors.New("cannot read from the store: " + err.Error())
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(file, 1<<10))
	if err != nil || string(content) != text {
		return errors.Join(errors.New("the store does not return what was written"), err)
	}
	return nil
}

// ensureKeys makes the default location's key while its store has no backup. Later, a new key would only hide that the
// old one has been lost.
func (r *reconciler) ensureKeys(ctx context.Context, l *Location) (*archive.Keys, error) {
	keys, missing := r.readKeys(ctx, l.Spec.KeySecret)
	if !errors.Is(missing, errNoSecret) || l.Name != chandlerv1.DefaultBackupLocation {
		return keys, missing
	}
	entries, err := l.List(ctx, "")
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(slices.Collect(maps.Values(entries)), func(e archive.Entry) bool { return e.Described }) {
		return nil, missing
	}
	key, err := archive.NewKey()
	if err != nil {
		return nil, err
	}
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: r.Namespace, Name: l.Spec.KeySecret}, Data: map[string][]byte{keyEntry: key}}
	if err := r.Live.Create(ctx, secret); err != nil {
		return nil, fmt.Errorf("creating the encryption key: %w", err)
	}
	return archive.ParseKeys(key)
}
