package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/resource"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// storesName is the StatefulSet of the dedicated usage stores.
const storesName = "chandler-usage"

// volume is the class and size that the values give each usage store's claim.
type volume struct {
	class string
	size  resource.Quantity
}

func volumeOf(claim *corev1.PersistentVolumeClaim) volume {
	return volume{class: ptr.Deref(claim.Spec.StorageClassName, ""), size: *claim.Spec.Resources.Requests.Storage()}
}

// volumePlan is what must be done before Helm can give the stores another class or size. Kubernetes lets
// neither change in a StatefulSet's claim template, nor in a claim that has no volume.
type volumePlan struct {
	want volume
	// sized is false while want has the chart's default size, for which no volume is expanded.
	sized bool
	// outdated is the StatefulSet, if its claim template differs from want.
	outdated *appsv1.StatefulSet
	// replace are claims that have no volume, and so no data.
	replace []*corev1.PersistentVolumeClaim
	resize  []*corev1.PersistentVolumeClaim
	// warnings name the claims that will still differ from want.
	warnings []string
}

func (p *volumePlan) empty() bool { return p.outdated == nil && len(p.replace)+len(p.resize) == 0 }

// planVolumes compares the rendered stores with the cluster's. It changes nothing.
func (c *Cluster) planVolumes(ctx context.Context, objects []*unstructured.Unstructured, values map[string]any) (*volumePlan, error) {
	rendered := find(objects, "StatefulSet", storesName)
	if rendered == nil {
		return &volumePlan{}, nil
	}
	stores, live := &appsv1.StatefulSet{}, &appsv1.StatefulSet{}
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(rendered.Object, stores); err != nil {
		return nil, fmt.Errorf("billing.dedicated: %w", err)
	}
	plan := &volumePlan{want: volumeOf(&stores.Spec.VolumeClaimTemplates[0])}
	_, plan.sized, _ = unstructured.NestedFieldNoCopy(values, "billing", "dedicated", "size")
	err := c.Client.Get(ctx, client.ObjectKeyFromObject(stores), live)
	if client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	// Claims without a StatefulSet are left by an uninstall, or by an install that was interrupted.
	absent, onlySize := apierrors.IsNotFound(err), false
	if len(live.Spec.VolumeClaimTemplates) > 0 {
		have := volumeOf(&live.Spec.VolumeClaimTemplates[0])
		onlySize = have.class == plan.want.class && !have.size.Equal(plan.want.size)
		if onlySize || have.class != plan.want.class || live.DeletionTimestamp != nil {
			plan.outdated = live
		}
	}

	for i := range ptr.Deref(stores.Spec.Replicas, 1) {
		claim := &corev1.PersistentVolumeClaim{}
		err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: fmt.Sprintf("%s%s-%d", claimPrefix, storesName, i)}, claim)
		switch {
		case apierrors.IsNotFound(err):
		case err != nil:
			return nil, err
		case claim.Spec.VolumeName != "":
			if err := c.planBound(ctx, plan, claim, onlySize); err != nil {
				return nil, err
			}
		case disposable(claim) && (absent || plan.outdated != nil):
			plan.replace = append(plan.replace, claim)
		}
	}
	return plan, nil
}

// planBound plans for a claim that may hold data, and so at most grows. If it cannot, that is an error where a
// new size is all that was asked for. Otherwise it is a warning, so that one old volume holds up no upgrade.
func (c *Cluster) planBound(ctx context.Context, plan *volumePlan, claim *corev1.PersistentVolumeClaim, onlySize bool) error {
	have, want := volumeOf(claim), plan.want
	warn := func(format string, args ...any) {
		plan.warnings = append(plan.warnings, fmt.Sprintf("claim %s keeps ", claim.Name)+fmt.Sprintf(format, args...))
	}
	if want.class != "" && want.class != have.class {
		warn("its data and its class, %s; %s is for new claims", cmp.Or(have.class, "none"), want.class)
	}
	// A request may also come down, for as long as the volume has not grown to meet it.
	switch capacity := claim.Status.Capacity.Storage(); {
	case want.size.Equal(have.size):
	case !plan.sized:
		warn("its size of %s, since billing.dedicated.size is not set", &have.size)
	case want.size.Cmp(*capacity) > 0:
		err := c.resize(ctx, claim.DeepCopy(), want.size, client.DryRunAll)
		switch {
		case err == nil:
			plan.resize = append(plan.resize, claim)
		case onlySize:
			return errors.Join(fmt.Errorf("billing.dedicated.size: %w", err), errors.New("nothing was changed"))
		default:
			warn("its size of %s: %v", capacity, err)
		}
	case want.size.Cmp(have.size) < 0:
		warn("its size of %s, since a volume cannot shrink", &have.size)
	}
	return nil
}
