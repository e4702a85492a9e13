// Package billingapi joins the resources of billing.aenix.io into an API group, with their OpenAPI.
package billingapi

import (
	"embed"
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

// generated holds the kinds written as CRDs. Only their schemas are used.
//
//go:embed *.yaml
var generated embed.FS

// models has the OpenAPI name of each resource's kind.
var models = map[string]string{
	billingv1.Resource.Resource: billingv1.UsageReport{}.OpenAPIModelName(),
	billingv1.Quotes.Resource:   billingv1.Quote{}.OpenAPIModelName(),
	billingv1.Catalogs.Resource: billingv1.Catalog{}.OpenAPIModelName(),
}

// Group returns the API group of some resources, which are by their plurals.
func Group(resources map[string]rest.Storage) *genericapiserver.APIGroupInfo {
	scheme := runtime.NewScheme()
	utilruntime.Must(billingv1.AddToScheme(scheme))
	utilruntime.Must(scheme.SetVersionPriority(billingv1.GroupVersion))
	for _, storage := range resources {
		scheme.AddKnownTypes(schema.GroupVersion{Group: billingv1.GroupVersion.Group, Version: runtime.APIVersionInternal}, storage.New())
	}
	core := schema.GroupVersion{Version: "v1"}
	metav1.AddToGroupVersion(scheme, core)
	scheme.AddUnversionedTypes(core, &metav1.Status{}, &metav1.APIGroup{}, &metav1.APIResourceList{})

	codecs := serializer.NewCodecFactory(scheme)
	group := genericapiserver.NewDefaultAPIGroupInfo(billingv1.GroupVersion.Group, scheme, metav1.ParameterCodec, codecs)
	group.NegotiatedSerializer = textOnly{codecs}
	group.VersionedResourcesStorageMap[billingv1.GroupVersion.Version] = resources
	return &group
}

// textOnly offers no protobuf, which these kinds have no encoding in.
type textOnly struct{ runtime.NegotiatedSerializer }

func (t textOnly) SupportedMediaTypes() []runtime.SerializerInfo {
	return slices.DeleteFunc(slices.Clone(t.NegotiatedSerializer.SupportedMediaTypes()), func(info runtime.SerializerInfo) bool {
		return !info.EncodesAsText
	})
}

// WithDefinitions adds the group's kinds to a set of OpenAPI definitions that has ObjectMeta.
func WithDefinitions(others common.GetOpenAPIDefinitions) common.GetOpenAPIDefinitions {
	return func(ref common.ReferenceCallback) map[string]common.OpenAPIDefinition {
		definitions := others(ref)
		for resource, model := range models {
			definitions[model] = definitionOf(resource, ref)
		}
		return definitions
	}
}

func definitionOf(resource string, ref common.ReferenceCallback) common.OpenAPIDefinition {
	var crd struct {
		Spec struct {
			Names    struct{ Kind string }
			Versions []struct {
				Schema struct{ OpenAPIV3Schema spec.Schema }
			}
		}
	}
	text, err := generated.ReadFile(billingv1.GroupVersion.Group + "_" + resource + ".yaml")
	utilruntime.Must(err)
	utilruntime.Must(yaml.Unmarshal(text, &crd))
	kind, objectMeta := crd.Spec.Versions[0].Schema.OpenAPIV3Schema, metav1.ObjectMeta{}.OpenAPIModelName()
	kind.Properties["metadata"] = spec.Schema{SchemaProps: spec.SchemaProps{Ref: ref(objectMeta)}}
	kind.AddExtension(gvkExtension, []any{map[string]any{
		"group": billingv1.GroupVersion.Group, "version": billingv1.GroupVersion.Version, "kind": crd.Spec.Names.Kind,
	}})
	return common.OpenAPIDefinition{Schema: kind, Dependencies: []string{objectMeta}}
}
