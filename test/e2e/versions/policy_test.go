package versions

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/util/cert"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

const systemNamespace = "chandler-system"

// custom is one of the example CRDs and its policy, in a group of the test's own.
type custom struct {
	objects
	crd    *apiextensionsv1.CustomResourceDefinition
	policy *chandlerv1.ConversionPolicy
}

func newCustom(t *testing.T, name string) *custom {
	c := &custom{crd: &apiextensionsv1.CustomResourceDefinition{}, policy: &chandlerv1.ConversionPolicy{}}
	example(t, name+"/crd.yaml", c.crd, c.policy)
	namespace := env.Namespace(t)
	c.objects = objects{t, namespace + ".example.com", c.crd.Spec.Names.Plural, c.crd.Spec.Names.Kind, namespace}
	c.crd.Spec.Group, c.crd.Name, c.policy.Name = c.group, c.resource(), c.resource()
	return c
}

func (c *custom) createCRD() {
	c.t.Helper()
	must(c.t, env.Client.Create(c.t.Context(), c.crd))
	testenv.Eventually(c.t, func() error {
		_, err := c.in(c.crd.Spec.Versions[0].Name).List(c.t.Context(), metav1.ListOptions{})
		return err
	})
}

func (c *custom) install() *custom {
	c.t.Helper()
	c.createCRD()
	must(c.t, env.Client.Create(c.t.Context(), c.policy))
	c.await(chandlerv1.ReasonConverting)
	c.awaitWebhook()
	return c
}

// awaitWebhook waits for kube-apiserver to take up the CRD's webhook, which drops an empty record of kept fields.
func (c *custom) awaitWebhook() {
	c.t.Helper()
	versions := c.crd.Spec.Versions
	version := versions[slices.IndexFunc(versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return !v.Storage })].Name
	probe := &unstructured.Unstructured{Object: map[string]any{"apiVersion": c.group + "/" + version, "kind": c.kind}}
	probe.SetName("probe")
	probe.SetAnnotations(map[string]string{conversion.KeptAnnotation: `{"format":1}`})
	testenv.Eventually(c.t, func() error {
		got, err := c.in(version).Create(c.t.Context(), probe, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
		if err == nil && len(got.GetAnnotations()) > 0 {
			return errors.New("the webhook is not called yet")
		}
		return err
	})
}

func (c *custom) await(reason string, parts ...string) {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		return errors.Join(reload(c.t, c.policy), reload(c.t, c.crd),
			hasCondition(c.policy.Status.Conditions, c.policy.Generation, chandlerv1.ConditionReady, reason, parts...))
	})
}

func (c *custom) awaitPolicyGone() {
	c.t.Helper()
	testenv.Eventually(c.t, func() error {
		if err := reload(c.t, c.policy); !apierrors.IsNotFound(err) {
			return fmt.Errorf("the policy is still there: %+v, %w", c.policy.Status, err)
		}
		return nil
	})
}

// reload replaces an object by the cluster's copy.
func reload[T any, P interface {
	*T
	client.Object
}](t *testing.T, obj P) error {
	fresh := P(new(T))
	err := env.Client.Get(t.Context(), client.ObjectKeyFromObject(obj), fresh)
	if err == nil {
		*obj = *fresh
	}
	return err
}

func tryEdit[T any, P interface {
	*T
	client.Object
}](t *testing.T, obj P, change func()) error {
	return retry.RetryOnConflict(retry.DefaultBackoff, func() error {
		must(t, reload(t, obj))
		change()
		return env.Client.Update(t.Context(), obj)
	})
}

