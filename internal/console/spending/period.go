package spending

import "time"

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
		periods = append(periods, Period{month.Format("2006-01"), month.Format("January 2006"), month, end})
	}
	return periods
}
