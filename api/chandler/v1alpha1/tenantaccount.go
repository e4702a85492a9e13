package v1alpha1

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// AccountsNamespace holds the ServiceAccounts behind all TenantAccounts. In a tenant's own namespace, a chart could
	// run a pod as one.
	AccountsNamespace = "chandler-accounts"
	// MaxAccounts is how many TenantAccounts of one namespace are served, the oldest first.
	MaxAccounts = 100
)

// TenantRole is one of the roles that a tenant's people have.
//
// +kubebuilder:validation:Enum=view;use;admin
type TenantRole string

// The roles. Each includes those before it.
const (
	RoleView  TenantRole = "view"
	RoleUse   TenantRole = "use"
	RoleAdmin TenantRole = "admin"
)

// TenantAccount is an identity for a program, with one role in its tenant and in all below it. Deleting it ends its tokens.
//
// +kubebuilder:object:root=true
// +kubebuilder:subresource:status
// +kubebuilder:validation:XValidation:rule="size(self.metadata.name) <= 63",message="metadata.name may have at most 63 characters"
// +kubebuilder:printcolumn:name="Role",type=string,JSONPath=`.spec.role`
// +kubebuilder:printcolumn:name="Holder",type=string,JSONPath=`.spec.holder`
// +kubebuilder:printcolumn:name="Expires",type=string,JSONPath=`.spec.expiresAt`
// +kubebuilder:printcolumn:name="Ready",type=boolean,JSONPath=`.status.ready`
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=`.metadata.creationTimestamp`
type TenantAccount struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="cannot be changed, since tokens have been issued on it; make another account"
	Spec TenantAccountSpec `json:"spec"`
	// +optional
	Status TenantAccountStatus `json:"status,omitzero"`
}

// TenantAccountList is a list of TenantAccounts.
//
// +kubebuilder:object:root=true
type TenantAccountList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`

	Items []TenantAccount `json:"items"`
}

func init() { kinds = append(kinds, &TenantAccount{}, &TenantAccountList{}) }

// TenantAccountSpec says what an account may do, and for how long.
type TenantAccountSpec struct {
	// Role is view, use or admin.
	Role TenantRole `json:"role"`
	// ExpiresAt is when the account is deleted.
	// +kubebuilder:validation:Pattern=`^[0-9]{4}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}Z$`
	// +kubebuilder:validation:Type=string
	ExpiresAt metav1.Time `json:"expiresAt"`
	// Holder is the name of the one user who may request its tokens.
	// +kubebuilder:validation:MinLength=1
	// +kubebuilder:validation:MaxLength=1024
	Holder string `json:"holder"`
}

// TenantAccountStatus is written by the controller.
type TenantAccountStatus struct {
	// Ready is set once the account has its role, and its holder may request tokens.
	// +optional
	Ready bool `json:"ready,omitempty"`
}

// ServiceAccountName names the account's ServiceAccount in AccountsNamespace. A later account of the same name gets another.
func (a *TenantAccount) ServiceAccountName() string {
	return fmt.Sprintf("%s.%s.%.8s", a.Namespace, a.Name, a.UID)
}
