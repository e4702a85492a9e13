package estimate

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	kjson "sigs.k8s.io/json"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// Files says where the applications are.
type Files struct {
	// Paths may hold "-", for standard input.
	Paths []string
	// Group is the API group of application kinds.
	Group string
	// Namespace is for the applications that name none. With OnlyNamespace, none may name another.
	Namespace     string
	OnlyNamespace bool
}

// Input is the content of some files.
type Input struct {
	Orders []Order
	// Skipped describes each document that is no application.
	Skipped []string
}

// Order holds the applications of one namespace.
type Order struct {
	Namespace string
	Documents []manifest.Document
}

// Read fails unless the files hold an application.
func (f Files) Read() (Input, error) {
	var input Input
	for _, path := range f.Paths {
		docs, err := manifest.ReadFile(path)
		if err != nil {
			return Input{}, err
		}
		for _, doc := range docs {
			if err := f.add(&input, doc); err != nil {
				return Input{}, fmt.Errorf("%s: %w", doc.Source, err)
			}
		}
	}
	if len(input.Orders) == 0 {
		return Input{}, fmt.Errorf("%s: no document has an apiVersion in %s, so there is no application to price", strings.Join(f.Paths, ", "), f.Group)
	}
	return input, nil
}

func (f Files) add(input *Input, doc manifest.Document) error {
	if doc.APIVersion == "" || doc.Kind == "" {
		return fmt.Errorf("apiVersion and kind are required, such as %s/v1alpha1 and Postgres", f.Group)
	}
	// An apiVersion that lacks its version goes to the server, which names those that there are.
	if group, _, _ := strings.Cut(doc.APIVersion, "/"); group != f.Group {
		input.Skipped = append(input.Skipped, fmt.Sprintf("%s: %s of %s", doc.Source, doc.Kind, doc.APIVersion))
		return nil
	}
	var head struct {
		Metadata struct {
			Namespace string `json:"namespace"`
		} `json:"metadata"`
	}
	if err := kjson.UnmarshalCaseSensitivePreserveInts(doc.JSON, &head); err != nil {
		return fmt.Errorf("metadata.namespace must be a string: %w", err)
	}
	namespace := cmp.Or(head.Metadata.Namespace, f.Namespace)
	if f.OnlyNamespace && namespace != f.Namespace {
		return fmt.Errorf("metadata.namespace is %q, and --namespace is %q; leave one of them out", namespace, f.Namespace)
	}
	i := slices.IndexFunc(input.Orders, func(o Order) bool { return o.Namespace == namespace })
	if i < 0 {
		i, input.Orders = len(input.Orders), append(input.Orders, Order{Namespace: namespace})
	}
	input.Orders[i].Documents = append(input.Orders[i].Documents, doc)
	return nil
}
