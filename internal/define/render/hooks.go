package render

import (
	"slices"
	"strings"
)

// postHooks names the objects that Helm creates after an install or upgrade.
func postHooks(observations []observation) (names []string) {
	for _, seen := range observations {
		for _, o := range seen.objects {
			switch {
			case !isPostHook(o):
			case has(seen.again, o) && o.GetName() != "":
				names = append(names, describe(o))
			default: // its name differs from one rendering to the next
				names = append(names, o.GetKind())
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func isPostHook(o object) bool {
	for event := range strings.SplitSeq(strings.ToLower(o.text("metadata", "annotations", "helm.sh/hook")), ",") {
		if event = strings.TrimSpace(event); event == "post-install" || event == "post-upgrade" {
			return true
		}
	}
	return false
}
