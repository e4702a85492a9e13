package tenancy

import (
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/yaml"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/release"
)

func releaseOf(spec string) *helmv2.HelmRelease {
	raw, err := yaml.YAMLToJSON([]byte(spec))
	if err != nil {
		panic(err)
	}
	return &helmv2.HelmRelease{Spec: helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: raw}}}
}

// add puts a tenant with a namespace below another.
func add(parent *Tenant, name, spec string) *Tenant {
	t := parent.AddChild(releaseOf(spec))
	t.Namespace = &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: strings.TrimSuffix(parent.Name(), "-root") + "-" + name}}
	return t
}

func TestCheckEdit(t *testing.T) {
	t.Parallel()
	const (
		rest     = "allowFrom: [192.0.2.0/24], subTenants: {max: 2}"
		reseller = "{quota: {cpu: 4}, " + rest + "}"
	)
	for _, c := range []struct {
		name string
		// top and child are there before the edit. top itself uses 1 CPU.
		top, child string
		// edited is top, child, new (below top) or deep (below child).
		edited, spec, want string
	}{
		{"all that is left", reseller, "{quota: {cpu: 2}}", "new", "{quota: {cpu: 1}}", ""},
		{"more than is left", reseller, "{quota: {cpu: 2}}", "new", "{quota: {cpu: 1001m}}", "spec.quota.cpu: Forbidden: exceeded quota of tenant-top: needs 1001m, 1 left of 4"},
		{"no limit", reseller, "{quota: {cpu: 2}}", "new", "{quota: {memory: 1Gi}}", "spec.quota.cpu: Required value"},
		{"a limit removed", reseller, "{quota: {cpu: 2}}", "child", "{}", "spec.quota.cpu: Required value"},
		{"growth into its own", reseller, "{quota: {cpu: 2}}", "child", "{quota: {cpu: 3}}", ""},
		{"less, though still too much", reseller, "{quota: {cpu: 9}}", "child", "{quota: {cpu: 8}}", ""},
		{"out of a child's", reseller, "{quota: {cpu: 2}}", "deep", "{quota: {cpu: 3}}", "exceeded quota of tenant-top-child"},
		{"one too many, further down", "{subTenants: {max: 1}}", "{subTenants: {max: 9}}", "deep", "{}", "tenant-top may have 1 sub-tenants"},
		{"fewer than it has", reseller, "{quota: {cpu: 2}}", "top", "{quota: {cpu: 4}, subTenants: {max: 0}}", "spec.subTenants.max"},
		{"privileged", reseller, "{quota: {cpu: 2}}", "child", "{quota: {cpu: 2}, podSecurity: privileged}", "spec.podSecurity"},
		{"not isolated", reseller, "{quota: {cpu: 2}}", "child", "{quota: {cpu: 2}, isolated: false}", "spec.isolated"},
		{"a narrower range", reseller, "{quota: {cpu: 2}}", "child", "{quota: {cpu: 2}, allowFrom: [192.0.2.128/25]}", ""},
		{"a wider range", reseller, "{quota: {cpu: 2}}", "child", "{quota: {cpu: 2}, allowFrom: [192.0.2.0/23]}", "spec.allowFrom"},
		{"another family", reseller, "{quota: {cpu: 2}}", "child", `{quota: {cpu: 2}, allowFrom: ["::/0"]}`, "spec.allowFrom"},
		{"any range below an open one", "{isolated: false, subTenants: {max: 2}}", "{}", "child", "{allowFrom: [0.0.0.0/0]}", ""},
		{"stricter than its child", reseller, "{quota: {cpu: 2}}", "top", "{quota: {cpu: 4}, podSecurity: restricted, " + rest + "}", "tenant-top-child would be less secure"},
		{"down to what it holds", reseller, "{quota: {cpu: 2}}", "top", "{quota: {cpu: 3}, " + rest + "}", ""},
		{"below what it holds", reseller, "{quota: {cpu: 2}}", "top", "{quota: {cpu: 2}, " + rest + "}", "it uses 1 itself, and its sub-tenants have 2"},
		{"a limit that its child lacks", reseller, "{quota: {cpu: 2}}", "top", "{quota: {cpu: 4, memory: 1Gi}, " + rest + "}", "tenant-top-child has no limit"},
		{"a reseller whose child fits", "{quota: {cpu: 4}}", "{quota: {cpu: 2}}", "top", reseller, ""},
		{"a reseller whose child does not", "{quota: {cpu: 4}}", "{quota: {cpu: 900}}", "top", reseller, "its sub-tenants have 900"},
		{"a reseller whose child is weaker", "{quota: {cpu: 4}}", "{quota: {cpu: 2}, podSecurity: privileged}", "top", reseller, "less secure"},
		{"below no reseller", "{quota: {cpu: 4}}", "{}", "new", "{quota: {cpu: 900}, podSecurity: privileged}", ""},
	} {
		top := add(NewTree(nil, nil), "top", c.top)
		top.Used = cpus(1)
		child := add(top, "child", c.child)
		edited := map[string]*Tenant{"top": top, "child": child}[c.edited]
		if edited == nil {
			edited = map[string]*Tenant{"new": top, "deep": child}[c.edited].AddChild(releaseOf(c.spec))
			edited.Spec = nil
		}
		spec, err := ReadSpec(releaseOf(c.spec))
		if err != nil {
			t.Fatal(err)
		}
		err = CheckEdit(edited, spec).ToAggregate()
		if (err == nil) != (c.want == "") || (err != nil && !strings.Contains(err.Error(), c.want)) {
			t.Errorf("%s: got %v, want %q", c.name, err, c.want)
		}
	}
}

