package render

import (
	"encoding/base64"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/schema"
	"github.com/chandler-io/chandler/internal/values"
)

func (p *Proposal) proposeExposure(observations []observation, fixed map[string]any) {
	secrets := platformSecrets(fixed)
	p.Secrets = p.expose(observations, "Secret", func(o object, _ []object) string { return whyHideSecret(o, secrets) })
	if len(secrets) > 0 && len(p.Secrets.Include) > 0 {
		p.note(schema.Warning, "", "some fixed values look secret: check that no value of a tenant's makes the chart put them in an exposed Secret")
	}
	p.Services = p.expose(observations, "Service", whyHideService)
	p.Ingresses = p.expose(observations, "Ingress", func(object, []object) string { return "" })
}

// expose selects the objects of a kind by name. It leaves out each one for which whyHide returns a reason.
func (p *Proposal) expose(observations []observation, kind string, whyHide func(object, []object) string) cozyv1.Exposure {
	shown, hidden := map[string]bool{}, map[string]string{}
	for _, seen := range observations {
		// A name that appears only when the release is named like the chart was rendered once, so it may be
		// random. It is used only if no other name differed between two renderings.
		stable := true
		for _, o := range ofKind(seen.objects, kind) {
			if !has(seen.again, o) {
				stable = false
				p.note(schema.LeftOut, "", "a %s whose name cannot be foreseen is not exposed; select it by its labels", kind)
			} else if why := whyHide(o, seen.objects); why != "" {
				hidden[o.GetName()] = why
			} else {
				shown[o.GetName()] = true
			}
		}
		for _, o := range ofKind(seen.namesake, kind) {
			if stable && whyHide(o, seen.namesake) == "" {
				shown[o.GetName()] = true
			}
		}
	}
	for _, name := range slices.Sorted(maps.Keys(hidden)) {
		delete(shown, name)
		p.note(schema.LeftOut, kind+" "+name, "not exposed: %s", hidden[name])
	}
	if len(shown) == 0 {
		return cozyv1.Exposure{}
	}
	return cozyv1.Exposure{Include: []cozyv1.ResourceSelector{{ResourceNames: slices.Sorted(maps.Keys(shown))}}}
}

// ofKind returns the named objects of a kind that stay in the release's namespace.
func ofKind(objects []object, kind string) []object {
	return slices.DeleteFunc(slices.Clone(objects), func(o object) bool {
		return o.GetKind() != kind || o.GetName() == "" || elsewhere(o)
	})
}

func whyHideService(o object, siblings []object) string {
	headless := func(o object) bool { return o.text("spec", "clusterIP") == corev1.ClusterIPNone }
	if headless(o) && slices.ContainsFunc(ofKind(siblings, "Service"), func(o object) bool { return !headless(o) }) {
		return "it is headless, and the chart has another"
	}
	return ""
}

func whyHideSecret(o object, platformSecrets []string) string {
	switch kind := corev1.SecretType(o.text("type")); kind {
	case corev1.SecretTypeTLS, corev1.SecretTypeServiceAccountToken, corev1.SecretTypeDockercfg,
		corev1.SecretTypeDockerConfigJson, corev1.SecretTypeSSHAuth, corev1.SecretTypeBootstrapToken:
		return fmt.Sprintf("its type is %s", kind)
	}
	contents := slices.Collect(maps.Values(o.stringMap("stringData")))
	for _, encoded := range o.stringMap("data") {
		decoded, _ := base64.StdEncoding.DecodeString(encoded)
		contents = append(contents, string(decoded), encoded)
	}
	for _, secret := range platformSecrets {
		if slices.ContainsFunc(contents, func(content string) bool { return strings.Contains(content, secret) }) {
			return "it holds a value that the platform fixes"
		}
	}
	return ""
}

var (
	sensitivePath = regexp.MustCompile(`(?i)pass|secret|token|key|credential|licen[cs]e|dsn|ur[il]$|connection`)
	// publicKey matches the keys that name a user or an object, even where they stand among secrets.
	publicKey = regexp.MustCompile(`(?i)(user|name)$`)
)

// platformSecrets returns the fixed values that tenants should not read.
func platformSecrets(fixed map[string]any) []string {
	var secrets []string
	var collect func(at values.Path, v any)
	collect = func(at values.Path, v any) {
		switch v := v.(type) {
		case nil, bool:
		case map[string]any:
			for key, inner := range v {
				collect(at.Child(key), inner)
			}
		case []any:
			for _, item := range v {
				collect(at, item)
			}
		default:
			if text := fmt.Sprint(v); text != "" && sensitivePath.MatchString(at.String()) && !publicKey.MatchString(at.String()) {
				secrets = append(secrets, text)
			}
		}
	}
	collect(nil, fixed)
	return secrets
}
