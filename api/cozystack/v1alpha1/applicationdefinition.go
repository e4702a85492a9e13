package v1alpha1

import (
	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"github.com/fluxcd/pkg/apis/kustomize"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// Annotations that an ApplicationDefinition may carry.
const (
	// InstallTimeoutAnnotation is how long Helm may take to install, and to upgrade unless that is set apart.
	InstallTimeoutAnnotation = "release.cozystack.io/helm-install-timeout"
	// UpgradeTimeoutAnnotation is how long Helm may take to upgrade.
	UpgradeTimeoutAnnotation = "release.cozystack.io/helm-upgrade-timeout"
	// DisableWaitAnnotation says who waits for a chart's objects. When "true" nobody does, and only monitors
	// decide whether an application is ready. When "false" Flux does. Without it Chandler does, if the chart allows.
	DisableWaitAnnotation = "release.cozystack.io/helm-install-disable-wait"
	// UninstallWaitAnnotation, when "false", ends a deletion without waiting for the chart's objects to be gone.
	UninstallWaitAnnotation = "chandler.io/uninstall-wait"
	// KeepWhileUsedAnnotation, when "true", refuses the deletion of an application that a monitor names with UsesLabelPrefix.
	KeepWhileUsedAnnotation = "chandler.io/keep-while-used"
	// TenantsAnnotation, when "true", says that each application of the kind is a tenant: its chart makes a tenant's
	// namespace, and its spec has the fields of the catalog's Tenant.
	TenantsAnnotation = "chandler.io/tenants"
	// SwitchChartAnnotation acknowledges that existing releases may move to another chart. Its value
	// names that chart, as the RolledOut condition spells it.
	SwitchChartAnnotation = "chandler.io/switch-chart-to"
	// RolloutAnnotation, when RolloutPaused, leaves existing releases as they are until they are edited.
	RolloutAnnotation = "chandler.io/rollout"
	RolloutPaused     = "paused"
	// ToleratedFailuresAnnotation lets a halted rollout go on. "7/2" leaves two failures out of the count
	// while the accepted generation is 7.
	ToleratedFailuresAnnotation = "chandler.io/tolerated-failures"
	// ManagedByAnnotation marks a definition that the controller keeps in step with the catalog or with
	// a config file. Removing it makes the definition the administrator's own.
	ManagedByAnnotation = "chandler.io/managed-by"
)

// InstallerServiceAccount is the namespace-bound account that charts install with by default.
const InstallerServiceAccount = "chandler-installer"

// ApplicationDefinition turns a Helm chart into a kind of the Kubernetes API.
//
// +kubebuilder:object:root=true
// +kubebuilder:resource:scope=Cluster,shortName=appdef
// +kubebuilder:subresource:status
// +kubebuilder:printcolumn:name="Kind",type=string,JSONPath=".spec.application.kind"
// +kubebuilder:printcolumn:name="Established",type=string,JSONPath=".status.conditions[?(@.type=='Established')].status"
// +kubebuilder:printcolumn:name="Accepted",type=string,JSONPath=".status.conditions[?(@.type=='Accepted')].status"
// +kubebuilder:printcolumn:name="Releases",type=integer,JSONPath=".status.rollout.total"
// +kubebuilder:printcolumn:name="Updated",type=integer,JSONPath=".status.rollout.updated"
// +kubebuilder:printcolumn:name="Age",type=date,JSONPath=".metadata.creationTimestamp"
// +kubebuilder:printcolumn:name="Failed",type=integer,JSONPath=".status.rollout.failed"
// +kubebuilder:printcolumn:name="Preview",type=boolean,JSONPath=".spec.preview",priority=1
type ApplicationDefinition struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitempty"`

	Spec ApplicationDefinitionSpec `json:"spec"`
	// +optional
	Status ApplicationDefinitionStatus `json:"status,omitzero"`
}

// ApplicationDefinitionList is a list of ApplicationDefinitions.
//
// +kubebuilder:object:root=true
type ApplicationDefinitionList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitempty"`
	Items           []ApplicationDefinition `json:"items"`
}

func init() { kinds = append(kinds, &ApplicationDefinition{}, &ApplicationDefinitionList{}) }

