// Package tenancy has the rules of the tenant tree: what a reseller may give its sub-tenants, and how far a suspension
// reaches. The server refuses writes by these rules, and the controller enforces them.
package tenancy

import (
	"encoding/json"
	"fmt"
	"net/netip"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
)

// Spec is the spec of a tenant, whose kind has cozyv1.TenantsAnnotation.
type Spec struct {
	Quota       Quota          `json:"quota"`
	PodSecurity string         `json:"podSecurity"`
	Isolated    bool           `json:"isolated"`
	AllowFrom   []netip.Prefix `json:"allowFrom"`
	// SubTenants is set for a reseller.
	SubTenants *SubTenants `json:"subTenants"`
	Suspended  bool        `json:"suspended"`
	Billing    Billing     `json:"billing"`
}

// SubTenants bounds what lies below a reseller.
type SubTenants struct {
	Max int `json:"max"`
}

// Billing is what a tenant's invoices say of it.
type Billing struct {
	Name      string `json:"name,omitempty"`
	Reference string `json:"reference,omitempty"`
	// DiscountPercent has the digits that were written. It is empty for no discount.
	DiscountPercent json.Number `json:"discountPercent,omitempty"`
}

// ReadSpec decodes the values of a tenant's release, with the chart's defaults.
func ReadSpec(hr *helmv2.HelmRelease) (Spec, error) {
	spec := Spec{PodSecurity: "baseline", Isolated: true}
	if hr.Spec.Values == nil {
		return spec, nil
	}
	if err := json.Unmarshal(hr.Spec.Values.Raw, &spec); err != nil {
		return Spec{}, fmt.Errorf("the values of HelmRelease %s/%s are not a tenant's: %w", hr.Namespace, hr.Name, err)
	}
	return spec, nil
}
