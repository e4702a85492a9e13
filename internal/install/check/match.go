package check

import (
	"context"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	admissioncel "k8s.io/apiserver/pkg/admission/plugin/cel"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/apiserver/pkg/admission/plugin/webhook/predicates/rules"
	"k8s.io/apiserver/pkg/authentication/user"
	"k8s.io/apiserver/pkg/authorization/authorizerfactory"
	"k8s.io/apiserver/pkg/cel/environment"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// extent is how much of Chandler's API a webhook is called for.
type extent int

const (
	noWrites extent = iota
	// someWrites means that its rules match, and its selectors or conditions pass over an ordinary write.
	someWrites
	// ordinaryWrites means that it is called when a user with no special rights writes an object with no labels.
	ordinaryWrites
)

type match struct {
	extent extent
	// example is a resource to which the extent applies.
	example string
}

var operations = map[string]admission.Operation{"create": admission.Create, "update": admission.Update, "delete": admission.Delete}

// matchOf tries a webhook on each write that the resources take, in each of the namespaces.
func matchOf(ctx context.Context, hook webhook.WebhookAccessor, resources []resource, namespaces []corev1.Namespace) (widest match) {
	namespace, selected := selectedNamespace(hook, namespaces)
	for _, r := range resources {
		for _, verb := range r.Verbs {
			operation, isWrite := operations[verb]
			if !isWrite {
				continue
			}
			write := ordinaryWrite(r, operation, namespace)
			if !rulesMatch(hook, write) {
				continue
			}
			example := r.groupVersion.WithResource(r.Name).GroupResource().String()
			if (selected || !r.Namespaced) && picks(ctx, hook, write) {
				return match{ordinaryWrites, example}
			}
			if widest.extent == noWrites {
				widest = match{someWrites, example}
			}
		}
	}
	return widest
}

// tenantNamespaces returns those of tenants, and a made-up one that stands for any other with no labels of its own.
func (c Cluster) tenantNamespaces(ctx context.Context) ([]corev1.Namespace, error) {
	var list corev1.NamespaceList
	if err := c.Client.List(ctx, &list); err != nil {
		return nil, err
	}
	tenants := slices.DeleteFunc(list.Items, func(ns corev1.Namespace) bool { return !cozyv1.IsTenant(ns.Name, ns.Labels) })
	plain := metav1.ObjectMeta{Name: "example", Labels: map[string]string{corev1.LabelMetadataName: "example"}}
	return append(tenants, corev1.Namespace{ObjectMeta: plain}), nil
}

// selectedNamespace returns the first namespace that a webhook selects, or else any.
func selectedNamespace(hook webhook.WebhookAccessor, namespaces []corev1.Namespace) (name string, selected bool) {
	selector, err := hook.GetParsedNamespaceSelector()
	for _, namespace := range namespaces {
		if err != nil || selector.Matches(labels.Set(namespace.Labels)) {
			return namespace.Name, true
		}
	}
	return metav1.NamespaceDefault, false
}

func ordinaryWrite(r resource, operation admission.Operation, namespace string) admission.Attributes {
	if !r.Namespaced {
		namespace = ""
	}
	kind, object := r.groupVersion.WithKind(r.Kind), &unstructured.Unstructured{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(namespace)
	object.SetName("example")
	var after, before runtime.Object
	if operation != admission.Delete {
		after = object
	}
	if operation != admission.Create {
		before = object
	}
	name, subresource, _ := strings.Cut(r.Name, "/")
	return admission.NewAttributesRecord(after, before, kind, namespace, object.GetName(), r.groupVersion.WithResource(name), subresource,
		operation, nil, false, &user.DefaultInfo{Name: "example", Groups: []string{user.AllAuthenticated}})
}

func rulesMatch(hook webhook.WebhookAccessor, write admission.Attributes) bool {
	return slices.ContainsFunc(hook.GetRules(), func(rule admissionregistrationv1.RuleWithOperations) bool {
		return (&rules.Matcher{Rule: rule, Attr: write}).Matches()
	})
}

// picks reports whether a webhook's object selector and match conditions let a write through to it.
func picks(ctx context.Context, hook webhook.WebhookAccessor, write admission.Attributes) bool {
	if selector, err := hook.GetParsedObjectSelector(); err == nil && !selector.Matches(labels.Set{}) {
		return false
	}
	if len(hook.GetMatchConditions()) == 0 {
		return true
	}
	// The objects are in the wanted version already, so nothing is needed to convert them.
	versioned, err := admission.NewVersionedAttributes(write, write.GetKind(), nil)
	if err != nil {
		return false
	}
	compiler := admissioncel.NewConditionCompiler(environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()))
	return hook.GetCompiledMatcher(compiler).Match(ctx, versioned, nil, authorizerfactory.NewAlwaysDenyAuthorizer()).Matches
}
