package migrate

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const (
	fieldManager = "chandler-migrate"
	// maxFailures ends a pass in which everything fails, as when a webhook is down.
	maxFailures = 20
)

var backoff = wait.Backoff{Steps: 5, Duration: 100 * time.Millisecond, Factor: 2, Jitter: 0.1}

// pass writes to each of some objects, at the migration's rate.
type pass struct {
	// what completes "12 of 40 ...".
	what  string
	keys  []client.ObjectKey
	write func(context.Context, client.ObjectKey) error
	// reached, if set, is called now and then with an object that has been written, as have all before it.
	reached func(context.Context, client.ObjectKey) error
}

// run makes a pass. It prints the name of an object that fails, and continues with the next.
func (m *migration) run(ctx context.Context, p pass) error {
	slices.SortFunc(p.keys, func(a, b client.ObjectKey) int { return strings.Compare(a.String(), b.String()) })
	failed, reported := 0, time.Now()
	for i, key := range p.keys {
		if err := m.limiter.Wait(ctx); err != nil {
			return fmt.Errorf("interrupted; run the command again to go on: %w", err)
		}
		if err := retry.OnError(backoff, transient, func() error { return p.write(ctx, key) }); client.IgnoreNotFound(err) != nil {
			m.say("failed: %s: %v", strings.TrimPrefix(key.String(), "/"), err)
			failed++
			if failed == maxFailures {
				return fmt.Errorf("gave up after %d failures; storedVersions is left as it is", failed)
			}
		}
		if time.Since(reported) < time.Second && i < len(p.keys)-1 {
			continue
		}
		if p.reached != nil && failed == 0 {
			if err := p.reached(ctx, key); err != nil {
				return err
			}
		}
		m.say("%d of %d %s", i+1-failed, len(p.keys), p.what)
		reported = time.Now()
	}
	if failed > 0 {
		return fmt.Errorf("%d of %d objects failed; storedVersions is left as it is", failed, len(p.keys))
	}
	return nil
}

// transient reports whether an error may go away by itself.
func transient(err error) bool {
	return apierrors.IsConflict(err) || apierrors.IsTooManyRequests(err) || apierrors.IsServiceUnavailable(err) ||
		apierrors.IsServerTimeout(err) || apierrors.IsTimeout(err)
}

func (m *migration) patch(ctx context.Context, key client.ObjectKey, patch []byte) error {
	options := metav1.PatchOptions{FieldManager: fieldManager}
	if m.DryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	_, err := m.objects.Namespace(key.Namespace).Patch(ctx, key.Name, types.MergePatchType, patch, options)
	if apierrors.IsNotFound(err) && !namesObject(err, key) {
		return fmt.Errorf("%s is not being served: %s", m.resource.GroupVersion(), err.Error())
	}
	return err
}

// namesObject tells a deleted object from a version that has stopped being served: both are NotFound.
func namesObject(err error, key client.ObjectKey) bool {
	return !apierrors.IsUnexpectedServerError(err) && strings.Contains(err.Error(), `"`+key.Name+`"`)
}

// touch writes an object back unchanged, which stores it in the storage version.
func (m *migration) touch(ctx context.Context, key client.ObjectKey) error {
	return m.patch(ctx, key, []byte("{}"))
}

func (m *migration) verb(done string) string {
	if m.DryRun {
		return "can be " + done + " (dry run)"
	}
	return done
}