// ApplicationDefinitionSpec describes a kind, the releases behind it, and what its users may see.
type ApplicationDefinitionSpec struct {
	// Application is the kind as the API shows it.
	Application Application `json:"application"`
	// Release is how an application becomes a HelmRelease.
	Release Release `json:"release"`
	// Preview marks a kind that has never been run on its real program. That is said wherever it is offered.
	// +optional
	Preview bool `json:"preview,omitempty"`
	// Requires lists the APIs that the chart needs. An order that needs one which the cluster lacks is refused.
	// +optional
	// +kubebuilder:validation:MaxItems=16
	Requires []Requirement `json:"requires,omitempty"`
	// OfferedTo selects the namespaces that may order the kind. The default is all. What exists elsewhere stays editable.
	// +optional
	OfferedTo *metav1.LabelSelector `json:"offeredTo,omitempty"`
	// Reserves says what an application will hold, so that one which cannot run is refused.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	Reserves []Reservation `json:"reserves,omitempty"`
	// Plan is a CEL expression that gives the name of an application's plan, or "" for none. A plan has a fixed monthly
	// price, which covers the application's pods, volumes and load balancers.
	// +optional
	Plan string `json:"plan,omitempty"`
	// Operations are how applications restart, rotate their passwords, pause and are backed up.
	// +optional
	Operations Operations `json:"operations,omitzero"`
	// Rollout is how a change of this definition reaches existing applications.
	// +optional
	Rollout *RolloutPolicy `json:"rollout,omitempty"`
	// Workloads gives monitors to a chart that ships none.
	// +optional
	Workloads []WorkloadTemplate `json:"workloads,omitempty"`
	// Secrets chooses which of a release's Secrets its users may read.
	// +optional
	Secrets Exposure `json:"secrets,omitzero"`
	// Services chooses which of a release's Services its users may read.
	// +optional
	Services Exposure `json:"services,omitzero"`
	// Ingresses chooses which of a release's Ingresses its users may read.
	// +optional
	Ingresses Exposure `json:"ingresses,omitzero"`
	// Dashboard is how consoles present the kind.
	// +optional
	Dashboard *Dashboard `json:"dashboard,omitempty"`
}

// Application holds the names, schemas and versions of a kind.
type Application struct {
	// Kind is the name of the kind, such as Postgres.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Kind string `json:"kind"`
	// Singular defaults to the kind in lower case.
	// +optional
	Singular string `json:"singular,omitempty"`
	// Plural is the name of the resource in URLs and RBAC rules.
	// +kubebuilder:validation:MaxLength=63
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Plural string `json:"plural"`
	// ShortNames are abbreviations for kubectl.
	// +optional
	ShortNames []string `json:"shortNames,omitempty"`
	// NameRule is a CEL condition on an application's name, which it sees as self.
	// +optional
	NameRule *chandlerv1.Check `json:"nameRule,omitempty"`
	// PlatformOnly keeps the kind out of the tenant admin and installer roles.
	// +optional
	PlatformOnly bool `json:"platformOnly,omitempty"`
	// OpenAPISchema is the schema of spec, as JSON text, for a kind with the one version v1alpha1.
	// With neither this nor versions, any spec is accepted.
	// +optional
	OpenAPISchema string `json:"openAPISchema,omitempty"`
	// Versions takes the place of openAPISchema.
	// +optional
	Versions []Version `json:"versions,omitempty"`
	// Conversion is how objects pass between versions. Without it only apiVersion changes.
	// +optional
	Conversion *Conversion `json:"conversion,omitempty"`
}

// Version is one API version of a kind.
type Version struct {
	Name string `json:"name"`
	// Served makes the version available to clients.
	// +optional
	Served bool `json:"served"`
	// Storage marks the one version whose spec is the chart's values.
	// +optional
	Storage bool `json:"storage"`
	// Deprecated sends a warning to clients that use the version.
	// +optional
	Deprecated bool `json:"deprecated,omitempty"`
	// DeprecationWarning replaces the default warning.
	// +optional
	DeprecationWarning *string `json:"deprecationWarning,omitempty"`
	// Schema is the OpenAPI v3 schema of spec. Without it any spec is accepted.
	// +optional
	Schema *apiextensionsv1.JSON `json:"schema,omitempty"`
	// AdditionalPrinterColumns follow the default columns in kubectl's tables.
	// +optional
	AdditionalPrinterColumns []apiextensionsv1.CustomResourceColumnDefinition `json:"additionalPrinterColumns,omitempty"`
	// SelectableFields may be used in field selectors.
	// +optional
	SelectableFields []apiextensionsv1.SelectableField `json:"selectableFields,omitempty"`
	// Scale enables the scale subresource.
	// +optional
	Scale *Scale `json:"scale,omitempty"`
}

// Scale configures the scale subresource.
type Scale struct {
	// SpecReplicasPath is the JSON path of the replica count, such as .spec.replicas.
	SpecReplicasPath string `json:"specReplicasPath"`
}

// Conversion holds either rules or a webhook.
type Conversion struct {
	// Rules run inside the API server.
	// +optional
	Rules []chandlerv1.ConversionRule `json:"rules,omitempty"`
	// Webhook is an external ConversionReview endpoint, as in a CRD.
	// +optional
	Webhook *apiextensionsv1.WebhookConversion `json:"webhook,omitempty"`
}

