package definition

import (
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// RulesHost is the host in the webhook URL of a kind that converts by rules. It is never dialled:
// the server answers such calls in process.
const RulesHost = "rules.chandler.invalid"

var defaultColumns = []apiextensionsv1.CustomResourceColumnDefinition{
	{Name: "Ready", Type: "string", JSONPath: `.status.conditions[?(@.type=="Ready")].status`, Description: "Whether the current spec is installed and up."},
	{Name: "Age", Type: "date", JSONPath: ".metadata.creationTimestamp", Description: "Time since the application was created."},
	{Name: "Version", Type: "string", JSONPath: ".status.version", Description: "The version of the chart that runs."},
}

// statusColumns come last, after the definition's own, so that no column has moved since the first release.
var statusColumns = []apiextensionsv1.CustomResourceColumnDefinition{
	{Name: "Status", Type: "string", JSONPath: ".status.phase", Description: "The state in one word."},
	{Name: "Reason", Type: "string", JSONPath: `.status.conditions[?(@.status!="True")].reason`, Description: "Why it is not ready."},
}

// Names returns the names by which clients know a definition's kind.
func Names(def *cozyv1.ApplicationDefinition) apiextensionsv1.CustomResourceDefinitionNames {
	app := def.Spec.Application
	names := apiextensionsv1.CustomResourceDefinitionNames{
		Kind: app.Kind, ListKind: app.Kind + "List", Singular: app.Singular, Plural: app.Plural,
		ShortNames: app.ShortNames, Categories: []string{appsv1.Category},
	}
	if names.Singular == "" {
		names.Singular = strings.ToLower(app.Kind)
	}
	return names
}

// buildCRD sets k.CRD.
func (k *Kind) buildCRD() (errs field.ErrorList) {
	app := k.Definition.Spec.Application
	group := k.Platform.APIGroup()
	crd := &apiextensionsv1.CustomResourceDefinition{
		TypeMeta: metav1.TypeMeta{APIVersion: apiextensionsv1.SchemeGroupVersion.String(), Kind: "CustomResourceDefinition"},
		// The CRD engine rebuilds a kind's storage when the UID changes.
		ObjectMeta: metav1.ObjectMeta{Name: app.Plural + "." + group, UID: types.UID(k.FormDigest()), Generation: 1},
		Spec:       apiextensionsv1.CustomResourceDefinitionSpec{Group: group, Scope: apiextensionsv1.NamespaceScoped, Names: Names(k.Definition)},
	}
	for i, version := range Versions(k.Definition) {
		spec, err := parseSpecSchema(k.schemaText(i))
		if err != nil {
			errs = append(errs, err)
			continue
		}
		crd.Spec.Versions = append(crd.Spec.Versions, k.crdVersion(version, spec))
	}
	if conv := app.Conversion; conv != nil {
		crd.Spec.Conversion = crdConversion(conv, crd.Name)
	}
	if len(errs) > 0 {
		return errs
	}
	apiextensionsv1.SetObjectDefaults_CustomResourceDefinition(crd)
	k.CRD = crd
	return nil
}

func (k *Kind) crdVersion(v cozyv1.Version, spec schema) apiextensionsv1.CustomResourceDefinitionVersion {
	for _, path := range k.fixedPathsIn(v.Name) {
		releaseFixedPath(&spec, path)
	}
	subresources := &apiextensionsv1.CustomResourceSubresources{Status: &apiextensionsv1.CustomResourceSubresourceStatus{}}
	if v.Scale != nil {
		subresources.Scale = &apiextensionsv1.CustomResourceSubresourceScale{
			SpecReplicasPath: v.Scale.SpecReplicasPath, StatusReplicasPath: ".status.replicas",
		}
	}
	return apiextensionsv1.CustomResourceDefinitionVersion{
		Name: v.Name, Served: v.Served, Storage: v.Storage,
		Deprecated: v.Deprecated, DeprecationWarning: v.DeprecationWarning,
		Schema:                   &apiextensionsv1.CustomResourceValidation{OpenAPIV3Schema: k.objectSchema(spec)},
		Subresources:             subresources,
		AdditionalPrinterColumns: slices.Concat(defaultColumns, v.AdditionalPrinterColumns, statusColumns),
		SelectableFields:         v.SelectableFields,
	}
}

func crdConversion(conv *cozyv1.Conversion, crdName string) *apiextensionsv1.CustomResourceConversion {
	webhook := conv.Webhook.DeepCopy()
	if len(conv.Rules) > 0 {
		webhook = &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{"v1"},
			ClientConfig:             &apiextensionsv1.WebhookClientConfig{URL: ptr.To("https://" + RulesHost + "/" + crdName)},
		}
	}
	if webhook == nil {
		return nil
	}
	return &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: webhook}
}
