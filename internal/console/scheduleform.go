package console

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/backup/plan"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/timetable"
	"github.com/chandler-io/chandler/internal/console/user"
)

// maxKept is the most backups, or days, that the form takes.
const maxKept = 36500

// scheduleForm is a BackupPlan as the user types it.
type scheduleForm struct {
	applicationRow
	timetable.Choice
	Weekdays             []time.Weekday
	TimeZone, Last, Days string
	Off                  bool
	// Deletes is how many backups the user has been told that saving deletes.
	Deletes int
	// Seen stands for the plan as the form first showed it.
	Seen, Action, Problem string
}

func (f *scheduleForm) show(spec chandlerv1.BackupPlanSpec) {
	text := func(n int32) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(int(n))
	}
	f.Choice, f.TimeZone, f.Last, f.Days, f.Off = timetable.Read(spec.Schedule), spec.TimeZone, text(spec.Keep.Last), text(spec.Keep.Days), spec.Suspend
}

func (f *scheduleForm) read(input url.Values) {
	weekday, _ := strconv.Atoi(input.Get("weekday")) // a bad one is refused with the schedule
	f.Choice = timetable.Choice{Frequency: timetable.Frequency(input.Get("frequency")), Time: input.Get("time"), Weekday: time.Weekday(weekday), Cron: input.Get("cron")}
	f.TimeZone, f.Last, f.Days, f.Off = strings.TrimSpace(input.Get("zone")), input.Get("last"), input.Get("days"), input.Get("state") == "off"
}

func (f *scheduleForm) spec() (spec chandlerv1.BackupPlanSpec, err error) {
	spec = chandlerv1.BackupPlanSpec{ApplicationRef: referenceTo(f.App), TimeZone: f.TimeZone, Suspend: f.Off}
	if spec.Schedule, err = f.Schedule(); err != nil {
		return spec, err
	}
	if err := plan.CheckSchedule(spec.Schedule, spec.TimeZone); err != nil {
		return spec, errors.New(strings.NewReplacer("spec.schedule:", "the schedule cannot be read:", "spec.timeZone: ", "").Replace(err.Error()))
	}
	if spec.Keep.Last, err = readKept(f.Last, "backups"); err != nil {
		return spec, err
	}
	spec.Keep.Days, err = readKept(f.Days, "days")
	return spec, err
}

// readKept takes no zero, which would keep everything where the user may have meant nothing.
func readKept(text, what string) (int32, error) {
	if text = strings.TrimSpace(text); text == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(text, 10, 32)
	if err != nil || n < 1 || n > maxKept {
		return 0, fmt.Errorf("the number of %s to keep must be a whole number from 1 to %d, or empty", what, maxKept)
	}
	return int32(n), nil
}

// planOfRequest returns the application's plan that the request names. If there is none, it returns a new one with a free name.
func (v *visit) planOfRequest(app *appsv1.Application) (*chandlerv1.BackupPlan, error) {
	plans, err := user.All[chandlerv1.BackupPlan](v.ctx, v.scope, user.BackupPlans)
	if err != nil {
		return nil, err
	}
	name := cmp.Or(v.r.URL.Query().Get("plan"), v.kind.Prefix+app.Name)
	found := &chandlerv1.BackupPlan{ObjectMeta: metav1.ObjectMeta{Name: name}}
	found.Spec = chandlerv1.BackupPlanSpec{Schedule: "30 2 * * *", Keep: chandlerv1.BackupRetention{Last: 7}}
	switch at := slices.IndexFunc(plans, func(p chandlerv1.BackupPlan) bool { return p.Name == name }); {
	case at < 0:
	case plans[at].Spec.ApplicationRef == referenceTo(app):
		found = &plans[at]
	default:
		found.Name = v.kind.Prefix + app.Name + "-" + newSuffix()
	}
	found.TypeMeta = metav1.TypeMeta{APIVersion: chandlerv1.GroupVersion.String(), Kind: "BackupPlan"}
	return found, nil
}

func (v *visit) editSchedule() error {
	if !v.kind.HasBackups || !v.scope.Can(v.ctx, "create", user.BackupPlans, "") {
		return v.cannot("schedule backups of this")
	}
	_, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return err
	}
	p, err := v.planOfRequest(app)
	if err != nil {
		return err
	}
	f := &scheduleForm{applicationRow: rowOf(v.kind, app), Weekdays: timetable.Weekdays, Seen: fmt.Sprint(p.UID, "/", p.Generation)}
	f.Action = f.Path + "/schedule?" + url.Values{"plan": {p.Name}}.Encode()
	f.show(p.Spec)
	status := http.StatusOK
	if v.submitted() {
		if status, err = v.saveSchedule(f, p); err == nil {
			return v.redirect(f.Path + "/backups")
		}
		f.Problem = form.Sentence(err.Error())
	}
	return v.render(status, "schedule", "Backup schedule of "+v.name, f)
}

// saveSchedule leaves in the form what the user typed. Its error is in words for them.
func (v *visit) saveSchedule(f *scheduleForm, p *chandlerv1.BackupPlan) (status int, err error) {
	input, stored, exists := v.r.PostForm, p.Spec, p.UID != ""
	f.read(input)
	p.Spec, err = f.spec()
	switch {
	case err != nil:
		f.Seen = input.Get("seen")
		return http.StatusUnprocessableEntity, err
	case exists && p.Spec == stored: // as after a double click
		return 0, nil
	case exists && input.Get("seen") != f.Seen:
		return http.StatusConflict, fmt.Errorf("someone else has changed this schedule meanwhile, and nothing was saved. It is now: %s. %s. Save again to replace that",
			timetable.Describe(stored.Schedule), describeKeep(stored.Keep))
	}
	backups, err := user.All[chandlerv1.ApplicationBackup](v.ctx, v.scope, user.Backups)
	f.Deletes = plan.WouldDelete(p, backups, time.Now())
	if told, _ := strconv.Atoi(input.Get("deletes")); f.Deletes > told {
		return http.StatusConflict, fmt.Errorf("saving this deletes %s at once, which cannot be undone. Nothing was saved. Save again to go ahead", count(f.Deletes, "backup"))
	}
	if err == nil {
		err = v.scope.Put(v.ctx, user.BackupPlans, p)
	}
	switch {
	case err == nil:
		return 0, nil
	case apierrors.IsConflict(err) || apierrors.IsAlreadyExists(err):
		return http.StatusConflict, errors.New("the schedule changed just then; save it again")
	}
	why := v.explain(err)
	return why.Status, errors.New(why.Title + ". " + why.Text)
}
