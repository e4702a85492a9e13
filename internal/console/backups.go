package console

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"github.com/dustin/go-humanize"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/rand"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
)

type backupRow struct {
	*chandlerv1.ApplicationBackup
	// Service is nil if the backup's kind is no longer served.
	Service    *directory.Kind
	State      health.State
	Path, Size string
	Scheduled  bool
	// Earlier is set if it is not of the application that has the name now.
	Earlier               bool
	CanRestore, CanDelete bool
}

// isOf tells whether the backup is of this application, and not of another that has had its name.
func (b backupRow) isOf(app *appsv1.Application) bool {
	taken := b.Status.Application
	return b.Spec.ApplicationRef == referenceTo(app) && (taken == nil || taken.UID == app.UID)
}

func referenceTo(app *appsv1.Application) chandlerv1.ApplicationReference {
	return chandlerv1.ApplicationReference{Kind: app.Kind, Name: app.Name}
}

// backupRights is what the user may do to any backup of the namespace.
type backupRights struct {
	deletes bool
	// restores is by kind, and filled as it is asked.
	restores map[*directory.Kind]bool
}

func (v *visit) backupRights() backupRights {
	return backupRights{deletes: v.scope.Can(v.ctx, "delete", user.Backups, ""), restores: map[*directory.Kind]bool{nil: false}}
}

func (v *visit) backupRowOf(backup *chandlerv1.ApplicationBackup, rights backupRights) backupRow {
	kind := v.kindCalled(backup.Spec.ApplicationRef.Kind)
	if _, known := rights.restores[kind]; !known {
		rights.restores[kind] = v.scope.Can(v.ctx, "create", user.Restores, "") && v.scope.Can(v.ctx, "create", kind.Resource, "")
	}
	row := backupRow{ApplicationBackup: backup, Service: kind, State: health.OfBackup(backup), Path: v.path("backups/" + backup.Name),
		Scheduled: backup.Labels[chandlerv1.BackupPlanLabel] != "", CanDelete: rights.deletes && backup.DeletionTimestamp == nil}
	row.CanRestore = rights.restores[kind] && row.State.Tone == health.Good && backup.Status.Application != nil
	if backup.Status.Phase.Taken() {
		row.Size = humanize.Bytes(uint64(backup.Status.Size))
	}
	return row
}

// backups returns the namespace's backups, the newest first.
func (v *visit) backups() (rows []backupRow, _ error) {
	all, err := user.All[chandlerv1.ApplicationBackup](v.ctx, v.scope, user.Backups)
	rights := v.backupRights()
	for i := range all {
		rows = append(rows, v.backupRowOf(&all[i], rights))
	}
	slices.SortStableFunc(rows, func(a, b backupRow) int { return b.State.Since.Compare(a.State.Since) })
	return rows, err
}

// backupsOf returns the backups of an application, and of those that had its name before.
func (v *visit) backupsOf(app *appsv1.Application) ([]backupRow, error) {
	rows, err := v.backups()
	rows = slices.DeleteFunc(rows, func(b backupRow) bool { return b.Spec.ApplicationRef != referenceTo(app) })
	for i := range rows {
		rows[i].Earlier = !rows[i].isOf(app)
	}
	return rows, err
}

// backupOfPath reads the backup that the path names.
func (v *visit) backupOfPath() (backupRow, error) {
	backup, err := user.One[chandlerv1.ApplicationBackup](v.ctx, v.scope, user.Backups, v.name)
	if err != nil {
		return backupRow{}, err
	}
	return v.backupRowOf(backup, v.backupRights()), nil
}

// pageOf returns the page that lists a backup.
func (v *visit) pageOf(backup backupRow) string {
	if app := v.applicationAt(backup.Spec.ApplicationRef); app != nil && backup.isOf(app) {
		return v.appPath(backup.Service, app.Name) + "/backups"
	}
	return v.path("tenant")
}

// applicationAt returns nil if there is none to be read.
func (v *visit) applicationAt(ref chandlerv1.ApplicationReference) *appsv1.Application {
	kind := v.kindCalled(ref.Kind)
	if kind == nil {
		return nil
	}
	_, app, _ := v.scope.Get(v.ctx, kind, ref.Name)
	return app
}

