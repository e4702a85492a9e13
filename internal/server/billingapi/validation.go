package billingapi

import (
	"net/http"
	"slices"
	"strings"

	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

const gvkExtension = "x-kubernetes-group-version-kind"

// AnnounceFieldValidation tells kubectl that the server validates the fields of the group's create-only kinds.
// It changes the document in place, and leaves those of other groups as they are.
//
// Even for a create, kubectl looks for the parameter fieldValidation only on a kind's PATCH operation. If there is no such
// operation it lists CRDs, which tenants may not. So each kind gets one, whose only response is the server's real one: 405.
func AnnounceFieldValidation(document *spec3.OpenAPI) (*spec3.OpenAPI, error) {
	for path, operations := range document.Paths.Paths {
		if strings.HasPrefix(path, "/apis/"+billingv1.GroupVersion.String()+"/") && operations.Post != nil {
			operations.Patch = refusedPatch(operations)
		}
	}
	return document, nil
}

func refusedPatch(path *spec3.Path) *spec3.Operation {
	// The parameters of a lone operation are listed on its path, where kubectl does not look.
	create, parameters := path.Post, slices.Concat(path.Parameters, path.Post.Parameters)
	patch := &spec3.Operation{OperationProps: spec3.OperationProps{
		Tags:        create.Tags,
		OperationId: "patch" + strings.TrimPrefix(create.OperationId, "create"),
		Description: "Not supported: this kind can only be created. It is listed because kubectl looks here to learn that a create takes fieldValidation.",
		Parameters:  slices.DeleteFunc(parameters, func(p *spec3.Parameter) bool { return p.Name != "fieldValidation" }),
		Responses: &spec3.Responses{ResponsesProps: spec3.ResponsesProps{StatusCodeResponses: map[int]*spec3.Response{
			http.StatusMethodNotAllowed: {ResponseProps: spec3.ResponseProps{Description: http.StatusText(http.StatusMethodNotAllowed)}},
		}}},
	}}
	patch.Extensions = spec.Extensions{gvkExtension: create.Extensions[gvkExtension]}
	return patch
}
