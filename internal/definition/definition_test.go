package definition

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/values"
)

const base = `{"metadata": {"name": "cache"}, "spec": {
	"application": {"kind": "Cache", "plural": "caches"},
	"release": {"prefix": "cache-", "chart": {"name": "cache", "sourceRef": {"kind": "HelmRepository", "name": "charts"}}}}}`

func toJSON(t testing.TB, text string) []byte {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return raw
}

// patched returns a valid definition, changed by a merge patch in YAML.
func patched(t testing.TB, patch string) *cozyv1.ApplicationDefinition {
	t.Helper()
	raw, err := jsonpatch.MergePatch([]byte(base), toJSON(t, patch))
	def := &cozyv1.ApplicationDefinition{}
	if err == nil {
		err = json.Unmarshal(raw, def)
	}
	if err != nil {
		t.Fatal(err)
	}
	return def
}

func application(fields string) string { return "{spec: {application: {" + fields + "}}}" }

func versions(list string) string {
	return application("versions: [{name: v1, served: true, storage: true" + list + "}]")
}

func TestProblemsNameTheField(t *testing.T) {
	deep := strings.Repeat("{type: object, properties: {a: ", MaxSchemaDepth) + "{type: string}" + strings.Repeat("}}", MaxSchemaDepth)
	for _, c := range [][2]string{
		{"spec.application.kind", application("kind: No Spaces, singular: cache")},
		{"spec.application.plural", application("plural: Caches")},
		{"spec.application.shortNames[0]", application("shortNames: [C]")},
		{"spec.application.nameRule", application("nameRule: {rule: self > 1}")},
		{"spec.application.openAPISchema", application(`openAPISchema: "{"`)},
		{"spec.application.openAPISchema", application("openAPISchema: '" + strings.Repeat(" ", MaxSchemaBytes) + "{}'")},
		{"spec.application.openAPISchema.type", application(`openAPISchema: '{"type":"array"}'`)},
		{"spec.application.openAPISchema.properties[a].type", application(`openAPISchema: '{"properties":{"a":{}}}'`)},
		{"spec.application.openAPISchema.properties[a].default", application(`openAPISchema: '{"properties":{"a":{"type":"string","default":1}}}'`)},
		{"spec.application.openAPISchema", application(`openAPISchema: "{}", versions: [{name: v1, served: true, storage: true}]`)},
		{"spec.application.versions", application("versions: [{name: v1, storage: true}]")},
		{"spec.application.versions", versions("}, {name: v2, storage: true")},
		{"spec.application.versions[1].name", versions("}, {name: V2")},
		{"spec.application.versions[0].schema", versions(", schema: " + deep)},
		{"spec.application.versions[1].schema.x-kubernetes-validations[0].rule", versions("}, {name: v2, schema: {x-kubernetes-validations: [{rule: nonsense}]}")},
		{"spec.application.versions[0].scale.specReplicasPath", versions(", scale: {specReplicasPath: .replicas}")},
		{"spec.application.versions[0].additionalPrinterColumns[0].type", versions(", additionalPrinterColumns: [{name: A, type: text, jsonPath: .a}]")},
		{"spec.application.versions[0].additionalPrinterColumns[0].jsonPath", versions(", additionalPrinterColumns: [{name: A, type: string, jsonPath: '.a['}]")},
		{"spec.application.versions[0].selectableFields[0].jsonPath", versions(", selectableFields: [{jsonPath: .spec.none}]")},
		{"spec.application.conversion.webhook.clientConfig.url", application("conversion: {webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'http://localhost'}}}")},
		{"spec.release.prefix", "{spec: {release: {prefix: Cache_}}}"},
		{"spec.release.chart", "{spec: {release: {chart: null}}}"},
		{"spec.release.chartRef", "{spec: {release: {chartRef: {kind: OCIRepository, name: a}}}}"},
		{"spec.release.chart.version", "{spec: {release: {chart: {version: newest}}}}"},
		{"spec.release.values", "{spec: {release: {values: [1]}}}"},
		{"spec.release.labels[apps.cozystack.io/application.kind]", "{spec: {release: {labels: {apps.cozystack.io/application.kind: X}}}}"},
		{"spec.secrets.include[0].resourceNames[0]", "{spec: {secrets: {include: [{resourceNames: ['{{ .nom }}']}]}}}"},
		{"spec.secrets.include[0].resourceNames[0]", "{spec: {secrets: {include: [{resourceNames: ['{{- range 3 }}a{{ end }}']}]}}}"},
		{"spec.secrets.include[0].resourceNames[0]", `{spec: {secrets: {include: [{resourceNames: ['{{ len (printf "%2000s" "") }}']}]}}}`},
		{"spec.application.conversion.webhook.clientConfig.caBundle", application("conversion: {webhook: {conversionReviewVersions: [v1], clientConfig: {url: 'https://localhost', caBundle: YWJj}}}")},
		{"spec.application.versions[0].schema", versions(", schema: " + strings.Repeat("{not: ", manifest.MaxNesting) + "{}" + strings.Repeat("}", manifest.MaxNesting))},
		{"spec.offeredTo.matchExpressions[0].operator", "{spec: {offeredTo: {matchExpressions: [{key: a, operator: Is}]}}}"},
		{"spec.requires[0].resource", "{spec: {requires: [{resource: clusters}]}}"},
		{"spec.requires[0].resource", "{spec: {requires: [{resource: Cluster.example.com}]}}"},
		{"spec.requires[0].resource", "{spec: {requires: [{resource: clusters.example.com/v1}]}}"},
		{"spec.requires[0].when", "{spec: {requires: [{resource: clusters.example.com, when: '1 + 1'}]}}"},
		{"spec.workloads[0].selector", "{spec: {workloads: [{type: a}]}}"},
		{"metadata.annotations[release.cozystack.io/helm-install-timeout]", "{metadata: {annotations: {release.cozystack.io/helm-install-timeout: soon}}}"},
	} {
		kind, errs := Compile(patched(t, c[1]), Platform{})
		if kind != nil || len(errs) == 0 || errs[0].Field != c[0] {
			t.Errorf("%.100s:\ngot %.300v, want a problem with %s", c[1], errs.ToAggregate(), c[0])
		}
	}
}

