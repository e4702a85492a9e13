package access

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller/controllerutil"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
	"github.com/chandler-io/chandler/internal/controller/grant"
)

// releaseIndex finds monitors by the name of their HelmRelease.
const releaseIndex = "release"

// releaseOfMonitor returns the name of the HelmRelease that a monitor reports to, if any.
func releaseOfMonitor(monitor client.Object) string { return usage.ReleaseOfMonitor(monitor) }

// Monitors returns a release's monitors, whether they come from its chart or its definition. c reads from the
// cluster that Setup was given.
func Monitors(ctx context.Context, c client.Reader, hr *helmv2.HelmRelease) ([]cozyv1.WorkloadMonitor, error) {
	var list cozyv1.WorkloadMonitorList
	err := c.List(ctx, &list, client.InNamespace(hr.Namespace), client.MatchingFields{releaseIndex: hr.Name})
	return list.Items, err
}

// syncMonitors makes the monitors that the definition asks for and deletes those it no longer does. It
// returns all of the application's monitors afterwards, sorted by name.
func (r *reconciler) syncMonitors(ctx context.Context, app application, current []cozyv1.WorkloadMonitor) (monitors []cozyv1.WorkloadMonitor, errs error) {
	for i, template := range app.definition.Spec.Workloads {
		monitor, err := r.syncMonitor(ctx, app, template, r.monitorName(ctx, app, i))
		if errs = errors.Join(errs, err); monitor != nil {
			monitors = append(monitors, *monitor)
		}
	}
	for _, monitor := range current {
		switch {
		case slices.ContainsFunc(monitors, func(m cozyv1.WorkloadMonitor) bool { return m.Name == monitor.Name }):
		case generatedFor(&monitor, app) && errs == nil:
			errs = client.IgnoreNotFound(r.client.Delete(ctx, &monitor, client.Preconditions{UID: &monitor.UID}))
		default:
			monitors = append(monitors, monitor)
		}
	}
	slices.SortFunc(monitors, func(a, b cozyv1.WorkloadMonitor) int { return strings.Compare(a.Name, b.Name) })
	return monitors, errs
}

// generatedFor goes by the owner's name, so that a release takes up the monitors of one it replaces.
// A restore strips the owner, and then the labels tell.
func generatedFor(monitor *cozyv1.WorkloadMonitor, app application) bool {
	owner := metav1.GetControllerOf(monitor)
	if owner == nil {
		subject := app.subject()
		return grant.Ours(monitor) && monitor.Labels[appsv1.KindLabel] == subject.Kind && monitor.Labels[appsv1.NameLabel] == subject.Name
	}
	return grant.Ours(monitor) && owner.Kind == helmv2.HelmReleaseKind && owner.Name == app.release.Name
}

// monitorName is the release's name and the type. A hash follows where that is taken: by an earlier
// template of the same type, or by someone else's monitor, as release a-b's type c takes release a's b-c.
func (r *reconciler) monitorName(ctx context.Context, app application, index int) string {
	templates := app.definition.Spec.Workloads
	plain := app.release.Name + "-" + templates[index].Type
	sum := sha256.Sum256(fmt.Appendf(nil, "%s/%d", app.release.Name, index))
	hashed := fmt.Sprintf("%s-%x", plain, sum[:4])

	var monitor cozyv1.WorkloadMonitor
	exists := func(name string) bool {
		return r.client.Get(ctx, client.ObjectKey{Namespace: app.release.Namespace, Name: name}, &monitor) == nil
	}
	repeated := slices.ContainsFunc(templates[:index], func(t cozyv1.WorkloadTemplate) bool { return t.Type == templates[index].Type })
	if repeated || exists(hashed) && generatedFor(&monitor, app) || exists(plain) && !generatedFor(&monitor, app) {
		return hashed
	}
	return plain
}

func (r *reconciler) syncMonitor(ctx context.Context, app application, template cozyv1.WorkloadTemplate, name string) (*cozyv1.WorkloadMonitor, error) {
	subject := app.subject()
	selector := make(map[string]string, len(template.Selector))
	for key, value := range template.Selector {
		var err error
		if selector[key], err = subject.Expand(value); err != nil {
			return nil, err
		}
	}
	meta := app.ownedMeta(name)
	monitor := &cozyv1.WorkloadMonitor{ObjectMeta: metav1.ObjectMeta{Namespace: meta.Namespace, Name: name}}
	_, err := controllerutil.CreateOrPatch(ctx, r.client, monitor, func() error {
		if monitor.UID != "" && !generatedFor(monitor, app) {
			return errors.New("the name is taken")
		}
		grant.Mark(&monitor.ObjectMeta, meta)
		monitor.Spec = cozyv1.WorkloadMonitorSpec{
			Kind: strings.ToLower(subject.Kind), Type: template.Type, Selector: selector,
			MinReplicas: template.MinReplicas, Version: app.release.Status.LastAttemptedRevision,
		}
		return nil
	})
	// The monitor in the way may be another release's, whose events do not lead here, so that needs a retry.
	if apierrors.IsAlreadyExists(err) || grant.Settled(err) != nil {
		return nil, fmt.Errorf("writing WorkloadMonitor %s: %w", name, err)
	}
	return monitor, nil
}
