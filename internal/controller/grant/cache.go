package grant

import (
	"maps"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/manager"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// The annotations by which Helm marks a release's objects. The cache keeps these, and a namespace's share and age.
const (
	HelmNameAnnotation      = helmrecord.NameAnnotation
	HelmNamespaceAnnotation = helmrecord.NamespaceAnnotation
)

// NewCluster adds to the manager a client whose cache holds only what decides access. What it returns
// is incomplete, so it may be patched but never sent back whole.
func NewCluster(mgr manager.Manager) (cluster.Cluster, error) {
	c, err := cluster.New(mgr.GetConfig(), func(o *cluster.Options) {
		o.Scheme, o.HTTPClient = mgr.GetScheme(), mgr.GetHTTPClient()
		o.Cache.DefaultTransform = trim
		o.Cache.ByObject = map[client.Object]cache.ByObject{
			&corev1.ServiceAccount{}: {Field: fields.OneTermEqualSelector("metadata.name", cozyv1.InstallerServiceAccount)},
			// Helm's records outnumber all other Secrets, and are never exposed.
			&corev1.Secret{}: {Field: fields.OneTermNotEqualSelector("type", "helm.sh/release.v1")},
		}
	})
	if err != nil {
		return nil, err
	}
	return c, mgr.Add(c)
}

// trim cuts an object down before it is cached. Annotations go too, because kubectl apply copies a
// Secret's data into one.
func trim(in any) (any, error) {
	obj, ok := in.(metav1.Object)
	if !ok {
		return in, nil
	}
	obj.SetManagedFields(nil)
	annotations := obj.GetAnnotations()
	maps.DeleteFunc(annotations, func(key, _ string) bool {
		return key != HelmNameAnnotation && key != HelmNamespaceAnnotation && key != tenancy.ShareAnnotation && key != chandlerv1.SinceAnnotation
	})
	if len(annotations) == 0 {
		obj.SetAnnotations(nil)
	}
	if role, ok := in.(*rbacv1.Role); ok && !Ours(role) {
		role.Rules = nil
	}
	return in, nil
}
