package console

import (
	"crypto/sha256"
	"fmt"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/health"
)

// Limits on what the deletion of a tenant names: the namespaces whose applications are read, and the names for each.
const maxTenantsRead, maxNamed = 12, 50

func (v *visit) deleteApplication() error {
	if err := v.require("delete", "delete"); err != nil {
		return err
	}
	_, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	gone := apierrors.IsNotFound(err) || (err == nil && app.DeletionTimestamp != nil)
	if gone && v.submitted() { // as after a double click
		return v.redirect(v.path("apps"))
	} else if err != nil {
		return err
	}
	c := confirmation{Kind: v.kind, Question: "Delete " + v.name + "?", Subject: v.kind.Singular + " in " + v.scope.Namespace,
		Effect: "This cannot be undone.", Name: v.name, Button: "Delete application", Back: v.appPath(v.kind, v.name), Next: v.path("apps"), UID: app.UID}
	if err := c.rehearsed(v, v.scope.Delete(v.ctx, v.kind.Resource, v.name, app.UID, true)); err != nil {
		return err
	}
	if ptr.Deref(app.Protected, false) {
		c.Refusal = "It is protected. Lift its protection first, under More on its page."
	}
	// Someone may change which volumes stay, as the warnings say, or what a tenant holds, while the page is open.
	seen := slices.Clone(c.Warnings)
	if v.kind.MakesTenants {
		v.addTenantFate(&c, app)
		c.Button, seen = "Delete tenant", append(seen, c.Goes...)
	} else {
		v.addWorkloadsFate(&c)
		v.addBackupsFate(&c, app)
	}
	c.Seen = fmt.Sprintf("%.8x", sha256.Sum256([]byte(strings.Join(seen, "\n"))))
	return v.confirm(c, func() error { return v.scope.Delete(v.ctx, v.kind.Resource, v.name, app.UID, false) })
}

// addWorkloadsFate takes the warnings of what stays out of the others.
func (v *visit) addWorkloadsFate(c *confirmation) {
	workloads, _, err := v.scope.Workloads(v.ctx, v.kind.Prefix+v.name)
	if err != nil || slices.Contains(c.Warnings, appsv1.KeptUnknownWarning) {
		c.Goes = []string{"All that it has installed, its data too unless its settings say to keep that."}
		return
	}
	pods := 0
	for _, w := range workloads {
		each := health.Describe(w)
		if each.What == health.Pod {
			pods++
		}
		if each.What != health.Volume && each.What != health.LoadBalancer {
			continue
		}
		thing, loss := "The load balancer "+each.Name, ", and its address."
		if each.What == health.Volume {
			thing, loss = fmt.Sprintf("The volume %s (%s)", each.Name, strings.Join(each.Resources, ", ")), ", with all its data."
		}
		if kept := slices.Index(c.Warnings, appsv1.KeptWarning(w.OwnerReferences[0].Kind, each.Name)); kept >= 0 {
			c.Warnings = slices.Delete(c.Warnings, kept, kept+1)
			c.Stays = append(c.Stays, thing+". It is billed until you delete it on the Tenant page.")
		} else {
			c.Goes = append(c.Goes, thing+loss)
		}
	}
	if pods > 0 {
		c.Goes = append(c.Goes, "Its "+count(pods, "pod")+".")
	}
	c.Goes = append(c.Goes, "Its settings, and all else that it has installed.")
}

func (v *visit) addBackupsFate(c *confirmation, app *appsv1.Application) {
	if !v.kind.HasBackups {
		return
	}
	backups, backupsErr := v.backupsOf(app)
	schedules, schedulesErr := v.schedulesOf(app)
	if backupsErr != nil || schedulesErr != nil {
		c.Stays = append(c.Stays, "Any backups that it has, for as long as their schedule keeps them.")
		return
	}
	backups = slices.DeleteFunc(backups, func(b backupRow) bool { return b.State.Tone != health.Good || b.Earlier })
	if len(backups) == 0 {
		c.Effect += " It has no backup."
	} else {
		c.Stays = append(c.Stays, fmt.Sprintf("Its %s, the newest from %s. They are billed, and listed on the Tenant page.",
			count(len(backups), "backup"), ago(backups[0].State.Since)))
	}
	for _, schedule := range schedules {
		line := "Its schedule, which would back up a new application of this name."
		if schedule.Spec.Keep.Days > 0 && !schedule.Spec.Suspend {
			line += fmt.Sprintf(" It goes on deleting its backups, all but the newest %d, once they are %s old.",
				max(1, schedule.Spec.Keep.Last), count(int(schedule.Spec.Keep.Days), "day"))
		}
		c.Stays = append(c.Stays, line+" You can remove it on the Tenant page.")
	}
}

// addTenantFate names the applications and tenants in and below a tenant, the nearest first.
func (v *visit) addTenantFate(c *confirmation, tenant *appsv1.Application) {
	c.Stays = []string{"Its usage, and the provider's records of its invoices.", "The files of its backups. Only the provider can make them usable again."}
	if tenant.Status.Namespace == "" {
		c.Goes = []string{"Its namespace, with every application, volume and tenant in and below it."}
		return
	}
	queue, read := []string{tenant.Status.Namespace}, 0
	for ; read < min(len(queue), maxTenantsRead); read++ {
		line, below := v.contentsOf(queue[read])
		c.Goes, queue = append(c.Goes, line), append(queue, below...)
	}
	if rest := queue[read:]; len(rest) > 0 {
		c.Goes = append(c.Goes, "The tenants "+someOf(rest)+", with all that is in and below them.")
	}
}

// contentsOf says what a tenant's namespace holds, and returns the namespaces of the tenants in it.
func (v *visit) contentsOf(namespace string) (line string, below []string) {
	unknown := "The tenant " + namespace + ", with all that is in and below it. That cannot be listed here."
	scope, err := v.client.In(v.ctx, namespace)
	if err != nil || !scope.Pages(v.ctx, v.kinds).Applications {
		return unknown, nil
	}
	found := v.list(scope, v.kinds)
	var names []string
	for _, row := range found.Rows {
		if row.App.Status.Namespace != "" {
			below = append(below, row.App.Status.Namespace)
		} else {
			names = append(names, row.Kind.Singular+" "+row.Name)
		}
	}
	switch {
	case len(found.Failures) > 0:
		return unknown, below
	case len(found.Closed) > 0:
		return strings.TrimSpace("The tenant " + namespace + ", with all that is in and below it. Your role shows only some of that. " + form.Sentence(someOf(names))), below
	case len(names) == 0:
		return "The tenant " + namespace + ", with any volumes. It has no applications.", below
	}
	return fmt.Sprintf("The tenant %s, with its volumes and the data of its %s: %s.", namespace, count(len(names), "application"), someOf(names)), below
}

func someOf(names []string) string {
	if len(names) <= maxNamed {
		return strings.Join(names, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(names[:maxNamed], ", "), len(names)-maxNamed)
}
