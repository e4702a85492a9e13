package console_test

import (
	"fmt"
	"net/http"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	storagev1 "k8s.io/api/storage/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/test/internal/consoletest"
	"github.com/chandler-io/chandler/test/internal/testenv"
)

// A Crate has reserves and installs nothing, so it has a price and takes no room on the nodes.
const (
	crateSchema = `versions: [{name: v1alpha1, served: true, storage: true, scale: {specReplicasPath: .spec.replicas}, schema: {type: object, default: {}, properties: {
    replicas: {type: integer, default: 1, minimum: 1, description: "How many &lt;copies&gt; run. See ` + "`kubectl scale`" + `."},
    cores: {x-kubernetes-int-or-string: true, default: 1},
    disk: {type: string, default: 10G},
    tier: {type: string, default: ""},
    password: {type: string},
    plan: {type: string},
    args: {type: array, items: {type: string}},
    extra: {x-kubernetes-preserve-unknown-fields: true},
    users: {type: array, x-kubernetes-list-type: map, x-kubernetes-list-map-keys: [name],
      items: {type: object, required: [name], properties: {name: {type: string}, role: {type: string, default: reader}}}}}}}]`
	crateRest = `reserves: [{type: primary, count: self.replicas, cpu: self.cores, storage: self.disk, storageClass: self.tier}],
  plan: "self.?plan.orValue('')",
  dashboard: {keysOrder: [[spec, replicas], [spec, cores], [spec, disk], [spec, password], [spec, users], [spec, extra]]}`
	twoCores = `{apiVersion: v1, kind: ResourceQuota, metadata: {name: tenant}, spec: {hard: {requests.cpu: "2"}}}`
)

// crateCase is one test's namespace and browser.
type crateCase struct {
	*testing.T
	*consoletest.Client
	namespace string
}

func (c crateCase) order() *consoletest.Page {
	c.Helper()
	return await(c.T, c.Client, "/t/"+c.namespace+"/order/crates", "", "Review")
}

// edit makes Crate one, and opens its form.
func (c crateCase) edit(spec string) *consoletest.Page {
	c.Helper()
	create(c.T, "Crate", c.namespace, "", spec)
	return await(c.T, c.Client, c.path()+"/edit", "", "Review")
}

func (c crateCase) path() string { return "/t/" + c.namespace + "/apps/crates/one" }

func (c crateCase) stored() *unstructured.Unstructured {
	c.Helper()
	app, err := application(c.T, "Crate", c.namespace, "one")
	must(c.T, err)
	return app
}

// want compares a field of the stored spec, as Go prints it.
func (c crateCase) want(field, value string) {
	c.Helper()
	if got, _, _ := unstructured.NestedFieldNoCopy(c.stored().Object, "spec", field); fmt.Sprint(got) != value {
		c.Errorf("spec.%s is %v, want %s", field, got, value)
	}
}

func (c crateCase) wantSaved(page *consoletest.Page) {
	c.Helper()
	if page.Status != http.StatusOK || page.Path != c.path() {
		c.Errorf("saving led to %s, with status %d and: %.1000s", page.Path, page.Status, page.Text("main"))
	}
}

func TestForm(t *testing.T) {
	t.Parallel()
	define(t, "Crate", "crate", "", crateSchema, crateRest)
	cluster := startRelay(t)
	for name, test := range map[string]func(crateCase){
		"lists with keys are merged":        listsAreMerged,
		"a repeated edit is one success":    repeatedEdit,
		"an edit leaves the switches alone": switchesStay,
		"quantities and prices":             quantitiesAndPrices,
		"an order that does not fit":        overQuota,
		"storage classes":                   storageClasses,
		"one message for each mistake":      oneMessageEach,
		"a repeated order is one success":   func(c crateCase) { repeatedOrder(c, cluster) },
		"outages keep the draft":            func(c crateCase) { outages(c, cluster) },
		"a role without prices":             noRightToPrices,
		"in Chromium":                       formInChromium,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(crateCase{t, administrator(t), env.Namespace(t)})
		})
	}
}

