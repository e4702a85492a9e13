package definition

import (
	"fmt"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/util/validation/field"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// Conflicts reports each name of def that holder has too.
func Conflicts(def, holder *cozyv1.ApplicationDefinition) (errs field.ErrorList) {
	mine, theirs := Names(def), Names(holder)
	taken := func(path *field.Path, name string) {
		errs = append(errs, field.Invalid(path, name, fmt.Sprintf("is taken by definition %q", holder.Name)))
	}
	if strings.EqualFold(mine.Kind, theirs.Kind) || mine.Kind == theirs.ListKind || mine.ListKind == theirs.Kind {
		taken(applicationPath.Child("kind"), mine.Kind)
	}
	resources := append([]string{theirs.Plural, theirs.Singular}, theirs.ShortNames...)
	if slices.Contains(resources, mine.Plural) {
		taken(applicationPath.Child("plural"), mine.Plural)
	}
	if slices.Contains(resources, mine.Singular) {
		taken(applicationPath.Child("singular"), mine.Singular)
	}
	for i, name := range mine.ShortNames {
		if slices.Contains(resources, name) {
			taken(applicationPath.Child("shortNames").Index(i), name)
		}
	}
	return errs
}
