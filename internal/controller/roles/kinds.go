package roles

import (
	"context"
	"errors"
	"fmt"
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/cluster"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/predicate"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
	"sigs.k8s.io/controller-runtime/pkg/source"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/grant"
	"github.com/chandler-io/chandler/internal/definition"
)

// The chart ships these ClusterRoles without rules, and Kubernetes aggregates them into the tenant and
// installer roles. That way the controller needs no right to create ClusterRoles.
const (
	readRole  = "chandler-kinds-read"
	useRole   = "chandler-kinds-use"
	writeRole = "chandler-kinds-write"
)

type kindsReconciler struct {
	client      client.Client
	definitions client.Reader
	group       string
}

// SetupKinds adds the reconciler that lists the kinds of the group in the roles. c comes from grant.NewCluster.
func SetupKinds(mgr manager.Manager, c cluster.Cluster, group string) error {
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request {
		return []reconcile.Request{{}}
	})
	kept := predicate.NewPredicateFuncs(func(obj client.Object) bool {
		return slices.Contains([]string{readRole, useRole, writeRole, grant.ResellerRole}, obj.GetName())
	})
	return builder.ControllerManagedBy(mgr).Named("kind-roles").
		Watches(&cozyv1.ApplicationDefinition{}, all).
		WatchesRawSource(source.Kind[client.Object](c.GetCache(), &rbacv1.ClusterRole{}, all, kept)).
		Complete(&kindsReconciler{client: c.GetClient(), definitions: mgr.GetClient(), group: group})
}

func (r *kindsReconciler) Reconcile(ctx context.Context, _ reconcile.Request) (reconcile.Result, error) {
	var definitions cozyv1.ApplicationDefinitionList
	if err := r.definitions.List(ctx, &definitions, client.UnsafeDisableDeepCopy); err != nil {
		return reconcile.Result{}, err
	}
	var err error
	for role, rules := range kindRules(r.group, definitions.Items...) {
		err = errors.Join(err, r.setRules(ctx, role, rules))
	}
	return reconcile.Result{}, err
}

// kindRules returns the rules that some definitions' kinds need, by the role that is to have them.
func kindRules(group string, definitions ...cozyv1.ApplicationDefinition) map[string][]rbacv1.PolicyRule {
	var all, offered, tenants []string
	for i := range definitions {
		def := &definitions[i]
		served := def.Served()
		if served == nil {
			continue
		}
		all = append(all, served.Spec.Application.Plural)
		if definition.MakesTenants(def) {
			tenants = append(tenants, served.Spec.Application.Plural)
		}
		// A restriction holds even while the rest of the edit that brought it is refused.
		if !served.Spec.Application.PlatformOnly && !def.Spec.Application.PlatformOnly {
			offered = append(offered, served.Spec.Application.Plural)
		}
	}
	objects := []string{"", "/scale"}
	return map[string][]rbacv1.PolicyRule{
		readRole: allow(group, all, objects, "get", "list", "watch"),
		useRole: slices.Concat(
			allow(group, offered, []string{"/log"}, "get"),
			// A tunnel over a WebSocket begins with a GET.
			allow(group, offered, []string{"/portforward"}, "get", "create")),
		writeRole: slices.Concat(
			allow(group, offered, objects, "get", "list", "watch", "create", "update", "patch", "delete", "deletecollection"),
			allow(group, offered, []string{"/restart", "/rotate"}, "create")),
		grant.ResellerRole: allow(group, tenants, []string{""}, "create", "update", "patch", "delete", "deletecollection"),
	}
}

// allow returns a rule for verbs on each plural with each suffix, or none if there is no plural.
func allow(group string, plurals, suffixes []string, verbs ...string) []rbacv1.PolicyRule {
	if len(plurals) == 0 {
		return nil
	}
	var resources []string
	for _, plural := range plurals {
		for _, suffix := range suffixes {
			resources = append(resources, plural+suffix)
		}
	}
	slices.Sort(resources)
	return []rbacv1.PolicyRule{{APIGroups: []string{group}, Resources: resources, Verbs: verbs}}
}

func (r *kindsReconciler) setRules(ctx context.Context, name string, rules []rbacv1.PolicyRule) error {
	var role rbacv1.ClusterRole
	if err := r.client.Get(ctx, client.ObjectKey{Name: name}, &role); err != nil {
		return fmt.Errorf("reading a role of the chart: %w", err)
	}
	if equality.Semantic.DeepEqual(role.Rules, rules) {
		return nil
	}
	patch := client.MergeFrom(role.DeepCopy())
	role.Rules = rules
	return r.client.Patch(ctx, &role, patch)
}
