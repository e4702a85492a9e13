package define

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

const instance = `app.kubernetes.io/instance: "{{ .Release.Name }}"`

// object writes one whose name adds a suffix to the release's.
func object(apiVersion, kind, suffix, rest string) string {
	return fmt.Sprintf("---\napiVersion: %s\nkind: %s\nmetadata:\n  name: {{ .Release.Name }}%s\n  labels: {%s}\n%s\n", apiVersion, kind, suffix, instance, rest)
}

// set writes a set of pods, given further lines of its spec and the content of its pods' spec.
func set(kind, suffix, spec, pod string) string {
	labels := instance + ", part: p" + suffix
	return object("apps/v1", kind, suffix, fmt.Sprintf("spec:\n  selector: {matchLabels: {%s}}\n  template: {metadata: {labels: {%[1]s}}, spec: {%s} }\n  %s", labels, pod, spec))
}

const onePod = "containers: [{name: main}]"

func claim(suffix, spec string) string {
	return object("v1", "PersistentVolumeClaim", suffix, "spec: {"+spec+" }")
}

func when(condition, text string) string {
	return "{{ if " + condition + " }}\n" + text + "{{ end }}\n"
}

func chart(t *testing.T, defaults string, templates ...string) Options {
	return folder(t, files{"values.yaml": defaults, "templates/all.yaml": strings.Join(templates, "\n")})
}

func tree(t *testing.T, text string) values.Tree {
	t.Helper()
	var spec values.Tree
	must(t, yaml.Unmarshal([]byte("{"+text+"}"), &spec))
	return spec
}

func (p printed) admission(t *testing.T) admission {
	t.Helper()
	kind, errs := definition.Compile(&p.def, definition.Platform{})
	must(t, errs.ToAggregate())
	return newAdmission(kind)
}

func (p printed) reports(t *testing.T, texts ...string) {
	t.Helper()
	for _, text := range texts {
		unwanted, negated := strings.CutPrefix(text, "NOT ")
		if strings.Contains(p.report, unwanted) == negated {
			t.Errorf("want %q in the report:\n%s", text, p.report)
		}
	}
}

