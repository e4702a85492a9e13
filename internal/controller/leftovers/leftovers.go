// Package leftovers finds the claims and load balancers that are billed to a tenant and that no application has. It marks
// their Workloads, and lets the tenant's admins delete them by name.
package leftovers

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	"sigs.k8s.io/controller-runtime/pkg/event"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

const (
	// roleName is that of the Role and of its binding.
	roleName = "chandler-leftovers"
	// recheckTime covers what is not watched here: StatefulSets, owners and Helm's records.
	recheckTime = 2 * time.Minute
)

type reconciler struct {
	// client has the Workloads in its cache, and grants the Roles and RoleBindings. live has no cache.
	client, grants client.Client
	live           client.Reader
}

// Setup adds the reconciler to a manager. grants comes from grant.NewCluster.
func Setup(mgr manager.Manager, grants cluster.Cluster) error {
	itsNamespace := handler.EnqueueRequestsFromMapFunc(func(_ context.Context, o client.Object) []reconcile.Request {
		return []reconcile.Request{{NamespacedName: client.ObjectKey{Name: o.GetNamespace()}}}
	})
	comesOrGoes := predicate.Funcs{UpdateFunc: func(event.UpdateEvent) bool { return false }}
	changesHands := predicate.Funcs{UpdateFunc: func(e event.UpdateEvent) bool {
		before, after := e.ObjectOld.(*cozyv1.Workload), e.ObjectNew.(*cozyv1.Workload)
		return before.Status.Kind != after.Status.Kind || isMarked(before) != isMarked(after)
	}}
	ofAdmins := predicate.NewPredicateFuncs(func(o client.Object) bool {
		binding, isBinding := o.(*rbacv1.RoleBinding)
		return o.GetName() == roleName || (isBinding && bindsAdmins(*binding))
	})
	return builder.ControllerManagedBy(mgr).Named("leftovers").
		WithOptions(controller.Options{MaxConcurrentReconciles: 2}).
		Watches(&cozyv1.Workload{}, itsNamespace, builder.WithPredicates(changesHands)).
		Watches(&helmv2.HelmRelease{}, itsNamespace, builder.WithPredicates(comesOrGoes)).
		WatchesRawSource(source.Kind[client.Object](grants.GetCache(), &rbacv1.RoleBinding{}, itsNamespace, ofAdmins)).
		WatchesRawSource(source.Kind[client.Object](grants.GetCache(), &rbacv1.Role{}, itsNamespace, ofAdmins)).
		Complete(&reconciler{client: mgr.GetClient(), grants: grants.GetClient(), live: mgr.GetAPIReader()})
}

func bindsAdmins(binding rbacv1.RoleBinding) bool {
	return binding.RoleRef == grant.ClusterRole(grant.AdminRole)
}

func isMarked(w *cozyv1.Workload) bool { return w.Labels[cozyv1.LeftOverLabel] == "true" }

// Reconcile takes the name of a namespace. It sends no request unless a claim or a load balancer there lacks an application.
func (r *reconciler) Reconcile(ctx context.Context, req reconcile.Request) (result reconcile.Result, _ error) {
	var workloads cozyv1.WorkloadList
	if err := r.client.List(ctx, &workloads, client.InNamespace(req.Name), client.UnsafeDisableDeepCopy); err != nil {
		return result, err
	}
	search, names := newSearch(ctx, r.live, req.Name), map[string][]string{}
	var marks []*cozyv1.Workload
	for i := range workloads.Items {
		w := &workloads.Items[i]
		leftOver := false
		if resource, source := sourceOf(w); resource != "" && r.lacksApplication(ctx, w) {
			var err error
			if leftOver, err = search.isLeftOver(w); err != nil {
				return result, err
			}
			result.RequeueAfter = recheckTime
			if leftOver {
				names[resource] = append(names[resource], source)
			}
		}
		if leftOver != isMarked(w) {
			marks = append(marks, w)
		}
	}
	// The right comes first, so that whatever is shown as left over can be deleted.
	errs := r.allowDeletion(ctx, req.Name, names)
	for _, w := range marks {
		errs = errors.Join(errs, r.toggleMark(ctx, w))
	}
	if errs != nil {
		return reconcile.Result{}, errs
	}
	return result, nil
}

// lacksApplication reports whether a Workload has no monitor, or one whose release is no application any more.
func (r *reconciler) lacksApplication(ctx context.Context, w *cozyv1.Workload) bool {
	release := client.ObjectKey{Namespace: w.Namespace, Name: w.Labels[cozyv1.ReleaseLabel]}
	if w.Status.Kind == cozyv1.KindUnmonitored || release.Name == "" {
		return w.Status.Kind == cozyv1.KindUnmonitored
	}
	return apierrors.IsNotFound(r.client.Get(ctx, release, &helmv2.HelmRelease{}, client.UnsafeDisableDeepCopy))
}

func (r *reconciler) toggleMark(ctx context.Context, w *cozyv1.Workload) error {
	value := `"true"`
	if isMarked(w) {
		value = "null"
	}
	patch := fmt.Appendf(nil, `{"metadata":{"labels":{%q:%s}}}`, cozyv1.LeftOverLabel, value)
	return client.IgnoreNotFound(r.client.Patch(ctx, w.DeepCopy(), client.RawPatch(types.MergePatchType, patch)))
}

// allowDeletion takes the names of objects by their resource.
func (r *reconciler) allowDeletion(ctx context.Context, namespace string, names map[string][]string) error {
	key := client.ObjectKey{Namespace: namespace, Name: roleName}
	if len(names) == 0 {
		return errors.Join(grant.Revoke(ctx, r.grants, key, &rbacv1.RoleBinding{}), grant.Revoke(ctx, r.grants, key, &rbacv1.Role{}))
	}
	var rules []rbacv1.PolicyRule
	for _, resource := range []string{claims, services} {
		// A rule without names would cover every object. kubectl watches what it deletes.
		if len(names[resource]) > 0 {
			rules = append(rules, rbacv1.PolicyRule{
				APIGroups: []string{""}, Resources: []string{resource},
				ResourceNames: slices.Sorted(slices.Values(names[resource])), Verbs: []string{"get", "list", "watch", "delete"},
			})
		}
	}
	var bindings rbacv1.RoleBindingList
	if err := r.grants.List(ctx, &bindings, client.InNamespace(namespace)); err != nil {
		return err
	}
	admins := grant.SubjectsOf(slices.DeleteFunc(bindings.Items, func(b rbacv1.RoleBinding) bool { return !bindsAdmins(b) }))
	meta := metav1.ObjectMeta{Namespace: namespace, Name: roleName}
	if err := grant.Role(ctx, r.grants, meta, rules); err != nil {
		return err
	}
	return grant.Binding(ctx, r.grants, meta, rbacv1.RoleRef{APIGroup: rbacv1.GroupName, Kind: "Role", Name: roleName}, admins)
}