func TestPublishedSchema(t *testing.T) {
	const open = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	const incomplete = "{type: object, properties: {o: {type: object, default: {}, required: [a], properties: {a: {type: integer, default: 1}}}}}"
	for name, c := range map[string]struct{ given, fixed, want string }{
		"no fields":          {"{}", "{}", open},
		"nested empty":       {"{type: object, properties: {l: {type: array, items: {type: object}}}}", "{}", "{type: object, properties: {l: {type: array, items: " + open + "}}}"},
		"anything goes":      {"{type: object, additionalProperties: true}", "{}", open},
		"incomplete default": {incomplete, "{}", incomplete},
		"fixed value's parent": {
			"{type: object, required: [o], properties: {o: {type: object, properties: {a: {type: integer}}}}}", "{o: {a: 2}}",
			"{type: object, properties: {o: {type: object, properties: {a: {type: integer}}}}}",
		},
		"fixed value": {
			"{type: object, properties: {o: {type: object, default: {a: 1, b: 1}, required: [a], properties: {a: {type: integer, default: 1}, b: {type: integer}}}}}", "{o: {a: 2}}",
			"{type: object, properties: {o: {type: object, default: {b: 1}, properties: {a: {type: integer}, b: {type: integer}}}}}",
		},
	} {
		def := patched(t, versions(", schema: "+c.given))
		def.Spec.Release.Values = patched(t, "{spec: {release: {values: "+c.fixed+"}}}").Spec.Release.Values
		kind, errs := Compile(def, Platform{})
		if len(errs) > 0 {
			t.Fatalf("%s: %v", name, errs)
		}
		got, _ := json.Marshal(kind.CRD.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["spec"])
		if diff := cmp.Diff(string(toJSON(t, c.want)), string(toJSON(t, string(got)))); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestFixedValueIsDefaultedInNoVersion(t *testing.T) {
	version := func(name, field string) string {
		return fmt.Sprintf("{name: %s, served: true, storage: %t, schema: {properties: {%s: {type: integer, default: 1}}}}", name, name == "v3", field)
	}
	def := patched(t, application(fmt.Sprintf(
		"versions: [%s, %s, %s], conversion: {rules: [{from: v1, to: v2, move: [{from: spec.old, to: spec.new}]}, {from: v2, to: v3}]}",
		version("v1", "old"), version("v2", "new"), version("v3", "new"))))
	def.Spec.Release.Values = patched(t, "{spec: {release: {values: {new: 2}}}}").Spec.Release.Values
	kind, errs := Compile(def, Platform{})
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	if published, _ := json.Marshal(kind.CRD); strings.Contains(string(published), `"default"`) {
		t.Errorf("a default is left: %s", published)
	}
}

func TestFixedValueFollowsTheConverter(t *testing.T) {
	const (
		number = "{type: integer, default: 1}"
		v1     = "{properties: {db: {type: object, properties: {size: " + number + ", port: " + number + "}}}}"
		v2     = "{properties: {size: " + number + ", store: {type: object, properties: {size: " + number + ", port: " + number + "}}}}"
		outer  = "{from: spec.db, to: spec.store}"
		inner  = "{from: spec.db.size, to: spec.size}"
	)
	for _, moves := range []string{outer + ", " + inner, inner + ", " + outer} {
		def := patched(t, versions(", schema: "+v1+"}, {name: v2, served: true, schema: "+v2))
		def.Spec.Application.Conversion = patched(t, application("conversion: {rules: [{from: v1, to: v2, move: ["+moves+"]}]}")).Spec.Application.Conversion
		def.Spec.Release.Values = values.Encode(values.Tree{"db": values.Tree{"size": 2}})
		kind, errs := Compile(def, Platform{})
		if len(errs) > 0 {
			t.Fatal(errs)
		}
		converted, err := kind.Converter.Convert(values.Tree{"apiVersion": "g/v1", "spec": kind.Fixed}, "v2")
		if err != nil {
			t.Fatal(err)
		}
		if diff := cmp.Diff(values.Leaves(converted["spec"].(values.Tree)), kind.fixedPathsIn("v2")); diff != "" {
			t.Errorf("%s (-converter +definition):\n%s", moves, diff)
		}
		spec := kind.Schemas["v2"].Properties["spec"]
		if spec.Properties["size"].Default.Object != nil || spec.Properties["store"].Properties["size"].Default.Object == nil {
			t.Errorf("%s: the wrong field lost its default", moves)
		}
	}
}

func TestRevisionFollowsWhatClientsSee(t *testing.T) {
	digest := func(patch string) string {
		settings, _ := Resolve(patched(t, patch), Platform{})
		return settings.FormDigest()
	}
	for patch, changes := range map[string]bool{
		"{spec: {release: {chart: {version: 2.0.0}}}}": false,
		application("shortNames: [c]"):                 true,
		"{spec: {release: {values: {a: 1}}}}":          true,
		"{spec: {dashboard: {description: new}}}":      true,
	} {
		if got := digest(patch) != digest("{}"); got != changes {
			t.Errorf("%s: the digest changes: %v", patch, got)
		}
	}
}

func TestFromConfig(t *testing.T) {
	const entry = "- {application: {kind: Cache, plural: caches}, release: {chartRef: {kind: OCIRepository, name: a}}}\n"
	read := func(text string) ([]*cozyv1.ApplicationDefinition, error) {
		return FromConfig([]manifest.Document{{Source: "c.yaml", JSON: toJSON(t, text)}})
	}
	if defs, err := read("resources:\n" + entry); err != nil || len(defs) != 1 || defs[0].Name != "cache" {
		t.Errorf("got %v, %v", defs, err)
	}
	for text, want := range map[string]string{
		"resources:\n" + entry + entry:                               "resources[1].application.kind",
		"resources:\n" + strings.Replace(entry, "caches", "Bad", 1):  "c.yaml: resources[0].application.plural",
		"resources:\n" + strings.Replace(entry, "release", "rel", 1): `unknown field "resources[0].rel"`,
	} {
		if _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}

func FuzzCompile(f *testing.F) {
	f.Add(`{"type":"object","properties":{"a":{"type":"array","default":[{}],"items":{"type":"object"}}}}`)
	f.Add(`{"properties":{"a":{"default":null,"additionalProperties":false,"items":[{}]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		def := patched(t, "{spec: {release: {values: {a: {b: 1}}}}}")
		def.Spec.Application.OpenAPISchema = text
		kind, errs := Compile(def, Platform{})
		if (kind == nil) == (len(errs) == 0) {
			t.Fatalf("kind %v with problems %v", kind, errs)
		}
		for _, err := range errs {
			if !strings.HasPrefix(err.Field, "spec.application") {
				t.Errorf("a problem outside the schema: %v", err)
			}
		}
	})
}
