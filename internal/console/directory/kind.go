package directory

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"net/http"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

// Kind is an application kind, in the one version that the console uses. It never changes once made.
type Kind struct {
	// Dashboard always has a singular and a category.
	cozyv1.Dashboard
	Kind     string
	Resource schema.GroupVersionResource
	// Prefix goes before an application's name to make the name of its release.
	Prefix       string
	PlatformOnly bool
	Deprecated   bool
	Preview      bool
	MakesTenants bool
	// These say which operations the kind has. Where its definition cannot be read, all are taken to be there.
	Rotates, Pauses, HasBackups bool
	// offeredTo is nil if the definition cannot be read.
	offeredTo labels.Selector
	// Image is the decoded icon, if there is a usable one.
	Image *Image
	// Shape is computed on first use.
	Shape func() (Shape, error)
}

// Image is an icon. Its content is not to be trusted.
type Image struct {
	Content     []byte
	ContentType string
	// Digest changes with the content.
	Digest string
}

// Initial stands in for a missing icon.
func (k *Kind) Initial() string { return strings.ToUpper(string([]rune(k.Singular)[:1])) }

// fromDefinition returns nil for a definition that has never been served.
func fromDefinition(def *cozyv1.ApplicationDefinition, group string) *Kind {
	def = def.Served()
	if def == nil {
		return nil
	}
	chosen, ok := chooseVersion(definition.Versions(def))
	if !ok {
		return nil
	}
	app, operations := def.Spec.Application, def.Spec.Operations
	kind := &Kind{
		Kind: app.Kind, Resource: schema.GroupVersionResource{Group: group, Version: chosen.Name, Resource: app.Plural},
		Prefix: def.Spec.Release.Prefix, PlatformOnly: app.PlatformOnly, Deprecated: chosen.Deprecated,
		Preview: def.Spec.Preview, offeredTo: definition.OfferedTo(def), MakesTenants: def.Annotations[cozyv1.TenantsAnnotation] == "true",
		Rotates: operations.Rotate != nil, Pauses: operations.CannotPause == "", HasBackups: operations.Backup != nil,
		Shape: sync.OnceValues(func() (Shape, error) { return shapeOf(def, group, chosen) }),
	}
	if def.Spec.Dashboard != nil {
		kind.Dashboard = *def.Spec.Dashboard
	}
	kind.Image = decodeIcon(kind.Icon)
	return kind.withDefaults()
}

func (k *Kind) withDefaults() *Kind {
	k.Singular, k.Category = cmp.Or(k.Singular, k.Kind), cmp.Or(k.Category, "Services")
	return k
}

// chooseVersion prefers a version that is not deprecated, then the stored one, then the newest.
func chooseVersion(versions []cozyv1.Version) (cozyv1.Version, bool) {
	served := slices.DeleteFunc(slices.Clone(versions), func(v cozyv1.Version) bool { return !v.Served })
	if len(served) == 0 {
		return cozyv1.Version{}, false
	}
	merit := func(v cozyv1.Version) (n int) {
		if !v.Deprecated {
			n += 2
		}
		if v.Storage {
			n++
		}
		return n
	}
	return slices.MaxFunc(served, func(a, b cozyv1.Version) int {
		return cmp.Or(cmp.Compare(merit(a), merit(b)), version.CompareKubeAwareVersionStrings(a.Name, b.Name))
	}), true
}

func decodeIcon(encoded string) *Image {
	content, err := base64.StdEncoding.DecodeString(strings.TrimSpace(encoded))
	if err != nil {
		return nil
	}
	contentType := http.DetectContentType(content)
	if !strings.HasPrefix(contentType, "image/") {
		if !bytes.Contains(content, []byte("<svg")) {
			return nil
		}
		contentType = "image/svg+xml"
	}
	digest := sha256.Sum256(content)
	return &Image{Content: content, ContentType: contentType, Digest: hex.EncodeToString(digest[:6])}
}

// sortKinds orders kinds by weight, then name. Those without a weight come last.
func sortKinds(kinds []*Kind) {
	slices.SortFunc(kinds, func(a, b *Kind) int {
		return cmp.Or(cmp.Compare(uint32(a.Weight-1), uint32(b.Weight-1)),
			cmp.Compare(strings.ToLower(a.Singular), strings.ToLower(b.Singular)), cmp.Compare(a.Kind, b.Kind))
	})
}
