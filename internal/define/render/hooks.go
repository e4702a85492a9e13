package render

import "slices"

// PostHooks names the objects that Helm creates after an install or upgrade. One that another rendering, again,
// calls otherwise goes by its kind alone.
func PostHooks(objects, again []Object) (names []string) {
	for _, o := range objects {
		switch {
		case !isPostHook(o):
		case has(again, o) && o.GetName() != "":
			names = append(names, o.ID())
		default:
			names = append(names, o.GetKind())
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isPostHook(o Object) bool {
	return o.annotationHas("helm.sh/hook", "post-install", "post-upgrade")
}

// Unmarked reports whether an object is a hook that lacks the marks by which the controller knows a release's objects.
// Helm puts those on all but hooks, so only a chart that writes them itself has hooks that can be exposed.
func Unmarked(o Object) bool {
	marked := o.Text("metadata", "labels", "app.kubernetes.io/managed-by") == "Helm" &&
		o.Text("metadata", "annotations", "meta.helm.sh/release-name") == releaseTemplate &&
		o.Text("metadata", "annotations", "meta.helm.sh/release-namespace") == namespaceTemplate
	return o.IsHook() && !marked
}
