package form

import (
	"math/rand"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"

	"github.com/chandler-io/chandler/internal/values"
)

const listsSchema = `
users: {type: array, items: {type: object}}
args: {type: array, items: {type: string}}
people: {type: object, additionalProperties: {type: object}}
whole: {type: array, x-kubernetes-list-type: atomic, items: {type: object}}
roles: {type: array, x-kubernetes-list-type: set, items: {type: string}}
env: {description: 'Chart default: [{"name":"a"}]'}
ports:
  type: array
  x-kubernetes-list-type: map
  x-kubernetes-list-map-keys: [port, protocol]
  items: {type: object, properties: {port: {type: integer}, protocol: {type: string, default: TCP}}}
`

func TestRebase(t *testing.T) {
	schema := layoutWith(t, listsSchema).Schema
	for name, c := range map[string]struct{ original, mine, theirs, merged, clashes string }{
		"values and maps": {"a: 1, b: 1, c: 1, d: 1, e: {x: 1}, f: {x: 1}", "a: 2, b: 1, c: 2, f: {x: 1, m: 1}, g: {m: 1}",
			"a: 1, b: 3, c: 3, d: 1, e: {x: 1, t: 1}, g: {t: 1}", "a: 2, b: 3, c: 2, e: {t: 1}, f: {m: 1}, g: {m: 1, t: 1}", "spec.c"},
		"the same change": {"a: 1, args: [a]", "a: 2, args: [b]", "a: 2, args: [b]", "a: 2, args: [b]", ""},
		"both add":        {"", "users: [{name: m}]", "users: [{name: t}]", "users: [{name: t}, {name: m}]", ""},
		"they remove":     {"users: [{name: a}]", "users: [{name: a}, {name: m}]", "", "users: [{name: m}]", ""},
		"I remove":        {"users: [{name: a}]", "", "users: [{name: a}, {name: t}]", "users: [{name: t}]", ""},
		"both change an item": {"users: [{name: a, x: 1}]", "users: [{name: a, x: 2, m: 1}]", "users: [{name: a, x: 3, t: 1}]",
			"users: [{name: a, x: 2, m: 1, t: 1}]", "spec.users[a].x"},
		"I change what they remove":          {"users: [{name: a, x: 1}]", "users: [{name: a, x: 2}]", "users: []", "users: [{name: a, x: 2}]", "spec.users[a]"},
		"I remove what they change":          {"users: [{name: a, x: 1}]", "users: []", "users: [{name: a, x: 2}]", "users: []", "spec.users[a]"},
		"I change an entry that they remove": {"people: {bob: {x: 1}}", "people: {bob: {x: 1, m: 1}}", "people: {}", "people: {bob: {x: 1, m: 1}}", "spec.people.bob"},
		"I remove an entry that they change": {"people: {bob: {x: 1}}", "people: {}", "people: {bob: {x: 1, t: 1}}", "people: {}", "spec.people.bob"},
		"a set":                              {"roles: [a, b]", "roles: [m, a, b]", "roles: [a, t]", "roles: [m, a, t]", ""},
		"I move items":                       {"roles: [a, b]", "roles: [b, a]", "roles: [a, b, t]", "roles: [b, a, t]", ""},
		"a key with a default": {"", "ports: [{port: 53}]", "ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]",
			"ports: [{port: 53, protocol: TCP}, {port: 53, protocol: UDP}]", ""},
		"a chart's default": {"", "env: []", "env: [{name: a}, {name: t}]", "env: [{name: t}]", ""},
		"no keys":           {"args: [a]", "args: [a, m]", "args: [a, t]", "args: [a, m]", "all of spec.args"},
		"repeated names":    {"", "users: [{name: a}, {name: a}]", "users: [{name: t}]", "users: [{name: a}, {name: a}]", "all of spec.users"},
		"declared atomic":   {"", "whole: [{name: m}]", "whole: [{name: t}]", "whole: [{name: m}]", "all of spec.whole"},
	} {
		t.Run(name, func(t *testing.T) {
			document := func(spec string) values.Tree { return documentWith(t, "{"+spec+"}") }
			merged, clashes := Rebase(schema, document(c.original), document(c.mine), document(c.theirs))
			if diff := cmp.Diff(document(c.merged), merged); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
			var paths []string
			for _, clash := range clashes {
				if clash.WholeList {
					clash.Path = "all of " + clash.Path
				}
				paths = append(paths, clash.Path)
			}
			if got := strings.Join(paths, ", "); got != c.clashes {
				t.Errorf("clashes: %q, want %q", got, c.clashes)
			}
		})
	}
}

func TestRebaseBringsBackNothingThatEitherRemoved(t *testing.T) {
	subsets := []string{"{}", "{m: {}}", "{m: {a: 1}}", "{m: {b: 2}}", "{m: {a: 1, b: 2}}"}
	for _, mine := range subsets {
		for _, theirs := range subsets {
			merged, _ := Rebase(anything, documentWith(t, subsets[4]), documentWith(t, mine), documentWith(t, theirs))
			for _, key := range []string{"a", "b"} {
				_, kept := values.Get(merged, values.Path{"spec", "m", key})
				if kept != (strings.Contains(mine, key) && strings.Contains(theirs, key)) {
					t.Errorf("%s on top of %s gives %v", mine, theirs, merged)
				}
			}
		}
	}
}

func TestRebaseKeepsEveryAdditionAndRemoval(t *testing.T) {
	// Each bit is a user.
	document := func(members uint8) values.Tree {
		users := []any{}
		for bit := range 8 {
			if members&(1<<bit) != 0 {
				users = append(users, values.Tree{"name": strconv.Itoa(bit)})
			}
		}
		return values.Tree{"users": users}
	}
	property := func(original, mine, theirs uint8) bool {
		merged, clashes := Rebase(anything, document(original), document(mine), document(theirs))
		got := slices.SortedFunc(slices.Values(merged["users"].([]any)), func(a, b any) int { return strings.Compare(inline(a), inline(b)) })
		want := document((mine & theirs) | ((mine | theirs) &^ original))["users"].([]any)
		return len(clashes) == 0 && slices.EqualFunc(got, want, func(a, b any) bool { return cmp.Equal(a, b) })
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
