package readiness

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unique"

	apimeta "k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

// inventory is what one Helm revision installs.
type inventory struct {
	// revision is a RevisionID.
	revision string
	items    []item
	// hooks are the Jobs and pods that Helm waits for.
	hooks        []objects.Ref
	hasPostHooks bool
	// unreadable is set if the record is, and unreadableKind names a kind that the controller may not list.
	unreadable     bool
	unreadableKind string
	// failedJob names a Job that was seen to fail. It may have been cleaned up since.
	failedJob string
}

// fluxWaits says why Flux must wait for the chart, if it must.
func (i *inventory) fluxWaits() string {
	switch {
	case i.unreadable:
		return "the controller cannot read Helm's record of the chart's objects"
	case i.unreadableKind != "":
		return "the controller may not list the chart's objects of kind " + i.unreadableKind + "; grant that in a ClusterRole labelled chandler.io/aggregate-to-owners"
	case i.hasPostHooks:
		return "the chart has post-install or post-upgrade hooks, which may need its workloads to be up"
	}
	return ""
}

type item struct {
	objects.Ref
	// wantsPods is set if the chart itself asks for replicas, so that an autoscaler cannot be why there are none.
	wantsPods bool
	// holdsData is set if deleting the object may have deleted data, so that a new one would start without it.
	holdsData bool
}

// loadInventory makes sure that the memo has the inventory of the newest Helm revision.
func (p *pass) loadInventory(ctx context.Context) error {
	revision := release.RevisionID(p.hr)
	if revision == p.inventory.revision {
		return nil
	}
	var loaded inventory
	var err error
	if latest := release.Latest(p.hr); latest != nil {
		loaded, err = p.readInventory(ctx, latest.Version)
	}
	// Without its record Flux installs a release again, at its next interval. Until then only the monitors can tell.
	if client.IgnoreNotFound(err) != nil {
		return err
	}
	loaded.revision = revision
	if p.previous.Revision == revision {
		loaded.failedJob = p.previous.FailedJob
	}
	p.inventory = loaded
	return nil
}

func (p *pass) readInventory(ctx context.Context, revision int) (inventory, error) {
	if p.hr.Spec.KubeConfig != nil {
		return inventory{}, nil // the objects are in another cluster
	}
	record, err := ownership.Record(ctx, p.live, p.hr, revision)
	if errors.Is(err, helmrecord.ErrUnreadable) {
		log.FromContext(ctx).Error(err, "Cannot tell which objects a release has")
		return inventory{unreadable: true}, nil
	}
	if err != nil {
		return inventory{}, err
	}
	var found inventory
	for _, object := range record.Objects {
		ref, err := p.refTo(object)
		if apimeta.IsNoMatchError(err) {
			continue
		}
		if err != nil {
			return inventory{}, err
		}
		replicas, _, _ := unstructured.NestedInt64(object.Object, "spec", "replicas")
		found.items = append(found.items, item{Ref: ref, wantsPods: replicas > 0, holdsData: holdsData(ref, object)})
	}
	found.items = slices.Clip(found.items)
	found.addHooks(record.Hooks, release.HelmName(p.hr).Namespace)
	return found, nil
}

func holdsData(ref objects.Ref, object *unstructured.Unstructured) bool {
	if ref.Is(objects.StatefulSet) {
		policy, _, _ := unstructured.NestedString(object.Object, "spec", "persistentVolumeClaimRetentionPolicy", "whenDeleted")
		return policy == "Delete"
	}
	stateless := []schema.GroupVersionKind{objects.Deployment, objects.ReplicaSet, objects.DaemonSet, objects.Monitor}
	// What an operator does when its object is deleted is unknown.
	return !objects.Passive(ref.Kind.Value()) && !slices.Contains(stateless, ref.Kind.Value())
}

func (p *pass) refTo(object *unstructured.Unstructured) (objects.Ref, error) {
	ref := objects.Ref{Kind: unique.Make(object.GroupVersionKind()), NamespacedName: types.NamespacedName{Name: object.GetName()}}
	namespaced, err := p.live.IsObjectNamespaced(object)
	if namespaced {
		if ref.Namespace = object.GetNamespace(); ref.Namespace == "" {
			ref.Namespace = release.HelmName(p.hr).Namespace
		}
	}
	return ref, err
}

func (i *inventory) addHooks(hooks []helmrecord.Hook, namespace string) {
	for _, hook := range hooks {
		steps := slices.DeleteFunc(hook.Events, func(step string) bool {
			return !strings.HasSuffix(step, "-install") && !strings.HasSuffix(step, "-upgrade")
		})
		kind := objects.Job
		if hook.Kind == objects.Pod.Kind {
			kind = objects.Pod
		}
		if hook.Kind != kind.Kind || len(steps) == 0 {
			continue
		}
		i.hooks = append(i.hooks, objects.Ref{Kind: unique.Make(kind), NamespacedName: types.NamespacedName{Namespace: namespace, Name: hook.Name}})
		if slices.ContainsFunc(steps, func(step string) bool { return strings.HasPrefix(step, "post-") }) {
			i.hasPostHooks = true
		}
	}
}
