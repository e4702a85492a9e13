// Package definition turns an ApplicationDefinition into a kind that the CRD engine can serve. The CRD engine is
// k8s.io/apiextensions-apiserver, which the server embeds. This package talks to no cluster.
package definition

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition/plan"
	"github.com/chandler-io/chandler/internal/definition/quantities"
	"github.com/chandler-io/chandler/internal/definition/requires"
	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// Kind is a definition that is ready to serve. It never changes once made.
type Kind struct {
	Settings
	// CRD describes the kind to the CRD engine. It is never sent to a cluster.
	CRD *apiextensionsv1.CustomResourceDefinition
	// Schemas holds the structural schema of the whole object, by version.
	Schemas map[string]*structuralschema.Structural
	// Converter runs the conversion rules. It is nil if the definition has none.
	Converter *conversion.Converter
	// Reserves works out what an application will hold. It is nil if the definition does not say.
	Reserves *reserves.Program
	// Plan works out which plan an application is on. It is nil if the definition has none.
	Plan *plan.Program
	// Requires works out which APIs and charts an application needs. It is nil if the definition names none.
	Requires *requires.Program

	conditions conditions
	// quantities is by version.
	quantities map[string]*quantities.Fields
}

// Compile validates a new or changed definition. It reports problems under the definition's own field paths,
// and returns a kind only if there is none. What it accepts, CompileAccepted accepts too.
func Compile(def *cozyv1.ApplicationDefinition, platform Platform) (*Kind, field.ErrorList) {
	settings, errs := Resolve(def, platform)
	k := &Kind{Settings: *settings}
	errs = slices.Concat(errs, validateRelease(def.Spec.Release), validateSelectors(def.Spec), validateOfferedTo(def.Spec.OfferedTo), k.validateOperations(),
		firstProblems(k.validateApplication, k.buildCRD, k.validateDepth, k.checkDefaults, k.validateCRD, k.checkWebhook, k.buildSchemas,
			k.buildConverter(conversion.Compile), k.buildReserves, k.buildPlan, k.buildRequires, k.buildConditions, k.buildQuantities))
	if len(errs) > 0 {
		return nil, errs
	}
	return k, nil
}

// stage is a part of compiling a kind. By its name, it builds a part of the kind, checks what serving needs,
// or validates what only a new definition must meet.
type stage func() field.ErrorList

// firstProblems runs stages until one reports problems, since each relies on those before it.
func firstProblems(stages ...stage) field.ErrorList {
	for _, run := range stages {
		if errs := run(); len(errs) > 0 {
			return errs
		}
	}
	return nil
}

type ruleCompiler func([]chandlerv1.ConversionRule, []conversion.Version, *field.Path) (*conversion.Converter, field.ErrorList)

// buildConverter returns the stage that sets k.Converter.
func (k *Kind) buildConverter(compile ruleCompiler) stage {
	return func() (errs field.ErrorList) {
		if rules := k.rules(); len(rules) > 0 {
			k.Converter, errs = compile(rules, conversion.VersionsOf(k.CRD), applicationPath.Child("conversion", "rules"))
		}
		return errs
	}
}

// buildReserves sets k.Reserves, also when it reports problems.
func (k *Kind) buildReserves() (errs field.ErrorList) {
	spec := k.Schemas[k.StorageVersion].Properties["spec"]
	k.Reserves, errs = reserves.Compile(k.Definition.Spec.Reserves, &spec, field.NewPath("spec", "reserves"))
	return errs
}

// Versions returns a definition's versions, whichever way it spells them. The schema of a definition
// that uses openAPISchema is left out.
func Versions(def *cozyv1.ApplicationDefinition) []cozyv1.Version {
	if versions := def.Spec.Application.Versions; len(versions) > 0 {
		return versions
	}
	return []cozyv1.Version{{Name: appsv1.DefaultVersion, Served: true, Storage: true}}
}

// ServedVersions returns the names of the versions that clients can use.
func ServedVersions(def *cozyv1.ApplicationDefinition) []string {
	var names []string
	for _, v := range Versions(def) {
		if v.Served {
			names = append(names, v.Name)
		}
	}
	return names
}

// HasVersion reports whether the definition declares a version, served or not.
func HasVersion(def *cozyv1.ApplicationDefinition, name string) bool {
	return slices.ContainsFunc(Versions(def), func(v cozyv1.Version) bool { return v.Name == name })
}

// FormDigest identifies all that decides how the kind's objects read. It stays the same through a change
// of chart, so that such a change disturbs no watch.
func (s *Settings) FormDigest() string {
	spec := s.Definition.Spec
	sum := sha256.New()
	parts := []any{s.Definition.UID, spec.Application, spec.Release.Prefix, s.description(), s.FixedPaths, s.UnrecordedVersion}
	if s.MakesTenants {
		parts = append(parts, cozyv1.TenantsAnnotation)
	}
	_ = json.NewEncoder(sum).Encode(parts) // these types always encode
	return hex.EncodeToString(sum.Sum(nil)[:6])
}

// description is what kubectl explain says of the kind.
func (s *Settings) description() string {
	var text string
	if dashboard := s.Definition.Spec.Dashboard; dashboard != nil {
		text = dashboard.Description
	}
	if s.Definition.Spec.Preview {
		text = strings.TrimSpace(PreviewNotice + " " + text)
	}
	return text
}

// DigestsHeader, in the server's discovery of a version, lists the form digests of the kinds that it serves there.
const DigestsHeader = "Chandler-Revisions"
