package define

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Names are what a kind is called. All but Kind have defaults.
type Names struct {
	Kind, Plural string
	// Prefix goes before an application's name to make that of its release.
	Prefix string
	// Category groups the kind in the console's catalog.
	Category string
}

var (
	kindPattern    = regexp.MustCompile(`^[A-Z][A-Za-z0-9]*$`)
	consonantThenY = regexp.MustCompile(`[^aeiou]y$`)
	sibilant       = regexp.MustCompile(`(s|x|z|ch|sh)$`)
)

// definition returns a definition that has its names and nothing else.
func (n Names) definition() (*cozyv1.ApplicationDefinition, error) {
	if !kindPattern.MatchString(n.Kind) {
		return nil, fmt.Errorf("--kind %q: a kind is letters and digits and starts with a capital, such as Postgres", n.Kind)
	}
	singular := strings.ToLower(n.Kind)
	return &cozyv1.ApplicationDefinition{
		TypeMeta:   metav1.TypeMeta{APIVersion: cozyv1.GroupVersion.String(), Kind: "ApplicationDefinition"},
		ObjectMeta: metav1.ObjectMeta{Name: singular},
		Spec: cozyv1.ApplicationDefinitionSpec{
			Application: cozyv1.Application{Kind: n.Kind, Singular: singular, Plural: cmp.Or(n.Plural, plural(singular))},
			Release:     cozyv1.Release{Prefix: cmp.Or(n.Prefix, singular+"-")},
			Dashboard:   &cozyv1.Dashboard{Category: n.Category},
		},
	}, nil
}

func plural(singular string) string {
	switch {
	case consonantThenY.MatchString(singular):
		return strings.TrimSuffix(singular, "y") + "ies"
	case sibilant.MatchString(singular):
		return singular + "es"
	}
	return singular + "s"
}
