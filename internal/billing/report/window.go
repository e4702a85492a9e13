package report

import (
	"errors"
	"fmt"
	"time"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
)

// Window is a span of time as people give it on a command line. Dates are in UTC.
type Window struct{ Month, From, To string }

// Resolve returns the window's first second and the first one after it. The default is this month.
func (w Window) Resolve(now time.Time) (start, end billingv1.Time, err error) {
	switch {
	case w.Month != "" && w.From+w.To != "":
		return start, end, errors.New("give either --month, or --from and --to")
	case w.From == "" && w.To != "":
		return start, end, errors.New("--to needs --from")
	case w.From == "":
		month := time.Date(now.UTC().Year(), now.UTC().Month(), 1, 0, 0, 0, 0, time.UTC)
		if w.Month != "" {
			if month, err = time.Parse("2006-01", w.Month); err != nil {
				return start, end, fmt.Errorf("--month %q: write it as 2026-11", w.Month)
			}
		}
		return billingv1.NewTime(month), billingv1.NewTime(month.AddDate(0, 1, 0)), nil
	}
	if start, err = parseMoment("--from", w.From); err != nil {
		return start, end, err
	}
	if end = billingv1.NewTime(now); w.To != "" {
		end, err = parseMoment("--to", w.To)
	}
	if err == nil && !end.After(start.Time) {
		err = fmt.Errorf("--to must be after --from: the window is %s to %s", start.Format(time.RFC3339), end.Format(time.RFC3339))
	}
	return start, end, err
}

func parseMoment(flag, text string) (billingv1.Time, error) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if t, err := time.Parse(layout, text); err == nil {
			return billingv1.NewTime(t), nil
		}
	}
	return billingv1.Time{}, fmt.Errorf("%s %q: write it as 2026-11-01 or 2026-11-01T12:00:00Z", flag, text)
}
