package conversion_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"sigs.k8s.io/structured-merge-diff/v6/fieldpath"
	"sigs.k8s.io/yaml"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
)

func TestCompileNamesTheFault(t *testing.T) {
	rule := func(body string) string { return "[{from: v1, to: v2, " + body + "}]" }
	set := func(path, source string) string { return rule(fmt.Sprintf("forward: {set: {%q: %q}}", path, source)) }
	const cubic = "self.spec.users.filter(a, self.spec.users.exists(b, self.spec.users.exists(c, a.name == c.name))).size()"
	for _, tc := range []struct{ rules, field, want string }{
		{"[{from: v1, to: v7}]", "rules[0].to", "Unsupported value"},
		{"[{from: v1, to: v1}]", "rules[0].to", "must differ"},
		{"[{from: v1, to: v2}, {from: v2, to: v1}]", "rules[1].to", "already join"},
		{rule("move: [{from: spec.sise, to: spec.host}]"), "rules[0].move[0].from", "v1 has no such field"},
		{rule("move: [{from: spec.size, to: spec.replicas}]"), "rules[0].move[0].to", "is integer in v2"},
		{rule("move: [{from: spec.size, to: spec.host}, {from: spec.tier, to: spec.host}]"), "rules[0].move[1].to", "Duplicate"},
		{rule("move: [{from: .spec.size, to: spec.host}]"), "rules[0].move[0].from", "joined by dots"},
		{rule("move: [{from: 'spec.users[0].name', to: spec.host}]"), "rules[0].move[0].from", "into a list"},
		{rule("move: [{from: spec.size, to: spec.host}], forward: {set: {spec.host: self.spec.tier}}"), "rules[0].forward.set[spec.host]", "a move writes"},
		{rule("forward: {set: {spec.storage: '{}', spec.storage.size: self.spec.size}}"), "rules[0].forward.set[spec.storage.size]", "overlaps"},
		{rule("backward: {check: [{rule: self.spec.host}]}"), "rules[0].backward.check[0].rule", "where boolean is needed"},
		{rule("backward: {set: {spec.size: self.spec.size}}"), "rules[0].backward.set[spec.size]", "undefined field 'size'"},
		{set("metadata.name", "'x'"), "rules[0].forward.set[metadata.name]", "only a label or an annotation"},
		{set("metadata.labels.a b", "'x'"), "rules[0].forward.set[metadata.labels.a b]", "not a valid key"},
		{set("kind", "'x'"), "rules[0].forward.set[kind]", "cannot be changed"},
		{set("spec.host", "self.spec.("), "rules[0].forward.set[spec.host]", "Syntax error"},
		{set("spec.host", ""), "rules[0].forward.set[spec.host]", "Syntax error"},
		{set("spec.host", "self.spec.count"), "rules[0].forward.set[spec.host]", "gives int, where string is needed"},
		{set("spec.count", "self.spec.ratio"), "rules[0].forward.set[spec.count]", "gives double"},
		{set("spec.users", "['a']"), "rules[0].forward.set[spec.users]", "array of object"},
		{set("spec.host", "quantity(self.spec.size)"), "rules[0].forward.set[spec.host]", "where string is needed"},
		{set("spec.count", cubic), "rules[0].forward.set[spec.count]", "estimated cost"},
		{set("spec.count", "lists.range(1000000000).size()"), "rules[0].forward.set[spec.count]", "estimated cost"},
		{set("spec.count", strings.Repeat("1+", 5000)+"1"), "rules[0].forward.set[spec.count]", "Too long"},
	} {
		_, errs := compile(t, tc.rules, 2)
		if len(errs) != 1 || errs[0].Field != tc.field || !strings.Contains(errs[0].Error(), tc.want) {
			t.Errorf("%.200s\nwant %s: %s, got %v", tc.rules, tc.field, tc.want, errs)
		}
	}
	if _, errs := compile(t, "[{from: v1, to: v2}]", 3); len(errs) != 1 || !strings.Contains(errs[0].Error(), "joins v1 and v3") {
		t.Errorf("a version that no rule reaches: %v", errs)
	}
}

