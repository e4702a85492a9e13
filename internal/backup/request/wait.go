package request

import (
	"context"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/watch"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/terminal"
)

const (
	// rereadAfter is how long a wait goes without news before it reads its object again.
	rereadAfter = 2 * time.Second
	// quietFor is how long a wait may last before it says what it waits for.
	quietFor = 5 * time.Second
	// outageLimit is how long a wait outlasts a cluster that does not answer.
	outageLimit = 5 * time.Minute
)

// await reads obj after each change, until look says that it has finished. An empty state is one that nobody has written.
func (u User) await(ctx context.Context, resource string, obj client.Object, look func() (state string, finished bool)) error {
	began, answered, told := time.Now(), time.Now(), ""
	for {
		u.awaitChange(ctx, obj)
		err := u.Client.Get(ctx, client.ObjectKeyFromObject(obj), obj)
		switch {
		case ctx.Err() != nil:
			return fmt.Errorf("stopped waiting, and %s/%s goes on; deleting it ends it", resource, obj.GetName())
		case apierrors.IsNotFound(err), err != nil && time.Since(answered) > outageLimit:
			return err
		case err != nil:
			continue // Forbidden is not final: a kube-apiserver that has just started refuses until it has read the roles
		}
		answered = time.Now()
		state, finished := look()
		if finished {
			return nil
		}
		if state == "" {
			state = "waiting for the backup controller"
		}
		if state != told && time.Since(began) > quietFor {
			told = state
			fmt.Fprintf(u.Progress, "%s: %s\n", obj.GetName(), terminal.Line(state))
		}
	}
}

// awaitChange returns when the cluster has a newer form of obj, or after rereadAfter. A watch that fails only
// makes it take that long, and the next read reports what is wrong.
func (u User) awaitChange(ctx context.Context, obj client.Object) {
	ctx, cancel := context.WithTimeout(ctx, rereadAfter)
	defer cancel()
	if changes, err := u.watch(ctx, obj); err == nil {
		defer changes.Stop()
		if event := <-changes.ResultChan(); event.Type == watch.Modified {
			return
		}
	}
	<-ctx.Done()
}

// watch tells of what happens to obj after the version that was read.
func (u User) watch(ctx context.Context, obj client.Object) (watch.Interface, error) {
	kind, err := u.Client.GroupVersionKindFor(obj)
	if err != nil {
		return nil, err
	}
	list := &metav1.PartialObjectMetadataList{}
	list.SetGroupVersionKind(kind.GroupVersion().WithKind(kind.Kind + "List"))
	return u.Client.Watch(ctx, list, client.InNamespace(obj.GetNamespace()), client.MatchingFields{"metadata.name": obj.GetName()},
		&client.ListOptions{Raw: &metav1.ListOptions{ResourceVersion: obj.GetResourceVersion()}})
}
