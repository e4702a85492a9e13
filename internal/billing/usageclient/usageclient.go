// Package usageclient asks a cluster for a UsageReport.
package usageclient

import (
	"context"
	"encoding/json"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Report creates a UsageReport and returns the answer.
func Report(ctx context.Context, config *rest.Config, query billingv1.Query) (*billingv1.UsageReport, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &billingv1.GroupVersion, "application/json"
	config.NegotiatedSerializer = scheme.Codecs.WithoutConversion()
	c, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	report := &billingv1.UsageReport{Query: query}
	report.SetGroupVersionKind(billingv1.GroupVersion.WithKind("UsageReport"))
	body, err := json.Marshal(report)
	if err != nil {
		return nil, err
	}
	result := c.Post().Resource(billingv1.Resource.Resource).SetHeader("Content-Type", config.ContentType).Body(body).Do(ctx)
	err = result.Error()
	if apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("the cluster does not serve %s; is Chandler installed? (%w)", billingv1.GroupVersion, err)
	}
	if err != nil {
		return nil, err
	}
	body, _ = result.Raw()
	report = &billingv1.UsageReport{} // its query shows what the server has understood
	if err := json.Unmarshal(body, report); err != nil {
		return nil, fmt.Errorf("reading the report: %w", err)
	}
	return report, nil
}