func TestEdits(t *testing.T) {
	const sized = `resources: {requests: {storage: "{{ .Values.disk.size }}"}}`
	for name, c := range map[string]struct {
		defaults, template string
		// refused and allowed are edits, as "spec -> spec".
		refused, allowed, report []string
	}{
		"claim template": {
			defaults: "{disk: {size: 1Gi}, replicas: 1}",
			template: set("StatefulSet", "", "replicas: {{ .Values.replicas }}\n  volumeClaimTemplates: [{metadata: {name: d}, spec: {"+sized+"}}]", onePod),
			refused:  []string{"-> disk: {size: 2Gi}", "disk: {size: 2Gi} ->", "disk: {size: 2Gi} -> disk: null", "disk: {size: 2Gi} -> disk: {size: 3Gi}"},
			allowed:  []string{"-> replicas: 3", "-> disk: {size: 1Gi}", "disk: {size: 2Gi} -> disk: {size: 2Gi}, replicas: 2"},
			report:   []string{"locked: disk.size: cannot be changed, set or removed"},
		},
		"plain claim, with a class that values.yaml lacks": {
			defaults: "{disk: {size: 2Gi}}",
			template: claim("", sized+`{{ with .Values.disk }}{{ with .class }}, storageClassName: {{ . }}{{ end }}{{ end }}`),
			refused:  []string{"-> disk: {size: 1Gi}", "disk: {size: 3Gi} ->", "-> disk: {size: lots}", "-> disk: {class: a}", "disk: {class: a} -> disk: {class: b}", "disk: {class: a} ->"},
			allowed:  []string{"-> disk: {size: 10Gi}", "disk: {size: 1Gi} ->", "-> disk: {size: 2048Mi}", "disk: {class: a} -> disk: {class: a, size: 1Ti}"},
		},
		"size as a number": {
			defaults: "{gigabytes: 5}",
			template: claim("", `resources: {requests: {storage: "{{ .Values.gigabytes }}Gi"}}`),
			refused:  []string{"-> gigabytes: 4"}, allowed: []string{"-> gigabytes: 10"},
		},
		"size by a word": {
			defaults: "{tier: small}",
			template: claim("", `resources: {requests: {storage: {{ if eq .Values.tier "large" }}9Gi{{ else }}1Gi{{ end }} }}`),
			allowed:  []string{"-> tier: large"}, report: []string{"warning: tier: no rule can refuse"},
		},
		"claim behind a switch that another value hides": {
			defaults: `{disk: {enabled: false, existingClaim: "", size: 5Gi, class: ""}}`,
			template: when("and .Values.disk.enabled (not .Values.disk.existingClaim)", claim("", sized+`, storageClassName: "{{ .Values.disk.class }}"`)),
			refused:  []string{"disk: {enabled: true} -> disk: {enabled: true, class: a}", "disk: {enabled: true} -> disk: {enabled: true, size: 1Gi}"},
			allowed:  []string{"-> disk: {enabled: true, class: a, size: 1Gi}"},
			report:   []string{"can delete a claim with its data"},
		},
		"grows in one mode, frozen in the other": {
			defaults: "{mode: many, disk: {size: 1Gi}}",
			template: when(`eq .Values.mode "one"`, claim("", sized)) +
				when(`ne .Values.mode "one"`, set("StatefulSet", "", "volumeClaimTemplates: [{metadata: {name: d}, spec: {"+sized+"}}]", onePod)),
			refused: []string{"-> mode: one", "-> disk: {size: 2Gi}", "mode: one -> mode: one, disk: {size: 1Mi}"},
			allowed: []string{"mode: one -> mode: one, disk: {size: 2Gi}"},
		},
		"renamed claim": {
			defaults: `{suffix: a}`, template: claim("-{{ .Values.suffix }}", "resources: {requests: {storage: 1Gi}}"),
			refused: []string{"-> suffix: b"}, report: []string{"start on an empty one"},
		},
		"selector from a map": {
			defaults: "{labels: {}, note: a}",
			template: object("apps/v1", "Deployment", "", "spec: {selector: {matchLabels: {{ toJson .Values.labels }} }, template: {metadata: {annotations: {a: {{ .Values.note }} }}}}"),
			refused:  []string{"-> labels: {a: b}", "labels: {a: b} -> labels: {c: b}", "labels: {a: b} ->"},
			allowed:  []string{"labels: {a: b} -> labels: {a: b}, note: b"},
		},
		"Jobs": {
			defaults: "{plain: a, hook: a, numbered: a, brief: a}",
			template: object("batch/v1", "Job", "", "spec: {template: {spec: {hostname: {{ .Values.plain }} }}}") +
				object("batch/v1", "Job", "-h", "  annotations: {helm.sh/hook: pre-upgrade}\nspec: {template: {spec: {hostname: {{ .Values.hook }} }}}") +
				object("batch/v1", "Job", "-{{ .Release.Revision }}", "spec: {template: {spec: {hostname: {{ .Values.numbered }} }}}") +
				object("batch/v1", "Job", "-b", "spec: {ttlSecondsAfterFinished: 0, template: {spec: {hostname: {{ .Values.brief }} }}}"),
			refused: []string{"-> plain: b"}, allowed: []string{"-> hook: b, numbered: b, brief: b"},
		},
		"Service": {
			defaults: `{type: ClusterIP, address: "", class: "", port: 80}`,
			template: object("v1", "Service", "", `spec: {type: {{ .Values.type }}, clusterIP: "{{ .Values.address }}", ports: [{port: {{ .Values.port }} }]`+
				`{{ if and .Values.class (eq .Values.type "LoadBalancer") }}, loadBalancerClass: {{ .Values.class }}{{ end }} }`),
			refused: []string{"-> address: None", "type: LoadBalancer -> type: LoadBalancer, class: a"},
			allowed: []string{"-> type: LoadBalancer, class: a, port: 81"},
		},
		"data, types and roles": {
			defaults: "{sealed: a, open: a, secret-type: Opaque, role: {create: true, name: a}}",
			template: object("v1", "ConfigMap", "", "immutable: true\ndata: {a: {{ .Values.sealed }} }") +
				object("v1", "Secret", "", `type: {{ index .Values "secret-type" }}`+"\nstringData: {a: {{ .Values.open }} }") +
				when(".Values.role.create", object("rbac.authorization.k8s.io/v1", "RoleBinding", "", "roleRef: {name: {{ .Values.role.name }} }")),
			refused: []string{"-> sealed: b", "-> secret-type: other", "-> role: {name: b}"},
			allowed: []string{"-> open: b", "-> role: {create: false}"},
		},
		"kept by lookup": {
			defaults: "{policy: OrderedReady}",
			template: `{{ $old := lookup "apps/v1" "StatefulSet" .Release.Namespace .Release.Name }}` + "\n" +
				set("StatefulSet", "", `podManagementPolicy: {{ dig "spec" "podManagementPolicy" .Values.policy $old }}`, onePod),
			allowed: []string{"-> policy: Parallel"},
		},
		"changes by itself": {
			defaults: "{note: a}",
			template: object("batch/v1", "Job", "", `spec: {template: {metadata: {annotations: {at: "{{ now | date "2006-01-02" }}"}}}}`),
			allowed:  []string{"-> note: b"}, report: []string{"another spec.template in each upgrade"},
		},
		"no upgrade": {
			template: object("v1", "ConfigMap", "", `{{ if .Release.IsUpgrade }}{{ fail "give the old password" }}{{ end }}`),
			report:   []string{"refuses an upgrade with the same values"},
		},
		"a value that cannot be tried": {
			defaults: "{day: '2030-01-01'}",
			template: object("v1", "ConfigMap", "", `data: {a: "{{ mustToDate "2006-01-02" .Values.day }}"}`),
			report:   []string{"not tried: day: the chart did not render"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			p := run(t, chart(t, c.defaults, c.template))
			p.reports(t, c.report...)
			api := p.admission(t)
			for _, edit := range slices.Concat(c.refused, c.allowed) {
				from, to, _ := strings.Cut(edit, "->")
				broken := api.broken(t.Context(), api.application("a", tree(t, to)), api.application("a", tree(t, from)))
				if (len(broken) > 0) != slices.Contains(c.refused, edit) || (len(broken) > 0 && !strings.Contains(broken[0].Detail, ", because ")) {
					t.Errorf("%s: got %v; the report is:\n%s", edit, broken, p.report)
				}
				if !api.allowsOrder(t.Context(), tree(t, to)) {
					t.Errorf("{%s} cannot be ordered", to)
				}
			}
		})
	}
}

