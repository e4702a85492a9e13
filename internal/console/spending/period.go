package spending

import (
	"slices"
	"time"
)

// Period is a window that users can choose.
type Period struct {
	Key, Label string
	Start, End time.Time
}

// Periods returns the choices at a given time, the default first. They start at midnight in UTC.
func Periods(now time.Time) []Period {
	now = now.UTC().Truncate(time.Second).Add(time.Second) // so that no window is empty
	today := now.Add(-time.Second).Truncate(oneDay)
	month := today.AddDate(0, 0, 1-today.Day())
	periods := []Period{
		{"30d", "Last 30 days", today.AddDate(0, 0, -29), now},
		{"7d", "Last 7 days", today.AddDate(0, 0, -6), now},
		{"90d", "Last 90 days", today.AddDate(0, 0, -89), now},
	}
	for end := now; len(periods) < 16; end, month = month, month.AddDate(0, -1, 0) {
		periods = append(periods, monthUntil(month, end))
	}
	return periods
}

func monthUntil(start, end time.Time) Period {
	return Period{start.Format("2006-01"), start.Format("January 2006"), start, end}
}

// Choose returns the period with a key, or the default for none, and choices that include it. Any past month is a period.
func Choose(key string, now time.Time) (chosen Period, choices []Period, found bool) {
	choices = Periods(now)
	if key == "" {
		return choices[0], choices, true
	}
	if i := slices.IndexFunc(choices, func(p Period) bool { return p.Key == key }); i >= 0 {
		return choices[i], choices, true
	}
	month, err := time.Parse("2006-01", key)
	if err != nil || month.After(now) || month.Unix() < 0 {
		return Period{}, choices, false
	}
	chosen = monthUntil(month, month.AddDate(0, 1, 0))
	return chosen, append(choices, chosen), true
}
