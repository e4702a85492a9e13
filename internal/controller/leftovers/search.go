package leftovers

import (
	"cmp"
	"context"
	"slices"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/kube/podowner"
	"github.com/chandler-io/chandler/internal/release"
)

// The resources whose objects can be left over.
const (
	claims   = "persistentvolumeclaims"
	services = "services"
)

var resourceOfKind = map[string]string{"PersistentVolumeClaim": claims, "Service": services}

// sourceOf returns the resource and the name of a Workload's source, if that is of a sort that can be left over.
func sourceOf(w *cozyv1.Workload) (resource, name string) {
	if len(w.OwnerReferences) == 0 {
		return "", ""
	}
	return resourceOfKind[w.OwnerReferences[0].Kind], w.OwnerReferences[0].Name
}

// Keep copies what this package reads of a Workload to the form that is cached.
func Keep(cached, w *cozyv1.Workload) {
	if resource, _ := sourceOf(w); resource != "" || isMarked(w) {
		cached.Labels, cached.OwnerReferences, cached.Status.Kind = w.Labels, w.OwnerReferences, w.Status.Kind
	}
}

// search judges the objects of one namespace by what kube-apiserver says now, since the answer gives a right to delete data.
type search struct {
	ctx       context.Context
	live      client.Reader
	namespace string
	inUse     func() (claimUse, error)
}

type claimUse struct {
	mounted, stems sets.Set[string]
	// releases names the HelmReleases. unwatched are those that are paused and have no monitor, so that nothing shows their claims.
	releases  sets.Set[string]
	unwatched []metav1.PartialObjectMetadata
}

// mayHave reports whether a claim is, or could be, that of something in the namespace.
func (u claimUse) mayHave(claim client.Object) bool {
	isOlder := func(hr metav1.PartialObjectMetadata) bool {
		return !hr.CreationTimestamp.After(claim.GetCreationTimestamp().Time)
	}
	return u.mounted.Has(claim.GetName()) || u.stems.Has(podowner.StemOf(claim.GetName())) ||
		u.releases.Has(claim.GetLabels()["app.kubernetes.io/instance"]) || slices.ContainsFunc(u.unwatched, isOlder)
}

func newSearch(ctx context.Context, live client.Reader, namespace string) *search {
	s := &search{ctx: ctx, live: live, namespace: namespace}
	s.inUse = sync.OnceValues(s.readUse)
	return s
}

// isLeftOver takes the Workload of a claim or a load balancer.
func (s *search) isLeftOver(w *cozyv1.Workload) (bool, error) {
	resource, name := sourceOf(w)
	var object client.Object = &corev1.PersistentVolumeClaim{}
	if resource == services {
		object = &corev1.Service{}
	}
	if err := s.live.Get(s.ctx, client.ObjectKey{Namespace: s.namespace, Name: name}, object); err != nil {
		return false, client.IgnoreNotFound(err)
	}
	if len(object.GetOwnerReferences()) > 0 || grant.Ours(object) {
		return false, nil
	}
	// A monitor that a chart has kept counts for nothing, but only towards what the same chart has kept.
	if w.Status.Kind != cozyv1.KindUnmonitored && object.GetLabels()[helmv2.GroupVersion.Group+"/name"] != w.Labels[cozyv1.ReleaseLabel] {
		return false, nil
	}
	if installed, err := s.isInstalled(object); installed || err != nil {
		return false, err
	}
	if resource == services {
		return helmrecord.Maker(object).Name != "", nil // any other is the platform's
	}
	use, err := s.inUse()
	return !use.mayHave(object), err
}

// isInstalled reports whether the release that made an object is still there, as a HelmRelease or in Helm's records.
func (s *search) isInstalled(object client.Object) (bool, error) {
	labels, maker := object.GetLabels(), helmrecord.Maker(object)
	if name := labels[helmv2.GroupVersion.Group+"/name"]; name != "" {
		hr := &metav1.PartialObjectMetadata{}
		hr.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind))
		err := s.live.Get(s.ctx, client.ObjectKey{Namespace: cmp.Or(labels[helmv2.GroupVersion.Group+"/namespace"], s.namespace), Name: name}, hr)
		return err == nil, client.IgnoreNotFound(err)
	}
	if maker.Name == "" {
		return false, nil
	}
	var records metav1.PartialObjectMetadataList
	records.SetGroupVersionKind(corev1.SchemeGroupVersion.WithKind("SecretList"))
	err := s.live.List(s.ctx, &records, client.InNamespace(s.namespace), client.MatchingLabels{"owner": "helm"})
	for _, record := range records.Items {
		if record.Labels["name"] == maker.Name {
			return true, nil
		}
	}
	return false, err
}

func (s *search) readUse() (claimUse, error) {
	use := claimUse{mounted: sets.New[string](), stems: sets.New[string](), releases: sets.New[string]()}
	var pods corev1.PodList
	var statefulSets appsv1.StatefulSetList
	var monitors cozyv1.WorkloadMonitorList
	var releases metav1.PartialObjectMetadataList
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind + "List"))
	for _, list := range []client.ObjectList{&pods, &statefulSets, &monitors, &releases} {
		if err := s.live.List(s.ctx, list, client.InNamespace(s.namespace)); err != nil {
			return use, err
		}
	}
	for _, hr := range releases.Items {
		use.releases.Insert(hr.Name)
		isItsOwn := func(monitor cozyv1.WorkloadMonitor) bool { return usage.ReleaseOfMonitor(&monitor) == hr.Name }
		if release.OperationsOf(&hr).Pause != nil && !slices.ContainsFunc(monitors.Items, isItsOwn) {
			use.unwatched = append(use.unwatched, hr)
		}
	}
	for i := range pods.Items {
		use.mounted.Insert(podowner.Mounts(&pods.Items[i])...)
	}
	for i := range statefulSets.Items {
		use.stems.Insert(podowner.ClaimStems(&statefulSets.Items[i])...)
	}
	return use, nil
}