func TestExamples(t *testing.T) {
	t.Parallel()
	ns := env.Namespace(t)
	path := func(name string) string { return testenv.RepoPath("examples/" + name) }
	env.Kubectl(t, "apply", "-f", path("crontab/crd.yaml"), "-f", path("foo/crd.yaml"))
	env.Kubectl(t, "wait", "--for=condition=Ready", "--timeout=2m", "conversionpolicy/crontabs.example.com", "conversionpolicy/foos.foo.example.com")
	env.Kubectl(t, "apply", "-n", ns, "-f", path("crontab/objects.yaml"), "-f", path("foo/objects.yaml"))
	wantText(t, env.Kubectl(t, "get", "-n", ns, "crontabs.v1.example.com", "-o", "jsonpath={range .items[*]}{.host} {.port};{end}"),
		"localhost 1234;example.com 2345;")

	edit := env.KubectlCmd("patch", "-n", ns, "foos.v1.foo.example.com", "sample", "--type=merge", "-p", `{"spec":{"value":"edited"}}`).Run(t)
	wantText(t, edit.Stderr, "foo.example.com/v1 is deprecated")
	objects{t, "foo.example.com", "foos", "Foo", ns}.want("v2", "sample", "spec: {value: edited, anotherValue: only in v2}")
}

func TestPolicyKeepsWhatTheStorageVersionLacks(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "foo")
	c.crd.Spec.Versions[0].Storage, c.crd.Spec.Versions[1].Storage = true, false
	c.crd.Spec.Versions[1].Schema.OpenAPIV3Schema.Properties["count"] = apiextensionsv1.JSONSchemaProps{Type: "integer"}
	c.install()
	c.apply("v2", "new", "a", "{count: 9007199254740993, spec: {anotherValue: kept}}")
	c.apply("v1", "old", "a", "spec: {value: one}")
	c.apply("v1", "old", "a", "spec: {value: two}")
	c.want("v2", "a", "{count: 9007199254740993, spec: {value: two, anotherValue: kept}}")
	c.apply("v2", "new", "a", "spec: {value: two}")
	c.want("v2", "a", "spec: {value: two}")
}

func TestManagersInTwoVersionsConflictOverAComputedField(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab").install()
	c.apply("v1", "hosts", "a", "host: db")
	c.apply("v1", "ports", "a", "port: '1'")
	c.want("v1beta1", "a", "hostPort: 'db:1'")
	err := c.tryApply("v1beta1", "old", "a", "hostPort: 'db:2'")
	if !apierrors.IsConflict(err) || strings.Contains(err.Error(), "hosts") {
		t.Fatalf("want a conflict over the port alone, got %v", err)
	}
	wantText(t, err.Error(), `"ports"`)
}

func TestPolicyFollowsItsCRDAndKeepsTheLastGoodRules(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab")
	must(t, env.Client.Create(t.Context(), c.policy))
	testenv.Eventually(t, func() error {
		return errors.Join(reload(t, c.policy), hasCondition(c.policy.Status.Conditions, 1, chandlerv1.ConditionReady, chandlerv1.ReasonCRDNotFound))
	})
	c.createCRD()
	c.await(chandlerv1.ReasonConverting)
	c.apply("v1beta1", "test", "a", "hostPort: 'db:1'")

	setHost := func(source string) {
		must(t, tryEdit(t, c.policy, func() { c.policy.Spec.Rules[0].Forward.Set["host"] = source }))
	}
	setHost("self.hostport")
	c.await(chandlerv1.ReasonInvalidRules, "spec.rules[0].forward.set[host]", "undefined field 'hostport'")
	c.want("v1", "a", "{host: db, port: '1'}")
	setHost("self.hostPort.split(':')[0].upperAscii()")
	c.await(chandlerv1.ReasonConverting)
	testenv.Eventually(t, func() error { return c.differs("v1", "a", "{host: DB, port: '1'}") })

	must(t, tryEdit(t, c.crd, func() {
		next := *c.crd.Spec.Versions[1].DeepCopy()
		next.Name, next.Served = "v2", false
		c.crd.Spec.Versions, c.crd.Spec.Conversion = append(c.crd.Spec.Versions, next), nil
	}))
	c.await(chandlerv1.ReasonInvalidRules, "no chain of rules joins v1beta1 and v2")
	testenv.Eventually(t, func() error { return c.differs("v1", "a", "{host: DB, port: '1'}") })
}

