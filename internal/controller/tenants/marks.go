package tenants

import (
	"context"
	"encoding/json"
	"errors"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/tenancy"
)

// marks is a merge patch of a namespace's metadata. A nil value removes its key.
type marks struct {
	UID         types.UID          `json:"uid"`
	Labels      map[string]*string `json:"labels,omitempty"`
	Annotations map[string]*string `json:"annotations,omitempty"`
}

// markNamespaces says on each namespace whether it is a reseller's, and whether it is suspended. Admission policies,
// the roles and package suspension go by that.
func (b *branch) markNamespaces(ctx context.Context) (errs error) {
	for _, t := range b.members {
		from := t.SuspendedFrom()
		if t.IsReseller() == isMarkedReseller(t) && from == t.Namespace.Labels[cozyv1.SuspendedFromLabel] {
			continue
		}
		errs = errors.Join(errs, b.mark(ctx, t, marks{Labels: map[string]*string{
			cozyv1.ResellerLabel:      valueIf(t.IsReseller(), "true"),
			cozyv1.SuspendedFromLabel: valueIf(from != "", from),
		}}))
	}
	return errs
}

func isMarkedReseller(t *tenancy.Tenant) bool {
	return t.Namespace.Labels[cozyv1.ResellerLabel] == "true"
}

func valueIf(present bool, value string) *string {
	if !present {
		return nil
	}
	return ptr.To(value)
}

// mark patches the namespace that was read, and never a later one of the same name.
func (b *branch) mark(ctx context.Context, t *tenancy.Tenant, m marks) error {
	m.UID = t.Namespace.UID
	patch, err := json.Marshal(map[string]marks{"metadata": m})
	if err != nil {
		return err
	}
	target := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: t.Name()}}
	return client.IgnoreNotFound(b.client.Patch(ctx, target, client.RawPatch(types.MergePatchType, patch)))
}
