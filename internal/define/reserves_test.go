package define

import (
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/api/resource"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/define/holds"
)

// reserved returns the CPU, memory, storage and load balancers that a definition reserves for a spec.
func reserved(t *testing.T, api admission, spec string) string {
	t.Helper()
	if api.kind.Reserves == nil {
		return "none"
	}
	reservations, err := api.kind.Reserves.Evaluate(asStored(tree(t, spec)))
	must(t, err)
	total := holds.Reserved(reservations)
	var figures []string
	for _, name := range []string{"CPU", "memory", "storage", "storage of class fast", "load balancers"} {
		figure := total[name]
		figures = append(figures, figure.String())
	}
	return strings.Join(figures, " ")
}

const (
	shopValues = `{replicas: 2, resources: {}, disk: {size: 1Gi, class: ""}, cache: {enabled: false, memory: 64Mi}, service: {type: ClusterIP}, title: a}`
	shopPod    = "containers: [{name: main, resources: {{ toJson .Values.resources }} }]"
)

var shop = set("StatefulSet", "", "replicas: {{ .Values.replicas }}\n  volumeClaimTemplates: [{metadata: {name: d}, spec: "+
	`{storageClassName: "{{ .Values.disk.class }}", resources: {requests: {storage: "{{ .Values.disk.size }}"}}}}]`, shopPod) +
	when(".Values.cache.enabled", set("Deployment", "-cache", "", `containers: [{name: c, resources: {limits: {memory: "{{ .Values.cache.memory }}"}}}]`)) +
	object("v1", "Service", "", "spec: {type: {{ .Values.service.type }} }")

func TestReserves(t *testing.T) {
	for name, c := range map[string]struct {
		defaults, template string
		want               map[string]string
	}{
		"defaults, switches and the LimitRange": {shopValues, shop, map[string]string{
			"": "200m 256Mi 2Gi 0 0",
			"replicas: 3, disk: {size: 5Gi, class: fast}, resources: {requests: {cpu: 1}, limits: {cpu: 2, memory: 1Gi}}": "3 3Gi 0 15Gi 0",
			"cache: {enabled: true}, service: {type: LoadBalancer}":                                                       "300m 320Mi 2Gi 0 1",
			"replicas: null, disk: null, cache: {memory: 1Gi}":                                                            "200m 256Mi 2Gi 0 0",
		}},
		"a sidecar and an init container": {
			"{resources: {requests: {cpu: 10m}}, metrics: false}",
			set("Deployment", "", "", "initContainers: [{name: i}], containers: [{name: main, resources: {{ toJson .Values.resources }} }"+
				"{{ if .Values.metrics }}, {name: m, resources: {requests: {cpu: 5m, memory: 8Mi}}}{{ end }}]"),
			map[string]string{"": "100m 128Mi 0 0 0", "metrics: true, resources: {requests: {cpu: 200m}}": "205m 136Mi 0 0 0"},
		},
		"a count that the chart decides": {
			"{replicas: 1}", set("Deployment", "", "replicas: {{ .Values.replicas | default 2 }}", onePod),
			map[string]string{"replicas: 0": "200m 256Mi 0 0 0", "replicas: 3": "300m 384Mi 0 0 0"},
		},
		"a choice": {
			"{ha: false}", set("Deployment", "", "replicas: {{ ternary 3 1 .Values.ha }}", onePod), map[string]string{"ha: true": "300m 384Mi 0 0 0"},
		},
		"a claim that another replaces": {
			`{existingClaim: ""}`, set("Deployment", "", "", onePod) + when("not .Values.existingClaim", claim("", "resources: {requests: {storage: 3Gi}}")),
			map[string]string{"": "100m 128Mi 3Gi 0 0", "existingClaim: mine": "100m 128Mi 0 0 0"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := run(t, chart(t, c.defaults, c.template))
			api := p.admission(t)
			for spec, want := range c.want {
				if got := reserved(t, api, spec); got != want {
					t.Errorf("{%s} reserves %s, want %s:\n%+v\n%s", spec, got, want, p.def.Spec.Reserves, p.report)
				}
			}
		})
	}
}

func TestReservesAreLeftOutInDoubt(t *testing.T) {
	plain := set("Deployment", "", "", onePod)
	for template, why := range map[string]string{
		set("Deployment", "", "", "containers: {{ append .Values.more (dict `name` `main`) | toJson }}"): "more: no reserves",
		set("Deployment", "", "replicas: {{ mul .Values.size 2 }}", onePod):                              "size: no reserves",
		plain + when(".Values.a", object("autoscaling/v2", "HorizontalPodAutoscaler", "", "")):           "a: no reserves",
		plain + when("and .Values.a .Values.b", set("Deployment", "-x", "", onePod)):                     "values in combination",
		set("Deployment", "", "replicas: {{ min .Values.size 4 }}", onePod):                              "size: no reserves",
		set("Deployment", "", "", "initContainers: {{ .Values.text }} , "+onePod):                        "text: no reserves",
		set("Deployment", "", "", "volumes: {{ toJson .Values.more }}, "+onePod):                         "more: no reserves",
		set("Deployment", "", "{{ with .Values.spec }}{{ toYaml . }}{{ end }}", onePod):                  "spec: no reserves",
		set("DaemonSet", "", "", onePod):                                                                 "what its DaemonSet brings",
		plain + object("postgresql.cnpg.io/v1", "Cluster", "", ""):                                       "what its Cluster brings",
	} {
		p := run(t, chart(t, "{more: [], size: 1, a: false, b: false, text: '', spec: {}}", template))
		p.reports(t, why)
		if p.def.Spec.Reserves != nil {
			t.Errorf("%s: got %+v", why, p.def.Spec.Reserves)
		}
	}
	opts := chart(t, shopValues, shop)
	opts.Version = "1.x"
	run(t, opts).reports(t, "--version is a range", "NOT proposed: reserves")
}

