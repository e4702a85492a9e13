package console_test

import (
	"net/http"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv/apps"
)

func TestTheSchedulesForm(t *testing.T) {
	t.Parallel()
	c, namespace := administrator(t), env.Namespace(t)
	apps.Order(t, env, "Postgres", namespace, "db", "{replicas: 1}")
	path := "/t/" + namespace + "/apps/postgreses/db"
	plans := func() []chandlerv1.BackupPlan {
		var list chandlerv1.BackupPlanList
		must(t, env.Client.List(t.Context(), &list, client.InNamespace(namespace)))
		return list.Items
	}
	form := await(t, c, path+"/schedule", "", "Backup schedule")
	for want, input := range map[string][]string{
		"such as 02:30":           {"time", "25:00"},
		"is no time zone":         {"zone", "Mars/Olympus"},
		"schedule cannot be read": {"frequency", "custom", "cron", "daily please"},
		"number of backups":       {"last", "0"},
		"number of days":          {"days", "a week"},
	} {
		_, kept := form.Submit(input...).Want(http.StatusUnprocessableEntity, want).Form()
		if last := len(input) - 1; kept.Get(input[last-1]) != input[last] || len(plans()) > 0 {
			t.Errorf("after %q the form has %v, and there are %d plans", input, kept, len(plans()))
		}
	}
	for range 2 { // a double click
		form.Submit("frequency", "weekly", "weekday", "1", "time", "04:15", "zone", " Europe/Berlin", "days", "30").
			Want(http.StatusOK, "Every Monday at 04:15, Europe/Berlin", "Keeps the last 7 backups, and all of the last 30 days")
	}
	want := chandlerv1.BackupPlanSpec{ApplicationRef: chandlerv1.ApplicationReference{Kind: "Postgres", Name: "db"},
		Schedule: "15 4 * * 1", TimeZone: "Europe/Berlin", Keep: chandlerv1.BackupRetention{Last: 7, Days: 30}}
	if got := plans(); len(got) != 1 || got[0].Spec != want {
		t.Fatalf("the plans are %+v", got)
	}

	t.Log("someone else's longer retention is not undone unseen")
	await(t, c, path+"/backups", "schedules", "The next is on")
	form = c.Get(path + "/schedule?plan=postgres-db")
	patch(t, &plans()[0], `{"spec": {"keep": {"last": 100}}}`)
	form.Submit("time", "05:00").Want(http.StatusConflict, "Someone else has changed", "the last 100 backups")
	if got := plans()[0].Spec.Keep.Last; got != 100 {
		t.Errorf("it keeps %d", got)
	}
	c.Get("/t/"+namespace+"/schedules/postgres-db/delete").Submit().Want(http.StatusOK, "only when someone asks")

	t.Log("a backup is asked for once, and says why it has failed")
	backups := c.Get(path + "/backups")
	backups.Submit().Want(http.StatusOK)
	backups.Submit().Want(http.StatusOK)
	page := await(t, c, path+"/backups", "backups", "Failed")
	if rows := len(page.All("class", "listed")); rows != 1 {
		t.Errorf("a double click has made %d backups", rows)
	}
}
