package invoice

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const (
	// maxPlain is how much JSON of details is stored as it is, for kubectl to show.
	maxPlain = 64 << 10
	// maxCompressed makes 1 MiB in base64, which leaves room below etcd's default limit of 1.5 MiB.
	maxCompressed = 768 << 10
	// maxExpanded bounds the memory of a reader.
	maxExpanded = 64 << 20
	// maxItemised is how many tenants keep lines of their own on an invoice that is too large otherwise.
	maxItemised = 2000
)

// Pack returns the stored form of an invoice, which fits in one object of etcd.
//
// Tenants choose how many kinds, types and sub-tenants they have, and must not be able to keep a month from closing.
// So lines that do not fit even when compressed are merged, step by step. That changes no amount.
func (inv *Invoice) Pack() (chandlerv1.InvoiceSpec, error) {
	spec := chandlerv1.InvoiceSpec{Format: chandlerv1.InvoiceFormat, InvoiceSummary: inv.InvoiceSummary}
	details := inv.InvoiceDetails
	for steps := []mergeStep{withoutKinds, withoutSmallTenants, withoutClasses}; ; steps = steps[1:] {
		plain, err := json.Marshal(details)
		if err != nil {
			return spec, err
		}
		if len(plain) <= maxPlain {
			spec.InvoiceDetails = details
			return spec, nil
		}
		if compressed := compress(plain); len(plain) <= maxExpanded && len(compressed) <= maxCompressed {
			spec.CompressedDetails = compressed
			return spec, nil
		}
		if len(steps) == 0 {
			return spec, fmt.Errorf("invoice %s is too large to store, with %d lines and %d gaps", inv.Number, len(details.Lines), len(details.Gaps))
		}
		if details.Lines, err = steps[0](details.Lines); err != nil {
			return spec, err
		}
	}
}

type mergeStep func([]chandlerv1.InvoiceLine) ([]chandlerv1.InvoiceLine, error)

func withoutKinds(lines []chandlerv1.InvoiceLine) ([]chandlerv1.InvoiceLine, error) {
	return merge(lines, func(l *chandlerv1.InvoiceLine) { l.Kind, l.Type = "", "" })
}

func withoutClasses(lines []chandlerv1.InvoiceLine) ([]chandlerv1.InvoiceLine, error) {
	return merge(lines, func(l *chandlerv1.InvoiceLine) { l.Class = "" })
}

func withoutSmallTenants(lines []chandlerv1.InvoiceLine) ([]chandlerv1.InvoiceLine, error) {
	sections, err := Sections(lines)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(sections, func(a, b Section) int { return b.Cost.Cmp(a.Cost) })
	itemised := map[string]bool{}
	for _, s := range sections[:min(len(sections), maxItemised)] {
		itemised[s.Tenant] = true
	}
	return merge(lines, func(l *chandlerv1.InvoiceLine) {
		if !itemised[l.Tenant] {
			l.Tenant = ""
		}
	})
}

func compress(plain []byte) []byte {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write(plain) // a buffer takes everything
	_ = w.Close()
	return out.Bytes()
}

// Unpack reads the spec of the Invoice or InvoiceRecord with a name.
func Unpack(name string, spec *chandlerv1.InvoiceSpec) (*Invoice, error) {
	if spec.Format != chandlerv1.InvoiceFormat {
		return nil, fmt.Errorf("invoice %s has format %d, and this release reads format %d; use a later one", name, spec.Format, chandlerv1.InvoiceFormat)
	}
	inv := &Invoice{Number: name, InvoiceSummary: spec.InvoiceSummary, InvoiceDetails: spec.InvoiceDetails}
	if len(spec.CompressedDetails) > 0 {
		if err := expand(spec.CompressedDetails, &inv.InvoiceDetails); err != nil {
			return nil, fmt.Errorf("spec.compressedDetails of invoice %s is damaged: %w", name, err)
		}
	}
	return inv, nil
}

func expand(compressed []byte, into *chandlerv1.InvoiceDetails) error {
	r, err := gzip.NewReader(bytes.NewReader(compressed))
	if err != nil {
		return err
	}
	plain, err := io.ReadAll(io.LimitReader(r, maxExpanded+1))
	if err != nil {
		return err
	}
	if len(plain) > maxExpanded {
		return errors.New("it expands to more than any invoice does")
	}
	return json.Unmarshal(plain, into)
}
