package versions

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	storagemigrationv1 "k8s.io/api/storagemigration/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

func (c *custom) storeNewest() {
	c.t.Helper()
	must(c.t, tryEdit(c.t, c.crd, func() { c.crd.Spec.Versions[0].Storage, c.crd.Spec.Versions[1].Storage = false, true }))
}

func (c *custom) wantStored(versions ...string) {
	c.t.Helper()
	must(c.t, reload(c.t, c.crd))
	if !slices.Equal(c.crd.Status.StoredVersions, versions) {
		c.t.Fatalf("storedVersions is %v, want %v", c.crd.Status.StoredVersions, versions)
	}
}

// retireOldest removes the old version and the policy. An object still stored in that version would then fail the list.
func (c *custom) retireOldest(count int) {
	c.t.Helper()
	must(c.t, tryEdit(c.t, c.crd, func() { c.crd.Spec.Versions = c.crd.Spec.Versions[1:] }))
	must(c.t, env.Client.Delete(c.t.Context(), c.policy))
	c.awaitPolicyGone()
	if must(c.t, reload(c.t, c.crd)); c.crd.Spec.Conversion.Strategy != apiextensionsv1.NoneConverter {
		c.t.Fatalf("the CRD still has %+v", c.crd.Spec.Conversion)
	}
	env.AwaitEvents(c.t, c.crd, "WebhookRemoved")
	testenv.Eventually(c.t, func() error {
		list, err := c.in("v1").List(c.t.Context(), metav1.ListOptions{})
		if err == nil && len(list.Items) != count {
			return fmt.Errorf("%d objects, want %d", len(list.Items), count)
		}
		return err
	})
}

func (o objects) revisions(version string) []string {
	o.t.Helper()
	list, err := o.in(version).List(o.t.Context(), metav1.ListOptions{})
	must(o.t, err)
	var out []string
	for _, item := range list.Items {
		out = append(out, item.GetResourceVersion())
	}
	return out
}

func TestMigrateCRDThenApplyInTheNewVersion(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab").install()
	c.apply("v1beta1", "gitops", "a", "hostPort: 'db:1'")
	c.apply("v1", "gitops", "b", "{host: db, port: '2'}")
	c.storeNewest()

	before := c.revisions("v1")
	wantText(t, env.Chandler(t, "migrate", c.resource(), "--dry-run"), "2 of 2 objects can be rewritten in v1")
	c.wantStored("v1beta1", "v1")
	if !slices.Equal(before, c.revisions("v1")) {
		t.Fatal("the dry run wrote")
	}

	wantText(t, env.Chandler(t, "migrate", c.resource(), "--grace=0s"), "storedVersions is [v1]")
	c.retireOldest(2)
	c.want("v1", "b", "{host: db, port: '2'}")
	if err := c.tryApply("v1", "other", "a", "host: another"); !apierrors.IsConflict(err) {
		t.Fatalf("the owner of hostPort should own host, got %v", err)
	}
	c.apply("v1", "gitops", "a", "host: another")
	c.want("v1", "a", "host: another")
}

func TestMigrateLeavesACRDToKubernetes(t *testing.T) {
	t.Parallel()
	if err := env.Client.List(t.Context(), &storagemigrationv1.StorageVersionMigrationList{}); meta.IsNoMatchError(err) {
		t.Skip("this version of Kubernetes does not serve StorageVersionMigration")
	}
	c := newCustom(t, "crontab").install()
	c.apply("v1", "test", "quiet", "{host: db, port: '1'}")
	c.apply("v1", "test", "busy", "{host: db, port: '1'}")
	c.storeNewest()
	var out strings.Builder
	migrate := env.ChandlerCmd("migrate", c.resource(), "--grace=5m").Exec(t.Context())
	migrate.Stdout, migrate.Stderr = &out, &out
	must(t, migrate.Start())
	ended := make(chan error, 1)
	go func() { ended <- migrate.Wait() }()
	// The migrator waits for its cache to pass the revision at which it began. Writes take it there sooner.
	for port := 0; len(ended) == 0; port++ {
		c.patch("v1", "busy", fmt.Sprintf("port: '%d'", port))
		time.Sleep(500 * time.Millisecond)
	}
	wantText(t, out.String(), "Kubernetes has rewritten every object", "storedVersions is [v1]")
	must(t, <-ended)
	c.retireOldest(2)
}

