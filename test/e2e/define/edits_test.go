package define

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"helm.sh/helm/v4/pkg/action"
	"k8s.io/client-go/discovery"

	"github.com/chandler-io/chandler/internal/define/render"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

var ledger = testenv.Chart{Name: "ledger", Version: "1.0.0", Files: map[string]string{
	"values.yaml": `{journal: {size: 1Gi}, exports: {size: 1Gi, storageClass: ""}, resources: {}}`,
	"templates/all.yaml": `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: "{{ .Release.Name }}-books"}
spec:
  selector: {matchLabels: &labels {app.kubernetes.io/instance: "{{ .Release.Name }}"}}
  template:
    metadata: {labels: *labels}
    spec:
      containers: [{name: main, image: example.invalid/main, resources: {{ toJson .Values.resources }} }, {name: audit, image: example.invalid/audit}]
      volumes: [{name: exports, persistentVolumeClaim: {claimName: "{{ .Release.Name }}"}}]
  volumeClaimTemplates:
  - {metadata: {name: journal}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: "{{ .Values.journal.size }}"}}}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: "{{ .Release.Name }}", labels: {app.kubernetes.io/instance: "{{ .Release.Name }}"}}
spec:
  accessModes: [ReadWriteOnce]
  resources: {requests: {storage: "{{ .Values.exports.size }}"}}
  {{ with .Values.exports.storageClass }}storageClassName: {{ . }}{{ end }}
`,
}}

func TestEditsNamesAndReservesOfADefinedKind(t *testing.T) {
	t.Parallel()
	repository := env.ChartRepository(t, env.Namespace(t))
	repository.Add(t, ledger)
	establish(t, "Ledger", "ledger", "--repo", repository.URL)
	namespace, admin := newTenant(t, "books")
	refuses := func(cmd testenv.Cmd, texts ...string) {
		t.Helper()
		must(t, testenv.Lacking(cmd.Fails(t), texts...))
	}

	longest := strings.Repeat("n", 52-len("ledger--books"))
	app := application("Ledger", namespace, longest, nil)
	delete(app.Object, "spec")
	mayOrder(t, admin, app)
	waitHealthy(t, app)
	refuses(order(t, admin, application("Ledger", namespace, longest+"n", spec{})), "metadata.name", "at most 39 characters")

	edit := func(patch string) testenv.Cmd {
		return env.KubectlCmd("--kubeconfig", admin, "patch", "-n", namespace, "ledger/"+longest, "--type=merge", "-p", `{"spec": `+patch+`}`)
	}
	refuses(edit(`{"journal": {"size": "2Gi"}}`), "spec.journal.size", "cannot be changed, set or removed")
	edit(`{"exports": {"size": "3Gi"}, "resources": {"requests": {"cpu": 0.5}}}`).OK(t)
	waitHealthy(t, app)
	if got := env.Kubectl(t, "get", "-n", namespace, "pvc/ledger-"+longest, "-o", "jsonpath={.spec.resources.requests.storage}"); got != "3Gi" {
		t.Errorf("the claim has %s", got)
	}
	refuses(edit(`null`), "spec.exports.size", "can only grow")

	// The quota counts what the pod got, and the refusal what the reserves say.
	env.Kubectl(t, "create", "quota", "tight", "-n", namespace, "--hard=requests.cpu=1")
	env.Kubectl(t, "wait", "-n", namespace, "quota/tight", "--timeout=2m", `--for=jsonpath={.status.used.requests\.cpu}=600m`)
	testenv.Eventually(t, func() error {
		second := application("Ledger", namespace, "second", spec{"resources": spec{"requests": spec{"cpu": 0.5}}})
		text, _ := second.MarshalJSON()
		return testenv.Lacking(env.KubectlCmd("create", "--dry-run=server", "-f", "-").Stdin(string(text)).Run(t).Stderr, "needs 600m, 400m left")
	})
	refuses(order(t, admin, application("Ledger", namespace, "third", spec{"exports": spec{"storageClass": "none"}})), "spec.exports.storageClass", "no such storage class")
}

func TestLintAgreesWithDefine(t *testing.T) {
	t.Parallel()
	repository := env.ChartRepository(t, env.Namespace(t))
	repository.Add(t, ledger)
	file := filepath.Join(t.TempDir(), "ledger.yaml")
	printed := env.Chandler(t, "define", "ledger", "--repo", repository.URL, "--kind", "Ledger")
	must(t, os.WriteFile(file, []byte(printed), 0o600))
	lint := env.ChandlerCmd("lint", "--strict", file, "--chart", "ledger", "--repo", repository.URL)
	lint.OK(t)
	must(t, os.WriteFile(file, []byte(strings.ReplaceAll(printed, "128Mi", "64Mi")), 0o600))
	if result := lint.Run(t); result.Code != 1 || !strings.Contains(result.Stdout, "spec.reserves is wrong") {
		t.Errorf("wrong reserves give %+v", result)
	}
}

// An install is told what discovery lists. That also has the kinds of subresources, and what tests have added.
func TestOfflineCapabilitiesAreTheClusters(t *testing.T) {
	t.Parallel()
	served, err := action.GetVersionSet(discovery.NewDiscoveryClientForConfigOrDie(env.Config))
	must(t, err)
	offline, err := render.Cluster{}.Capabilities()
	must(t, err)
	var differences []string
	for _, api := range offline.APIVersions {
		if !served.Has(api) {
			differences = append(differences, "only offline: "+api)
		}
	}
	for _, api := range served {
		ofSubresource := slices.ContainsFunc([]string{"Options", "/Scale", "/Eviction", "/TokenRequest"}, func(end string) bool { return strings.HasSuffix(api, end) })
		if !offline.APIVersions.Has(api) && !ofSubresource && !strings.HasPrefix(api, "apps.cozystack.io/") {
			differences = append(differences, "only served: "+api)
		}
	}
	if len(differences) > 0 {
		t.Error(strings.Join(differences, "\n"))
	}
}
