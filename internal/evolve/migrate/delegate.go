package migrate

import (
	"context"
	"fmt"
	"time"

	storagemigrationv1 "k8s.io/api/storagemigration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// delegate has Kubernetes' storage version migrator rewrite the CRD's objects, and reports whether it did so in time. The migrator can be
// turned off, can wait a minute for a cache, and retries some failures for ever without naming the object.
func (m *migration) delegate(ctx context.Context, objects int) (done bool, err error) {
	request := m.request()
	switch err := client.IgnoreAlreadyExists(m.Client.Create(ctx, request)); {
	case meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, err
	}
	m.say("waiting for StorageVersionMigration %s to rewrite %d objects", request.Name, objects)
	patience := m.Grace + time.Duration(float64(objects)/m.Rate*float64(time.Second))
	if err := m.follow(ctx, request, time.Now().Add(patience)); err != nil {
		return false, fmt.Errorf("the migration goes on in the cluster; run the command again to follow it: %w", err)
	}
	switch failed := condition(request, storagemigrationv1.MigrationFailed); {
	case condition(request, storagemigrationv1.MigrationSucceeded) != nil:
		m.say("Kubernetes has rewritten every object in %s", m.storage)
		return true, nil
	case failed != nil:
		m.say("it failed (%s); rewriting the objects from here", failed.Message)
	case condition(request, storagemigrationv1.MigrationRunning) != nil:
		// Deleting it now would leave the CRD marked as migrating. It finds nothing to do, and ends.
		m.say("it has not finished yet; rewriting the objects from here")
		return false, nil
	default:
		m.say("nothing has picked it up; rewriting the objects from here")
	}
	return false, client.IgnoreNotFound(m.Client.Delete(ctx, request))
}

// request has the same name in each run, so that a second run finds that of the first.
func (m *migration) request() *storagemigrationv1.StorageVersionMigration {
	crd := m.kind.CRD
	return &storagemigrationv1.StorageVersionMigration{
		ObjectMeta: metav1.ObjectMeta{
			Name: fmt.Sprintf("%.200s-%.8s-%d", crd.Name, crd.UID, crd.Generation),
			OwnerReferences: []metav1.OwnerReference{
				{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition", Name: crd.Name, UID: crd.UID},
			},
		},
		Spec: storagemigrationv1.StorageVersionMigrationSpec{Resource: metav1.GroupResource(m.resource.GroupResource())},
	}
}

// follow prints a request's progress until it has ended, or until the deadline.
func (m *migration) follow(ctx context.Context, request *storagemigrationv1.StorageVersionMigration, deadline time.Time) error {
	said := ""
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(request), request); err != nil {
			return false, err
		}
		running := condition(request, storagemigrationv1.MigrationRunning)
		if running != nil && running.Message != said {
			said = running.Message
			m.say("%s", said)
		}
		// Running turns false last, once Kubernetes has cleared its mark from the CRD.
		ended := running == nil && len(request.Status.Conditions) > 0
		return ended || time.Now().After(deadline), nil
	})
}

// condition returns a condition of a request if it is true.
func condition(request *storagemigrationv1.StorageVersionMigration, kind storagemigrationv1.MigrationConditionType) *metav1.Condition {
	if c := meta.FindStatusCondition(request.Status.Conditions, string(kind)); c != nil && c.Status == metav1.ConditionTrue {
		return c
	}
	return nil
}