func listsAreMerged(c crateCase) {
	review := c.edit("{users: [{name: ann}, {name: bob}], args: [a]}").Submit("add", "/spec/users").
		Submit("/spec/users/2/name", "mine", "/spec/args/0", "mine", "do", "review").Want(http.StatusOK)
	patch(c.T, c.stored(), `{"spec":{"users":[{"name":"ann"},{"name":"theirs"}],"args":["a","theirs"]}}`)
	page := review.Submit("do", "save").Want(http.StatusConflict, "Someone else changed this")
	if got := page.Text("clashes"); !strings.Contains(got, "spec.args This list could not be merged") || strings.Contains(got, "users") {
		c.Errorf("clashes: %q", got)
	}
	c.wantSaved(page.Submit("do", "review").Submit("do", "save"))
	c.want("users", "[map[name:ann role:reader] map[name:theirs role:reader] map[name:mine role:reader]]")
	c.want("args", "[mine]")
}

// atOnce sends a review's form through each client, all at the same time.
func (c crateCase) atOnce(review *consoletest.Page, clients ...*consoletest.Client) {
	var group sync.WaitGroup
	for _, client := range clients {
		action, values := review.Form()
		_, own := await(c.T, client, action, "", "Review").Form() // each console learns of the kind and the namespace by itself
		values.Set("csrf", own.Get("csrf"))
		values.Set("do", "save")
		group.Go(func() { c.wantSaved(client.Post(action, values)) })
	}
	group.Wait()
}

func repeatedOrder(c crateCase, cluster *relay) {
	env.Apply(c.T, c.namespace, twoCores) // which the first order fills
	fill := func() *consoletest.Page {
		return c.order().Submit("/metadata/name", "one", "/spec/cores", "2", "do", "review").Want(http.StatusOK)
	}
	review, strangers := fill(), fill()
	c.atOnce(review, c.Client, cluster.signIn(c.T), c.Client)
	c.wantSaved(review.Submit("do", "save"))

	changed := review.Submit("do", "back").Submit("/spec/disk", "20G", "do", "save")
	for _, page := range []*consoletest.Page{strangers.Submit("do", "save"), changed} {
		if got := page.Want(http.StatusConflict).Error("/metadata/name"); got != "This name is taken. Choose another." {
			c.Errorf("another order of that name: %q", got)
		}
	}
	if page := c.Get(c.path()+"/edit").Submit("do", "yaml"); strings.Contains(page.Body, "annotations") {
		c.Error("the order's mark is there to edit")
	}
}

func repeatedEdit(c crateCase) {
	// The server fills in defaults for the cleared field and the new user, so what it stores is not what was sent.
	review := c.edit("{replicas: 3}").Submit("add", "/spec/users").Submit("/spec/users/0/name", "ann", "/spec/replicas", "", "do", "review")
	c.atOnce(review, c.Client, c.Client)
	c.wantSaved(review.Submit("do", "save"))
	c.want("replicas", "1")
	c.want("users", "[map[name:ann role:reader]]")

	patch(c.T, c.stored(), `{"spec":{"replicas":5}}`)
	review.Submit("do", "save").Want(http.StatusConflict, "Someone else changed this")
	c.want("replicas", "5")
}

func switchesStay(c crateCase) {
	form := c.edit("{}")
	patch(c.T, c.stored(), `{"paused":true,"protected":true}`)
	c.wantSaved(form.Submit("/spec/replicas", "2", "do", "save"))
	text := c.Get(c.path()+"/edit").Submit("do", "yaml")
	text.Submit("yaml", "{protected: false, spec: {}}", "do", "save").Want(http.StatusUnprocessableEntity, "protected: an edit leaves this as it is")
	c.wantSaved(text.Submit("yaml", "{paused: true, spec: {replicas: 3}}", "do", "save"))
	c.want("replicas", "3")
	if app := c.stored().Object; app["paused"] != true || app["protected"] != true {
		c.Errorf("paused: %v, protected: %v", app["paused"], app["protected"])
	}
}