func TestPolicyTakesOverOnlyWhenAsked(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab")
	theirs := startWebhook(t, nil)
	c.crd.Spec.Conversion = &apiextensionsv1.CustomResourceConversion{Strategy: apiextensionsv1.WebhookConverter, Webhook: theirs.config()}
	c.createCRD()
	must(t, env.Client.Create(t.Context(), c.policy))
	c.await(chandlerv1.ReasonForeignWebhook, theirs.URL, "takeOver")
	if c.crd.Generation != 1 {
		t.Fatalf("the CRD was changed: %+v", c.crd.Spec.Conversion)
	}
	must(t, tryEdit(t, c.policy, func() { c.policy.Spec.TakeOver = true }))
	c.await(chandlerv1.ReasonConverting)
	env.AwaitEvents(t, c.policy, "NotReady", "Ready")
	env.AwaitEvents(t, c.crd, "WebhookSet")
	c.apply("v1beta1", "test", "a", "hostPort: 'db:1'")
	testenv.Eventually(t, func() error { return c.differs("v1", "a", "{host: db, port: '1'}") })
}

func TestDeletedPolicyConvertsUntilTheCRDLetsGo(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab").install()
	dependent := func() bool {
		names, err := webhook.Dependents(t.Context(), env.Client, systemNamespace)
		must(t, err)
		return slices.Contains(names, c.resource())
	}
	must(t, env.Client.Delete(t.Context(), c.policy))
	c.await(chandlerv1.ReasonInUse)
	c.apply("v1", "test", "a", "{host: db, port: '1'}")
	c.want("v1beta1", "a", "hostPort: 'db:1'")
	if !dependent() {
		t.Error("the CRD is not named as depending on the webhook")
	}
	must(t, tryEdit(t, c.crd, func() { c.crd.Spec.Conversion = nil }))
	c.awaitPolicyGone()
	if dependent() {
		t.Error("the CRD still depends on the webhook")
	}
}

func TestLintFindsTheObjectThatTheWebhookThenNames(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab")
	c.crd.Spec.Versions[0].Schema.OpenAPIV3Schema.Properties["hostPort"] = apiextensionsv1.JSONSchemaProps{Type: "string"}
	policy := file(t, c.policy)
	c.createCRD()
	c.apply("v1beta1", "test", "good", "hostPort: 'db:1'")
	c.apply("v1beta1", "test", "bad", "hostPort: db")
	named := "CronTab " + c.namespace + "/bad from v1beta1 to v1: hostPort must be a host, a colon and a port"
	lint := env.ChandlerCmd("lint", policy, "--live").Run(t)
	wantText(t, lint.Stdout+lint.Stderr, "error: cluster: cannot convert "+named, "2 objects: 1 error")

	must(t, env.Client.Create(t.Context(), c.policy))
	c.await(chandlerv1.ReasonConverting)
	testenv.Eventually(t, func() error {
		if _, err := c.in("v1").Get(t.Context(), "bad", metav1.GetOptions{}); err == nil || !strings.Contains(err.Error(), named) {
			return fmt.Errorf("want an error that names the object, got %w", err)
		}
		return nil
	})
	c.patch("v1beta1", "bad", "hostPort: 'db:2'")
	c.want("v1", "bad", "{host: db, port: '2'}")
}

