// Package quoteclient asks a cluster for prices before an order: for a Quote, or for a namespace's Catalog.
package quoteclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Client acts as the user of its configuration. It is safe for concurrent use.
type Client struct{ rest rest.Interface }

// New leaves config unchanged, and sends no request.
func New(config *rest.Config) (*Client, error) {
	config = rest.CopyConfig(config)
	config.APIPath, config.GroupVersion, config.ContentType = "/apis", &billingv1.GroupVersion, "application/json"
	config.NegotiatedSerializer, config.QPS = scheme.Codecs.WithoutConversion(), -1
	c, err := rest.RESTClientFor(config)
	if err != nil {
		return nil, err
	}
	return &Client{c}, nil
}

// Quote returns the cost and the fit of applications in a namespace. If one of them would be refused for anything
// but a quota, the error is the one that its order would get, and Culprit tells which it was.
func (c *Client) Quote(ctx context.Context, namespace string, spec billingv1.QuoteSpec) (billingv1.QuoteStatus, error) {
	quote := billingv1.Quote{Spec: spec}
	quote.SetGroupVersionKind(billingv1.GroupVersion.WithKind("Quote"))
	body, err := json.Marshal(quote)
	if err == nil {
		request := c.rest.Post().Namespace(namespace).Resource(billingv1.Quotes.Resource).SetHeader("Content-Type", "application/json")
		err = read(request.Body(body).Do(ctx), &quote)
	}
	return quote.Status, err
}

// Catalog returns what a namespace is offered.
func (c *Client) Catalog(ctx context.Context, namespace string) (*billingv1.Catalog, error) {
	catalog := &billingv1.Catalog{}
	request := c.rest.Get().Namespace(namespace).Resource(billingv1.Catalogs.Resource).Name(billingv1.CatalogName)
	if err := read(request.Do(ctx), catalog); err != nil {
		return nil, err
	}
	return catalog, nil
}

// Culprit returns the index of the first application that an error of Quote is about, if it is about any.
func Culprit(err error) (index int, found bool) {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok || status.ErrStatus.Details == nil {
		return 0, false
	}
	details := status.ErrStatus.Details
	for _, cause := range details.Causes {
		// An application may have a field spec.applications of its own.
		if cause.Type == billingv1.CauseApplication || details.Group == billingv1.GroupVersion.Group {
			if _, err := fmt.Sscanf(cause.Field, "spec.applications[%d]", &index); err == nil {
				return index, true
			}
		}
	}
	return 0, false
}

// read decodes with encoding/json, which keeps every digit of a quantity.
func read(result rest.Result, into any) error {
	err := result.Error()
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok && apierrors.IsNotFound(err) {
		if details := status.ErrStatus.Details; details == nil || details.Kind != "namespaces" {
			return fmt.Errorf("the cluster gives no prices in %s; is this release of Chandler installed? (%w)", billingv1.GroupVersion, err)
		}
	}
	if err != nil {
		return err
	}
	body, _ := result.Raw()
	if err := json.Unmarshal(body, into); err != nil {
		return fmt.Errorf("reading the answer: %w", err)
	}
	return nil
}