// At the demonstration's prices a core costs 14.60 a month, and 10G of storage 0.73.
func quantitiesAndPrices(c crateCase) {
	form := c.order()
	form.Submit("/metadata/name", "one", "/spec/plan", "M", "do", "review").
		Want(http.StatusOK, "Price not known", "Its cost leaves out PlanMonths, for want of a price")
	review := form.Submit("/metadata/name", "one ", "/spec/cores", "0,5", "/spec/disk", "20 GB", "do", "review").
		Want(http.StatusOK, "8.76 EUR a month", "Disk: you wrote 20 GB , which is stored as 20G")
	c.wantSaved(review.Submit("do", "save"))
	c.want("cores", "0.5")
	c.want("disk", "20G")
	c.Get(c.path()+"/edit").Submit("/spec/cores", "2 cores", "do", "review").Want(http.StatusOK, "30.66 EUR a month now 8.76 EUR, so 21.90 EUR more")

	// An order under a name that is taken must not get the price of an edit.
	action, values := form.Form()
	values.Set("/metadata/name", "one")
	values.Set("do", "estimate")
	c.Post(action, values).Want(http.StatusOK, "Price not known This name is taken")
}

// orderWithQuota gives the namespace two cores, and opens the order form once its estimate counts them.
func (c crateCase) orderWithQuota() *consoletest.Page {
	c.Helper()
	env.Apply(c.T, c.namespace, twoCores)
	form := c.order()
	testenv.Eventually(c.T, func() error {
		return testenv.Lacking(form.Submit("/metadata/name", "one", "do", "review").Text("estimate"), "It fits the quota.", "CPU 1 2 2")
	})
	return form
}

func overQuota(c crateCase) {
	page := c.orderWithQuota().Submit("/metadata/name", "one", "/spec/replicas", "3", "do", "review").Want(http.StatusForbidden)
	must(c.T, testenv.Lacking(page.Text("refused"), "It does not fit the quota CPU: needs 3, 2 left of 2."))
}

func storageClasses(c crateCase) {
	class := &storagev1.StorageClass{ObjectMeta: metav1.ObjectMeta{Name: c.namespace}, Provisioner: "example.com/none"}
	must(c.T, env.Client.Create(c.Context(), class))
	form := c.order().Want(http.StatusOK, "Cluster's default (now standard)", class.Name)
	if got := form.All("name", "/spec/tier")[0].Data; got != "select" {
		c.Errorf("the class is a %s", got)
	}
	c.wantSaved(form.Submit("/metadata/name", "one", "/spec/tier", class.Name, "do", "save"))
	must(c.T, env.Client.Delete(c.Context(), class))
	c.wantSaved(c.Get(c.path()+"/edit").Want(http.StatusOK, class.Name+" (not in this cluster)").Submit("/spec/cores", "0.5", "do", "save"))
	c.want("tier", class.Name)
}

func oneMessageEach(c crateCase) {
	postgres := await(c.T, c.Client, "/t/"+c.namespace+"/order/postgreses", "", "Review")
	tenant := c.Get("/t/tenant-root/order/tenants")
	const usualName = "Name : Must be lower-case letters, digits and dashes, start with a letter, and not end in a dash."
	const tenantName = "Must be lower-case letters and digits, start with a letter, and not be root."
	for _, mistake := range []struct {
		form                *consoletest.Page
		control, text, want string
	}{
		{postgres, "/spec/replicas", "three", "Replicas : Must be a whole number, in digits."},
		{postgres, "/spec/replicas", "0", "Replicas : Must be 1 or more."},
		{postgres, "/spec/resources/memory", "512m", "Resources › Memory : To Kubernetes, m is a thousandth of a byte; write 512 MiB or 512 MB."},
		{postgres, "/metadata/name", "My DB", usualName},
		{postgres, "/metadata/name", "a/b", usualName},
		{postgres, "/metadata/name", strings.Repeat("a", 300), "Name : May have at most 44 characters."},
		{postgres.Submit("do", "yaml"), "yaml", "{metadata: {name: a}, spec: {replicas: three}}", "spec.replicas : Must be a whole number."},
		{postgres.Submit("do", "yaml"), "yaml", "{metadata: {name: a}, spec: {version: 1.10}}",
			`YAML: line 1: 1.10 would be read as 1.1. Write "1.10" to keep it as text, or else 1.1`},
		{tenant, "/metadata/name", "a-b", "Name : " + tenantName},
		{tenant, "/metadata/name", "A_b", "Name : " + tenantName},
	} {
		typed := []string{mistake.control, mistake.text, "do", "review"}
		if strings.HasPrefix(mistake.control, "/spec") {
			typed = append(typed, "/metadata/name", "one")
		}
		if diff := cmp.Diff("1 thing to correct "+mistake.want, mistake.form.Submit(typed...).Text("problems")); diff != "" {
			c.Errorf("%.20q in %s (-want +got):\n%s", mistake.text, mistake.control, diff)
		}
	}
	if text := tenant.Text("featured"); !strings.Contains(text, tenantName) || strings.Contains(text, "dashes") {
		c.Errorf("a tenant's form says: %s", text)
	}
}