// Among so many values that they are tried in groups, exactly those in a selector are locked.
func TestLocksAreFoundAmongManyValues(t *testing.T) {
	for seed := range uint64(3) {
		chance := rand.New(rand.NewPCG(seed, 0))
		defaults, selector, want := `disk: {enabled: false, existingClaim: "", mode: a}`, "a: b", []string{".disk.mode"}
		for i := range 300 {
			key := fmt.Sprintf("v%03d", i)
			defaults += fmt.Sprintf("\n%s: %s", key, []string{"text", "7", "true", "{}", "[]", "null"}[chance.IntN(6)])
			if chance.IntN(50) == 0 {
				selector, want = selector+fmt.Sprintf(", %s: {{ toJson .Values.%[1]s | sha1sum | quote }}", key), append(want, "."+key)
			}
		}
		p := run(t, chart(t, defaults, object("apps/v1", "Deployment", "", "spec: {selector: {matchLabels: {"+selector+" }}}"),
			when("and .Values.disk.enabled (not .Values.disk.existingClaim)", claim("", "volumeMode: {{ .Values.disk.mode }}"))))
		var got []string
		for _, rule := range p.schema.XValidations {
			got = append(got, rule.FieldPath)
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("seed %d:\n%s", seed, diff)
		}
	}
}

func TestSecretsThatChangeByThemselves(t *testing.T) {
	const warning = "warning: Secret {{ .release }}: "
	const kept = `{{ $old := lookup "v1" "Secret" .Release.Namespace .Release.Name }}`
	secret := func(rest string) string { return object("v1", "Secret", "", rest) }
	for template, want := range map[string]string{
		secret("stringData: {token: {{ uuidv4 }} }"):                                             "gives it a new token, while the application's data may still want the old. Have the chart keep",
		secret(`stringData: {login: '{{ htpasswd "a" "b" }}', user: a}`):                         "gives it a new login,",
		secret("stringData: {p: {{ .Values.admin.password | default (randAlpha 9) }} }"):         "Have each order set admin.password",
		when(".Values.guarded", secret("stringData: {p: {{ randAlpha 9 }} }")):                   "gives it a new p,",
		when(`eq (toJson .Values.apiKey) "true"`, secret("stringData: {k: {{ randAlpha 9 }} }")): "gives it a new k,",
		when(".Release.IsInstall", secret("stringData: {p: {{ randAlpha 9 }} }")):                "the first edit deletes it",
		kept + "\n" + secret(`stringData: {p: {{ dig "data" "p" (randAlpha 9) $old }} }`):        "gives it a new p,", // it forgets to decode
		kept + "\n" + secret(`data: {p: {{ dig "data" "p" (randAlpha 9 | b64enc) $old }}}`):      "NOT " + warning,
		secret(`stringData: {p: {{ .Release.Name | sha256sum | quote }} }`):                      "NOT " + warning,
	} {
		run(t, chart(t, "{guarded: false, admin: {}}", template)).reports(t, want, "proposed: expose Secrets {{ .release }}")
	}
}

