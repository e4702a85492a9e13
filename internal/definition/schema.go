package definition

import (
	"encoding/json"
	"maps"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/utils/ptr"
	kjson "sigs.k8s.io/json"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Limits on the schema of one version of a new definition.
const (
	MaxSchemaBytes = 640 << 10
	MaxSchemaDepth = 64
)

type schema = apiextensionsv1.JSONSchemaProps

// parseSpecSchema reads the schema of spec. No text means any spec.
func parseSpecSchema(text []byte, path *field.Path) (schema, *field.Error) {
	spec := schema{}
	if err := manifest.CheckNesting(text); err != nil {
		return spec, field.Invalid(path, field.OmitValueType{}, err.Error())
	}
	if len(text) > 0 {
		if err := kjson.UnmarshalCaseSensitivePreserveInts(text, &spec); err != nil {
			return spec, field.Invalid(path, field.OmitValueType{}, "is not a JSON schema: "+err.Error())
		}
	}
	if spec.Type == "" {
		spec.Type = "object"
	}
	if spec.Type != "object" {
		return spec, field.Invalid(path.Child("type"), spec.Type, "must be object: spec is the chart's values")
	}
	openEmptyObjects(&spec)
	return spec, nil
}

// openEmptyObjects stops pruning inside objects that declare no field, where it would drop everything.
func openEmptyObjects(s *schema) {
	extra := s.AdditionalProperties
	// The CRD engine prunes below "additionalProperties: true" as well.
	if s.Type == "object" && len(s.Properties) == 0 && (extra == nil || (extra.Schema == nil && extra.Allows)) {
		s.XPreserveUnknownFields, s.AdditionalProperties = ptr.To(true), nil
	}
	for name, property := range s.Properties {
		openEmptyObjects(&property)
		s.Properties[name] = property
	}
	if s.Items != nil && s.Items.Schema != nil {
		openEmptyObjects(s.Items.Schema)
	}
	if extra != nil && extra.Schema != nil {
		openEmptyObjects(extra.Schema)
	}
}

// depth counts the levels of values that a schema describes.
func depth(s schema) int {
	below := 0
	for _, property := range s.Properties {
		below = max(below, depth(property))
	}
	if s.Items != nil && s.Items.Schema != nil {
		below = max(below, depth(*s.Items.Schema))
	}
	if s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil {
		below = max(below, depth(*s.AdditionalProperties.Schema))
	}
	return 1 + below
}

// objectSchema wraps the schema of spec in the fields that every application has.
func (k *Kind) objectSchema(spec schema) *schema {
	def := k.Definition.Spec
	name := schema{
		Type:      "string",
		Pattern:   "^[a-z]([-a-z0-9]*[a-z0-9])?$",
		MaxLength: ptr.To(int64(maxReleaseName - len(def.Release.Prefix))),
	}
	if rule := def.Application.NameRule; rule != nil {
		name.XValidations = apiextensionsv1.ValidationRules{{Rule: rule.Rule, Message: rule.Message}}
	}
	root := &schema{Type: "object", Description: k.description(), Properties: map[string]schema{
		"apiVersion": {Type: "string"},
		"kind":       {Type: "string"},
		"metadata":   {Type: "object", Properties: map[string]schema{"name": name}},
		"appVersion": {Type: "string", MaxLength: ptr.To[int64](128), Description: "Pins the version of the chart. Without it the application follows its definition."},
		"paused":     {Type: "boolean", Description: "Stops every pod. Volumes, passwords and addresses stay, and only they are billed."},
		"protected":  {Type: "boolean", Description: "Refuses the deletion of the application, and of each Tenant and namespace above it."},
		"spec":       spec,
		"status":     k.statusSchema(),
	}}
	if len(spec.Required) > 0 {
		root.Required = []string{"spec"}
	}
	return root
}

func (k *Kind) statusSchema() schema {
	text := func(description string) schema { return schema{Type: "string", Description: description} }
	generation := schema{Type: "integer", Format: "int64", Description: "The last generation that Flux acted on."}
	list := func(description string, fields map[string]schema) schema {
		item := &schema{Type: "object", Properties: fields}
		return schema{Type: "array", Description: description, Items: &apiextensionsv1.JSONSchemaPropsOrArray{Schema: item}}
	}
	status := schema{Type: "object", Description: "The state of the application's release. It cannot be written.", Properties: map[string]schema{
		"observedGeneration": generation,
		"phase":              text("The state in one word: Pending, Installing, Updating, Ready, Degraded, Failed, Paused or Deleting."),
		"version":            text("The version of the chart that runs."),
		"lastBackup":         {Type: "string", Format: "date-time", Description: "The time of the newest good backup."},
		"conditions": list("Ready, Released, WorkloadsReady and Suspended.", map[string]schema{
			"type":               text("What the condition is about."),
			"status":             text("True, False or Unknown."),
			"reason":             text("The cause, in one word for programs."),
			"message":            text("The cause, for people."),
			"lastTransitionTime": {Type: "string", Format: "date-time", Description: "When the status last changed."},
			"observedGeneration": generation,
		}),
		"resources": list("The objects that the application's users may read.", map[string]schema{
			"kind": text("The object's kind."),
			"name": text("The object's name, in the application's namespace."),
		}),
	}}
	if k.MakesTenants {
		amounts := func(description string) schema {
			return schema{Type: "object", Description: description, AdditionalProperties: &apiextensionsv1.JSONSchemaPropsOrBool{Allows: true, Schema: &schema{Type: "string"}}}
		}
		maps.Copy(status.Properties, map[string]schema{
			"namespace":     text("The namespace that it has made."),
			"used":          amounts("What it holds, by the fields of spec.quota. At and below a reseller, this includes the tenants below it."),
			"delegated":     amounts("How much of its quota has gone to the tenants below it."),
			"suspendedFrom": text("The namespace in which one must be able to edit tenants to lift the suspension."),
			"subTenants":    {Type: "integer", Description: "The number of tenants below it, at any depth."},
			"suspended":     {Type: "boolean", Description: "Whether it, or a tenant above it, is suspended."},
		})
	}
	return status
}

// schemaText returns the schema of spec in one of the definition's versions, and the field that holds it.
func (k *Kind) schemaText(index int) (json.RawMessage, *field.Path) {
	app := k.Definition.Spec.Application
	if len(app.Versions) == 0 {
		return []byte(app.OpenAPISchema), applicationPath.Child("openAPISchema")
	}
	path := applicationPath.Child("versions").Index(index).Child("schema")
	if given := app.Versions[index].Schema; given != nil {
		return given.Raw, path
	}
	return nil, path
}
