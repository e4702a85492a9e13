package render

import (
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/define/schema"
)

// clusterKinds are the built-in kinds that belong to no namespace, less those whose names start with Cluster.
var clusterKinds = []string{
	"APIService", "CSIDriver", "CSINode", "CertificateSigningRequest", "CustomResourceDefinition", "DeviceClass",
	"FlowSchema", "GatewayClass", "IngressClass", "MutatingAdmissionPolicy", "MutatingAdmissionPolicyBinding",
	"MutatingWebhookConfiguration", "Namespace", "Node", "PersistentVolume", "PodSecurityPolicy", "PriorityClass",
	"PriorityLevelConfiguration", "RuntimeClass", "ServiceCIDR", "StorageClass", "ValidatingAdmissionPolicy",
	"ValidatingAdmissionPolicyBinding", "ValidatingWebhookConfiguration", "VolumeAttributesClass", "VolumeSnapshotClass",
}

// installerGroups are the API groups whose namespaced kinds the installer account may write.
var installerGroups = []string{
	"", "apps", "autoscaling", "batch", "coordination.k8s.io", "networking.k8s.io", "policy", "rbac.authorization.k8s.io",
	"cozystack.io", "apps.cozystack.io",
}

// installerKinds are those that it may write in further groups.
var installerKinds = []metav1.GroupKind{
	{Group: "postgresql.cnpg.io", Kind: "Cluster"},
	{Group: "kafka.strimzi.io", Kind: "Kafka"},
	{Group: "kafka.strimzi.io", Kind: "KafkaNodePool"},
	{Group: "kafka.strimzi.io", Kind: "KafkaTopic"},
	{Group: "kafka.strimzi.io", Kind: "KafkaUser"},
	{Group: "cdi.kubevirt.io", Kind: "DataVolume"},
	{Group: "kubevirt.io", Kind: "VirtualMachine"},
}

const confined = "the installer account is confined to the application's namespace, so the install will fail. " +
	"Switch these off with --set, or give the definition a release.serviceAccountName that may create them"

// checkReach warns of what a namespace-bound account cannot install, or two applications cannot share.
func (p *Proposal) checkReach(seen observation) {
	for _, o := range seen.objects {
		subject := o.GetKind()
		stable := has(seen.again, o)
		if stable {
			subject = o.ID()
		}
		group := o.GroupVersionKind().Group
		switch {
		case clusterScoped(o):
			p.note(schema.Warning, subject, "cluster-scoped: %s", confined)
		case elsewhere(o):
			p.note(schema.Warning, subject, "in another namespace: %s", confined)
		case !slices.Contains(installerGroups, group) && !slices.Contains(installerKinds, metav1.GroupKind{Group: group, Kind: o.GetKind()}):
			p.note(schema.Warning, subject, "the installer account needs rights on %s: grant them in a ClusterRole labelled chandler.io/aggregate-to-installer=true", group)
		case stable && o.GetName() != "" && !namesApplication(o.GetName()):
			p.note(schema.Warning, subject, "the name is the same for every application, so a namespace can hold only one")
		}
		if needs := hostAccess(o); needs != "" {
			p.note(schema.Warning, subject, "its pods reach beyond the namespace into their node, through %s", needs)
		}
	}
}

func clusterScoped(o Object) bool {
	// By convention ClusterRole and ClusterIssuer have no namespace, whereas a database's Cluster has one.
	rest, prefixed := strings.CutPrefix(o.GetKind(), "Cluster")
	return prefixed && rest != "" || slices.Contains(clusterKinds, o.GetKind())
}

func elsewhere(o Object) bool { return o.GetNamespace() != "" && o.GetNamespace() != namespaceTemplate }

// hostAccess names the settings of an object's pods that open their node to them.
func hostAccess(o Object) string {
	spec := o.Pod().Value("spec")
	settings := []string{"hostIPC", "hostNetwork", "hostPID", "hostPath", "hostPort", "privileged"}
	return strings.Join(slices.DeleteFunc(settings, func(key string) bool { return !switchesOn(spec, key) }), ", ")
}

func switchesOn(v any, key string) bool {
	switch v := v.(type) {
	case []any:
		return slices.ContainsFunc(v, func(item any) bool { return switchesOn(item, key) })
	case map[string]any:
		for name, inner := range v {
			if name == key && inner != nil && inner != false && inner != 0.0 || switchesOn(inner, key) {
				return true
			}
		}
	}
	return false
}
