package v1alpha1

// KeptVolumeWarning is what the dry run of a deletion says of each claim that would outlive the application.
func KeptVolumeWarning(claim string) string {
	return "the volume " + claim + " would be left behind, and billed until it is deleted"
}
