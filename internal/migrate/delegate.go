package migrate

import (
	"context"
	"fmt"
	"time"

	storagemigrationv1 "k8s.io/api/storagemigration/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/wait"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// pickUpTimeout is how long a StorageVersionMigration may lie untouched. The API can be served with its
// controller turned off.
const pickUpTimeout = 20 * time.Second

// delegate has Kubernetes rewrite the CRD's objects, and reports whether it did.
func (m *migration) delegate(ctx context.Context) (done bool, err error) {
	crd := m.kind.CRD
	request := &storagemigrationv1.StorageVersionMigration{
		// A second run finds the request of the first by its name.
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("chandler-%.200s-%.8s-%d", crd.Name, crd.UID, crd.Generation)},
		Spec:       storagemigrationv1.StorageVersionMigrationSpec{Resource: metav1.GroupResource(m.resource.GroupResource())},
	}
	switch err := client.IgnoreAlreadyExists(m.Client.Create(ctx, request)); {
	case meta.IsNoMatchError(err) || apierrors.IsNotFound(err) || apierrors.IsForbidden(err):
		return false, nil
	case err != nil:
		return false, err
	}
	m.say("waiting for StorageVersionMigration %s", request.Name)
	if err := m.follow(ctx, request); err != nil {
		return false, fmt.Errorf("the migration goes on in the cluster; run the command again to follow it: %w", err)
	}
	if done = is(request, storagemigrationv1.MigrationSucceeded); done {
		m.say("Kubernetes has rewritten every object in %s", m.storage)
	} else if failed := meta.FindStatusCondition(request.Status.Conditions, string(storagemigrationv1.MigrationFailed)); failed != nil {
		m.say("it failed (%s); rewriting the objects from here", failed.Message)
	} else {
		m.say("nothing has picked it up; rewriting the objects from here")
	}
	return done, client.IgnoreNotFound(m.Client.Delete(ctx, request))
}

// follow prints a request's progress until it has ended or is seen to be ignored.
func (m *migration) follow(ctx context.Context, request *storagemigrationv1.StorageVersionMigration) error {
	start, said := time.Now(), ""
	return wait.PollUntilContextCancel(ctx, 250*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(request), request); err != nil {
			return false, err
		}
		running := meta.FindStatusCondition(request.Status.Conditions, string(storagemigrationv1.MigrationRunning))
		if running == nil {
			return time.Since(start) > pickUpTimeout, nil
		}
		if running.Message != said {
			said = running.Message
			m.say("%s", said)
		}
		// Running turns false last, once Kubernetes has cleared its mark from the CRD.
		return running.Status != metav1.ConditionTrue, nil
	})
}

func is(request *storagemigrationv1.StorageVersionMigration, condition storagemigrationv1.MigrationConditionType) bool {
	return meta.IsStatusConditionTrue(request.Status.Conditions, string(condition))
}
