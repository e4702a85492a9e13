package plan

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

// schedule gives the times of a plan.
type schedule struct {
	cron cron.Schedule
	zone *time.Location
}

// CheckSchedule returns the fault for which a plan would not run. Its text starts with the field.
func CheckSchedule(text, timeZone string) error {
	_, err := parseSchedule(text, timeZone, time.Now())
	return err
}

func parseSchedule(text, timeZone string, now time.Time) (schedule, error) {
	zone, err := time.LoadLocation(cmp.Or(timeZone, "UTC"))
	if err != nil || timeZone == "Local" {
		return schedule{}, fmt.Errorf("spec.timeZone: %q is no time zone, such as Europe/Berlin", timeZone)
	}
	// The library takes these too, and panics on some.
	if strings.Contains(text, "TZ=") || strings.HasPrefix(text, "@every") {
		return schedule{}, errors.New("spec.schedule: must have the five fields of cron; a time zone goes in spec.timeZone")
	}
	parsed, err := cron.ParseStandard(text)
	if err != nil {
		return schedule{}, fmt.Errorf("spec.schedule: %w", err)
	}
	s := schedule{cron: parsed, zone: zone}
	if s.next(now).IsZero() {
		return schedule{}, fmt.Errorf("spec.schedule: %q names no time in the next five years", text)
	}
	return s, nil
}

func (s schedule) next(after time.Time) time.Time { return s.cron.Next(after.In(s.zone)) }
