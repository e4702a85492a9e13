package storage

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"sync"
	"weak"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apiserver/pkg/storage"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// view shows releases as applications in one version.
type view struct {
	Config
	kind       *definition.Kind
	version    string
	selectable bool
	table      *table
}

func newView(kind *definition.Kind, cfg Config) (*view, error) {
	v := &view{Config: cfg, kind: kind, version: cfg.New().GetObjectKind().GroupVersionKind().Version}
	for _, version := range kind.CRD.Spec.Versions {
		if version.Name == v.version {
			v.selectable, v.table = len(version.SelectableFields) > 0, newTable(version.AdditionalPrinterColumns)
			return v, nil
		}
	}
	return nil, fmt.Errorf("%s has no version %s", kind.CRD.Name, v.version)
}

// rendering is an application, encoded once. As maps it would take ten times the memory, and encoding
// those is most of the cost of a CRD's list.
type rendering struct {
	view *view
	json []byte
	// metadata is a part of json.
	metadata        []byte
	cells           []json.RawMessage
	namespace, name string
	labels          labels.Set
	// fields is set only if the kind has selectable fields of its own.
	fields fields.Set

	mu    sync.Mutex
	event weak.Pointer[eventObject]
}

// decode fills out with the application that a record stores.
func (v *view) decode(record *mirror.Record, out runtime.Object) error {
	if r := v.kept(record); r != nil {
		return r.decode(out.(*unstructured.Unstructured))
	}
	return v.project(record, out)
}

func (v *view) project(record *mirror.Record, out runtime.Object) error {
	stored, err := storedForm(record, v.kind)
	if err == nil {
		_, _, err = v.Codec.Decode(stored, nil, out)
	}
	if err != nil {
		return apierrors.NewInternalError(fmt.Errorf("%s %s/%s cannot be shown in %s: %w", record.ID.Kind, record.Release.Namespace, record.ID.Name, v.version, err))
	}
	return nil
}

// storedForm returns the bytes that etcd would hold, were the kind a CRD.
func storedForm(record *mirror.Record, kind *definition.Kind) ([]byte, error) {
	if record.Err != nil {
		return nil, record.Err
	}
	if version := release.StoredVersion(record.Release, &kind.Settings); kind.Schemas[version] == nil {
		return nil, fmt.Errorf("its values are in version %s, which the definition does not have", version)
	}
	app := release.Project(record.Release, &kind.Settings)
	// An entry for a version that is gone would fail every server-side apply.
	app.ManagedFields = slices.DeleteFunc(app.ManagedFields, func(entry metav1.ManagedFieldsEntry) bool {
		return kind.Schemas[strings.TrimPrefix(entry.APIVersion, kind.CRD.Spec.Group+"/")] == nil
	})
	return json.Marshal(app)
}

func (v *view) kept(record *mirror.Record) *rendering {
	if r, _ := record.Derived(v.version).(*rendering); r != nil && r.view == v {
		return r
	}
	return nil
}

// render returns a record's rendering, making it on first use. A failure is not kept: a webhook may recover.
func (v *view) render(record *mirror.Record) (*rendering, error) {
	if r := v.kept(record); r != nil {
		return r, nil
	}
	// All watchers of an event come here at once, and one of them should do the work.
	record.Deriving.Lock()
	defer record.Deriving.Unlock()
	if r := v.kept(record); r != nil {
		return r, nil
	}
	app := v.New().(*unstructured.Unstructured)
	if err := v.project(record, app); err != nil {
		return nil, err
	}
	r := &rendering{view: v, namespace: record.Release.Namespace, name: app.GetName()}
	var err error
	if r.labels, r.fields, err = v.Attrs(app); err != nil {
		return nil, err
	}
	if !v.selectable {
		r.fields = nil
	}
	if r.cells, err = v.table.cells(app); err != nil {
		return nil, err
	}
	if err := r.encode(app.Object); err != nil {
		return nil, err
	}
	record.Keep(v.version, r, len(r.json))
	return r, nil
}

// encode writes the object with its keys in order, as the engine would, and notes where metadata lies.
func (r *rendering) encode(object map[string]any) error {
	var start, end int
	text := []byte{'{'}
	for _, key := range slices.Sorted(maps.Keys(object)) {
		value, err := json.Marshal(object[key])
		if err != nil {
			return err
		}
		text = append(strconv.AppendQuote(text, key), ':')
		if key == "metadata" {
			start, end = len(text), len(text)+len(value)
		}
		text = append(append(text, value...), ',')
	}
	text[len(text)-1] = '}'
	r.json = bytes.Clone(text) // with no spare capacity
	r.metadata = r.json[start:end]
	return nil
}

func (r *rendering) decode(out *unstructured.Unstructured) error {
	out.Object = nil
	return utiljson.Unmarshal(r.json, &out.Object)
}

func (r *rendering) matches(p storage.SelectionPredicate) bool {
	attributes := r.fields
	if attributes == nil && !p.Field.Empty() {
		attributes = fields.Set{"metadata.name": r.name, "metadata.namespace": r.namespace}
	}
	return p.MatchesObjectAttributes(r.labels, attributes)
}
