package values

import (
	"math/rand/v2"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"
)

func tree(t *testing.T, text string) Tree {
	t.Helper()
	raw, err := yaml.YAMLToJSON([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	parsed, err := Parse(&apiextensionsv1.JSON{Raw: raw})
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func TestKeepHidden(t *testing.T) {
	for name, c := range map[string]struct{ stored, shown, edited, want string }{
		"top level":          {"{a: 1, h: 2}", "{a: 1}", "{a: 3}", "{a: 3, h: 2}"},
		"a removal stands":   {"{a: 1, h: 2}", "{a: 1}", "{}", "{h: 2}"},
		"nested":             {"{o: {a: 1, h: 2}}", "{o: {a: 1}}", "{o: {}}", "{o: {h: 2}}"},
		"goes with its home": {"{o: {a: 1, h: 2}}", "{o: {a: 1}}", "{}", "{}"},
		"an edit wins":       {"{h: null}", "{}", "{h: 1}", "{h: 1}"},
		"reordered items":    {"{l: [{a: 1, h: 1}, {a: 2, h: 2}]}", "{l: [{a: 1}, {a: 2}]}", "{l: [{a: 2}, {a: 1}]}", "{l: [{a: 2, h: 2}, {a: 1, h: 1}]}"},
		"edited in place":    {"{l: [{a: 1, h: 1}]}", "{l: [{a: 1}]}", "{l: [{a: 5}]}", "{l: [{a: 5, h: 1}]}"},
		"edited by name":     {"{l: [{name: x, h: 1}]}", "{l: [{name: x}]}", "{l: [{name: w}, {name: x, a: 1}]}", "{l: [{name: w}, {name: x, a: 1, h: 1}]}"},
		"another's place":    {"{l: [{name: x, h: 1}]}", "{l: [{name: x}]}", "{l: [{name: w}]}", "{l: [{name: w}]}"},
	} {
		t.Run(name, func(t *testing.T) {
			got := tree(t, c.edited)
			KeepHidden(tree(t, c.stored), tree(t, c.shown), got)
			if diff := cmp.Diff(tree(t, c.want), got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestKeepStranded(t *testing.T) {
	got := tree(t, "{new: {a: 1}, flat: 1}")
	KeepStranded(tree(t, "{old: {a: 1, h: 2}, flat: {h: 3}}"), tree(t, "{old: {a: 1}, flat: {}}"), got)
	if diff := cmp.Diff(tree(t, "{new: {a: 1}, flat: 1, old: {h: 2}}"), got); diff != "" {
		t.Error(diff)
	}
}

// randomTree returns a tree, and the same without its keys named "hidden".
func randomTree(random *rand.Rand, depth int) (whole, shown Tree) {
	whole, shown = Tree{}, Tree{}
	for range random.IntN(5) {
		key := []string{"a", "b", "c", "hidden"}[random.IntN(4)]
		switch kind := random.IntN(4); {
		case kind == 0 && depth > 0:
			whole[key], shown[key] = randomTree(random, depth-1)
		case kind == 1 && depth > 0:
			w1, s1 := randomTree(random, depth-1)
			w2, s2 := randomTree(random, depth-1)
			whole[key], shown[key] = []any{w1, w2}, []any{s1, s2}
		default:
			whole[key] = []any{nil, "text", int64(1<<63 - 1)}[random.IntN(3)]
			shown[key] = whole[key]
		}
	}
	delete(shown, "hidden")
	return whole, shown
}

func TestProperties(t *testing.T) {
	for seed := range uint64(500) {
		whole, shown := randomTree(rand.New(rand.NewPCG(seed, 0)), 3)
		unedited := runtime.DeepCopyJSON(shown)
		KeepHidden(whole, shown, unedited)
		rebuilt, emptied := Tree{}, runtime.DeepCopyJSON(whole)
		for _, path := range Leaves(whole) {
			value, _ := Get(whole, path)
			Set(rebuilt, path, value)
			Remove(emptied, path)
		}
		reparsed, _ := Parse(Encode(whole))
		for property, got := range map[string]Tree{"an edit that changes nothing": unedited, "its leaves": rebuilt, "its encoding": reparsed} {
			if diff := cmp.Diff(whole, got); diff != "" {
				t.Fatalf("seed %d: the tree does not come back from %s:\n%s", seed, property, diff)
			}
		}
		if len(emptied) > 0 {
			t.Fatalf("seed %d: %v is left once every leaf is removed", seed, emptied)
		}
	}
}
