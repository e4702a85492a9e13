package subresources

import (
	"net/http"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/endpoints/request"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

// admit has webhooks and policies judge the request as a CONNECT. Its object is options, which must be a pointer to
// a struct, and which they may change.
func (c *call) admit(options any, dryRun bool) error {
	if !c.admission.Handles(admission.Connect) {
		return nil
	}
	content, err := runtime.DefaultUnstructuredConverter.ToUnstructured(options)
	if err != nil {
		return err
	}
	ctx, kind := c.req.Context(), chandlerv1.GroupVersion.WithKind(c.route.optionsKind)
	object := &unstructured.Unstructured{Object: content}
	object.SetGroupVersionKind(kind)
	user, _ := request.UserFrom(ctx)
	attributes := admission.NewAttributesRecord(object, nil, kind, c.info.Namespace, c.info.Name,
		c.resource().WithVersion(c.info.APIVersion), c.route.name, admission.Connect, nil, dryRun, user)

	// A rule for one version holds for all, and the options are the same in each.
	versions := runtime.NewEquivalentResourceRegistry()
	for _, version := range definition.ServedVersions(c.kind.Kind().Definition) {
		versions.RegisterKindFor(c.resource().WithVersion(version), c.route.name, kind)
	}
	scheme := runtime.NewScheme()
	scheme.AddKnownTypeWithName(kind, &unstructured.Unstructured{})
	objects := &admission.RuntimeObjectInterfaces{
		ObjectCreater: scheme, ObjectTyper: scheme, ObjectDefaulter: scheme, ObjectConvertor: scheme, EquivalentResourceMapper: versions,
	}

	chain := admission.WithAudit(c.admission)
	if mutating, ok := chain.(admission.MutationInterface); ok {
		if err := mutating.Admit(ctx, attributes, objects); err != nil {
			return err
		}
	}
	if validating, ok := chain.(admission.ValidationInterface); ok {
		if err := validating.Validate(ctx, attributes, objects); err != nil {
			return err
		}
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, options)
}

// dryRun reads the query parameter of that name.
func (c *call) dryRun() (bool, error) {
	given := c.req.URL.Query()["dryRun"]
	for _, value := range given {
		if value != metav1.DryRunAll {
			return false, c.refuse(http.StatusBadRequest, "dryRun: %q is not %s", value, metav1.DryRunAll)
		}
	}
	return len(given) > 0, nil
}