func TestSecretsAreJudgedByContent(t *testing.T) {
	const key = `(genPrivateKey "ecdsa")`
	for rest, why := range map[string]string{
		"stringData: {bundle: {{ " + key + " | quote }} }":                                        "it holds a private key, in bundle",
		"data: {config: {{ printf \"signer: %s\" (b64enc " + key + ") | b64enc }} }":              "it holds a private key, in config",
		`data: {der: {{ regexReplaceAll "-----[A-Z ]+-----|\n" ` + key + ` "" }} }`:               "it holds a private key, in der",
		`stringData: {jwks: '{"keys": [{"kty": "EC", "d": "abc"}]}'}`:                             "it holds a private key, in jwks",
		"stringData: {keystore.p12: abc}":                                                         "it holds a private key, in keystore.p12",
		`stringData: {config.json: '{"auths": {"a": {"auth": "b"}}}'}`:                            "it holds a registry login",
		"stringData: {user: a{{ if .Values.sign }}, signer: {{ " + key + " | quote }}{{ end }} }": "with sign set, it holds a private key",
		"type: kubernetes.io/service-account-token":                                               "its type is",
		"  annotations: {helm.sh/hook: pre-install}\nstringData: {password: a}":                   "it is a hook",
		"stringData: {password: a, api.key: b, truststore.jks: c, privateKeyPassword: d}":         "",
		"type: kubernetes.io/tls\nstringData: {tls.crt: public, tls.key: ''}":                     "",
		"stringData: {password: a, tls.key: '{{ .Values.own }}'}":                                 "",
	} {
		p := run(t, chart(t, `{sign: false, own: ""}`, object("v1", "Secret", "", rest)))
		if exposed := len(p.def.Spec.Secrets.Include) > 0; exposed != (why == "") {
			t.Errorf("%s: exposed is %t", rest, exposed)
		}
		p.reports(t, why)
	}
}

func TestLongestName(t *testing.T) {
	const cut = `{{ $name := printf "%s-service" .Release.Name | trunc 40 }}`
	named := func(kind, name string) string {
		return fmt.Sprintf("---\n{apiVersion: v1, kind: %s, metadata: {name: %q}}\n", kind, name)
	}
	suffix := "-" + strings.Repeat("x", 19)
	// The prefix has 4 characters.
	for template, want := range map[string]int{
		set("StatefulSet", "-db", "", onePod):                                                                      45,
		when(".Values.more", set("StatefulSet", suffix, "", onePod)):                                               28,
		object("batch/v1", "CronJob", suffix, ""):                                                                  28,
		object("batch/v1", "Job", suffix, "  annotations: {helm.sh/hook: pre-delete}"):                             39,
		object("batch/v1", "Job", suffix, "spec: {completionMode: Indexed, completions: 11}"):                      36,
		object("v1", "Service", suffix, ""):                                                                        39,
		set("Deployment", "", "", `containers: [{name: a, ports: [{name: "{{ .Release.Name }}"}]}]`):               11,
		set("Deployment", "", "", `volumes: [{name: "{{ .Release.Name }}`+suffix+`"}], `+onePod):                   39,
		object("v1", "ConfigMap", "", "  annotations: {'{{ .Release.Name }}"+suffix+"': a}"):                       39,
		cut + "\n" + named("Secret", "{{ $name }}"):                                                                28, // the exposed name no longer matches
		cut + "\n" + named("ConfigMap", "{{ $name }}"):                                                             36, // two applications would share it
		cut + "\n" + named("ConfigMap", "{{ $name }}") + named("ConfigMap", "{{ .Release.Name }}"):                 35, // two objects would be one
		named("ConfigMap", "{{ .Release.Name }}") + "{{ if gt (len .Release.Name) 20 }}{{ fail `long` }}{{ end }}": 16,
		named("ConfigMap", "{{ .Release.Name | trunc 20 }}-{{ sha1sum .Release.Name }}"):                           0,
		set("Deployment", suffix, "", onePod):                                                                      0,
	} {
		p := run(t, chart(t, "more: false", template))
		rule := p.def.Spec.Application.NameRule
		if want == 0 && rule == nil {
			continue
		}
		if api := p.admission(t); !api.allowsName(t.Context(), strings.Repeat("a", want)) || api.allowsName(t.Context(), strings.Repeat("a", want+1)) {
			t.Errorf("got %+v, want %d, for:\n%s", rule, want, template)
		}
	}
}