func TestLintFindsFieldsThatWouldGoWithAMiddleVersion(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "foo")
	alpha, beta, stable := c.crd.Spec.Versions[0], c.crd.Spec.Versions[1], *c.crd.Spec.Versions[1].DeepCopy()
	alpha.Name, alpha.Storage, alpha.Deprecated, alpha.DeprecationWarning = "v1alpha1", true, false, nil
	beta.Name, beta.Storage, stable.Name, stable.Storage = "v1beta1", false, "v1", false
	rule := c.policy.Spec.Rules[0]
	join := func(from, to string) {
		rule.From, rule.To = from, to
		c.policy.Spec.Rules = append(c.policy.Spec.Rules, rule)
	}
	c.crd.Spec.Versions, c.policy.Spec.Rules = []apiextensionsv1.CustomResourceDefinitionVersion{alpha, stable}, nil
	join("v1alpha1", "v1")
	shortRules := c.policy.Spec.Rules
	lint := env.ChandlerCmd("lint", file(t, c.crd), file(t, c.policy), "--live")

	c.crd.Spec.Versions, c.policy.Spec.Rules = append(c.crd.Spec.Versions, beta), nil
	join("v1alpha1", "v1beta1")
	join("v1beta1", "v1")
	c.install()
	c.apply("v1", "test", "rich", "spec: {anotherValue: kept}")
	c.apply("v1", "test", "plain", "spec: {value: one}")
	result := lint.Run(t)
	wantText(t, result.Stdout+result.Stderr, "/rich would lose the fields kept aside for v1beta1", "2 objects: 1 error")

	c.storeNewest()
	wantText(t, lint.Run(t).Stdout, "error: cluster: "+c.resource()+" may still be stored in v1alpha1")
	env.Chandler(t, "migrate", c.resource(), "--rate=100")
	lint.OK(t)

	must(t, tryEdit(t, c.policy, func() { c.policy.Spec.Rules = shortRules }))
	must(t, tryEdit(t, c.crd, func() { c.crd.Spec.Versions = c.crd.Spec.Versions[:2] }))
	c.await(chandlerv1.ReasonConverting)
	testenv.Eventually(t, func() error { return c.differs("v1", "rich", "spec: {anotherValue: kept}") })
}

// This runs alone: it changes every CRD that has a policy, which makes a migration start again.
func TestCABundleFollowsTheSecret(t *testing.T) {
	c := newCustom(t, "crontab").install()
	another, _, err := cert.GenerateSelfSignedCertKey("localhost", nil, nil)
	must(t, err)
	secret := &corev1.Secret{ObjectMeta: metav1.ObjectMeta{Namespace: systemNamespace, Name: certs.ServingSecret}}
	before := c.crd.Spec.Conversion.Webhook.ClientConfig.CABundle
	must(t, tryEdit(t, secret, func() { secret.Data[certs.BundleKey] = append(secret.Data[certs.BundleKey], another...) }))
	testenv.Eventually(t, func() error {
		must(t, errors.Join(reload(t, secret), reload(t, c.crd)))
		if got := c.crd.Spec.Conversion.Webhook.ClientConfig.CABundle; bytes.Equal(got, before) || !bytes.Equal(got, secret.Data[certs.BundleKey]) {
			return errors.New("the CRD has the old bundle")
		}
		return nil
	})
	c.apply("v1", "test", "a", "{host: db, port: '1'}")

	must(t, tryEdit(t, secret, func() { secret.Data[corev1.TLSCertKey] = []byte("damaged") }))
	if counts := env.AwaitEvents(t, secret, "CertificateIssued", "CertificateRenewed"); counts["CertificateRenewed"] != 1 {
		t.Errorf("Events %v, want one renewal, and none for the new bundle", counts)
	}
}

func TestControllerMayChangeOnlyTheConversionOfACRD(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab").install()
	controller := env.ClientFor(t, env.As("system:serviceaccount:"+systemNamespace+":chandler-controller"))
	for _, patch := range []string{
		`[{"op":"replace","path":"/spec/versions/1/served","value":false}]`,
		`[{"op":"replace","path":"/spec/conversion/webhook/clientConfig/service/name","value":"another"}]`,
		`[{"op":"replace","path":"/spec/conversion","value":{"strategy":"None"}}]`,
	} {
		err := controller.Patch(t.Context(), c.crd.DeepCopy(), client.RawPatch(types.JSONPatchType, []byte(patch)), client.DryRunAll)
		wantText(t, fmt.Sprint(err), "Chandler's controller may")
	}
}
