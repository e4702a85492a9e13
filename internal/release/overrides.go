package release

import (
	"encoding/json"
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

// Purpose is the operation that an override serves.
type Purpose string

// The purposes. Those of a pause end with it. A stamp stays, since a chart takes any change of it for a request.
const (
	ForRestart Purpose = "restart"
	ForRotate  Purpose = "rotate"
	forPause   Purpose = "pause"
)

// Override is a value that an operation gives the chart in place of the application's own.
type Override struct {
	For   Purpose         `json:"for"`
	Path  values.Path     `json:"path"`
	Value json.RawMessage `json:"value"`
	// Own is the value that it has displaced, if there was one.
	Own json.RawMessage `json:"own,omitempty"`
}

// Values returns a release's values as they would be without any operation.
func Values(hr *helmv2.HelmRelease) (values.Tree, error) {
	tree, err := values.Parse(hr.Spec.Values)
	if tree != nil {
		lift(tree, OperationsOf(hr).Overrides)
	}
	return tree, err
}

func lift(tree values.Tree, overrides []Override) {
	for _, override := range slices.Backward(overrides) {
		if override.Own == nil {
			values.Remove(tree, override.Path)
		} else {
			values.Set(tree, override.Path, decodeValue(override.Own))
		}
	}
}

// stampPath returns where a definition puts a stamp, or nil if it has none for the purpose.
func stampPath(settings *definition.Settings, purpose Purpose) values.Path {
	operations := settings.Definition.Spec.Operations
	if operation := map[Purpose]*cozyv1.StampOperation{ForRestart: operations.Restart, ForRotate: operations.Rotate}[purpose]; operation != nil {
		return definition.StampPath(operation)
	}
	return nil
}

// setValues is the inverse of Values. It may change tree. On a release that has its definition's chart, the overrides
// move to where that chart expects them; those that the definition no longer knows stay as they are.
func setValues(hr *helmv2.HelmRelease, settings *definition.Settings, tree values.Tree) {
	o := OperationsOf(hr)
	if len(o.Overrides) > 0 && RunsDefinedChart(hr, settings) {
		for i, override := range o.Overrides {
			if path := stampPath(settings, override.For); path != nil {
				o.Overrides[i].Path = path
			}
		}
		if o.HasPauseValues() && settings.PauseValues() != nil {
			o.Overrides = o.withPauseValues(settings)
		}
	}
	o.putValues(hr, tree)
	if len(o.Overrides) > 0 {
		o.Store(hr)
	}
}

// putValues stores tree under the overrides, and notes in o what they displace. It leaves the release alone if that
// holds the same values already, in JSON that is formatted otherwise.
func (o *Operations) putValues(hr *helmv2.HelmRelease, tree values.Tree) {
	for i := range o.Overrides {
		if tree == nil {
			tree = values.Tree{}
		}
		override := &o.Overrides[i]
		override.Own = nil
		if own, found := values.Get(tree, override.Path); found {
			override.Own = encodeValue(own)
		}
		values.Set(tree, override.Path, decodeValue(override.Value))
	}
	if stored, err := values.Parse(hr.Spec.Values); err != nil || !reflect.DeepEqual(stored, tree) {
		hr.Spec.Values = values.Encode(tree)
	}
}

// replaceOverrides puts others in the place of o's overrides, which must be those that lie over hr's values.
func (o *Operations) replaceOverrides(hr *helmv2.HelmRelease, overrides []Override) error {
	tree, err := values.Parse(hr.Spec.Values)
	if err != nil {
		return err
	}
	if tree != nil {
		lift(tree, o.Overrides)
	}
	o.Overrides = overrides
	o.putValues(hr, tree)
	return nil
}

// Neither of these fails, since each value has been read from JSON.

func encodeValue(value any) json.RawMessage {
	raw, _ := json.Marshal(value)
	return raw
}

func decodeValue(raw json.RawMessage) (value any) {
	_ = utiljson.Unmarshal(raw, &value)
	return value
}
