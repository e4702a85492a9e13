package differential

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/test/internal/testenv"
)

const onlyHere = "namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: $NS}}"

func TestAdmissionPolicies(t *testing.T) {
	compare(t, func(s *side) {
		env.Apply(s, "", s.fill(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: $NS}
spec:
  matchConstraints:
    `+onlyHere+`
    resourceRules: [{apiGroups: [$GROUP], apiVersions: ["*"], resources: [widgets], operations: [CREATE, UPDATE, DELETE]}]
  validations:
  - {expression: "object == null || object.spec.replicas < 5", message: too many}
  - {expression: "object != null || oldObject.metadata.name != 'precious'", message: is precious, reason: Forbidden}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: $NS}
spec: {policyName: $NS, validationActions: [Deny]}
`))
		s.await(422, "POST", "?dryRun=All", s.manifest("name: a", "{replicas: 5}"))
		s.do(422, "POST", "", s.manifest("name: a", "{replicas: 5}"))
		s.create("name: precious", "{}")
		s.merge(422, "/precious", "{spec: {replicas: 5}}")
		s.do(403, "DELETE", "/precious", "")
		// The controller manager checks the policy's types against the published schema.
		s.awaitObject("/apis/admissionregistration.k8s.io/v1/validatingadmissionpolicies/$NS", func(a answer) bool {
			status, _ := a.Object["status"].(map[string]any)
			return status["typeChecking"] != nil
		})
	})
}

// review defaults the tier, refuses seven replicas, and says in a warning what it was asked.
func review(w http.ResponseWriter, req *http.Request) {
	var body admissionv1.AdmissionReview
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	asked := body.Request
	body.Response = &admissionv1.AdmissionResponse{UID: asked.UID, Allowed: true, Warnings: []string{
		fmt.Sprint([]any{req.URL.Path, asked.Operation, asked.Resource, asked.Name, asked.UserInfo.Username, *asked.DryRun, asked.OldObject.Raw != nil}),
	}}
	switch {
	case req.URL.Path == "/mutate" && asked.Operation == admissionv1.Create:
		body.Response.Patch, body.Response.PatchType = []byte(`[{"op":"add","path":"/spec/tier","value":"silver"}]`), new(admissionv1.PatchTypeJSONPatch)
	case req.URL.Path == "/validate" && strings.Contains(string(asked.Object.Raw), `"replicas":7`):
		body.Response.Allowed, body.Response.Result = false, &metav1.Status{Code: http.StatusForbidden, Message: "seven is unlucky"}
	}
	_ = json.NewEncoder(w).Encode(body)
}

func TestAdmissionWebhooks(t *testing.T) {
	hook := httptest.NewTLSServer(http.HandlerFunc(review))
	t.Cleanup(hook.Close)
	bundle := base64.StdEncoding.EncodeToString(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: hook.Certificate().Raw}))
	compare(t, func(s *side) {
		for _, hookKind := range [][2]string{{"Mutating", "/mutate"}, {"Validating", "/validate"}} {
			env.Apply(s, "", s.fill(fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: %sWebhookConfiguration
metadata: {name: $NS}
webhooks:
- name: hook.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {url: %q, caBundle: %s}
  rules: [{apiGroups: [$GROUP], apiVersions: ["*"], resources: [widgets], operations: ["*"]}]
  %s
`, hookKind[0], hook.URL+hookKind[1], bundle, onlyHere)))
		}
		testenv.Eventually(s, func() error {
			if a := s.send("POST", "?dryRun=All", s.manifest("name: a", "{}")); len(a.warnings) != 2 {
				return fmt.Errorf("warnings: %q", a.warnings)
			}
			return nil
		})
		s.do(403, "POST", "", s.manifest("name: a", "{replicas: 7}"))
		s.create("name: a", "{}")
		s.merge(403, "/a", "{spec: {replicas: 7}}")
		s.merge(200, "/a?dryRun=All", "{spec: {replicas: 6}}")
		s.do(200, "DELETE", "/a", "")
	})
}

func TestRBAC(t *testing.T) {
	compare(t, func(s *side) {
		s.create("name: a", "{}")
		s.create("name: b", "{}")
		user := s.as("user-" + s.namespace)
		user.get(403, "/a")
		env.Apply(s, s.namespace, s.fill(`
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: one}
rules: [{apiGroups: [$GROUP], resources: [widgets], resourceNames: [a, new], verbs: [get, list, patch]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: one}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: one}
subjects: [{kind: User, name: user-$NS}]
`))
		user.await(200, "GET", "/a", "")
		user.get(403, "/b")
		user.get(403, "")
		user.get(200, "?fieldSelector=metadata.name=a")
		user.merge(200, "/a", "{spec: {replicas: 2}}")
		user.merge(403, "/a/scale", "{spec: {replicas: 3}}")
		user.apply(403, "new", "one", "{}") // applying what does not exist needs "create"
		user.do(403, "DELETE", "/a", "")
		user.get(403, "/apis/helm.toolkit.fluxcd.io/v2/namespaces/$NS/helmreleases")
	})
}
