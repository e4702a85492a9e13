package report

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/shopspring/decimal"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

const priceDecimals = 12

// Prices is a price list that is ready for use.
type Prices struct {
	currency, provider string
	byType             map[string][]price // by the time they take effect, then from wide to narrow
}

type price struct {
	chandlerv1.Price
	from   int64
	amount *unitPrice
}

// unitPrice is shared by the prices of one amount, so that pointers can be compared. nil is no price.
type unitPrice struct {
	scaled *big.Int // times 10^priceDecimals
	text   string
	id     string // set only by itemized
}

// narrowness ranks kind above type, and type above class.
func (p price) narrowness() (rank int) {
	for _, field := range []string{p.Kind, p.Type, p.Class} {
		if rank *= 2; field != "" {
			rank++
		}
	}
	return rank
}

// NewPrices reads a price list that has one currency, as InEffect and InCurrencyAt return it.
func NewPrices(list chandlerv1.PriceListSpec) (*Prices, error) {
	prices := &Prices{currency: list.Currency, provider: list.Provider, byType: map[string][]price{}}
	amounts := map[string]*unitPrice{}
	for i, p := range list.Prices {
		from, err := time.Parse(time.DateOnly, cmp.Or(p.EffectiveFrom, firstDay))
		if err != nil {
			return nil, fmt.Errorf("spec.prices[%d].effectiveFrom: %w", i, err)
		}
		amount, err := decimal.NewFromString(p.Price)
		if err != nil {
			return nil, fmt.Errorf("spec.prices[%d].price: %w", i, err)
		}
		if amount.IsNegative() || amount.Exponent() < -priceDecimals {
			return nil, fmt.Errorf("spec.prices[%d].price: must not be negative, nor have more than %d decimals", i, priceDecimals)
		}
		text := amount.String()
		amounts[text] = cmp.Or(amounts[text], &unitPrice{scaled: amount.Shift(priceDecimals).BigInt(), text: text})
		prices.byType[p.ResourceType] = append(prices.byType[p.ResourceType], price{p, from.Unix(), amounts[text]})
	}
	for _, some := range prices.byType {
		slices.SortStableFunc(some, func(a, b price) int {
			// Of two spellings of a kind, the one with capitals is exact, so it comes last and wins.
			return cmp.Or(cmp.Compare(a.from, b.from), cmp.Compare(a.narrowness(), b.narrowness()), strings.Compare(b.Kind, a.Kind))
		})
	}
	return prices, nil
}

// itemized returns the same prices with an amount of its own for each entry, so that usage is summed by entry.
func (p *Prices) itemized() *Prices {
	if p == nil {
		return nil
	}
	apart := &Prices{currency: p.currency, provider: p.provider, byType: map[string][]price{}}
	for name, entries := range p.byType {
		for _, entry := range entries {
			entry.amount = &unitPrice{scaled: entry.amount.scaled, text: entry.amount.text, id: PriceID(entry.Price)}
			apart.byType[name] = append(apart.byType[name], entry)
		}
	}
	return apart
}

// PriceID names what a price is for, such as vCPUHours;kind=postgres. Its successors have the same name.
func PriceID(p chandlerv1.Price) string {
	id := p.ResourceType
	for _, part := range []struct{ name, value string }{{"kind", p.Kind}, {"type", p.Type}, {"class", p.Class}} {
		if part.value != "" {
			id += ";" + part.name + "=" + url.PathEscape(part.value)
		}
	}
	return id
}

// timeline is the price of one thing through all time, in order.
type timeline []period

type period struct {
	until int64
	price *unitPrice
}

func (p *Prices) timeline(kind, typ string, resource resourceType) timeline {
	line := timeline{{until: math.MaxInt64}}
	if p == nil {
		return line
	}
	matches := func(narrowed, value string) bool { return narrowed == "" || narrowed == value }
	narrowest := 0
	for _, candidate := range p.byType[resource.name] {
		ofKind := matches(candidate.Kind, kind) || candidate.Kind == strings.ToLower(kind)
		if ofKind && matches(candidate.Type, typ) && matches(candidate.Class, resource.class) && candidate.narrowness() >= narrowest {
			narrowest = candidate.narrowness()
			line[len(line)-1].until = candidate.from
			line = append(line, period{math.MaxInt64, candidate.amount})
		}
	}
	return line
}
