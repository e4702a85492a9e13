package definition

import (
	"strings"
	"testing"
)

// Each of these is refused as a new definition, and stands for one that an older Chandler accepted.
func TestAcceptedFormIsServedUnlessItCannotBe(t *testing.T) {
	withRule := func(rule string) string {
		const schema = "schema: {properties: {a: {type: string}}}"
		return application("versions: [{name: v1, served: true, storage: true, " + schema + "}, {name: v2, " + schema + "}], " +
			"conversion: {rules: [{from: v1, to: v2, " + rule + "}]}")
	}
	for name, c := range map[string]struct{ patch, obstacle string }{
		"a default out of bounds": {patch: versions(", schema: {properties: {a: {type: integer, minimum: 2, default: 1}}}")},
		"a costly validation":     {patch: versions(`, schema: {properties: {a: {type: array, items: {type: string}, x-kubernetes-validations: [{rule: "self.all(x, self.all(y, x == y))"}]}}}`)},
		"a deep schema":           {patch: versions(", schema: " + nested("%s", MaxSchemaDepth))},
		"a long schema":           {patch: application("openAPISchema: '" + strings.Repeat(" ", MaxSchemaBytes) + "{}'")},
		"a long expression":       {patch: withRule(`forward: {set: {spec.a: "'` + strings.Repeat("x", 9000) + `'"}}`)},
		"a column":                {patch: versions(", additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}]")},
		"a selector":              {patch: "{spec: {workloads: [{type: a}]}}"},
		"a reservation":           {patch: "{spec: {reserves: [{type: a, count: self.}]}}"},
		"a chart version":         {patch: "{spec: {release: {chart: {version: newest}}}}"},
		"an annotation":           {patch: "{metadata: {annotations: {release.cozystack.io/helm-install-timeout: soon}}}"},

		"defaults that multiply":  {versions(", schema: " + nested(sixItems, 12)), "limit of 2 MiB"},
		"a reference":             {versions(", schema: {properties: {a: {$ref: x}}}"), "spec.application.versions[0].schema"},
		"no schema":               {application(`openAPISchema: "{"`), "spec.application.openAPISchema"},
		"no storage version":      {application("versions: [{name: v1, served: true}]"), "storage version"},
		"a rule that cannot run":  {withRule("move: [{from: spec.b, to: spec.a}]"), "v1 has no such field"},
		"a webhook with no place": {application("conversion: {webhook: {conversionReviewVersions: [v1]}}"), "clientConfig"},
		"unreadable fixed values": {"{spec: {release: {values: [1]}}}", "spec.release.values"},
		"no chart":                {"{spec: {release: {chart: null}}}", "spec.release.chart"},
	} {
		if _, errs := Compile(patched(t, c.patch), Platform{}); len(errs) == 0 {
			t.Errorf("%s: accepted as a new definition", name)
		}
		kind, errs := CompileAccepted(patched(t, c.patch), Platform{})
		if c.obstacle == "" && (kind == nil || kind.Schemas[kind.StorageVersion] == nil) {
			t.Errorf("%s: not served: %.300v", name, errs)
		}
		if c.obstacle != "" && (kind != nil || !strings.Contains(errs[0].Error(), c.obstacle)) {
			t.Errorf("%s: got %.300v, want %q", name, errs, c.obstacle)
		}
	}
}
