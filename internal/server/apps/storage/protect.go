package storage

import (
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apiserver/pkg/warning"
	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/release"
)

// markTimeout bounds the marking of namespaces after a write.
const markTimeout = 10 * time.Second

// checkDeletable refuses the deletion of an application that is protected, or whose chart has made a namespace
// with such an application in or below it, as a Tenant's has. It also refuses one that would undo a suspension.
func (b *Backend) checkDeletable(ctx context.Context, app *unstructured.Unstructured) error {
	scope := b.scope(app.GetNamespace(), app.GetName())
	record := b.cached(scope)
	if record == nil || record.Release.ResourceVersion != app.GetResourceVersion() {
		var err error
		if record, err = b.live(ctx, scope, ""); record == nil {
			return err
		}
	}
	if release.IsProtected(record.Release) {
		return apierrors.NewForbidden(b.groupResource(), app.GetName(), errors.New(`it is protected; set "protected" to false first`))
	}
	holder, err := b.namespaces.HolderBelow(ctx, release.HelmName(record.Release))
	switch {
	case err != nil:
		return apierrors.NewServiceUnavailable("cannot tell whether it holds a protected application: " + err.Error())
	case holder != "":
		return apierrors.NewForbidden(b.groupResource(), app.GetName(), fmt.Errorf(`it holds %s, which is protected; set "protected" to false there first`, holder))
	}
	return b.tenants.CheckDelete(ctx, b.Kind(), app.GetName(), record.Release)
}

// markNamespaces follows a change of "protected", so that the change holds in full once it is acknowledged.
func (b *Backend) markNamespaces(ctx context.Context, hr *helmv2.HelmRelease) {
	marking, cancel := context.WithTimeout(context.WithoutCancel(ctx), markTimeout)
	defer cancel()
	if err := b.namespaces.Sync(marking, append(b.namespaces.MadeBy(release.HelmName(hr)), hr.Namespace)...); err != nil {
		klog.ErrorS(err, "Cannot mark the namespaces above a protected application; the controller will")
		warning.AddWarning(ctx, "", `the change of "protected" has yet to reach the namespaces above; it will shortly`)
	}
}
