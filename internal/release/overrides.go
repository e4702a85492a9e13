package release

import (
	"encoding/json"
	"reflect"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/chandler-io/chandler/internal/values"
)

// Override is a value that an operation gives the chart in place of the application's own.
type Override struct {
	Path  values.Path     `json:"path"`
	Value json.RawMessage `json:"value"`
	// Own is the value that it has displaced, if there was one.
	Own json.RawMessage `json:"own,omitempty"`
	// ForPause is set if it ends with the pause. A stamp stays, since a chart takes any change of it for a request.
	ForPause bool `json:"forPause,omitempty"`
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

// setValues is the inverse of Values. It may change tree.
func setValues(hr *helmv2.HelmRelease, tree values.Tree) {
	o := OperationsOf(hr)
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
