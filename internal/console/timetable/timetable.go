// Package timetable translates between a cron schedule and the choices of a form.
package timetable

import (
	"errors"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// Frequency is how often a schedule comes round.
type Frequency string

// The frequencies. Custom is any other schedule.
const (
	Hourly Frequency = "hourly"
	Daily  Frequency = "daily"
	Weekly Frequency = "weekly"
	Custom Frequency = "custom"
)

// Weekdays are in the order of cron.
var Weekdays = []time.Weekday{time.Sunday, time.Monday, time.Tuesday, time.Wednesday, time.Thursday, time.Friday, time.Saturday}

// Choice is a schedule as a form holds it. Only the fields that its frequency needs count.
type Choice struct {
	Frequency Frequency
	// Time is such as 02:30. An hourly schedule takes its minute.
	Time    string
	Weekday time.Weekday
	Cron    string
}

var (
	simple    = regexp.MustCompile(`^([1-5]?[0-9]) (\*|1?[0-9]|2[0-3]) \* \* (\*|[0-6])$`)
	nicknames = map[string]string{"@hourly": "0 * * * *", "@daily": "0 0 * * *", "@weekly": "0 0 * * 0"}
)

// Read returns the choice that gives a schedule.
func Read(schedule string) Choice {
	choice := Choice{Frequency: Custom, Time: "00:00", Cron: schedule}
	if spelt, found := nicknames[schedule]; found {
		schedule = spelt
	}
	fields := simple.FindStringSubmatch(schedule)
	if fields == nil {
		return choice
	}
	everyHour, everyDay := fields[2] == "*", fields[3] == "*"
	switch {
	case everyHour && !everyDay:
		return choice
	case everyHour:
		choice.Frequency = Hourly
	case everyDay:
		choice.Frequency = Daily
	default:
		choice.Frequency, choice.Weekday = Weekly, time.Weekday(number(fields[3]))
	}
	choice.Time = fmt.Sprintf("%02d:%02d", number(fields[2]), number(fields[1]))
	return choice
}

// number is zero for a star.
func number(field string) int {
	n, _ := strconv.Atoi(field)
	return n
}

// Schedule returns the choice in cron's five fields. A custom one is not checked.
func (c Choice) Schedule() (string, error) {
	if c.Frequency == Custom {
		return strings.Join(strings.Fields(c.Cron), " "), nil
	}
	at, err := time.Parse("15:04", strings.TrimSpace(c.Time))
	if err != nil {
		return "", errors.New("the time must be hours and minutes, such as 02:30")
	}
	switch c.Frequency {
	case Hourly:
		return fmt.Sprintf("%d * * * *", at.Minute()), nil
	case Daily:
		return fmt.Sprintf("%d %d * * *", at.Minute(), at.Hour()), nil
	case Weekly:
		return fmt.Sprintf("%d %d * * %d", at.Minute(), at.Hour(), c.Weekday), nil
	default:
		return "", errors.New("choose how often to back up")
	}
}

// Describe says a schedule in words.
func Describe(schedule string) string {
	switch c := Read(schedule); c.Frequency {
	case Hourly:
		return "Every hour at :" + c.Time[len("00:"):]
	case Daily:
		return "Every day at " + c.Time
	case Weekly:
		return fmt.Sprintf("Every %s at %s", c.Weekday, c.Time)
	default:
		return "On the schedule " + schedule
	}
}
