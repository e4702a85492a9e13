package console

import (
	"net/http"
	"slices"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/connect"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
)

// applicationHead is what all of an application's tabs start with.
type applicationHead struct {
	applicationRow
	Tab                           string
	Protected, CanEdit, CanDelete bool
	HasLogs, HasBackups           bool
	Operations                    []operation
	// NextSteps lead to the pages on which the user can act on its state.
	NextSteps []link
	// Restores are those of its kind, the newest first.
	Restores []restoreRow
}

// link leads to a page of the console.
type link struct{ Name, Path string }

// Restoring returns the restores that have yet to replace its data, or to finish.
func (h applicationHead) Restoring() []restoreRow {
	return slices.DeleteFunc(slices.Clone(h.Restores), func(r restoreRow) bool { return r.State.Tone != health.Busy || r.TargetPath != h.Path })
}

// openApplication reads the application of the path.
func (v *visit) openApplication(tab string) (*unstructured.Unstructured, applicationHead, error) {
	object, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return nil, applicationHead{}, err
	}
	head := applicationHead{
		applicationRow: rowOf(v.kind, app), Tab: tab, Protected: ptr.Deref(app.Protected, false),
		HasLogs:    !v.kind.MakesTenants && v.canUse("get", appsv1.SubresourceLog),
		HasBackups: v.kind.HasBackups && v.scope.Can(v.ctx, "list", user.Backups, ""),
	}
	if app.DeletionTimestamp == nil {
		head.CanEdit, head.CanDelete, head.Operations = v.can("update"), v.can("delete"), v.operationsFor(app)
	}
	if head.HasBackups {
		all, _ := v.restores() // the page is of use without them, and asks again in a moment
		head.Restores = slices.DeleteFunc(all, func(r restoreRow) bool { return r.Spec.ApplicationRef.Kind != v.kind.Kind })
	}
	head.NextSteps = v.nextSteps(head)
	return object, head, nil
}

// nextSteps goes with the message of the Ready condition, which says what to do.
func (v *visit) nextSteps(head applicationHead) (steps []link) {
	add := func(wanted bool, name, path string) {
		if wanted {
			steps = append(steps, link{name, path})
		}
	}
	reason := head.State.Reason
	crashes := reason == appsv1.ReasonCrashing || reason == appsv1.ReasonOutOfMemory
	add(crashes && head.HasLogs, "Read the log from before the crash", head.Path+"/logs?previous=1")
	add(reason == appsv1.ReasonQuotaExceeded && v.pages.Tenant, "See the quota", v.path("tenant"))
	add(reason != "" && head.CanEdit, "Edit its settings", head.Path+"/edit")
	add(slices.ContainsFunc(head.Operations, func(o operation) bool { return o.Key == "resume" }), "Resume", head.Path+"/resume")
	return steps
}

// canUse tells whether the user may do something to a subresource of the application of the path.
func (v *visit) canUse(verb, subresource string) bool {
	return v.scope.CanUse(v.ctx, verb, v.kind, v.name, subresource)
}

type applicationPage struct {
	applicationHead
	Conditions []health.State
	Settings   string
	Roles      section[health.Role]
	// Events are those that may still matter. Settled are the warnings from before it became ready.
	Events  section[user.Event]
	Settled []user.Event
	Cost    *cost
	Tenant  *tenantCard

	Endpoints section[connect.Entry]
	Commands  []connect.Entry
	// Secrets has items only in the answer to a request to reveal them.
	Secrets   section[connect.Secret]
	CanReveal bool
	// Closed says why something that it exposes is withheld, if that is not for want of a role.
	Closed string
}

// showApplication reads Secrets only for a POST, which no cache keeps and no link can cause.
func (v *visit) showApplication() error {
	object, head, err := v.openApplication("overview")
	if err != nil {
		return err
	}
	app := head.App
	data := applicationPage{applicationHead: head, Conditions: health.Conditions(app)}
	if spec, _ := object.Object["spec"].(map[string]any); len(spec) > 0 {
		data.Settings = form.ToYAML(spec)
	}
	workloads, monitors, err := v.scope.Workloads(v.ctx, v.kind.Prefix+app.Name)
	data.Roles.set(health.Roles(workloads, monitors), err)
	data.Events.set(v.scope.Events(v.ctx, v.kind, app, workloads))
	data.settleEvents()
	v.addExposed(&data)
	if v.kind.MakesTenants {
		data.Tenant = tenantCardOf(app)
	} else if v.pages.Usage {
		data.Cost = v.costOf(object)
	}
	status := http.StatusOK
	if v.submitted() && data.Secrets.Withheld && !data.CanReveal {
		status = http.StatusForbidden
	}
	return v.render(status, "application", app.Name, data)
}

// IsComing tells whether more of the application may yet appear.
func (p applicationPage) IsComing() bool {
	return p.State.Tone == health.Busy && p.App.DeletionTimestamp == nil
}

// settleEvents sets apart the warnings that a healthy application has left behind, such as those of its first probes.
func (p *applicationPage) settleEvents() {
	var present []user.Event
	for _, event := range p.Events.Items {
		if event.Warning && p.State.Tone == health.Good && !event.Time.After(p.State.Since) {
			event.Warning = false
			p.Settled = append(p.Settled, event)
		} else {
			present = append(present, event)
		}
	}
	p.Events.Items = present
}

func (v *visit) addExposed(data *applicationPage) {
	app := data.App
	readable, withheld := v.scope.Exposed(v.ctx, app, "Service", "Ingress")
	data.Endpoints.Withheld = withheld > 0
	details, err := v.scope.Read(v.ctx, app, readable)
	data.Endpoints.set(connect.Endpoints(details), err)
	if err == nil && app.DeletionTimestamp == nil && !app.IsPaused() && v.canUse("create", appsv1.SubresourcePortForward) {
		data.Commands = connect.Commands(app, v.kind.Connect, details.Services)
	}

	readable, withheld = v.scope.Exposed(v.ctx, app, "Secret")
	data.Secrets.Withheld, data.CanReveal = withheld > 0, len(readable) > 0
	if v.submitted() {
		details, err := v.scope.Read(v.ctx, app, readable)
		data.Secrets.set(connect.Secrets(details), err)
	}
	switch {
	case app.DeletionTimestamp != nil:
		data.Closed = "It is being removed, and can no longer be reached."
	case data.HasLogs: // the same role reads both
		data.Closed = "Your access to this is being set up."
	}
}