func TestPrimaryIsTheChartsOwn(t *testing.T) {
	component := func(kind, suffix, role string) string {
		return strings.ReplaceAll(set(kind, suffix, "", onePod), "part: p"+suffix, "part: p"+suffix+", app.kubernetes.io/component: "+role)
	}
	for want, content := range map[string]files{
		"primary:p-site db:p-db other:": {
			"templates/a.yaml":           set("Deployment", "-site", "", onePod),
			"charts/db/Chart.yaml":       "{apiVersion: v2, name: db, version: 1.0.0}",
			"charts/db/templates/a.yaml": component("StatefulSet", "-db", "primary"),
		},
		"primary:p-api worker:p-worker redis:p-redis other:": {
			"templates/a.yaml": component("StatefulSet", "-redis", "redis") + component("StatefulSet", "-worker", "worker") + component("Deployment", "-api", "api"),
		},
	} {
		var got []string
		for _, monitor := range run(t, folder(t, content)).def.Spec.Workloads {
			got = append(got, monitor.Type+":"+monitor.Selector["part"])
		}
		if strings.Join(got, " ") != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestWaitingAndPausing(t *testing.T) {
	hook := object("batch/v1", "Job", "", "  annotations: {helm.sh/hook: 'post-install,post-upgrade'}")
	for _, condition := range []string{".Values.seed", ".Release.IsUpgrade"} {
		if p := run(t, chart(t, "seed: false", object("v1", "ConfigMap", "", ""), when(condition, hook))); p.def.Annotations[cozyv1.DisableWaitAnnotation] != "false" {
			t.Errorf("Flux does not wait for a hook behind %s", condition)
		}
	}
	const scratch = "volumes: [{name: s, ephemeral: {volumeClaimTemplate: {spec: {resources: {requests: {storage: 1Gi}}}}}}], "
	run(t, chart(t, "seed: false", set("Deployment", "", "", " {{ if .Values.seed }}"+scratch+"{{ end }}"+onePod))).reports(t, "with seed set, a pause deletes the claims")
	scaled := "persistentVolumeClaimRetentionPolicy: {whenScaled: Delete}\n  volumeClaimTemplates: [{metadata: {name: d}}]"
	run(t, chart(t, "", set("StatefulSet", "", scaled, onePod))).reports(t, "A pause keeps its claims, but an edit", "NOT a pause deletes")
}

func TestCapabilities(t *testing.T) {
	const crd = "{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: a}, spec: {group: own.io, names: {kind: A}, versions: [{name: v1, served: true}]}}"
	for condition, want := range map[string]bool{
		`.APIVersions.Has "policy/v1/PodDisruptionBudget"`: true, `.APIVersions.Has "v1/Secret"`: true, `.APIVersions.Has "autoscaling/v2"`: true,
		`.APIVersions.Has "helm.toolkit.fluxcd.io/v2"`: true, `.APIVersions.Has "own.io/v1/A"`: true, `.APIVersions.Has "given.io/v1"`: true,
		`.APIVersions.Has "policy/v1beta1"`: false, `.APIVersions.Has "extensions/v1beta1/Ingress"`: false, `.APIVersions.Has "other.io/v1"`: false,
		`eq .KubeVersion.Minor "35"`: true,
	} {
		opts := folder(t, files{"crds/a.yaml": crd, "templates/a.yaml": "{{ with .Capabilities }}" + when(condition, strings.ReplaceAll(object("v1", "Service", "", ""), ".Release", "$.Release")) + "{{ end }}"})
		opts.Cluster.KubeVersion, opts.Cluster.APIVersions = "1.35.1", []string{"given.io/v1/B"}
		p := run(t, opts)
		if got := len(p.def.Spec.Services.Include) > 0; got != want || strings.Contains(p.report, "was told no") != strings.Contains(condition, "other.io") {
			t.Errorf("%s is %t; the report is:\n%s", condition, got, p.report)
		}
	}
	run(t, folder(t, files{
		"Chart.yaml": "{apiVersion: v2, name: web, version: 1.0.0, kubeVersion: '<1.25'}", "templates/a.yaml": object("batch/v1beta1", "CronJob", "", ""),
	})).reports(t, "the chart needs Kubernetes <1.25", "CronJob in batch/v1beta1: Kubernetes does not serve this")
}

func TestExposingAKeyDeepInWhatIsPassedOnWhole(t *testing.T) {
	opts := chart(t, "resources: {requests: {memory: 1Gi}}", set("Deployment", "", "", shopPod))
	opts.Expose = []string{"resources.requests.cpu"}
	if got := reserved(t, run(t, opts).admission(t), "resources: {requests: {cpu: 2}}"); got != "2 1Gi 0 0 0" {
		t.Errorf("it reserves %s", got)
	}
}