type backupsPage struct {
	applicationHead
	Backups   section[backupRow]
	Schedules section[scheduleRow]
	// Suffix tells the backup that this page would ask for from all others. It is empty if the user can ask for none.
	Suffix      string
	CanSchedule bool
}

func (v *visit) showBackups() error {
	_, head, err := v.openApplication("backups")
	switch {
	case err != nil:
		return err
	case !v.kind.HasBackups:
		return &refusal{http.StatusNotFound, "This service has no backups", "Its definition does not say how to take them."}
	case !head.HasBackups:
		return v.cannot("see backups")
	}
	data := backupsPage{applicationHead: head}
	data.Backups.set(v.backupsOf(head.App))
	data.Schedules.set(v.schedulesOf(head.App))
	data.Restores = slices.DeleteFunc(data.Restores, func(r restoreRow) bool {
		return r.TargetPath != head.Path && !slices.ContainsFunc(data.Backups.Items, func(b backupRow) bool { return b.Name == r.Spec.BackupRef.Name })
	})
	if head.App.DeletionTimestamp == nil {
		data.CanSchedule = v.scope.Can(v.ctx, "create", user.BackupPlans, "")
		if !head.App.IsPaused() && v.scope.Can(v.ctx, "create", user.Backups, "") {
			data.Suffix = newSuffix()
		}
	}
	return v.render(http.StatusOK, "backups", "Backups of "+v.name, data)
}

// newSuffix goes into a form, and from there into the name of what the form makes. So a form that is sent twice makes one.
func newSuffix() string { return rand.String(5) }

// backUp names the backup after the day, since the two halves of a double click can fall in different minutes.
func (v *visit) backUp() error {
	_, app, err := v.scope.Get(v.ctx, v.kind, v.name)
	if err != nil {
		return err
	}
	backup := &chandlerv1.ApplicationBackup{
		TypeMeta:   metav1.TypeMeta{APIVersion: chandlerv1.GroupVersion.String(), Kind: "ApplicationBackup"},
		ObjectMeta: metav1.ObjectMeta{Name: fmt.Sprintf("%s-%s-%s", v.name, time.Now().UTC().Format("20060102"), v.r.PostForm.Get("suffix"))},
		Spec:       chandlerv1.ApplicationBackupSpec{ApplicationRef: referenceTo(app)},
	}
	if err := v.scope.Put(v.ctx, user.Backups, backup); err != nil && !apierrors.IsAlreadyExists(err) {
		return err
	}
	return v.redirect(v.appPath(v.kind, v.name) + "/backups")
}

func (v *visit) deleteBackup() error {
	backup, err := v.backupOfPath()
	if v.submitted() && (apierrors.IsNotFound(err) || (err == nil && backup.DeletionTimestamp != nil)) { // as after a double click
		return v.redirect(v.path("tenant"))
	} else if err != nil {
		return err
	}
	if !backup.CanDelete {
		return v.cannot("delete this backup")
	}
	ref, page := backup.Spec.ApplicationRef, v.pageOf(backup)
	c := confirmation{
		Kind: backup.Service, Question: "Delete this backup of " + ref.Name + "?", Subject: backup.Name + ", from " + ago(backup.State.Since),
		Effect: "Its copy of the data is deleted. This cannot be undone.", Button: "Delete backup", Back: page, Next: page, UID: backup.UID,
	}
	if backup.Status.Phase.Taken() {
		c.Name = ref.Name
	}
	if backup.State.Tone == health.Good && v.isOnlyGoodBackup(backup) {
		c.Warnings = []string{"It is the only good backup of " + ref.Name + "."}
	}
	return v.confirm(c, func() error { return v.scope.Delete(v.ctx, user.Backups, backup.Name, backup.UID, false) })
}

func (v *visit) isOnlyGoodBackup(backup backupRow) bool {
	all, err := v.backups()
	return err == nil && backup.Status.Application != nil && !slices.ContainsFunc(all, func(other backupRow) bool {
		taken := other.Status.Application
		return other.UID != backup.UID && other.State.Tone == health.Good && taken != nil && taken.UID == backup.Status.Application.UID
	})
}
