package console

import (
	"context"
	"net/http"
	"slices"
	"strings"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/quoteclient"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/spending"
)

type catalogPage struct {
	Query      string
	Categories []*category
	// Prices says what the prices are for, or why there are none.
	Prices string
	// Matches tells whether the search found anything.
	CanOrder, Matches bool
}

type category struct {
	Name    string
	Offers  []offer
	Matches bool
}

func (c *category) available() (n int) {
	for _, o := range c.Offers {
		if o.Unavailable == "" {
			n++
		}
	}
	return n
}

type offer struct {
	*directory.Kind
	// Price is that of the default settings, with its currency. If it is empty, NoPrice may say why.
	Price, NoPrice string
	// Unavailable says what it needs that the cluster lacks.
	Unavailable string
	// Words is what a search looks in.
	Words                      string
	Preview, CanOrder, Matches bool
}

// Lacks is the first of the things in Unavailable, without the name of its API.
func (o offer) Lacks() string {
	first, _, _ := strings.Cut(o.Unavailable, " (the cluster has no ")
	return first
}

func (v *visit) showCatalog() error {
	if !v.pages.Catalog {
		return v.cannot("see the catalog")
	}
	catalog, note := v.priceCatalog()
	data := catalogPage{Query: v.r.URL.Query().Get("q"), Prices: note}
	terms := strings.Fields(strings.ToLower(data.Query))
	for _, o := range v.offers(catalog) {
		o.Words = strings.ToLower(strings.Join(append([]string{o.Singular, o.Kind.Kind, o.Category, o.Description}, o.Tags...), " "))
		o.Matches = !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(o.Words, term) })
		at := slices.IndexFunc(data.Categories, func(c *category) bool { return c.Name == o.Category })
		if at < 0 {
			at, data.Categories = len(data.Categories), append(data.Categories, &category{Name: o.Category})
		}
		c := data.Categories[at]
		c.Offers, c.Matches = append(c.Offers, o), c.Matches || o.Matches
		data.CanOrder, data.Matches = data.CanOrder || o.CanOrder, data.Matches || o.Matches
	}
	// A weight orders the kinds within a category only.
	slices.SortStableFunc(data.Categories, func(a, b *category) int { return b.available() - a.available() })
	return v.render(http.StatusOK, "catalog", "Catalog", data)
}

// priceCatalog returns nil if the prices cannot be had. The note is for the page in either case.
func (v *visit) priceCatalog() (catalog *billingv1.Catalog, note string) {
	if !v.scope.Can(v.ctx, "get", billingv1.Catalogs, billingv1.CatalogName) {
		return nil, "Your role does not show prices."
	}
	ctx, cancel := context.WithTimeout(v.ctx, pricePatience)
	defer cancel()
	prices, err := quoteclient.New(v.client.Config)
	if err == nil {
		catalog, err = prices.Catalog(ctx, v.scope.Namespace)
	}
	switch {
	case err != nil:
		return nil, "Prices cannot be shown right now, nor which services the cluster cannot run."
	case catalog.Currency == "":
		return catalog, "Your provider has set no prices."
	}
	return catalog, "Each price is before tax, and is the one that its order form starts from. Other settings cost less or more."
}

// offers returns the kinds that the namespace is offered. The catalog may be nil.
func (v *visit) offers(catalog *billingv1.Catalog) (offers []offer) {
	canCreate, canList := v.permitted("create"), v.permitted("list")
	for i, kind := range v.kinds {
		o := offer{Kind: kind, Preview: kind.Preview, CanOrder: canCreate[i]}
		shown := canCreate[i] || (canList[i] && !kind.PlatformOnly)
		if catalog != nil {
			at := slices.IndexFunc(catalog.Offers, func(priced billingv1.Offer) bool { return priced.Kind == kind.Kind })
			if shown = at >= 0; shown {
				o.price(catalog.Offers[at], catalog.Currency)
			}
		}
		if shown && !v.directory.Withholds(kind, v.scope.Namespace) {
			offers = append(offers, o)
		}
	}
	return offers
}

func (o *offer) price(priced billingv1.Offer, currency string) {
	o.Preview, o.Unavailable = priced.Preview, priced.Unavailable
	if currency == "" || o.MakesTenants {
		return
	}
	o.Price, o.NoPrice = spending.Price(priced.Cost, currency), "No price yet"
	o.Price = strings.TrimPrefix(o.Price, "at least ") // the page says "from"
	if priced.MonthlyCost == "" {
		o.NoPrice = "Billed by use"
	}
}

// offered keeps users from filling in a form whose order is bound to be refused.
func offered(next handler) handler {
	return func(v *visit) error {
		if !v.directory.Withholds(v.kind, v.scope.Namespace) {
			return next(v)
		}
		why := "Your provider does not offer it in " + v.scope.Namespace + "."
		if v.kind.MakesTenants && !v.place.Tenant {
			why = v.scope.Namespace + " is not the namespace of a tenant. Switch to one that is, such as tenant-root, and order it there."
		}
		return &refusal{http.StatusForbidden, v.kind.Singular + " cannot be ordered here", why}
	}
}
