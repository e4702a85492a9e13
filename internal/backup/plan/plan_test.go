package plan

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/job"
)

var now = time.Date(2026, 11, 3, 2, 10, 0, 0, time.UTC)

// history makes a backup for each letter, the first at 02:00 today and each further one a day before. F has failed, L is
// lost, R is running, and any other is a good one of the application that has that letter as its UID.
func history(letters string) (backups []*chandlerv1.ApplicationBackup) {
	phases := map[rune]chandlerv1.BackupPhase{'F': chandlerv1.BackupFailed, 'L': chandlerv1.BackupLost, 'R': chandlerv1.BackupRunning}
	for i, letter := range letters {
		backup := &chandlerv1.ApplicationBackup{}
		backup.Name, backup.Status.Phase = fmt.Sprint(i), chandlerv1.BackupCompleted
		if phase, ok := phases[letter]; ok {
			backup.Status.Phase = phase
		}
		at := new(metav1.NewTime(now.Truncate(time.Hour).AddDate(0, 0, -i)))
		backup.Status.StartedAt, backup.Status.FinishedAt, backup.CreationTimestamp = at, at, *at
		backup.Status.Application = &chandlerv1.BackedUpApplication{UID: types.UID(letter)}
		backups = append(backups, backup)
	}
	return backups
}

func TestRetention(t *testing.T) {
	type keep = chandlerv1.BackupRetention
	for _, test := range []struct {
		history string
		keep    keep
		gone    string
	}{
		{"aaaa", keep{}, ""},
		{"aaaa", keep{Last: 2}, "23"},
		{"aaaa", keep{Days: 2}, "23"},
		{"aaaa", keep{Last: 1, Days: 3}, "3"},
		{"aaaa", keep{Last: 3, Days: 1}, "3"},
		{"FFFFaa", keep{Days: 1}, "35"},
		{"RLFaa", keep{Last: 1}, "4"},
		{"bbbaa", keep{Last: 1}, "124"},
	} {
		var gone string
		for _, backup := range expired(history(test.history), test.keep, now) {
			gone += backup.Name
		}
		if gone != test.gone {
			t.Errorf("%s with %+v loses %q, want %q", test.history, test.keep, gone, test.gone)
		}
	}
}

func TestDecide(t *testing.T) {
	at := func(offset time.Duration) *metav1.Time {
		return new(metav1.NewTime(now.Truncate(time.Hour).Add(offset)))
	}
	const day = 24 * time.Hour
	for name, test := range map[string]struct {
		next, due  *metav1.Time
		history    string
		change     func(*facts)
		start      *metav1.Time
		wantNext   *metav1.Time
		reason     string
		overdue    time.Duration
		notFailing bool
	}{
		"new":            {wantNext: at(day), reason: "Scheduled", notFailing: true},
		"due":            {next: at(0), start: at(0), wantNext: at(day), reason: "Scheduled", overdue: 10 * time.Minute, notFailing: true},
		"long missed":    {next: at(-3 * day), start: at(-3 * day), wantNext: at(day), reason: "Scheduled", overdue: 3*day + 10*time.Minute, notFailing: true},
		"done":           {next: at(day), due: at(0), history: "a", wantNext: at(day), reason: "Scheduled", notFailing: true},
		"still running":  {next: at(0), history: "R", wantNext: at(0), reason: "Scheduled", overdue: 10 * time.Minute, notFailing: true},
		"tried again":    {next: at(day), due: at(0), history: "Fa", start: at(retryDelay), wantNext: at(day), reason: "BackupFailed", overdue: 10 * time.Minute},
		"tried enough":   {next: at(day), due: at(0), history: "FFF", wantNext: at(day), reason: "BackupFailed", overdue: 10 * time.Minute},
		"never begun":    {next: at(day), due: at(time.Minute), history: "a", start: at(time.Minute), wantNext: at(day), reason: "Scheduled", overdue: 9 * time.Minute, notFailing: true},
		"lost":           {next: at(day), history: "La", wantNext: at(day), reason: "BackupFailed"},
		"being restored": {next: at(0), change: func(f *facts) { f.restoring = true }, wantNext: at(0), reason: "Scheduled", overdue: 10 * time.Minute, notFailing: true},
		"paused": {next: at(0), due: at(-day), history: "F", change: func(f *facts) { f.obstacle = job.Fail("Paused", "") },
			wantNext: at(day), reason: "Paused", notFailing: true},
		"deleted": {next: at(0), change: func(f *facts) { f.obstacle = job.Fail("ApplicationNotFound", "") },
			wantNext: at(day), reason: "ApplicationNotFound", overdue: 10 * time.Minute},
		"suspended": {next: at(0), due: at(0), change: func(f *facts) { f.plan.Spec.Suspend = true }, reason: "Suspended", notFailing: true},
		"moved to Tokyo": {next: at(day), change: func(f *facts) { f.plan.Spec.TimeZone, f.plan.Generation = "Asia/Tokyo", 2 },
			wantNext: at(15 * time.Hour), reason: "Scheduled", notFailing: true},
	} {
		plan := &chandlerv1.BackupPlan{Spec: chandlerv1.BackupPlanSpec{Schedule: "0 2 * * *"}}
		plan.Status.NextBackup, plan.Status.DueSince = test.next, test.due
		f := facts{now: now, plan: plan, backups: history(test.history)}
		if test.change != nil {
			test.change(&f)
		}
		d := decide(f)
		plan.Status = d.status
		if d.start.IsZero() != (test.start == nil) || (test.start != nil && !d.start.Equal(test.start.Time)) {
			t.Errorf("%s: starts %v, want %v", name, d.start, test.start)
		}
		if !d.status.NextBackup.Equal(test.wantNext) || d.status.Conditions[0].Reason != test.reason {
			t.Errorf("%s: the status is %+v", name, d.status)
		}
		if Overdue(plan, now) != test.overdue || Failing(plan) == test.notFailing {
			t.Errorf("%s: overdue by %s, and failing is %t", name, Overdue(plan, now), Failing(plan))
		}
	}
}

func FuzzParseSchedule(f *testing.F) {
	for _, seed := range []string{"0 2 * * *", "@daily", "TZ=", "CRON_TZ=x", "@every 1ns", "0 0 30 2 *", "*/0 * * * *", ""} {
		f.Add(seed, "Europe/Berlin")
	}
	f.Add("@daily", "../etc/passwd")
	f.Fuzz(func(t *testing.T, text, zone string) {
		s, err := parseSchedule(text, zone, now)
		if err != nil && !strings.HasPrefix(err.Error(), "spec.") {
			t.Errorf("the error names no field: %v", err)
		}
		if err == nil && s.next(now).Sub(now) < time.Minute {
			t.Errorf("%q is next at %v", text, s.next(now))
		}
	})
}
