package usagereport

import (
	_ "embed"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	utilruntime "k8s.io/apimachinery/pkg/util/runtime"
	"k8s.io/apiserver/pkg/registry/rest"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/kube-openapi/pkg/common"
	"k8s.io/kube-openapi/pkg/validation/spec"
	"sigs.k8s.io/yaml"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// generated is UsageReport written as a CRD. Only its schema is used.
//
//go:embed billing.aenix.io_usagereports.yaml
var generated []byte

// Group returns the API group that r serves.
func (r *REST) Group() *genericapiserver.APIGroupInfo {
	scheme := runtime.NewScheme()
	utilruntime.Must(billingv1.AddToScheme(scheme))
	utilruntime.Must(scheme.SetVersionPriority(billingv1.GroupVersion))
	scheme.AddKnownTypes(schema.GroupVersion{Group: billingv1.GroupVersion.Group, Version: runtime.APIVersionInternal}, &billingv1.UsageReport{})
	core := schema.GroupVersion{Version: "v1"}
	metav1.AddToGroupVersion(scheme, core)
	scheme.AddUnversionedTypes(core, &metav1.Status{}, &metav1.APIGroup{}, &metav1.APIResourceList{})

	codecs := serializer.NewCodecFactory(scheme)
	group := genericapiserver.NewDefaultAPIGroupInfo(billingv1.GroupVersion.Group, scheme, metav1.ParameterCodec, codecs)
	group.NegotiatedSerializer = textOnly{codecs}
	group.VersionedResourcesStorageMap[billingv1.GroupVersion.Version] = map[string]rest.Storage{billingv1.Resource.Resource: r}
	return &group
}

// textOnly offers no protobuf, which UsageReport has no encoding in.
type textOnly struct{ runtime.NegotiatedSerializer }

func (t textOnly) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(t.NegotiatedSerializer.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return !info.EncodesAsText
	})
}

// WithDefinitions adds UsageReport to a set of OpenAPI definitions that has ObjectMeta.
func WithDefinitions(others common.GetOpenAPIDefinitions) common.GetOpenAPIDefinitions {
	return func(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
		var crd struct {
			Spec struct {
				Versions []struct {
					Schema struct{ OpenAPIV3Schema spec.Schema }
				}
			}
		}
		utilruntime.Must(yaml.Unmarshal(generated, &crd))
		report, objectMeta := crd.Spec.Versions[0].Schema.OpenAPIV3Schema, metav1.ObjectMeta{}.OpenAPIModelName()
		report.Properties["metadata"] = spec.Schema{SchemaProps: spec.SchemaProps{Ref: ref(objectMeta)}}
		report.AddExtension("x-kubernetes-group-version-kind", []any{map[string]any{
			"group": billingv1.GroupVersion.Group, "version": billingv1.GroupVersion.Version, "kind": "UsageReport",
		}})
		definitions := others(ref)
		definitions[billingv1.UsageReport{}.OpenAPIModelName()] = common.OpenAPIDefinition{Schema: report, Dependencies: []string{objectMeta}}
		return definitions
	}
}
