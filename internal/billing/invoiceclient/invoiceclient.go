// Package invoiceclient reads invoices with a user's own rights: the platform's records if the user may list those, and
// else the copies in a tenant's namespace.
package invoiceclient

import (
	"context"
	"fmt"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/invoice"
	"github.com/chandler-io/chandler/internal/kube"
)

// Choice narrows a list. Its zero value chooses every invoice.
type Choice struct {
	// Tenant is a namespace.
	Tenant string
	// Month is such as 2026-11.
	Month string
}

func (c Choice) labels() client.MatchingLabels {
	labels := client.MatchingLabels{}
	if c.Tenant != "" {
		labels[chandlerv1.PayerLabel] = c.Tenant
	}
	if c.Month != "" {
		labels[chandlerv1.MonthLabel] = c.Month
	}
	return labels
}

// List returns invoices without their lines and gaps, in the order of their numbers.
func List(ctx context.Context, c client.Reader, choice Choice) ([]invoice.Invoice, error) {
	all := []invoice.Invoice{}
	err := visit(ctx, c, choice, func(number string, spec *chandlerv1.InvoiceSpec) {
		all = append(all, invoice.Invoice{Number: number, InvoiceSummary: spec.InvoiceSummary})
	})
	return all, err
}

// Get returns a tenant's invoice for a month. number may be empty, unless the tenant's name changed hands in that month
// and the user may read the invoices of both holders.
func Get(ctx context.Context, c client.Reader, choice Choice, number string) (*invoice.Invoice, error) {
	var numbers []string
	var found *chandlerv1.InvoiceSpec
	err := visit(ctx, c, choice, func(name string, spec *chandlerv1.InvoiceSpec) {
		if number == "" || name == number {
			numbers, found = append(numbers, name), spec
		}
	})
	switch {
	case err != nil:
		return nil, err
	case len(numbers) == 0:
		return nil, &NotFoundError{choice, number}
	case len(numbers) > 1:
		return nil, &AmbiguousError{choice, numbers}
	}
	return invoice.Unpack(numbers[0], found)
}

func visit(ctx context.Context, c client.Reader, choice Choice, each func(number string, spec *chandlerv1.InvoiceSpec)) error {
	_, err := kube.List(ctx, c, &chandlerv1.InvoiceRecordList{}, func(r *chandlerv1.InvoiceRecord) { each(r.Name, &r.Spec) }, choice.labels())
	if apierrors.IsForbidden(err) && choice.Tenant != "" {
		_, err = kube.List(ctx, c, &chandlerv1.InvoiceList{}, func(i *chandlerv1.Invoice) { each(i.Name, &i.Spec) },
			choice.labels(), client.InNamespace(choice.Tenant))
	}
	return err
}

// NotFoundError says that the user can read no such invoice.
type NotFoundError struct {
	Choice
	Number string
}

func (e *NotFoundError) Error() string {
	if e.Number != "" {
		return fmt.Sprintf("%s has no invoice %s for %s", e.Tenant, e.Number, e.Month)
	}
	return fmt.Sprintf("%s has no invoice for %s: the month is not closed, or that is not the namespace of a tenant directly below the root, such as tenant-acme",
		e.Tenant, e.Month)
}

// AmbiguousError says that several tenants had one name in a month.
type AmbiguousError struct {
	Choice
	Numbers []string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%s changed hands in %s, and has the invoices %s", e.Tenant, e.Month, strings.Join(e.Numbers, ", "))
}
