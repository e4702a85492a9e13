package release

import (
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func TestAChangeOfPlanLapsesUnlessItTakesEffect(t *testing.T) {
	start := time.Unix(1e9, 0)
	after := func(minutes int) time.Time { return start.Add(time.Duration(minutes) * time.Minute) }
	hr := &helmv2.HelmRelease{}
	plan := Plan{}.Edited(hr, "L", start)
	step := func(what string, next Plan, lapsed bool, since time.Time) {
		t.Helper()
		next.Store(hr)
		var err error
		if plan, err = ReadPlan(hr); err != nil || plan.Lapsed != lapsed || !plan.Since.Time.Equal(since) {
			t.Fatalf("%s: got %+v (%v)", what, plan, err)
		}
	}
	edit := func(name string, now time.Time) Plan {
		defer func() { hr.Generation++ }()
		return plan.Edited(hr, name, now)
	}
	hr.UID, hr.Generation = "uid", 1
	step("a first order that is never ready", plan.Reviewed(hr, start).Reviewed(hr, after(100)), false, start)
	step("an edit", edit("S", after(100)).Reviewed(hr, after(100)), false, after(100))

	Operations{Paused: new(true), Pause: &Pause{Stopped: true}}.Store(hr)
	step("paused", plan.Reviewed(hr, after(100)), false, after(100))
	Operations{}.Store(hr)
	step("resumed", plan.Reviewed(hr, after(200)), false, after(100))
	step("a second edit", edit("M", after(250)).Reviewed(hr, after(259)), false, after(250))
	step("an hour after the resume", plan.Reviewed(hr, after(260)), true, after(260))

	hr.Generation = 1 // as after a restore
	setAnnotation(hr, HealthAnnotation, encodeAnnotation(&storedHealth{Health: Health{UID: hr.UID, Since: metav1.Now(), LastReady: &Milestone{Generation: 1}}}))
	step("ready", plan.Reviewed(hr, after(300)), false, after(300))
	step("from then on", plan.Reviewed(hr, after(900)), false, after(300))
}

func TestNothingGivesAFailingChangeAFreshHour(t *testing.T) {
	start := time.Date(2030, time.March, 1, 0, 0, 0, 0, time.UTC)
	for name, interrupt := range map[string]func(Plan, *helmv2.HelmRelease, time.Time) Plan{
		"taking it back": func(p Plan, hr *helmv2.HelmRelease, now time.Time) Plan {
			p = p.Edited(hr, "L", now)
			hr.Generation++
			setAnnotation(hr, HealthAnnotation, Health{UID: hr.UID, Since: metav1.Now(), LastReady: &Milestone{Generation: hr.Generation}}.Encode())
			return p.Reviewed(hr, now)
		},
		"leaving the plan": func(p Plan, hr *helmv2.HelmRelease, now time.Time) Plan { return p.Edited(hr, "", now) },
		"a pause": func(p Plan, hr *helmv2.HelmRelease, now time.Time) Plan {
			Operations{Paused: new(true), Pause: &Pause{Stopped: true}}.Store(hr)
			defer Operations{}.Store(hr)
			return p.Reviewed(hr, now)
		},
	} {
		hr := &helmv2.HelmRelease{ObjectMeta: metav1.ObjectMeta{UID: "uid", Generation: 1}}
		plan := Plan{}.Named("L", start)
		// failFor makes an edit that never takes effect, and tells whether the plan has lapsed some time later.
		failFor := func(from time.Time, d time.Duration) bool {
			plan = plan.Edited(hr, "S", from)
			hr.Generation++
			plan = plan.Reviewed(hr, from).Reviewed(hr, from.Add(d))
			lapsed := plan.Lapsed
			plan = interrupt(plan, hr, from.Add(d))
			return lapsed
		}
		if failFor(start, 50*time.Minute) || !failFor(start.Add(2*time.Hour), 11*time.Minute) {
			t.Errorf("%s: the plan did not lapse after an hour in all: %+v", name, plan)
		}
		if got := plan.patienceLeft(start.AddDate(0, 1, 0)); got != planPatience {
			t.Errorf("%s: the next month has %s", name, got)
		}
	}
}

func TestAReleaseThatHasNeverHadAPlanIsLeftAlone(t *testing.T) {
	hr := &helmv2.HelmRelease{}
	Plan{}.Edited(hr, "", time.Now()).Store(hr)
	if len(hr.Labels)+len(hr.Annotations) > 0 {
		t.Errorf("it got %v and %v", hr.Labels, hr.Annotations)
	}
}