// Release holds the settings of the HelmReleases behind a kind.
type Release struct {
	// Prefix goes before an application's name to make the name of its release.
	// +optional
	// +kubebuilder:validation:MaxLength=52
	// +kubebuilder:default=""
	// +kubebuilder:validation:XValidation:rule="self == oldSelf",message="is immutable"
	Prefix string `json:"prefix"`
	// Labels are put on each release.
	// +optional
	Labels map[string]string `json:"labels,omitempty"`
	// ChartRef refers to a Flux source that is itself a chart.
	// +optional
	ChartRef *helmv2.CrossNamespaceSourceReference `json:"chartRef,omitempty"`
	// Chart names a chart in a repository, in place of chartRef.
	// +optional
	Chart *Chart `json:"chart,omitempty"`
	// Values are fixed by the platform. Applications neither show nor set them.
	// +optional
	Values *apiextensionsv1.JSON `json:"values,omitempty"`
	// ValuesFrom are defaults, from the application's namespace, that its spec overrides.
	// +optional
	ValuesFrom []helmv2.ValuesReference `json:"valuesFrom,omitempty"`
	// ServiceAccountName is the account that installs the chart. The default is chandler-installer,
	// which is bound to its namespace; the empty string is Flux's own identity.
	// +optional
	ServiceAccountName *string `json:"serviceAccountName,omitempty"`
	// KeepFields are the values, such as persistence.keep, that decide what the chart keeps when it is
	// uninstalled. An application is not deleted while an edit of one has yet to reach Helm.
	// +optional
	// +kubebuilder:validation:MaxItems=32
	// +kubebuilder:validation:items:MaxLength=256
	// +kubebuilder:validation:items:Pattern=`^[^.]+(\.[^.]+)*$`
	KeepFields []string `json:"keepFields,omitempty"`
	// WaitStrategy is how Flux waits for the chart's objects.
	// +optional
	// +kubebuilder:validation:Enum=poller;legacy
	WaitStrategy string `json:"waitStrategy,omitempty"`
	// HealthCheckExprs tell Flux when the chart's custom resources are healthy.
	// +optional
	HealthCheckExprs []kustomize.CustomHealthCheck `json:"healthCheckExprs,omitempty"`
}

// Chart names a chart in a Flux source.
type Chart struct {
	Name string `json:"name"`
	// Version is a version or a semver range. The default is the newest.
	// +optional
	Version string `json:"version,omitempty"`
	// AllowedVersions is a semver range that bounds the appVersion of applications.
	// +optional
	// +kubebuilder:validation:MaxLength=1024
	AllowedVersions string                               `json:"allowedVersions,omitempty"`
	SourceRef       helmv2.CrossNamespaceObjectReference `json:"sourceRef"`
}

// WorkloadTemplate becomes one WorkloadMonitor for each application.
type WorkloadTemplate struct {
	// Type is the role of the selected objects, such as primary.
	Type string `json:"type"`
	// MinReplicas is how many pods must be ready for the monitor to be operational.
	// +optional
	// +kubebuilder:validation:Minimum=0
	MinReplicas *int32 `json:"minReplicas,omitempty"`
	// Selector holds labels. Its values are Go templates over .name, .namespace, .kind and .release.
	Selector map[string]string `json:"selector"`
}

// Exposure selects the objects that match an include and no exclude.
type Exposure struct {
	// +optional
	Include []ResourceSelector `json:"include,omitempty"`
	// +optional
	Exclude []ResourceSelector `json:"exclude,omitempty"`
}

// ResourceSelector matches objects by labels and by name. Names and label values are Go templates
// over .name, .namespace, .kind and .release.
type ResourceSelector struct {
	metav1.LabelSelector `json:",inline"`
	// +optional
	ResourceNames []string `json:"resourceNames,omitempty"`
}

// Dashboard is how consoles present a kind.
type Dashboard struct {
	// Singular is the display name of one application.
	Singular string `json:"singular,omitempty"`
	// Plural is the display name of several.
	Plural string `json:"plural,omitempty"`
	// Name is the fixed name of a kind that exists once in a namespace.
	Name             string `json:"name,omitempty"`
	SingularResource bool   `json:"singularResource,omitempty"`
	// Weight orders kinds within a category, lowest first.
	Weight      int32  `json:"weight,omitempty"`
	Description string `json:"description,omitempty"`
	// Icon is a base64-encoded SVG image.
	Icon     string   `json:"icon,omitempty"`
	Category string   `json:"category,omitempty"`
	Tags     []string `json:"tags,omitempty"`
	Tabs     []string `json:"tabs,omitempty"`
	// KeysOrder lists the paths of the fields that a form shows first.
	KeysOrder [][]string `json:"keysOrder,omitempty"`
	Module    bool       `json:"module,omitempty"`
	// Connect is how users reach an application from their own machine.
	// +optional
	Connect *Connect `json:"connect,omitempty"`
}

// Connect is shown to users as it is written, for them to paste into a shell. Chandler never runs it.
type Connect struct {
	// Forward is the [LOCAL:]PORT of "chandler port-forward".
	// +kubebuilder:validation:Pattern=`^([0-9]{1,5}:)?[a-z0-9][-a-z0-9]{0,14}$`
	Forward string `json:"forward"`
	// Command starts a client on that local port. It has the variables of "chandler credentials -o env".
	// +kubebuilder:validation:MaxLength=1024
	Command string `json:"command"`
}
