package render

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/labels"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/values"
)

const (
	// maxReleaseName is Helm's limit.
	maxReleaseName = 53
	// ShortestName is the length of the shortest name that is tried.
	ShortestName = len(firstName)
)

// NameLimit is the length of the longest name that an application can have.
type NameLimit struct {
	// Length is less than ShortestName if no name works.
	Length int
	// Cause says what goes wrong with a longer one. It is empty if the limit is only Helm's.
	Cause string
}

// LongestName finds the longest name with which, for each of some specs, every object is valid and the monitors and
// exposed names of a definition match what they match under a short one. It takes a longer name to be never better.
func (b *Bench) LongestName(ctx context.Context, def cozyv1.ApplicationDefinitionSpec, specs []values.Tree) (NameLimit, error) {
	limit := NameLimit{Length: maxReleaseName - len(b.Prefix)}
	for _, spec := range specs {
		n := nameTrial{trial: b.with(spec), def: def}
		// A chart may itself refuse a name, which shows only if fail is heeded.
		n.lenient = false
		short, err := n.renderAs(ctx, firstName, firstNamespace)
		if err != nil && !errors.Is(err, ErrSlow) {
			n.lenient = true
			short, err = n.renderAs(ctx, firstName, firstNamespace)
		}
		if n.short = short; err == nil {
			limit, err = n.lower(ctx, limit)
		}
		if errors.Is(err, ErrSlow) || ctx.Err() != nil {
			return limit, errors.Join(err, context.Cause(ctx))
		}
	}
	return limit, nil
}

// nameTrial tries names with one spec.
type nameTrial struct {
	trial
	def cozyv1.ApplicationDefinitionSpec
	// short are the objects of an application with the shortest name.
	short []Object
}

// lower returns the limit if this spec allows it, and otherwise bisects for the one that it allows.
func (n nameTrial) lower(ctx context.Context, limit NameLimit) (NameLimit, error) {
	works := ShortestName - 1
	for length := limit.Length; works < limit.Length; length = (works + limit.Length + 1) / 2 {
		cause, err := n.fault(ctx, length)
		switch {
		case err != nil:
			return limit, err
		case cause == "":
			works = length
		default:
			limit = NameLimit{length - 1, cause}
		}
	}
	return limit, nil
}

// fault says what is wrong with names of a length, or returns nothing.
func (n nameTrial) fault(ctx context.Context, length int) (string, error) {
	stem := firstName[:ShortestName-1] + strings.Repeat("w", length-ShortestName)
	objects, err := n.render(ctx, n.install(stem+"a", firstNamespace))
	if errors.Is(err, ErrSlow) {
		return "", err
	} else if err != nil {
		return "the chart could not be rendered", nil
	}
	var names []string
	for _, o := range objects {
		if cause := tooLong(o, stem); cause != "" {
			return cause, nil
		}
		names = append(names, o.ID())
	}
	objects = n.generalize(objects, stem+"a", firstNamespace)
	if cause := n.mismatch(objects); cause != "" {
		return cause, nil
	}
	// A chart that cuts the name short may add a hash of it, or may give two applications the same object.
	if countNamed(objects) < countNamed(n.short) {
		others, err := n.render(ctx, n.install(stem+"b", firstNamespace))
		if errors.Is(err, ErrSlow) {
			return "", err
		}
		for _, o := range others {
			if strings.Contains(o.GetName(), stem[:ShortestName-1]) && slices.Contains(names, o.ID()) {
				return "two applications could get the same " + o.GetKind(), nil
			}
		}
	}
	return "", nil
}

func countNamed(objects []Object) (count int) {
	for _, o := range objects {
		if namesApplication(o.GetName()) {
			count++
		}
	}
	return count
}

// mismatch says what a long name loses that the short one has.
func (n nameTrial) mismatch(long []Object) string {
	for _, o := range long {
		if repeats(long, o.GetKind()) > repeats(n.short, o.GetKind()) {
			return fmt.Sprintf("two of its objects of kind %s would get the same name", o.GetKind())
		}
	}
	for _, o := range n.short {
		if ExposedByName(n.def, o) && !has(long, o) {
			return fmt.Sprintf("the chart would shorten the name of a %s, which would then not be shown", o.GetKind())
		}
	}
	for _, monitor := range n.def.Workloads {
		if countSelected(monitor.Selector, long) < countSelected(monitor.Selector, n.short) {
			return "the chart would shorten a label by which its pods are found"
		}
	}
	return ""
}

// repeats counts the objects of a kind that have the name of an earlier one. Hooks replace each other by design.
func repeats(objects []Object, kind string) int {
	all := slices.DeleteFunc(ofKind(objects, kind), Object.IsHook)
	names := map[string]bool{}
	for _, o := range all {
		names[o.GetName()] = true
	}
	return len(all) - len(names)
}

func countSelected(selector map[string]string, objects []Object) (count int) {
	for _, set := range podSets(objects) {
		if Selects(selector, podLabels(set)) {
			count++
		}
	}
	return count
}

// Selects reports whether a selector of a definition matches the labels of a rendered object.
func Selects(selector, set map[string]string) bool {
	plain := maps.Clone(selector)
	for key, value := range plain {
		plain[key] = respell(value)
	}
	return labels.SelectorFromValidatedSet(plain).Matches(labels.Set(set))
}
