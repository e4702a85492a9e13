package definition

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// config is a file that lists definitions by their specs alone.
type config struct {
	Resources []cozyv1.ApplicationDefinitionSpec `json:"resources"`
}

// FromConfig returns the definitions that the documents of a config file spell, each named after its
// kind's singular. All of them are valid, and no two claim one name.
func FromConfig(docs []manifest.Document) ([]*cozyv1.ApplicationDefinition, error) {
	var defs []*cozyv1.ApplicationDefinition
	for _, doc := range docs {
		var file config
		if err := doc.Decode(&file); err != nil {
			return nil, err
		}
		for i, spec := range file.Resources {
			def := &cozyv1.ApplicationDefinition{
				TypeMeta: metav1.TypeMeta{APIVersion: cozyv1.GroupVersion.String(), Kind: "ApplicationDefinition"},
				Spec:     spec,
			}
			def.Name = Names(def).Singular
			_, errs := Compile(def, Platform{})
			for _, earlier := range defs {
				errs = append(errs, Conflicts(def, earlier)...)
			}
			for _, err := range errs {
				err.Field = fmt.Sprintf("resources[%d]%s", i, err.Field[len("spec"):])
			}
			if len(errs) > 0 {
				return nil, fmt.Errorf("%s: %w", doc.Source, errs.ToAggregate())
			}
			defs = append(defs, def)
		}
	}
	return defs, nil
}
