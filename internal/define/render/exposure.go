package render

import (
	"maps"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
)

func (p *Proposal) proposeExposure(observations []observation, fixed map[string]any) {
	p.proposeSecrets(observations, fixed)
	p.Services = p.expose(observations, "Service", whyHideService)
	p.Ingresses = p.expose(observations, "Ingress", func(Object, []Object) string { return "" })
}

func (p *Proposal) proposeSecrets(observations []observation, fixed map[string]any) {
	secrets := platformSecrets(fixed)
	p.Secrets = p.expose(observations, "Secret", func(o Object, _ []Object) string { return whyHideSecret(o, secrets) })
	if len(secrets) > 0 && len(p.Secrets.Include) > 0 {
		p.note(schema.Warning, "", "some fixed values look secret: check that no value of a tenant's makes the chart put them in an exposed Secret")
	}
}

// expose selects the objects of a kind by name. It leaves out each one for which whyHide returns a reason.
func (p *Proposal) expose(observations []observation, kind string, whyHide func(Object, []Object) string) cozyv1.Exposure {
	whyNot := func(o Object, siblings []Object) string {
		if Unmarked(o) {
			return "it is a hook, and Helm does not mark those as the release's; the chart would have to make it an ordinary object"
		}
		return whyHide(o, siblings)
	}
	shown, barred, hidden := map[string]bool{}, map[string]bool{}, map[string]string{}
	for _, seen := range observations {
		// A name that appears only when the release is named like the chart was rendered once, so it may be
		// random. It is used only if no other name differed between two renderings.
		stable := true
		for _, o := range ofKind(seen.objects, kind) {
			if !has(seen.again, o) {
				stable = false
				p.note(schema.LeftOut, "", "a %s whose name cannot be foreseen is not exposed; select it by its labels", kind)
			} else if why := whyNot(o, seen.objects); why != "" {
				hidden[o.GetName()] = why
			} else {
				shown[o.GetName()] = true
			}
		}
		for _, o := range ofKind(seen.namesake, kind) {
			if whyNot(o, seen.namesake) != "" {
				barred[o.GetName()] = true
			} else if stable {
				shown[o.GetName()] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hidden)) {
		delete(shown, name)
		p.note(schema.LeftOut, kind+" "+name, "not exposed: %s", hidden[name])
	}
	maps.DeleteFunc(shown, func(name string, _ bool) bool { return barred[name] })
	if len(shown) == 0 {
		return cozyv1.Exposure{}
	}
	return cozyv1.Exposure{Include: []cozyv1.ResourceSelector{{ResourceNames: slices.Sorted(maps.Keys(shown))}}}
}

// ofKind returns the named objects of a kind that stay in the release's namespace.
func ofKind(objects []Object, kind string) []Object {
	return slices.DeleteFunc(slices.Clone(objects), func(o Object) bool {
		return o.GetKind() != kind || o.GetName() == "" || elsewhere(o)
	})
}

func whyHideService(o Object, siblings []Object) string {
	headless := func(o Object) bool { return o.Text("spec", "clusterIP") == corev1.ClusterIPNone }
	if headless(o) && slices.ContainsFunc(ofKind(siblings, "Service"), func(o Object) bool { return !headless(o) && !Unmarked(o) }) {
		return "it is headless, and the chart has another"
	}
	return ""
}

// Exposed reports whether a definition selects a Secret, Service or Ingress for its tenants. Where that depends on
// matchExpressions, it reports false.
func Exposed(def cozyv1.ApplicationDefinitionSpec, o Object) bool {
	selects := func(s cozyv1.ResourceSelector) bool {
		return (len(s.ResourceNames) == 0 || listsName(def, s, o)) && Selects(s.MatchLabels, o.StringMap("metadata", "labels"))
	}
	includes := func(s cozyv1.ResourceSelector) bool { return selects(s) && len(s.MatchExpressions) == 0 }
	exposure := exposureOf(def, o)
	return slices.ContainsFunc(exposure.Include, includes) && !slices.ContainsFunc(exposure.Exclude, selects)
}

// ExposedByName reports whether it does so by the object's name.
func ExposedByName(def cozyv1.ApplicationDefinitionSpec, o Object) bool {
	return Exposed(def, o) && slices.ContainsFunc(exposureOf(def, o).Include, func(s cozyv1.ResourceSelector) bool { return listsName(def, s, o) })
}

func listsName(def cozyv1.ApplicationDefinitionSpec, s cozyv1.ResourceSelector, o Object) bool {
	return slices.ContainsFunc(s.ResourceNames, func(name string) bool {
		return strings.ReplaceAll(respell(name), def.Release.Prefix+nameTemplate, releaseTemplate) == o.GetName()
	})
}

func exposureOf(def cozyv1.ApplicationDefinitionSpec, o Object) cozyv1.Exposure {
	return map[string]cozyv1.Exposure{"Secret": def.Secrets, "Service": def.Services, "Ingress": def.Ingresses}[o.GetKind()]
}
