package console

// land redirects to the user's own tenant, or else to the first that the user can see.
func (v *visit) land() error {
	found, err := v.client.Filter(v.ctx, v.likely(), v.kinds)
	if err == nil && len(found) == 0 {
		found, _, err = v.visibleNamespaces()
	}
	switch {
	case err != nil:
		return err
	case len(found) == 0:
		return v.redirect("/tenants")
	}
	if err := v.enter(found[0].Name); err != nil {
		return err
	}
	if v.pages.Catalog {
		return v.redirect(v.path("catalog"))
	}
	return v.enterTenant()
}

// enterTenant redirects to the first of a namespace's pages that has anything for the user.
func (v *visit) enterTenant() error {
	switch {
	case v.pages.Applications:
		return v.redirect(v.path("apps"))
	case v.pages.Usage:
		return v.redirect(v.path("usage"))
	case v.pages.Tenant:
		return v.redirect(v.path("tenant"))
	}
	return v.redirect(v.path("catalog"))
}