func TestExpressions(t *testing.T) {
	for _, tc := range []struct{ path, source, spec, want string }{
		{"spec.count", "quantity(self.spec.size).asInteger()", "{size: 1Ki}", "{count: 1024}"},
		{"spec.host", "has(self.spec.tier) ? self.spec.tier : 'none'", "{}", "{host: none}"},
		{"spec.host", "self.spec.?note.orValue('none')", "{note: null}", "{host: none}"},
		{"spec.host", "self.spec.note + '!'", "{note: null}", "{}"},
		{"spec.host", "self.metadata.name + '.' + self.metadata.namespace", "{}", "{host: a.b}"},
		{"spec.host", "self.spec.extra['k']", "{extra: {}}", "{extra: {}}"},
		{"spec.storage", "{'size': self.spec.size, ?'class': self.spec.?tier}", "{size: 1Gi}", "{storage: {size: 1Gi}}"},
		{"spec.users", "self.spec.rules.map(r, {'name': r.cidr, 'quota': 1})", "{rules: [{cidr: a}]}", "{rules: [{cidr: a}], users: [{name: a, quota: 1}]}"},
		{"spec.users", "self.spec.rules.map(r, {'name': r.cidr})", "{rules: [{}]}", "{rules: [{}]}"},
		{"spec.host", "self.spec.users.map(u, u.name + '=' + u.role).join(',')", "{users: []}", "{host: '', users: []}"},
	} {
		c, errs := compile(t, fmt.Sprintf("[{from: v1, to: v2, forward: {set: {%s: %q}}}]", tc.path, tc.source), 2)
		if len(errs) > 0 {
			t.Error(errs)
			continue
		}
		if diff := cmp.Diff(any(parse(t, tc.want)), convert(t, c, object(t, "v1", tc.spec), "v2")["spec"]); diff != "" {
			t.Errorf("%s:\n%s", tc.source, diff)
		}
	}
}

func TestLabelsMustStayValid(t *testing.T) {
	c, errs := compile(t, "[{from: v1, to: v2, move: [{from: spec.tier, to: metadata.labels.example.com/tier}]}]", 2)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	want := parse(t, "{name: a, namespace: b, labels: {example.com/tier: gold}}")
	if diff := cmp.Diff(any(want), convert(t, c, object(t, "v1", "{tier: gold}"), "v2")["metadata"]); diff != "" {
		t.Error(diff)
	}
	if _, err := c.Convert(object(t, "v1", "{tier: a b}"), "v2"); err == nil || !strings.Contains(err.Error(), "Cache b/a") {
		t.Errorf("got %v", err)
	}
}

func TestLoopOverTooMuchIsStopped(t *testing.T) {
	c, errs := compile(t, `[{from: v1, to: v2, forward: {set: {spec.count: "self.spec.users.filter(a, self.spec.users.all(b, true)).size()"}}}]`, 2)
	if len(errs) > 0 {
		t.Fatal(errs)
	}
	_, err := c.Convert(object(t, "v1", "{users: ["+strings.Repeat("{},", 1000)+"{}]}"), "v2")
	if err == nil || !strings.Contains(err.Error(), "cost limit exceeded") {
		t.Errorf("got %v", err)
	}
}

func TestSalvageKeepsTheVersionsThatAreStillJoined(t *testing.T) {
	var parsed []chandlerv1.ConversionRule
	if err := yaml.Unmarshal([]byte(rules), &parsed); err != nil {
		t.Fatal(err)
	}
	c := conversion.Salvage(parsed, append(versions(t, 2), conversion.Version{Name: "v4"}))
	if diff := cmp.Diff(object(t, "v2", "{storage: {size: a}}"), convert(t, c, object(t, "v1", "{size: a}"), "v2")); diff != "" {
		t.Error(diff)
	}
	for _, c := range []*conversion.Converter{c, conversion.Salvage(parsed, []conversion.Version{{Name: "v1"}, {Name: "v4"}})} {
		if _, err := c.Convert(object(t, "v1", "{}"), "v4"); err == nil {
			t.Error("converted to a version that no rule reaches")
		}
	}
}

func TestOwnershipFollowsTheRules(t *testing.T) {
	path := fieldpath.MakePathOrDie
	owned := fieldpath.NewSet(path("spec", "size"), path("spec", "hostPort"), path("spec", "count"))
	want := fieldpath.NewSet(path("spec", "storage", "disk", "size"), path("spec", "count"), path("spec", "hostPort"),
		path("spec", "endpoint", "host"), path("spec", "endpoint", "port"))
	if got := converter(t).ConvertOwned(owned, "v1", "v3"); !got.Equals(want) {
		t.Errorf("got\n%s", got)
	}
}

func FuzzRule(f *testing.F) {
	f.Add("spec.host", "self.spec.hostPort.split(':')[0]")
	f.Add("metadata.labels.a.b/c", "self.metadata.name")
	f.Add("metadata.labels.0\xa1", "self.metadata.name")
	f.Add("spec", "dyn(self)")
	all := versions(f, 2)
	f.Fuzz(func(t *testing.T, path, source string) {
		rule := chandlerv1.ConversionRule{From: "v1", To: "v2", Forward: &chandlerv1.ConversionStep{Set: map[string]string{path: source}}}
		if c, errs := conversion.Compile([]chandlerv1.ConversionRule{rule}, all, field.NewPath("rules")); len(errs) == 0 {
			wander(t, c, all, 1)
		}
	})
}
