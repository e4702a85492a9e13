package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"mime"
	"net/http"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/definition"
)

// maxBody is the engine's limit on a request, past which it refuses without decoding.
const maxBody = 3 << 20

// repeatingDefaults returns the defaults of those versions in which they can multiply, by version.
func repeatingDefaults(kind *definition.Kind) map[string]*definition.Defaults {
	defaults, _ := definition.MeasureDefaults(kind.CRD) // a kind that fails here is not served
	maps.DeleteFunc(defaults, func(_ string, d *definition.Defaults) bool { return !d.Repeats() })
	return defaults
}

// CheckGrowth refuses a write that defaults would blow up, such as a long list of empty items. The engine fills them
// in while it decodes, so this reads the request first, and leaves it readable. A request that makes no sense is
// left for the engine to refuse.
func (b *Backend) CheckGrowth(req *http.Request, info *request.RequestInfo) error {
	if b.defaults()[info.APIVersion] == nil {
		return nil
	}
	body, err := io.ReadAll(io.LimitReader(req.Body, maxBody+1))
	if err != nil {
		return apierrors.NewBadRequest("reading the request: " + err.Error())
	}
	req.Body = io.NopCloser(bytes.NewReader(body))
	if len(body) > maxBody {
		return nil
	}
	if mediaType, _, _ := mime.ParseMediaType(req.Header.Get("Content-Type")); mediaType == string(types.JSONPatchType) {
		if body, err = b.patched(req.Context(), info, body); err != nil {
			return err
		}
	}
	var object any
	if json.Unmarshal(body, &object) != nil && yaml.Unmarshal(body, &object) != nil {
		return nil
	}
	return b.checkGrowth(object, info.APIVersion)
}

func (b *Backend) checkGrowth(object any, version string) error {
	if growth := b.defaults()[version].Growth(object); growth > definition.MaxDefaultGrowth {
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("spec: the defaults of %s would add %d MiB to it, and the limit is %d MiB",
			version, growth>>20, definition.MaxDefaultGrowth>>20))
	}
	return nil
}

// patched returns an application as a JSON patch would leave it, or nothing if the patch does not apply.
func (b *Backend) patched(ctx context.Context, info *request.RequestInfo, text []byte) ([]byte, error) {
	app, err := b.liveInVersion(ctx, info.Namespace, info.Name, info.APIVersion)
	if err != nil || app == nil {
		return nil, err
	}
	current, err := app.MarshalJSON()
	if err != nil {
		return nil, err
	}
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil {
		return nil, nil
	}
	result, _ := patch.Apply(current) // the engine has set the library's limit on copies
	return result, nil
}

// liveInVersion returns an application as it is now, or nil if there is none.
func (b *Backend) liveInVersion(ctx context.Context, namespace, name, version string) (*unstructured.Unstructured, error) {
	record, err := b.live(ctx, b.scope(namespace, name), "")
	if err != nil || record == nil {
		return nil, err
	}
	text, err := storedForm(record, b.Kind())
	if err != nil {
		return nil, err
	}
	app := &unstructured.Unstructured{}
	if err := app.UnmarshalJSON(text); err != nil {
		return nil, err
	}
	return b.versions.convert(app, version)
}
