package tenancy

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"

	"github.com/chandler-io/chandler/internal/release/cause"
)

const (
	// OwnQuota is the ResourceQuota in which a tenant's chart puts spec.quota.
	OwnQuota = "tenant"
	// ShareQuota is the ResourceQuota that the controller keeps in each namespace at and below a reseller.
	ShareQuota = "tenant-share"
	// ShareAnnotation on such a namespace records Tenant.Held. It outlasts the namespace's ResourceQuotas.
	ShareAnnotation = "chandler.io/share"
	// ResellerBinding is the RoleBinding by which a reseller's admins may write tenants.
	ResellerBinding = "chandler-tenant-reseller"

	shareFormat = 1
)

// Share is a tenant's part of a reseller's quota.
type Share struct {
	// Held is what it takes from its parent. It is nil for a tenant that is not let in.
	Held Quota
	// Own is the limit of its own namespace: what it may have, less what its children hold.
	Own Quota
	// Barred is set if it may start nothing at all.
	Barred bool
	// Problem says why that is not what its spec asks for.
	Problem cause.Cause
}

// Hard returns the limits of ShareQuota.
func (s Share) Hard() corev1.ResourceList {
	hard := s.Own.List()
	if s.Barred {
		hard[corev1.ResourcePods] = Count(0) // a pod can request nothing
	}
	return hard
}

type storedShare struct {
	Format int   `json:"format"`
	Held   Quota `json:"held"`
}

// EncodeShare returns the value for ShareAnnotation.
func EncodeShare(held Quota) string {
	encoded, _ := json.Marshal(storedShare{Format: shareFormat, Held: held}) // quantities always encode
	return string(encoded)
}

// readShare takes a record that it cannot read for none. The tenant then keeps what it uses, and asks anew for the rest.
func readShare(namespace *corev1.Namespace) Quota {
	var stored storedShare
	if json.Unmarshal([]byte(namespace.Annotations[ShareAnnotation]), &stored) != nil || stored.Format != shareFormat {
		return nil
	}
	return stored.Held
}