func outages(c crateCase, cluster *relay) {
	c.Client = cluster.signIn(c.T)
	form := c.order()
	cluster.fail(c.namespace, "/quotes")
	review := form.Submit("/metadata/name", "one", "/spec/password", "secret", "do", "review").Want(http.StatusOK, "cannot be worked out just now")

	cluster.fail(c.namespace, "/crates")
	page := review.Submit("do", "save").Want(http.StatusServiceUnavailable, "What you entered is still here")
	if len(page.All("id", "refused")) != 1 || len(page.All("id", "problems")) != 0 {
		c.Errorf("an outage is shown as: %s", page.Text("main"))
	}

	cluster.fail(c.namespace, "/quotes")
	c.wantSaved(page.Submit("do", "review").Submit("do", "save"))
	c.want("password", "secret")
}

func noRightToPrices(c crateCase) {
	env.Apply(c.T, c.namespace, `
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: crates}
rules: [{apiGroups: [apps.cozystack.io], resources: [crates], verbs: [get, list, create]}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: crates}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: crates}
subjects: [{kind: ServiceAccount, namespace: `+c.namespace+`, name: user}]`)
	address, _ := startShared(c.T)
	c.Client = proxied(c.T, address, env.Token(c.T, c.namespace, "user"))
	form := c.order().Want(http.StatusOK, "Cluster's default (now standard)")
	review := form.Submit("/metadata/name", "one", "do", "review").Want(http.StatusOK, "Place order")
	if len(form.All("id", "price"))+len(review.All("id", "estimate")) > 0 {
		c.Error("a price is offered")
	}
}

func TestTheFormOfADefinedKind(t *testing.T) {
	t.Parallel()
	chart := t.TempDir()
	must(t, os.WriteFile(chart+"/Chart.yaml", []byte("{apiVersion: v2, name: board, version: 1.0.0}"), 0o600))
	must(t, os.WriteFile(chart+"/values.yaml", []byte("annotations: {}\nhosts: [a.example]\nlabels: {team: web}\ntag: ~\n"), 0o600))
	env.Apply(t, "", env.Chandler(t, "define", chart, "--kind=Board", "--all", "--source=HelmRepository/absent.chandler-system"))
	env.Kubectl(t, "wait", "--for=condition=Established", "--timeout="+testenv.DefaultTimeout.String(), "applicationdefinition/board")

	c, namespace := administrator(t), env.Namespace(t)
	await(t, c, "/t/"+namespace+"/order/boards", "", "Review").Submit("add", "/spec/annotations").
		Submit("key:/spec/annotations/", "version", "/spec/annotations/", "1.10", "add", "/spec/hosts").
		Submit("/spec/hosts/1", "0123", "add", "/spec/labels").
		Submit("key:/spec/labels/", "country", "/spec/labels/", "NO", "/spec/tag", "1e3", "/metadata/name", "one", "do", "review").
		Want(http.StatusOK, "Price not known Its cost cannot be told: the kind's definition has no reserves").Submit("do", "save").Want(http.StatusOK)
	wantSpec(t, "Board", namespace, "one", `{annotations: {version: "1.10"}, hosts: [a.example, "0123"], labels: {country: "NO"}, tag: "1e3"}`)
	if _, shown := c.Get("/t/" + namespace + "/apps/boards/one/edit").Form(); shown.Get("/spec/labels/country") != "NO" {
		t.Errorf("the stored entry is not in the form: %v", shown)
	}
}
