package check

import (
	"crypto/tls"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
)

const appRules = `rules: [{apiGroups: [apps.cozystack.io], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]`

// hook is an admission webhook on loopback that allows everything. A sandbox's server shares its loopback
// with kube-apiserver, so a hook that is cut off stands for one that the server's pod cannot reach.
type hook struct {
	*httptest.Server
	cutOff atomic.Bool
	// calls has the key "PATH RESOURCE" for each review.
	calls sync.Map
}

func newHook(t *testing.T) *hook {
	h := &hook{}
	h.Server = httptest.NewUnstartedServer(http.HandlerFunc(h.review))
	h.Config.ErrorLog = log.New(io.Discard, "", 0)
	h.Config.SetKeepAlivesEnabled(false)
	h.TLS = &tls.Config{GetConfigForClient: func(*tls.ClientHelloInfo) (*tls.Config, error) {
		if h.cutOff.Load() {
			return nil, errors.New("cut off")
		}
		return nil, nil
	}}
	h.StartTLS()
	t.Cleanup(h.Close)
	return h
}

func (h *hook) review(w http.ResponseWriter, req *http.Request) {
	var body admissionv1.AdmissionReview
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	h.calls.Store(req.URL.Path+" "+body.Request.Resource.Resource, true)
	body.Response = &admissionv1.AdmissionResponse{UID: body.Request.UID, Allowed: true}
	_ = json.NewEncoder(w).Encode(body)
}

// register makes a Mutating or Validating configuration whose one webhook, guard.example.com, has the
// further fields given in YAML. It is called at the path /NAME.
func (h *hook) register(t *testing.T, kind, name, fields string) {
	t.Helper()
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: h.Certificate().Raw}))
	remove(t, strings.ToLower(kind)+"webhookconfiguration/"+name)
	env.Apply(t, "", fmt.Sprintf(`{apiVersion: admissionregistration.k8s.io/v1, kind: %sWebhookConfiguration, metadata: {name: %s}, webhooks: [
  {name: guard.example.com, admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %s}, %s}]}`,
		kind, name, h.URL+"/"+name, bundle, fields))
}

func TestALoopbackWebhookIsFoundAndCanBeSkipped(t *testing.T) {
	ns, unreachable, other := env.Namespace(t), newHook(t), newHook(t)
	unreachable.register(t, "Mutating", "first", appRules)
	unreachable.register(t, "Validating", "second", `rules: [
  {apiGroups: [apps.cozystack.io, billing.aenix.io], apiVersions: ["*"], resources: ["*"], operations: [CREATE]},
  {apiGroups: [helm.toolkit.fluxcd.io], apiVersions: ["*"], resources: [helmreleases], operations: [CREATE]}]`)
	other.register(t, "Validating", "third", appRules)
	awaitCheck(t, 0, "no admission webhook for Chandler's kinds")

	unreachable.cutOff.Store(true)
	await(t, order(ns, "db", "--dry-run=server"), 1, `failed calling webhook "guard.example.com"`)
	await(t, env.ChandlerCmd("usage"), 1, `failed calling webhook "guard.example.com"`)
	report := awaitCheck(t, 1, "problem  the server cannot reach mutating webhook first/guard.example.com at the loopback URL "+unreachable.URL,
		"problem  the server cannot reach validating webhook second/guard.example.com",
		"--skip-admission-webhook=first/guard.example.com", "--skip-admission-webhook=second/guard.example.com")
	wantNoText(t, report, "third/")

	restartWith(t, "server", "--skip-admission-webhook=first/guard.example.com", "--skip-admission-webhook=second/guard.example.com")
	awaitCheck(t, 0, "the server skips mutating webhook first/guard.example.com", "the server skips validating webhook second/guard.example.com")

	// kube-apiserver can reach the webhook, and goes on calling it for the HelmRelease.
	unreachable.cutOff.Store(false)
	unreachable.calls.Clear()
	other.calls.Clear()
	order(ns, "db", "--dry-run=server").OK(t)
	for call, want := range map[string]bool{"/first postgreses": false, "/second postgreses": false, "/second helmreleases": true} {
		if _, got := unreachable.calls.Load(call); got != want {
			t.Errorf("%s: called is %t", call, got)
		}
	}
	if _, called := other.calls.Load("/third postgreses"); !called {
		t.Error("a webhook of the same name in another configuration was skipped too")
	}
}

// Each case compares what check says with what a write then does.
func TestOnlyAWebhookThatFailsWritesIsAProblem(t *testing.T) {
	condition := func(expression string) string {
		return fmt.Sprintf("%s, matchConditions: [{name: a, expression: %q}]", appRules, expression)
	}
	const problem, warning, nothing = "problem  the server cannot reach", "warning  the server cannot reach", "ok       no admission webhook"
	for name, c := range map[string]struct{ fields, want string }{
		"one kind":           {`rules: [{apiGroups: ["*"], apiVersions: ["*"], resources: [postgreses], operations: [CREATE]}]`, problem},
		"another group":      {`rules: [{apiGroups: [example.com], apiVersions: ["*"], resources: ["*"], operations: ["*"]}]`, nothing},
		"cluster scope":      {`rules: [{apiGroups: [apps.cozystack.io], apiVersions: ["*"], resources: ["*"], operations: ["*"], scope: Cluster}]`, nothing},
		"failures ignored":   {appRules + ", failurePolicy: Ignore", warning},
		"labelled objects":   {appRules + ", objectSelector: {matchLabels: {audited: 'yes'}}", warning},
		"a system namespace": {appRules + ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: kube-system}}", warning},
		"tenants":            {appRules + ", namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: tenant-root}}", problem},
		"all but nodes":      {condition("!('system:nodes' in request.userInfo.groups)"), problem},
		"all but our group":  {condition("request.resource.group != 'apps.cozystack.io'"), warning},
	} {
		t.Run(name, func(t *testing.T) {
			write, code := order("tenant-root", "db", "--dry-run=server"), 0
			if c.want == problem {
				code = 1
			}
			h := newHook(t)
			h.cutOff.Store(true)
			h.register(t, "Validating", "only", c.fields)
			awaitCheck(t, code, c.want)
			await(t, write, code)
		})
	}
}