func TestMigrateGoesOnAfterAKill(t *testing.T) {
	t.Parallel()
	const count = 12
	c := newCustom(t, "crontab").install()
	for i := range count {
		c.apply("v1", "test", fmt.Sprintf("n%02d", i), "{host: db, port: '1'}")
	}
	c.storeNewest()
	slow := env.ChandlerCmd("migrate", c.resource(), "--rate", "0.4").Exec(t.Context())
	must(t, slow.Start())
	testenv.Eventually(t, func() error {
		if must(t, reload(t, c.crd)); c.crd.Annotations["chandler.io/migration"] == "" {
			return errors.New("no checkpoint yet")
		}
		return nil
	})
	must(t, slow.Process.Kill())
	_ = slow.Wait() // it was killed
	c.wantStored("v1beta1", "v1")

	out := env.Chandler(t, "migrate", c.resource(), "--rate", "200")
	wantText(t, out, "going on after "+c.namespace+"/n", "storedVersions is [v1]")
	if strings.Contains(out, fmt.Sprintf("of %d objects", count)) {
		t.Errorf("it started again:\n%s", out)
	}
	c.retireOldest(count)
	if len(c.crd.Annotations) > 0 {
		t.Errorf("left on the CRD: %v", c.crd.Annotations)
	}
}

func TestMigrateTrimsNothingWhileAnObjectFails(t *testing.T) {
	t.Parallel()
	c := newCustom(t, "crontab").install()
	for _, name := range []string{"a", "frozen", "z"} {
		c.apply("v1", "test", name, "{host: db, port: '1'}")
	}
	env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [%[1]s], apiVersions: ["*"], resources: ["*"], operations: [UPDATE]}]
  validations: [{expression: "object.metadata.name != 'frozen'", message: this one is frozen}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}`, c.group))
	testenv.Eventually(t, func() error {
		if c.tryPatch("v1", "frozen", "{}") == nil {
			return errors.New("the admission policy is not in force yet")
		}
		return nil
	})
	c.storeNewest()
	for range 2 {
		result := env.ChandlerCmd("migrate", c.resource(), "--rate", "100").Run(t)
		wantText(t, result.Stdout+result.Stderr, "failed: "+c.namespace+"/frozen", "this one is frozen", "error: 1 of")
		c.wantStored("v1beta1", "v1")
	}
}

// This runs alone: it stops the controller.
func TestMigrateRefusesWhileThePolicyIsNotInEffect(t *testing.T) {
	c := newCustom(t, "crontab")
	c.createCRD()
	c.apply("v1beta1", "test", "a", "hostPort: 'db:1'")
	c.storeNewest()
	refused := func(want string, flags ...string) {
		t.Helper()
		for _, mode := range []string{"--dry-run", "--rate=100"} {
			wantText(t, env.ChandlerCmd(append([]string{"migrate", c.resource(), mode}, flags...)...).Fails(t), "ConversionPolicy", want)
		}
		c.wantStored("v1beta1", "v1")
	}
	host := c.policy.Spec.Rules[0].Forward.Set["host"]
	c.policy.Spec.Rules[0].Forward.Set["host"] = "self.hostport"
	must(t, env.Client.Create(t.Context(), c.policy))
	c.await(chandlerv1.ReasonInvalidRules)
	refused("undefined field 'hostport'")

	env.Kubectl(t, "create", "clusterrole", c.group, "--verb=*", "--resource=customresourcedefinitions,"+c.resource())
	env.Kubectl(t, "create", "clusterrolebinding", c.group, "--clusterrole="+c.group, "--user="+c.group)
	testenv.Eventually(t, func() error {
		return env.ClientFor(t, env.As(c.group)).Get(t.Context(), client.ObjectKeyFromObject(c.crd), c.crd.DeepCopy())
	})
	refused(`cannot get resource "conversionpolicies"`, "--as="+c.group)

	env.Stop(t, "controller")
	must(t, tryEdit(t, c.policy, func() { c.policy.Spec.Rules[0].Forward.Set["host"] = host }))
	refused("is it running?")

	env.Start(t, "controller")
	c.await(chandlerv1.ReasonConverting)
	testenv.Eventually(t, func() error { return c.differs("v1", "a", "{host: db, port: '1'}") })
	env.Chandler(t, "migrate", c.resource(), "--rate=100")
	c.retireOldest(1)
	c.want("v1", "a", "{host: db, port: '1'}")
}

func TestMigrateRefusesWhatItCannotFind(t *testing.T) {
	t.Parallel()
	for resource, want := range map[string]string{
		"nothings":                  "no application kind or CRD named nothings",
		"nothing.example.com":       "no application kind or CRD named nothing.example.com",
		"nothing.apps.cozystack.io": "no application kind or CRD named nothing.apps.cozystack.io",
	} {
		wantText(t, env.ChandlerCmd("migrate", resource).Fails(t), want)
	}
}