// For charts of random parts, reserves give what plain arithmetic does.
func TestReservesOfRandomCharts(t *testing.T) {
	for seed := range uint64(4) {
		chance := rand.New(rand.NewPCG(seed, 0))
		var defaults, template, spec string
		var milliCPU, pods int
		for i := range 3 {
			on, replicas, cpu := chance.IntN(2) == 0, 1+chance.IntN(3), 1+chance.IntN(900)
			defaults += fmt.Sprintf("p%d: {enabled: %t, replicas: %d, cpu: %dm}\n", i, on || i == 0, replicas, cpu)
			template += when(fmt.Sprintf(".Values.p%d.enabled", i), set("Deployment", fmt.Sprint("-", i), fmt.Sprintf("replicas: {{ .Values.p%d.replicas }}", i),
				fmt.Sprintf("containers: [{name: a, resources: {requests: {cpu: {{ .Values.p%d.cpu }} }}}, {name: b}]", i)))
			if on = on || i == 0; chance.IntN(3) > 0 {
				on, replicas, cpu = chance.IntN(4) > 0, chance.IntN(9), 1+chance.IntN(5000)
				spec += fmt.Sprintf("p%d: {enabled: %t, replicas: %d, cpu: %dm}, ", i, on, replicas, cpu)
			}
			if on {
				milliCPU, pods = milliCPU+replicas*(cpu+100), pods+replicas
			}
		}
		want := fmt.Sprint(resource.NewMilliQuantity(int64(milliCPU), resource.DecimalSI), " ", resource.NewQuantity(int64(pods)<<28, resource.BinarySI), " 0 0 0")
		p := run(t, chart(t, defaults, template))
		if got := reserved(t, p.admission(t), spec); got != want {
			t.Errorf("seed %d: got %s, want %s\n%s", seed, got, want, p.report)
		}
	}
}

func TestDefaultRequestsAreThoseOfTenants(t *testing.T) {
	quota, err := os.ReadFile("../../catalog/tenant/chart/templates/quota.yaml")
	must(t, err)
	item := run(t, chart(t, "", set("Deployment", "", "", onePod))).def.Spec.Reserves[0]
	if want := strings.ReplaceAll(fmt.Sprintf("defaultRequest: {cpu: %s, memory: %s}", item.CPU, item.Memory), "'", ""); !strings.Contains(string(quota), want) {
		t.Errorf("the tenant's LimitRange has no %s", want)
	}
}

func TestCheck(t *testing.T) {
	type definition = cozyv1.ApplicationDefinition
	opts := chart(t, shopValues, shop,
		object("v1", "Secret", "-signer", `stringData: {k: {{ genPrivateKey "ecdsa" | quote }}, c: "-----BEGIN CERTIFICATE"}`),
		object("v1", "Secret", "-seed", "  annotations: {helm.sh/hook: post-install}"))
	good := run(t, opts).def
	expose := func(name string) func(*definition) {
		return func(d *definition) {
			d.Spec.Secrets.Include = []cozyv1.ResourceSelector{{ResourceNames: []string{name}}}
		}
	}
	for want, change := range map[string]func(*definition){
		"[] []": func(*definition) {},
		"[spec.reserves is wrong for the spec {}: CPU: 2 reserved, 200m held": func(d *definition) { d.Spec.Reserves[0].CPU = "1" },
		`[spec.reserves is wrong for the spec {"cache":{"enabled":true}}`:     func(d *definition) { d.Spec.Reserves = d.Spec.Reserves[:1] },
		"[Secret {{ .release }}-signer: spec.secrets exposes it":              expose("{{.release}}-signer"),
		"[] [Secret {{ .release }}-seed: the definition names it":             expose("web-{{ .name }}-seed"),
		"this hook starts before the workloads are up":                        func(d *definition) { d.Annotations = nil },
		"nameRule allows more than 48 characters":                             func(d *definition) { d.Spec.Application.NameRule = &chandlerv1.Check{Rule: "size(self) < 50"} },
		"[] [spec.disk.class, spec.disk.size: the schema allows an edit": func(d *definition) {
			d.Spec.Application.OpenAPISchema, d.Spec.Reserves = "", nil
		},
	} {
		def := good.DeepCopy()
		change(def)
		errs, warnings, err := Check(t.Context(), def, CheckOptions{Request: opts.Request})
		if must(t, err); !strings.Contains(fmt.Sprint(errs, warnings), want) {
			t.Errorf("got %q and %q, want %s", errs, warnings, want)
		}
	}
}

// A chart lists a StatefulSet's claims itself so that they can grow. They are not held twice.
func TestClaimsMadeAheadOfAStatefulSet(t *testing.T) {
	const size = "resources: {requests: {storage: 1Gi}}"
	opts := chart(t, "", set("StatefulSet", "", "replicas: 2\n  volumeClaimTemplates: [{metadata: {name: d}, spec: {"+size+"}}]", onePod),
		strings.Replace(claim("-0", size), "name: ", "name: d-", 1))
	def := run(t, opts).def
	if def.Spec.Reserves != nil {
		t.Errorf("got %+v", def.Spec.Reserves)
	}
	def.Spec.Reserves = []cozyv1.Reservation{{Type: "primary", Count: "2", CPU: "'100m'", Memory: "'128Mi'", Storage: "'1Gi'"}}
	errs, _, err := Check(t.Context(), &def, CheckOptions{Request: opts.Request})
	if must(t, err); len(errs) > 0 {
		t.Errorf("right reserves give %q", errs)
	}
}
