package console

import (
	"context"
	"fmt"
	"net/http"
	"slices"

	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/operate"
)

// operation is something to ask of an application after its order. The request is stored with the application,
// whose status tells how far it has got.
type operation struct {
	// Key ends its path.
	Key, Label string
	// question has a place for the application's name.
	question, effect string
	// subresource is empty for an operation that edits the application.
	subresource string
	// applies tells whether it makes sense for an application as it is.
	applies func(*directory.Kind, *appsv1.Application) bool
	// set is for an operation without a subresource.
	set func(*operate.Application, context.Context, bool) error
	to  bool
}

var operations = []operation{
	{
		Key: "restart", Label: "Restart", question: "Restart %s?", subresource: appsv1.SubresourceRestart,
		effect:  "Its servers restart one after another. Each drops its connections, and a service with one server is down meanwhile.",
		applies: func(kind *directory.Kind, app *appsv1.Application) bool { return !kind.MakesTenants && !app.IsPaused() },
	},
	{
		Key: "rotate", Label: "Rotate passwords", question: "Replace the passwords of %s?", subresource: appsv1.SubresourceRotate,
		effect:  "The old passwords stop working, so each client needs the new ones. Its servers may restart.",
		applies: func(kind *directory.Kind, app *appsv1.Application) bool { return kind.Rotates && !app.IsPaused() },
	},
	{
		Key: "pause", Label: "Pause", question: "Pause %s?", set: (*operate.Application).SetPaused, to: true,
		effect: "Its servers stop until you resume it. Volumes, passwords and addresses stay, and only they are billed. No backup is taken meanwhile.",
		applies: func(kind *directory.Kind, app *appsv1.Application) bool {
			return kind.Pauses && !ptr.Deref(app.Paused, false)
		},
	},
	{
		Key: "resume", Label: "Resume", question: "Resume %s?", set: (*operate.Application).SetPaused,
		effect:  "Its servers start again, and are billed again. Edits that were made meanwhile take effect.",
		applies: func(_ *directory.Kind, app *appsv1.Application) bool { return ptr.Deref(app.Paused, false) },
	},
	{
		Key: "protect", Label: "Protect", question: "Protect %s?", set: (*operate.Application).SetProtected, to: true,
		effect:  "Nobody can delete it, or a tenant that holds it, until the protection is lifted. It can still be edited.",
		applies: func(_ *directory.Kind, app *appsv1.Application) bool { return !ptr.Deref(app.Protected, false) },
	},
	{
		Key: "unprotect", Label: "Lift protection", question: "Lift the protection of %s?", set: (*operate.Application).SetProtected,
		effect:  "It can then be deleted, and so can the tenant that holds it.",
		applies: func(_ *directory.Kind, app *appsv1.Application) bool { return ptr.Deref(app.Protected, false) },
	},
}

func (o operation) request(ctx context.Context, app *operate.Application) error {
	if o.subresource != "" {
		return app.Request(ctx, o.subresource)
	}
	return o.set(app, ctx, o.to)
}

func (v *visit) allows(o operation) bool {
	if o.subresource != "" {
		return v.canUse("create", o.subresource)
	}
	return v.can("patch")
}

func (v *visit) operationsFor(app *appsv1.Application) []operation {
	return slices.DeleteFunc(slices.Clone(operations), func(o operation) bool { return !o.applies(v.kind, app) || !v.allows(o) })
}

func (v *visit) operate() error {
	at := slices.IndexFunc(operations, func(o operation) bool { return o.Key == v.r.PathValue("operation") })
	if at < 0 {
		return errNoPage
	}
	o := operations[at]
	if !v.allows(o) {
		return v.cannot(o.Key + " this")
	}
	object, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return err
	}
	if app.DeletionTimestamp != nil {
		return &refusal{http.StatusConflict, v.name + " is being deleted", "Nothing else can be asked of it."}
	}
	target, err := v.scope.Operate(v.kind, v.name)
	if err != nil {
		return err
	}
	page := v.appPath(v.kind, v.name)
	c := confirmation{Kind: v.kind, Question: fmt.Sprintf(o.question, v.name), Subject: v.kind.Singular + " in " + v.scope.Namespace,
		Effect: o.effect, Button: o.Label, Back: page, Next: page, UID: app.UID}
	switch o.Key {
	case "rotate": // it moves the generation, so a form that is sent twice does not replace the new passwords too
		c.Seen = fmt.Sprint(app.Generation)
	case "resume":
		delete(object.Object, "paused")
		if price := v.monthlyPrice(object); price != "" {
			c.Effect += " It then costs " + price + " a month."
		}
	}
	target.DryRun = true
	if err := c.rehearsed(v, o.request(v.ctx, target)); err != nil {
		return err
	}
	target.DryRun = false
	return v.confirm(c, func() error { return o.request(v.ctx, target) })
}
