package user

import (
	"context"
	"errors"

	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/kube"
)

// CanQuoteDraft tells whether the user may ask what an order or an edit would cost.
func (s *Scope) CanQuoteDraft(ctx context.Context) bool {
	return s.Can(ctx, "create", billingv1.Quotes, "")
}

// QuoteDraft returns the Quote of one application, as it would be if this object were all of it.
func (s *Scope) QuoteDraft(ctx context.Context, object *unstructured.Unstructured) (billingv1.QuoteStatus, error) {
	quotes, err := quoteclient.New(s.Config)
	if err != nil {
		return billingv1.QuoteStatus{}, err
	}
	quote, err := quotes.Quote(ctx, s.Namespace, billingv1.QuoteSpec{Applications: []runtime.RawExtension{{Object: object}}, Replace: true})
	if err == nil && len(quote.Applications) != 1 {
		err = errors.New("the Quote is not about one application")
	}
	return quote, err
}

// StorageClassChoices returns the cluster's storage classes, by name.
func (c *Client) StorageClassChoices(ctx context.Context) ([]form.StorageClass, error) {
	list, err := c.Kube.StorageV1().StorageClasses().List(ctx, metav1.ListOptions{})
	if err != nil {
		return nil, err
	}
	fallback := defaultClass(list.Items)
	var classes []form.StorageClass
	for _, class := range list.Items {
		classes = append(classes, form.StorageClass{Name: class.Name, Default: class.Name == fallback})
	}
	return classes, nil
}

// defaultClass chooses as Kubernetes does: the newest of those that are marked, and then the first by name.
func defaultClass(byName []storagev1.StorageClass) string {
	var newest storagev1.StorageClass
	for _, class := range byName {
		if kube.IsDefaultClass(&class) && class.CreationTimestamp.After(newest.CreationTimestamp.Time) {
			newest = class
		}
	}
	return newest.Name
}
