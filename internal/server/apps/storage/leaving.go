package storage

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/klog/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
)

// warnOfKept names the volumes and load balancers that a deletion would leave behind. Tenants cannot read them to see for themselves.
func (b *Backend) warnOfKept(ctx context.Context, hr *helmv2.HelmRelease) {
	warnings, err := keptWarnings(ctx, b.gate.Cluster.Client, hr)
	if err != nil {
		klog.ErrorS(err, "Cannot tell what a deletion would leave behind", "release", klog.KObj(hr))
		warnings = []string{appsv1.KeptUnknownWarning}
	}
	for _, text := range warnings {
		warn.Client(ctx, text)
	}
}

func keptWarnings(ctx context.Context, c client.Reader, hr *helmv2.HelmRelease) (warnings []string, _ error) {
	var workloads cozyv1.WorkloadList
	if err := c.List(ctx, &workloads, client.InNamespace(hr.Namespace), client.MatchingLabels{cozyv1.ReleaseLabel: hr.Name}); err != nil {
		return nil, err
	}
	for _, w := range workloads.Items {
		for _, source := range w.OwnerReferences {
			object := map[string]client.Object{"PersistentVolumeClaim": &corev1.PersistentVolumeClaim{}, "Service": &corev1.Service{}}[source.Kind]
			if object == nil {
				continue
			}
			err := c.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: source.Name}, object)
			if client.IgnoreNotFound(err) != nil {
				return nil, err
			}
			if err == nil && outlivesUninstall(object, hr) {
				warnings = append(warnings, appsv1.KeptWarning(source.Kind, source.Name))
			}
		}
	}
	return warnings, nil
}

// outlivesUninstall reports whether neither Helm nor the garbage collector would delete an object.
func outlivesUninstall(object client.Object, hr *helmv2.HelmRelease) bool {
	if len(object.GetOwnerReferences()) > 0 || object.GetDeletionTimestamp() != nil {
		return false
	}
	if helmrecord.Maker(object) != release.HelmName(hr) {
		return true
	}
	// An uninstall goes by the chart's manifest, which does not have the policy that a pause has put on the object.
	_, setByPause := object.GetAnnotations()[release.BeforePauseAnnotation]
	return object.GetAnnotations()["helm.sh/resource-policy"] == "keep" && !setByPause
}
