// Package conversion converts objects between the versions of a kind by declarative rules.
//
// A step is one direction of one rule, and a conversion is a chain of steps. It loses nothing: after each step,
// the converter runs the reverse step on the result and compares that with the original. The difference is kept
// as patches in KeptAnnotation. Converting back applies and removes them, except where the object has been
// edited meanwhile.
package conversion

import (
	"errors"
	"fmt"
	"strings"
)

// Converter converts objects of one kind. It is safe for concurrent use.
type Converter struct {
	// routes holds the steps from one version to another.
	routes   map[string]map[string][]*step
	versions map[string]*shape
	// renameOnly is set for a kind without rules.
	renameOnly bool
	// usesMetadata is whether any rule reads or writes metadata.
	usesMetadata bool
}

// Error tells why an object cannot be converted.
type Error struct {
	// Object is as Describe gives it.
	Object   string
	From, To string
	Cause    error
}

func (e *Error) Error() string {
	return fmt.Sprintf("cannot convert %s from %s to %s: %v", e.Object, e.From, e.To, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// FailedCheck is the cause of an Error when a rule refuses the object on purpose. It holds the check's message.
type FailedCheck string

func (f FailedCheck) Error() string { return string(f) }

// Convert returns obj in another version, given with or without its group. The result shares no memory
// with obj. Without rules only apiVersion changes. An error is an *Error.
func (c *Converter) Convert(obj map[string]any, toVersion string) (map[string]any, error) {
	out, err := c.convert(obj, toVersion)
	if err != nil {
		return nil, err
	}
	if metadata, ok := out["metadata"]; ok {
		out["metadata"] = clone(metadata)
	}
	return out, nil
}

// convert is Convert, but the metadata of its result may share memory with obj.
func (c *Converter) convert(obj map[string]any, toVersion string) (map[string]any, error) {
	apiVersion, _ := obj["apiVersion"].(string)
	group, from := splitVersion(apiVersion)
	_, to := splitVersion(toVersion)
	out, err := c.follow(obj, from, to)
	if err != nil {
		return nil, &Error{Object: Describe(obj), From: from, To: to, Cause: err}
	}
	out["apiVersion"] = group + to
	return out, nil
}

func (c *Converter) follow(obj map[string]any, from, to string) (map[string]any, error) {
	for _, version := range []string{from, to} {
		if c.versions[version] == nil {
			return nil, fmt.Errorf("the kind has no version %q", version)
		}
	}
	route, joined := c.routes[from][to]
	if !joined && !c.renameOnly {
		return nil, errors.New("no working rule joins these versions")
	}
	if len(route) == 0 {
		return clone(obj).(map[string]any), nil
	}
	doc, kept := open(obj, c.usesMetadata)
	for _, step := range route {
		var err error
		if doc, err = step.take(doc, kept); err != nil {
			return nil, err
		}
	}
	return doc, seal(doc, obj, kept, c.usesMetadata)
}

// splitVersion cuts an apiVersion after its slash.
func splitVersion(apiVersion string) (group, version string) {
	i := strings.LastIndexByte(apiVersion, '/') + 1
	return apiVersion[:i], apiVersion[i:]
}

// Describe names an object for messages: its kind, then its namespace and name.
func Describe(obj map[string]any) string {
	kind, _ := obj["kind"].(string)
	if kind == "" {
		kind = "object"
	}
	metadata, _ := obj["metadata"].(map[string]any)
	name, _ := metadata["name"].(string)
	if name == "" {
		return kind
	}
	if namespace, _ := metadata["namespace"].(string); namespace != "" {
		name = namespace + "/" + name
	}
	return kind + " " + name
}
