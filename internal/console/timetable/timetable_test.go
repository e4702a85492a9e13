package timetable

import (
	"strings"
	"testing"
	"time"

	"github.com/robfig/cron/v3"
)

func TestDescribe(t *testing.T) {
	for schedule, want := range map[string]string{
		"30 2 * * *": "Every day at 02:30", "5 * * * *": "Every hour at :05", "0 23 * * 6": "Every Saturday at 23:00", "@weekly": "Every Sunday at 00:00",
		"0 * * * 1": "On the schedule 0 * * * 1", "0 4 1 * *": "On the schedule 0 4 1 * *", "60 2 * * *": "On the schedule 60 2 * * *",
	} {
		if got := Describe(schedule); got != want {
			t.Errorf("%s: got %q, want %q", schedule, got, want)
		}
	}
}

func TestChoicesThatMakeNoSchedule(t *testing.T) {
	for _, c := range []Choice{{Frequency: Daily}, {Frequency: Daily, Time: "24:00"}, {Frequency: Weekly, Time: "noon"}, {Frequency: "often", Time: "02:30"}} {
		if got, err := c.Schedule(); err == nil {
			t.Errorf("%+v gave %q", c, got)
		}
	}
}

// Opening the form and saving it must not move a backup.
func FuzzAScheduleSurvivesTheForm(f *testing.F) {
	for _, schedule := range []string{"30 2 * * *", "0 * * * *", "59 23 * * 0", "0 * * * 1", "*/15  4 1 * *", "@hourly", "@daily", "@weekly", "@monthly"} {
		f.Add(schedule)
	}
	f.Fuzz(func(t *testing.T, schedule string) {
		if strings.Contains(schedule, "TZ=") || strings.HasPrefix(schedule, "@every") {
			return // a BackupPlan cannot hold these
		}
		before, err := cron.ParseStandard(schedule)
		if err != nil {
			return
		}
		saved, err := Read(schedule).Schedule()
		if err != nil {
			t.Fatal(err)
		}
		after, err := cron.ParseStandard(saved)
		if err != nil {
			t.Fatal(err)
		}
		at := time.Date(2026, time.March, 1, 0, 0, 0, 0, time.UTC)
		for range 200 {
			if !before.Next(at).Equal(after.Next(at)) {
				t.Fatalf("%q became %q, which differs after %s", schedule, saved, at)
			}
			if at = before.Next(at); at.IsZero() {
				return
			}
		}
	})
}
