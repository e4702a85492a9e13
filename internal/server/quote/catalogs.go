package quote

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"golang.org/x/sync/errgroup"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apiserver/pkg/endpoints/request"
	"k8s.io/apiserver/pkg/registry/rest"
	"k8s.io/apiserver/pkg/warning"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/forecast"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
)

// Catalogs is the read-only storage of Catalogs.
type Catalogs struct{ *Service }

var (
	_ rest.Getter               = Catalogs{}
	_ rest.SingularNameProvider = Catalogs{}
	_ rest.TableConvertor       = Catalogs{}
)

// New implements rest.Storage.
func (Catalogs) New() runtime.Object { return &billingv1.Catalog{} }

// Destroy implements rest.Storage.
func (Catalogs) Destroy() {}

// NamespaceScoped implements rest.Scoper.
func (Catalogs) NamespaceScoped() bool { return true }

// GetSingularName implements rest.SingularNameProvider.
func (Catalogs) GetSingularName() string { return "catalog" }

// ConvertToTable implements rest.TableConvertor. Without it kubectl prints an age, which a Catalog does not have.
func (Catalogs) ConvertToTable(_ context.Context, object, options runtime.Object) (*metav1.Table, error) {
	catalog, ok := object.(*billingv1.Catalog)
	if !ok {
		return nil, fmt.Errorf("%T is not a Catalog", object)
	}
	table := &metav1.Table{Rows: []metav1.TableRow{{
		Cells: []any{catalog.Name, int64(len(catalog.Offers)), catalog.Currency}, Object: runtime.RawExtension{Object: catalog},
	}}}
	if asked, _ := options.(*metav1.TableOptions); asked == nil || !asked.NoHeaders {
		table.ColumnDefinitions = []metav1.TableColumnDefinition{
			{Name: "Name", Type: "string", Format: "name"},
			{Name: "Offers", Type: "integer", Description: "The number of kinds that the namespace is offered."},
			{Name: "Currency", Type: "string", Description: "That of the price list, if there is one."},
		}
	}
	return table, nil
}

// Get works out a namespace's Catalog for the caller.
func (c Catalogs) Get(ctx context.Context, name string, _ *metav1.GetOptions) (runtime.Object, error) {
	if name != billingv1.CatalogName {
		return nil, apierrors.NewNotFound(billingv1.Catalogs.GroupResource(), name)
	}
	var namespace corev1.Namespace
	if err := c.Cluster.Get(ctx, client.ObjectKey{Name: request.NamespaceValue(ctx)}, &namespace); apierrors.IsNotFound(err) {
		return nil, err
	} else if err != nil {
		return nil, unavailable("reading the namespace", err)
	}
	terms, list, err := c.terms(ctx, time.Now())
	if err != nil {
		return nil, err
	}
	kinds := c.Kinds()
	slices.SortFunc(kinds, func(a, b *definition.Kind) int { return strings.Compare(a.CRD.Spec.Names.Kind, b.CRD.Spec.Names.Kind) })
	offers := make([]*billingv1.Offer, len(kinds))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(8)
	for i, kind := range kinds {
		group.Go(func() (err error) {
			offers[i], err = c.offer(ctx, kind, &namespace, terms)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	catalog := &billingv1.Catalog{Currency: list.Currency, Offers: []billingv1.Offer{}, Prices: list.Prices}
	catalog.Namespace, catalog.Name = namespace.Name, name
	shown := sets.New("", cozyv1.KindBackup, cozyv1.KindUnmonitored)
	for i, offer := range offers {
		if offer == nil {
			continue
		}
		catalog.Offers = append(catalog.Offers, *offer)
		shown.Insert(strings.ToLower(offer.Kind))
		for _, reservation := range kinds[i].Definition.Spec.Reserves {
			shown.Insert(strings.ToLower(reservation.Kind))
		}
	}
	// A price for any other kind may have been agreed with another customer.
	catalog.Prices = slices.DeleteFunc(catalog.Prices, func(p chandlerv1.Price) bool { return !shown.Has(strings.ToLower(p.Kind)) })
	return catalog, nil
}

// offer returns nil for a kind that is not offered in the namespace, or is the platform's and not the caller's to order.
func (c Catalogs) offer(ctx context.Context, kind *definition.Kind, namespace *corev1.Namespace, terms forecast.Terms) (*billingv1.Offer, error) {
	spec := kind.Definition.Spec
	if !definition.OfferedTo(kind.Definition).Matches(labels.Set(namespace.Labels)) {
		return nil, nil
	}
	allowed, err := c.may(ctx, "create", kind, "")
	if err != nil || (spec.Application.PlatformOnly && !allowed) {
		return nil, err
	}
	offer := &billingv1.Offer{Kind: spec.Application.Kind, Preview: spec.Preview, Allowed: allowed}
	if spec.Dashboard != nil {
		offer.Description = spec.Dashboard.Description
	}
	hr, err := defaultForm(kind, namespace.Name)
	if err != nil {
		offer.Estimate = forecast.Unknown("", err)
	} else {
		offer.Estimate = terms.Estimate(hr, kind)
	}
	var heard warnings
	offer.Unavailable = c.Gate.Lacking(warning.WithWarningRecorder(ctx, &heard), kind, hr)
	offer.Notes = append(offer.Notes, heard.all()...)
	return offer, nil
}

// defaultForm returns the release of an application that sets no field. It is not validated, since a kind may require
// fields that have no bearing on its price. With an error, the release is returned as far as it could be made.
func defaultForm(kind *definition.Kind, namespace string) (*helmv2.HelmRelease, error) {
	blank := release.Blank(&kind.Settings, namespace, billingv1.CatalogName)
	hr, err := release.Write(blank, kind, release.Edit{Version: kind.StorageVersion})
	if err != nil {
		return blank, err
	}
	plan, err := release.PlanOf(hr, kind, nil) // it is in the storage version
	release.Plan{}.Named(plan, time.Now()).Store(hr)
	return hr, err
}
