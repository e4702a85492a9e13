package v1alpha1

// KeptUnknownWarning is what the dry run of a deletion says if it cannot tell what would outlive the application.
const KeptUnknownWarning = "which of its volumes and load balancers would be left behind cannot be told right now"

// KeptWarning is what the dry run of a deletion says of each PersistentVolumeClaim and Service that would outlive the application.
func KeptWarning(kind, name string) string {
	return kind + " " + name + " would be left behind, and billed until it is deleted"
}