func TestAllot(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		prepare func(top, older, younger *Tenant)
		// own is the limit of each of the three.
		own     [3]int
		problem string
	}{
		{"the older wins", func(_, _, _ *Tenant) {}, [3]int{1, 3, 0}, "It has no quota yet, since tenant-top has too little left (cpu: needs 2, 1 left)"},
		{"what is given stays", func(_, _, younger *Tenant) { younger.Held = cpus(2) }, [3]int{2, 0, 2}, ""},
		{"the parent's pods come first", func(top, _, _ *Tenant) { top.Used = cpus(2) }, [3]int{2, 0, 2}, ""},
		{"so do those that it is about to have", func(top, _, _ *Tenant) { top.Reserved = cpus(3) }, [3]int{4, 0, 0}, "needs 2, 1 left"},
		{"a deleted tenant holds on", func(_, older, _ *Tenant) { older.Held, older.Leaving = cpus(3), true }, [3]int{1, 0, 0}, "needs 2, 1 left"},
		{"use above a lowered quota counts", func(_, older, _ *Tenant) {
			older.Held, older.Used, older.Spec.Quota = cpus(3), cpus(3), cpus(1)
		}, [3]int{1, 1, 0}, "needs 2, 1 left"},
		{"the younger gives back first", func(_, older, younger *Tenant) { older.Held, younger.Held = cpus(3), cpus(2) }, [3]int{0, 3, 1}, "It has less than its quota"},
		{"one too many", func(top, older, _ *Tenant) { top.Spec.SubTenants.Max, older.Spec.Quota = 1, cpus(1) }, [3]int{3, 1, 0}, "may have 1 sub-tenants"},
		{"weaker", func(_, older, younger *Tenant) { older.Spec.Quota, younger.Spec.Isolated = cpus(1), false }, [3]int{3, 1, 0}, "spec.isolated"},
	} {
		root := NewTree(nil, nil)
		top := add(root, "top", "{quota: {cpu: 4}, subTenants: {max: 2}}")
		older, younger := add(top, "older", "{quota: {cpu: 3}}"), add(top, "younger", "{quota: {cpu: 2}}")
		c.prepare(top, older, younger)
		shares := Allot(root)
		if got := [3]int{amount(shares[top].Own), amount(shares[older].Own), amount(shares[younger].Own)}; got != c.own {
			t.Errorf("%s: got limits %v, want %v", c.name, got, c.own)
		}
		if got := shares[younger].Problem.Message; (got == "") != (c.problem == "") || !strings.Contains(got, c.problem) {
			t.Errorf("%s: the younger says %q, want %q", c.name, got, c.problem)
		}
	}
}

func TestTheTopmostSuspensionCounts(t *testing.T) {
	t.Parallel()
	top := add(NewTree(nil, nil), "a", "{}")
	middle := add(top, "b", "{suspended: true}")
	release.SetSuspendedFrom(middle.Release, top.Name())
	byPlatform, plain := add(middle, "c", "{suspended: true}"), add(middle, "d", "{}")
	leaving := add(top, "e", "{}")
	leaving.Leaving, leaving.Namespace.Labels = true, map[string]string{cozyv1.SuspendedFromLabel: "tenant-a"}
	for tenant, want := range map[*Tenant]string{top: "", middle: "tenant-a", plain: "tenant-a", byPlatform: cozyv1.RootTenant, leaving: "tenant-a"} {
		if got := tenant.SuspendedFrom(); got != want {
			t.Errorf("%s is suspended from %q, want %q", tenant.Name(), got, want)
		}
	}
}

func FuzzReadShare(f *testing.F) {
	f.Add(EncodeShare(cpus(2)))
	f.Add(`{"format":2,"held":{}}`)
	f.Fuzz(func(t *testing.T, record string) {
		read := func(text string) Quota {
			return readShare(&corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Annotations: map[string]string{ShareAnnotation: text}}})
		}
		if held := read(record); held != nil && len(read(EncodeShare(held))) != len(held) {
			t.Errorf("%q does not survive being written again", record)
		}
	})
}
