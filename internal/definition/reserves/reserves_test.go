package reserves

import (
	"fmt"
	"reflect"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	structuralschema "k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

const (
	anySpec  = "{type: object, x-kubernetes-preserve-unknown-fields: true}"
	database = `
type: object
properties:
  replicas: {type: integer, default: 2}
  external: {type: boolean, default: false}
  size: {type: string, default: 10Gi}
  disk-class: {type: string, default: ""}
  shards: {type: array, items: {type: integer}}
  backup: {type: object, properties: {size: {type: string}}}
  resources: {type: object, default: {}, properties: {cpu: {x-kubernetes-int-or-string: true, default: 500m}}}`
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func structural(t testing.TB, schema string) *structuralschema.Structural {
	t.Helper()
	var published apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	must(t, yaml.UnmarshalStrict([]byte(schema), &published))
	must(t, apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&published, &internal, nil))
	s, err := structuralschema.NewStructural(&internal)
	must(t, err)
	return s
}

func compile(t testing.TB, schema, items string) (*Program, field.ErrorList) {
	t.Helper()
	var declared []cozyv1.Reservation
	must(t, yaml.UnmarshalStrict([]byte("["+items+"]"), &declared))
	return Compile(declared, structural(t, schema), field.NewPath("spec", "reserves"))
}

func tree(t testing.TB, text string) values.Tree {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	must(t, err)
	spec, err := values.Parse(&apiextensionsv1.JSON{Raw: raw})
	must(t, err)
	return spec
}

func TestBadExpressionsAreReportedUnderTheirFields(t *testing.T) {
	for items, want := range map[string]string{
		`{count: "1"}, {cpu: self.cores}`:              `spec.reserves[1].cpu: Invalid value: "self.cores": undefined field 'cores' (line 1, column 5)`,
		`{count: self.size}`:                           "spec.reserves[0].count: Invalid value: \"self.size\": gives string, where a whole number is needed",
		`{memory: 64Mi}`:                               "spec.reserves[0].memory: Invalid value: \"64Mi\": Syntax error",
		`{storage: self.backup}`:                       "where a quantity or a number is needed",
		`{storage: self.size, storageClass: "1"}`:      "spec.reserves[0].storageClass",
		`{storageClass: "'a'"}`:                        "spec.reserves[0].storage: Required",
		`{loadBalancers: self.external}`:               "spec.reserves[0].loadBalancers",
		`{count: oldSelf.replicas}`:                    "undeclared reference",
		`{cpu: "` + strings.Repeat("1+", 3000) + `1"}`: "spec.reserves[0].cpu: Too long",
	} {
		program, errs := compile(t, database, items)
		if len(errs) != 1 || !strings.Contains(errs[0].Error(), want) {
			t.Errorf("%.80s: got %v, want %s", items, errs, want)
		}
		if _, err := program.Evaluate(nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: evaluates with %v", items, err)
		}
	}
}

func TestEvaluate(t *testing.T) {
	const all = `{count: self.replicas, cpu: self.resources.cpu, storage: self.size, storageClass: self.disk__dash__class, loadBalancers: "self.external ? 1 : 0"}`
	const backup = `{count: "has(self.backup) ? 1 : 0", storage: self.backup.size, loadBalancers: "2"}`
	thousand := "{shards: [" + strings.Repeat("1,", 1000) + "1]}"
	for _, c := range []struct{ schema, items, spec, want string }{
		{database, all, "null", "2 pod=true cpu=500m memory=0 storage=10Gi class= lb=0"},
		{database, all, "{size: null, unknown: 1}", "2 pod=true cpu=500m memory=0 storage=10Gi class= lb=0"},
		{database, all, "{replicas: 3, resources: {cpu: 2}, disk-class: fast, external: true}", "3 pod=true cpu=2 memory=0 storage=10Gi class=fast lb=1"},
		{database, all, `{size: "", disk-class: fast}`, "2 pod=true cpu=500m memory=0 storage=0 class= lb=0"},
		{database, backup, "{}", "0 pod=false cpu=0 memory=0 storage=0 class= lb=2"},
		{database, backup, "{backup: {size: 1Ti}}", "1 pod=false cpu=0 memory=0 storage=1Ti class= lb=2"},
		{database, `{cpu: "0.1 * 3.0", memory: "quantity(self.size).add(quantity('1Gi'))"}`, "{}", "1 pod=true cpu=300m memory=11Gi"},
		{database, `{count: self.shards.sum()}`, "{shards: [1, 2]}", "3 pod=false"},
		{anySpec, `{count: self.a.b, memory: "self.?memory.orValue('1Gi')"}`, "{a: {b: 4}}", "4 pod=true cpu=0 memory=1Gi"},

		{database, backup, "{backup: {}}", "spec.reserves[0].storage: no such key: size"},
		{database, all, "{replicas: -1}", "spec.reserves[0].count: gives -1, which is negative"},
		{database, all, "{replicas: 9000000000}", "spec.reserves[0].count: gives 9e+09, which is over the limit"},
		{database, all, "{replicas: two}", "spec.reserves[0].count: invalid data"},
		{database, all, "{size: -1Gi}", "negative"},
		{database, all, "{size: 7Ei}", "over the limit"},
		{database, all, "{size: lots}", `gives "lots", which is not a quantity`},
		{database, all, `{size: "1e-999999999"}`, "not a quantity"},
		{database, `{cpu: "0.0 / 0.0"}`, "{}", "not a quantity"},
		{database, `{count: "self.shards.map(a, self.shards.map(b, a + b)).size()"}`, thousand, "cost limit exceeded"},
		{anySpec, `{count: self.a}`, "{a: 1.5}", "does not give a whole number"},
		{anySpec, `{cpu: self.a}`, "{a: null}", "does not give a quantity"},
		{anySpec, `{storage: "1", storageClass: self.a}`, "{a: 1}", "does not give a string"},
	} {
		program, errs := compile(t, c.schema, c.items)
		must(t, errs.ToAggregate())
		spec := tree(t, c.spec)
		reservations, err := program.Evaluate(spec)
		got := fmt.Sprint(err)
		if err == nil {
			r := reservations[0]
			got = fmt.Sprintf("%d pod=%t cpu=%s memory=%s storage=%s class=%s lb=%d", r.Count, r.HasPod, &r.CPU, &r.Memory, &r.Storage, r.StorageClass, r.LoadBalancers)
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("%s with %.80s: got %s, want %s", c.items, c.spec, got, c.want)
		}
		if !reflect.DeepEqual(spec, tree(t, c.spec)) {
			t.Errorf("%.80s was changed", c.spec)
		}
	}
}

func TestVolumeFieldsArePlainSelections(t *testing.T) {
	program, errs := compile(t, database, `
  {type: a, storage: self.backup.size, storageClass: self.disk__dash__class, memory: self.size},
  {type: b, storage: "self.size + ''", storageClass: "self.?disk__dash__class.orValue(self.size)"},
  {type: d, storage: "self.?backup.?size.orValue('1Gi')"},
  {type: c, storage: "{'size': '1Gi'}.size"}`)
	must(t, errs.ToAggregate())
	want := []VolumeField{
		{Path: values.Path{"backup", "size"}, Type: "a"}, {Path: values.Path{"disk-class"}, IsClass: true, Type: "a"},
		{Path: values.Path{"backup", "size"}, Type: "d"},
	}
	if got := program.VolumeFields(); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// Whatever a definition and a spec hold, the result is an error or is within bounds.
func FuzzEvaluate(f *testing.F) {
	for _, source := range []string{"self.size", "self.replicas - 3", "self.resources.cpu", "self", "1u", "self.shards[0]"} {
		f.Add(source, `{"size":"1e9","replicas":5,"shards":[7]}`, true)
		f.Add(source, `{"size":-0.5,"resources":null}`, false)
	}
	schemas := map[bool]*structuralschema.Structural{true: structural(f, database), false: structural(f, anySpec)}
	f.Fuzz(func(t *testing.T, source, text string, typed bool) {
		spec, err := values.Parse(&apiextensionsv1.JSON{Raw: []byte(text)})
		if err != nil {
			return
		}
		for _, declared := range []cozyv1.Reservation{{Count: source}, {CPU: source, Storage: source}, {Storage: "1", StorageClass: source}} {
			program, _ := Compile([]cozyv1.Reservation{declared}, schemas[typed], field.NewPath("reserves"))
			reservations, _ := program.Evaluate(spec)
			for _, r := range reservations {
				if r.Count < 0 || r.Count > maxCount || r.CPU.Sign() < 0 || r.CPU.CmpInt64(maxCores+1) > 0 || r.Storage.Sign() < 0 || r.Storage.CmpInt64(2*maxBytes) > 0 {
					t.Errorf("out of bounds: %+v", r)
				}
			}
		}
	})
}
