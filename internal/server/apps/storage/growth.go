package storage

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strings"

	jsonpatch "gopkg.in/evanphx/json-patch.v4"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apiserver/pkg/endpoints/request"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/definition"
)

// These are the engine's limits on a request and on a JSON patch, past which it refuses without decoding.
const maxBody, maxOperations = 3 << 20, 10000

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
	// The engine ignores parameters, even malformed ones.
	if mediaType, _, _ := strings.Cut(req.Header.Get("Content-Type"), ";"); mediaType == string(types.JSONPatchType) {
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

// patched returns an application as a JSON patch would leave it, or nothing if the engine will not get that far.
func (b *Backend) patched(ctx context.Context, info *request.RequestInfo, text []byte) ([]byte, error) {
	patch, err := jsonpatch.DecodePatch(text)
	if err != nil || len(patch) > maxOperations {
		return nil, nil
	}
	app, err := b.liveInVersion(ctx, info.Namespace, info.Name, info.APIVersion)
	if err != nil || app == nil {
		return nil, err
	}
	current, err := app.MarshalJSON()
	if err != nil {
		return nil, err
	}
	result, err := patch.Apply(current) // the engine has set the library's limit on copies
	if err != nil {
		// This is the engine's answer too. Left to the engine, the patch might apply a moment later, unmeasured.
		return nil, apierrors.NewGenericServerResponse(http.StatusUnprocessableEntity, "", schema.GroupResource{}, "", err.Error(), 0, false)
	}
	return result, nil
}

// liveInVersion returns an application as a get would, or nil if there is none.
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
	structural := b.Kind().Schemas[app.GroupVersionKind().Version]
	pruning.Prune(app.Object, structural, true)
	defaulting.PruneNonNullableNullsWithoutDefaults(app.Object, structural)
	defaulting.Default(app.Object, structural)
	return b.versions.convert(app, version)
}
