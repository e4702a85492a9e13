package schema

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/chandler-io/chandler/internal/values"
)

// maxSuggestions is how many keys an error offers in place of an unknown one.
const maxSuggestions = 12

// errUnlisted marks a path that Helm would take, but that nothing in the chart seems to use.
var errUnlisted = errors.New("the chart has no such value")

func (b *builder) checkExposed(root *shape, chart Chart, path values.Path) error {
	switch {
	case len(path) == 0 || len(path) > maxValuesDepth:
		return fmt.Errorf("a path has 1 to %d keys", maxValuesDepth)
	case strings.HasPrefix(path[0], "_"):
		return errors.New("top-level keys that start with _ belong to the platform")
	}
	var err error
	values.Walk(b.opts.Fixed, func(fixed values.Path, _ any) {
		if path.Within(fixed) {
			err = fmt.Errorf("%s is fixed", fixed)
		}
	})
	if err == nil {
		_, err = lookup(root, chart, path)
	}
	return err
}

func (b *builder) checkFixed(root *shape, chart Chart, path values.Path, v any) error {
	s, err := lookup(root, chart, path)
	switch {
	case errors.Is(err, errUnlisted):
		b.note(Warning, path, "it is fixed, but %v", err)
	case err != nil:
		return err
	case typeOf(v).has(tNull|tObject) || s.admits(v):
	case s.guessed:
		b.note(Warning, path, "it is fixed to a value of another type than the chart's default")
	case s.enum != nil:
		return fmt.Errorf("the chart's schema allows only %s", compact(s.enum))
	default:
		return errors.New("the chart's schema does not allow this value (--set-string keeps digits as text)")
	}
	return nil
}

// lookup returns the shape at a path. It is nil where the chart takes anything.
func lookup(s *shape, chart Chart, path values.Path) (*shape, error) {
	for i, key := range path {
		switch {
		case s.fields[key] != nil:
			s = s.fields[key]
		case !s.types.has(tObject) && s.guessed:
			return nil, fmt.Errorf("%w: %s has no keys", errUnlisted, path[:i])
		case !s.types.has(tObject):
			return nil, fmt.Errorf("%s has no keys", path[:i])
		case s.closed():
			return nil, fmt.Errorf("the chart's schema allows no such value%s", suggest(s, path, i))
		case s.rest != nil:
			s = s.rest
		case strings.Contains(key, "["):
			return nil, fmt.Errorf("%w: a list counts as one value", errUnlisted)
		case s.unread || len(s.fields) == 0 || chart.reads(path, i):
			return nil, nil
		default:
			return nil, fmt.Errorf("%w%s", errUnlisted, suggest(s, path, i))
		}
	}
	return s, nil
}

// reads reports whether the templates use path[:i+1], by name or by taking whole an object that holds it.
func (c Chart) reads(path values.Path, i int) bool {
	for _, sub := range c.Subcharts {
		if i > 0 && sub.Name == path[0] && sub.reads(path[1:], i-1) || path[0] == "global" && sub.reads(path, i) {
			return true
		}
	}
	return slices.ContainsFunc(c.Reads, func(read values.Path) bool {
		return read.Within(path[:i+1]) || path[:i].Within(read)
	})
}

// suggest names the keys of s that begin most like path[i].
func suggest(s *shape, path values.Path, i int) string {
	keys, wanted := sortedKeys(s.fields), strings.ToLower(path[i])
	for n := len(wanted); n > 0; n-- {
		alike := slices.DeleteFunc(slices.Clone(keys), func(key string) bool { return !strings.HasPrefix(strings.ToLower(key), wanted[:n]) })
		if len(alike) > 0 {
			keys = alike
			break
		}
	}
	if len(keys) == 0 {
		return ""
	}
	keys = keys[:min(len(keys), maxSuggestions)]
	for n, key := range keys {
		keys[n] = path[:i].Child(key).String()
	}
	return "; it has " + strings.Join(keys, ", ")
}
