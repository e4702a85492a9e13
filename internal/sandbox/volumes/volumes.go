// Package volumes gives the claims of the sandbox's real node their volumes, which are directories.
// Kubernetes' own controller asks for them, binds them and releases them. Their size is recorded, and not enforced.
package volumes

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// Provisioner is the name that a StorageClass gives to have its claims served, here or by the stages of KWOK.
const Provisioner = "sandbox.chandler.io"

// finalizer keeps a PersistentVolume until its directory has been dealt with.
const finalizer = Provisioner + "/directory"

type provisioner struct {
	client    client.Client
	events    events.EventRecorder
	node, dir string
}

// Run serves claims with directories below dir on the named node, until ctx ends.
func Run(ctx context.Context, config *rest.Config, node, dir string) error {
	m, err := manager.New(config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	p := &provisioner{client: m.GetClient(), events: m.GetEventRecorder(Provisioner), node: node, dir: dir}
	err = errors.Join(
		builder.ControllerManagedBy(m).For(&corev1.PersistentVolumeClaim{}).Complete(reconcile.AsReconciler(p.client, claims{p})),
		builder.ControllerManagedBy(m).For(&corev1.PersistentVolume{}).Complete(reconcile.AsReconciler(p.client, releases{p})),
	)
	if err != nil {
		return err
	}
	return m.Start(ctx)
}

// claims makes and grows volumes.
type claims struct{ *provisioner }

func (p claims) Reconcile(ctx context.Context, claim *corev1.PersistentVolumeClaim) (reconcile.Result, error) {
	switch {
	case claim.Annotations[volume.AnnStorageProvisioner] != Provisioner || claim.DeletionTimestamp != nil:
		return reconcile.Result{}, nil
	case claim.Status.Phase == corev1.ClaimBound:
		return reconcile.Result{}, p.grow(ctx, claim)
	case claim.Spec.VolumeName != "":
		return reconcile.Result{}, nil
	case ptr.Deref(claim.Spec.VolumeMode, "") == corev1.PersistentVolumeBlock || claim.Spec.DataSourceRef != nil:
		p.events.Eventf(claim, nil, corev1.EventTypeWarning, "ProvisioningFailed", "Provision",
			"the sandbox's volumes are empty directories: volumeMode Block and dataSource cannot be served")
		return reconcile.Result{}, nil
	}
	return reconcile.Result{}, p.provision(ctx, claim)
}

func (p claims) provision(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	var class storagev1.StorageClass
	if err := p.client.Get(ctx, client.ObjectKey{Name: volume.GetPersistentVolumeClaimClass(claim)}, &class); err != nil {
		return err
	}
	name := "pvc-" + string(claim.UID)
	// Like a new disk, it is root's until a pod's fsGroup says otherwise.
	if err := os.MkdirAll(filepath.Join(p.dir, name), 0o755); err != nil {
		return err
	}
	onNode := corev1.NodeSelectorRequirement{Key: corev1.LabelHostname, Operator: corev1.NodeSelectorOpIn, Values: []string{p.node}}
	return client.IgnoreAlreadyExists(p.client.Create(ctx, &corev1.PersistentVolume{
		ObjectMeta: metav1.ObjectMeta{
			Name: name, Finalizers: []string{finalizer},
			Annotations: map[string]string{volume.AnnDynamicallyProvisioned: Provisioner},
		},
		Spec: corev1.PersistentVolumeSpec{
			StorageClassName:              class.Name,
			PersistentVolumeReclaimPolicy: *class.ReclaimPolicy,
			AccessModes:                   claim.Spec.AccessModes,
			Capacity:                      corev1.ResourceList{corev1.ResourceStorage: *claim.Spec.Resources.Requests.Storage()},
			ClaimRef:                      &corev1.ObjectReference{APIVersion: "v1", Kind: "PersistentVolumeClaim", Namespace: claim.Namespace, Name: claim.Name, UID: claim.UID},
			PersistentVolumeSource:        corev1.PersistentVolumeSource{Local: &corev1.LocalVolumeSource{Path: filepath.Join(p.dir, name)}},
			NodeAffinity: &corev1.VolumeNodeAffinity{Required: &corev1.NodeSelector{
				NodeSelectorTerms: []corev1.NodeSelectorTerm{{MatchExpressions: []corev1.NodeSelectorRequirement{onNode}}},
			}},
		},
	}))
}

func (p claims) grow(ctx context.Context, claim *corev1.PersistentVolumeClaim) error {
	wanted := claim.Spec.Resources.Requests.Storage()
	if wanted.Cmp(*claim.Status.Capacity.Storage()) <= 0 {
		return nil
	}
	var pv corev1.PersistentVolume
	if err := p.client.Get(ctx, client.ObjectKey{Name: claim.Spec.VolumeName}, &pv); err != nil {
		return err
	}
	pv.Spec.Capacity = corev1.ResourceList{corev1.ResourceStorage: *wanted}
	if err := p.client.Update(ctx, &pv); err != nil {
		return err
	}
	claim.Status.Capacity = pv.Spec.Capacity
	return p.client.Status().Update(ctx, claim)
}

// releases ends volumes that no claim holds any more, as their reclaim policy says.
type releases struct{ *provisioner }

func (p releases) Reconcile(ctx context.Context, pv *corev1.PersistentVolume) (reconcile.Result, error) {
	if !controllerutil.ContainsFinalizer(pv, finalizer) || pv.Status.Phase == corev1.VolumeBound {
		return reconcile.Result{}, nil
	}
	deletes := pv.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimDelete
	if pv.DeletionTimestamp == nil {
		if deletes && pv.Status.Phase == corev1.VolumeReleased {
			return reconcile.Result{}, client.IgnoreNotFound(p.client.Delete(ctx, pv, client.Preconditions{ResourceVersion: &pv.ResourceVersion}))
		}
		return reconcile.Result{}, nil
	}
	if deletes {
		// By its name, which cannot lead out of the directory, and not by the path in its spec.
		if err := os.RemoveAll(filepath.Join(p.dir, pv.Name)); err != nil {
			return reconcile.Result{}, err
		}
	}
	controllerutil.RemoveFinalizer(pv, finalizer)
	return reconcile.Result{}, client.IgnoreNotFound(p.client.Update(ctx, pv))
}
