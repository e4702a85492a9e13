package protection

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/helmrecord"
)

// Sync brings the marks of namespaces, and of all above them, in line with the applications. Name the lowest first.
func (n *Namespaces) Sync(ctx context.Context, names ...string) error {
	for queue, done := names, []string(nil); len(queue) > 0; queue = queue[1:] {
		if slices.Contains(done, queue[0]) {
			continue
		}
		var parents []string
		err := retry.RetryOnConflict(retry.DefaultBackoff, func() (err error) {
			parents, err = n.syncOne(ctx, queue[0])
			return err
		})
		if client.IgnoreNotFound(err) != nil {
			return fmt.Errorf("marking namespace %s: %w", queue[0], err)
		}
		queue, done = slices.Concat(queue, parents), append(done, queue[0])
	}
	return nil
}

// syncOne reads the namespace before the applications, and writes only if it is unchanged. So a mark is never
// removed on the word of a list from before another writer found it needed.
func (n *Namespaces) syncOne(ctx context.Context, name string) (parents []string, _ error) {
	namespace := &corev1.Namespace{}
	if err := n.Live.Get(ctx, client.ObjectKey{Name: name}, namespace); err != nil {
		return nil, err
	}
	maker := &metav1.PartialObjectMetadata{}
	maker.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind))
	if key := helmrecord.Maker(namespace); key.Name != "" && key.Namespace != "" {
		if err := n.Live.Get(ctx, key, maker); client.IgnoreNotFound(err) != nil {
			return nil, err
		}
	}
	holder, err := n.findHolder(ctx, name)
	if err != nil {
		return nil, err
	}
	// A protected application's own namespace holds all that it is.
	if err := n.markNamespace(ctx, namespace, cmp.Or(holder, describe(maker))); err != nil {
		return nil, err
	}
	if maker.UID != "" && IsMarked(maker) != IsMarked(namespace) {
		err = n.markMaker(ctx, maker)
	}
	return Parents(namespace), client.IgnoreNotFound(err)
}

func (n *Namespaces) markNamespace(ctx context.Context, namespace *corev1.Namespace, holder string) error {
	if holder == holderOf(namespace) {
		return nil
	}
	patch := client.MergeFromWithOptions(namespace.DeepCopy(), client.MergeFromWithOptimisticLock{})
	if holder == "" {
		delete(namespace.Labels, Label)
		delete(namespace.Annotations, HolderAnnotation)
	} else {
		metav1.SetMetaDataLabel(&namespace.ObjectMeta, Label, "true")
		metav1.SetMetaDataAnnotation(&namespace.ObjectMeta, HolderAnnotation, holder)
	}
	return n.Live.Patch(ctx, namespace, patch)
}

// markMaker marks a HelmRelease for as long as any namespace that it has made is marked. Its uninstall would fail on
// that namespace, but only after it had removed the quota and the network policy.
func (n *Namespaces) markMaker(ctx context.Context, maker *metav1.PartialObjectMetadata) error {
	marked, err := n.findMarked(ctx, func(namespace metav1.Object) bool {
		return helmrecord.Maker(namespace) == client.ObjectKeyFromObject(maker)
	})
	if err != nil {
		return err
	}
	value := "null"
	if marked != nil {
		value = `"true"`
	}
	return n.Live.Patch(ctx, maker, client.RawPatch(types.MergePatchType, fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, Label, value)))
}
