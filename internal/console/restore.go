package console

import (
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/user"
	"github.com/chandler-io/chandler/internal/values"
)

type restoreRow struct {
	*chandlerv1.ApplicationRestore
	State health.State
	// TargetPath is that of the application that gets the data. It is empty if its kind is no longer served.
	Path, TargetPath string
}

func (v *visit) restoreRowOf(restore *chandlerv1.ApplicationRestore) restoreRow {
	row := restoreRow{ApplicationRestore: restore, State: health.OfRestore(restore), Path: v.path("restores/" + restore.Name)}
	if kind := v.kindCalled(restore.Spec.ApplicationRef.Kind); kind != nil {
		row.TargetPath = v.appPath(kind, restore.Spec.ApplicationRef.Name)
	}
	return row
}

// restores returns the namespace's restores, the newest first.
func (v *visit) restores() (rows []restoreRow, _ error) {
	all, err := user.All[chandlerv1.ApplicationRestore](v.ctx, v.scope, user.Restores)
	for i := range all {
		rows = append(rows, v.restoreRowOf(&all[i]))
	}
	slices.SortStableFunc(rows, func(a, b restoreRow) int { return b.State.Since.Compare(a.State.Since) })
	return rows, err
}

type restoreForm struct {
	Backup backupRow
	// Name is that of the new application, and Price what it would cost in a month.
	Name, Price           string
	Suffix, Back, Problem string
}

func (v *visit) restoreBackup() error {
	backup, err := v.backupOfPath()
	switch {
	case err != nil:
		return err
	case backup.State.Tone != health.Good:
		return &refusal{http.StatusConflict, "This backup cannot be restored", form.Sentence("it is " + strings.ToLower(backup.State.Label) + ". " + form.Sentence(backup.State.Detail))}
	case backup.Service == nil:
		return &refusal{http.StatusConflict, "This backup cannot be restored", "The catalog no longer has its service. Ask your provider."}
	case !backup.CanRestore:
		return v.cannot("restore this backup")
	}
	f := restoreForm{Backup: backup, Name: backup.Spec.ApplicationRef.Name, Suffix: newSuffix(), Back: v.pageOf(backup)}
	if v.applicationAt(backup.Spec.ApplicationRef) != nil {
		f.Name += "-restored"
	}
	status := http.StatusOK
	if v.submitted() {
		f.Name, f.Suffix = strings.TrimSpace(v.r.PostForm.Get("name")), v.r.PostForm.Get("suffix")
		name, err := v.startRestore(f)
		if err == nil {
			return v.redirect(v.path("restores/" + name))
		}
		status, f.Problem = statusOf(err), v.restoreProblem(err)
	}
	f.Price = v.monthlyPrice(v.restoredManifest(backup, "x"+newSuffix())) // a name that is taken would be priced as an edit
	return v.render(status, "restore", "Restore "+backup.Name, f)
}

// restoredManifest returns the application that a restore would make.
func (v *visit) restoredManifest(backup backupRow, name string) *unstructured.Unstructured {
	taken := backup.Status.Application
	manifest := values.Tree{
		"apiVersion": backup.Service.Resource.Group + "/" + taken.Version, "kind": backup.Service.Kind,
		"metadata": values.Tree{"namespace": v.scope.Namespace, "name": name},
	}
	manifest["spec"], _ = values.Parse(taken.Spec) // the backup controller has written it
	if taken.AppVersion != "" {
		manifest["appVersion"] = taken.AppVersion
	}
	return &unstructured.Unstructured{Object: manifest}
}

// startRestore tries the order first, so that a bad name or a full quota shows in the form. It never overwrites.
func (v *visit) startRestore(f restoreForm) (name string, err error) {
	restore := &chandlerv1.ApplicationRestore{
		TypeMeta:   metav1.TypeMeta{APIVersion: chandlerv1.GroupVersion.String(), Kind: "ApplicationRestore"},
		ObjectMeta: metav1.ObjectMeta{Name: f.Name + "-" + f.Suffix},
		Spec: chandlerv1.ApplicationRestoreSpec{
			BackupRef:      chandlerv1.BackupReference{Name: f.Backup.Name},
			ApplicationRef: chandlerv1.ApplicationReference{Kind: f.Backup.Service.Kind, Name: f.Name},
		},
	}
	inItsVersion := *f.Backup.Service
	inItsVersion.Resource.Version = f.Backup.Status.Application.Version
	_, err = v.scope.Write(v.ctx, &inItsVersion, v.restoredManifest(f.Backup, f.Name), true)
	if err == nil {
		err = v.scope.Put(v.ctx, user.Restores, restore)
	}
	if err != nil { // the first half of a double click may have started it
		if first, _ := user.One[chandlerv1.ApplicationRestore](v.ctx, v.scope, user.Restores, restore.Name); first.Spec == restore.Spec {
			err = nil
		}
	}
	return restore.Name, err
}

func (v *visit) restoreProblem(err error) string {
	problems := problemsOf(err)
	switch {
	case apierrors.IsAlreadyExists(err):
		return "An application has this name. Choose another: a restore from here never replaces data."
	case apierrors.IsNotFound(err):
		return "The backup has its settings in a version that this service no longer has. Ask your provider."
	case len(problems) == 0:
		why := v.explain(err)
		return why.Title + ". " + why.Text
	}
	problem := problems[0]
	if problem.Path == "metadata.name" {
		return problem.Message
	}
	return "The backup's settings are refused. " + strings.TrimPrefix(problem.Path+": ", ": ") + problem.Message
}

type restorePage struct {
	restoreRow
	Steps []health.State
}

func (v *visit) showRestore() error {
	restore, err := user.One[chandlerv1.ApplicationRestore](v.ctx, v.scope, user.Restores, v.name)
	if err != nil {
		return err
	}
	data := restorePage{restoreRow: v.restoreRowOf(restore), Steps: health.RestoreSteps(restore.Status.Phase)}
	return v.render(http.StatusOK, "restoring", "Restore to "+restore.Spec.ApplicationRef.Name, data)
}
