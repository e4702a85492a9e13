// Package webhook is the conversion webhook for CRDs that have a ConversionPolicy.
package webhook

import (
	"context"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/kube"
)

// PathPrefix is where the server mounts the webhook. The name of a CRD follows it.
const PathPrefix = "/convert/"

// Address is where kube-apiserver finds the webhook.
type Address struct {
	Namespace string
	Port      int32
}

// Conversion returns the settings that point a CRD at the webhook.
func (a Address) Conversion(crdName string, caBundle []byte) *apiextensionsv1.CustomResourceConversion {
	return &apiextensionsv1.CustomResourceConversion{
		Strategy: apiextensionsv1.WebhookConverter,
		Webhook: &apiextensionsv1.WebhookConversion{
			ConversionReviewVersions: []string{apiextensionsv1.SchemeGroupVersion.Version},
			ClientConfig: &apiextensionsv1.WebhookClientConfig{
				CABundle: caBundle,
				Service: &apiextensionsv1.ServiceReference{
					Namespace: a.Namespace, Name: certs.ServiceName, Port: &a.Port, Path: ptr.To(PathPrefix + crdName),
				},
			},
		},
	}
}

// Serves reports whether a CRD is pointed at the Chandler in a namespace.
func Serves(namespace string, crd *apiextensionsv1.CustomResourceDefinition) bool {
	if !Configured(crd) || crd.Spec.Conversion.Webhook.ClientConfig == nil {
		return false
	}
	target := crd.Spec.Conversion.Webhook.ClientConfig.Service
	return target != nil && target.Namespace == namespace && target.Name == certs.ServiceName
}

// Configured reports whether a CRD has any conversion webhook.
func Configured(crd *apiextensionsv1.CustomResourceDefinition) bool {
	return crd.Spec.Conversion != nil && crd.Spec.Conversion.Webhook != nil
}

// Needed reports whether a CRD's objects would be unreadable, or pruned, without the Chandler in a namespace.
func Needed(namespace string, crd *apiextensionsv1.CustomResourceDefinition) bool {
	return Serves(namespace, crd) && len(crd.Spec.Versions) > 1
}

// Dependents names the CRDs that need the Chandler in a namespace.
func Dependents(ctx context.Context, reader client.Reader, namespace string) ([]string, error) {
	var names []string
	_, err := kube.List(ctx, reader, &apiextensionsv1.CustomResourceDefinitionList{}, func(crd *apiextensionsv1.CustomResourceDefinition) {
		if Needed(namespace, crd) {
			names = append(names, crd.Name)
		}
	}, client.Limit(50)) // a CRD can be large
	if err != nil {
		return nil, fmt.Errorf("listing CustomResourceDefinitions: %w", err)
	}
	return names, nil
}
