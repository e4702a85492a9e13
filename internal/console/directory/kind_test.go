package directory

import (
	"path/filepath"
	"testing"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/kube/manifest"
	"github.com/chandler-io/chandler/internal/values"
	"github.com/chandler-io/chandler/test/need"
)

func TestChooseVersion(t *testing.T) {
	for want, versions := range map[string][]cozyv1.Version{
		"v1beta1": {{Name: "v1", Served: true}, {Name: "v1beta1", Served: true, Storage: true}},
		"v1":      {{Name: "v1beta1", Served: true, Storage: true, Deprecated: true}, {Name: "v1", Served: true}},
		"v10":     {{Name: "v2", Served: true}, {Name: "v10", Served: true}, {Name: "v11", Storage: true}},
		"":        {{Name: "v1", Storage: true}},
	} {
		if got, _ := chooseVersion(versions); got.Name != want {
			t.Errorf("chose %q, want %q", got.Name, want)
		}
	}
}

func TestAnIconMustBeAnImage(t *testing.T) {
	for _, encoded := range []string{"", "not base64", "PGh0bWw+PC9odG1sPg=="} {
		if image := decodeIcon(encoded); image != nil {
			t.Errorf("%q was taken for %s", encoded, image.ContentType)
		}
	}
}

func TestCozystacksDefinitionsHaveIconsAndForms(t *testing.T) {
	paths, _ := filepath.Glob(filepath.Join(need.Corpus(t, "cozystack-definitions"), "*.yaml"))
	if len(paths) == 0 {
		t.Fatal("the corpus is empty")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			var def cozyv1.ApplicationDefinition
			docs, err := manifest.ReadFile(path)
			if err == nil {
				err = docs[0].Decode(&def)
			}
			if err != nil {
				t.Fatal(err)
			}
			def.Status.Accepted = &cozyv1.AcceptedDefinition{Spec: def.Spec}
			kind := fromDefinition(&def, "apps.cozystack.io")
			shape, err := kind.Shape()
			if err != nil {
				t.Fatal(err)
			}
			if kind.Icon != "" && kind.Image == nil {
				t.Error("its icon was refused")
			}
			if fields := form.New(form.Layout{Schema: shape.Schema, First: kind.KeysOrder}, values.Tree{}); len(fields.Featured) < 2 {
				t.Error("its form shows nothing but the name")
			}
		})
	}
}
