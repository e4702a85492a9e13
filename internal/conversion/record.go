package conversion

import (
	"encoding/json"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// KeptAnnotation holds what an object's current version cannot say about its other versions.
const KeptAnnotation = "chandler.io/kept-fields"

// recordFormat is the version of the layout of KeptAnnotation, and of the digests in it.
const recordFormat = 1

// record is the content of KeptAnnotation. Whoever can write the object can forge it.
type record struct {
	Format int `json:"format"`
	// Versions holds, for each version that the object has passed through, how to return to it.
	Versions map[string]*wayBack `json:"versions,omitempty"`
	// Unread is an earlier value of the annotation that made no sense. It is passed along, since failing on it
	// would break every list of the kind.
	Unread string `json:"unread,omitempty"`
}

// wayBack holds what the rules alone would get wrong when they convert the object back to one version.
type wayBack struct {
	Fields map[string]*patch `json:"fields,omitempty"`
	// Waived are the digests of expressions that fail on the object as converted. While their inputs stay the
	// same the failure does not count, because Fields already holds the answer.
	Waived []string `json:"waived,omitempty"`
}

func readRecord(text string) *record {
	if text == "" {
		return &record{}
	}
	var r record
	if err := utiljson.Unmarshal([]byte(text), &r); err != nil || r.Format != recordFormat {
		return &record{Unread: text}
	}
	return &r
}

// KeepsFieldsFor reports whether an object's annotations hold fields that only the way through a version restores.
func KeepsFieldsFor(annotations map[string]string, version string) bool {
	return len(readRecord(annotations[KeptAnnotation]).take(version).Fields) > 0
}

// take removes and returns the way back to a version.
func (r *record) take(version string) wayBack {
	back := r.Versions[version]
	delete(r.Versions, version)
	if back == nil {
		return wayBack{}
	}
	return *back
}

// put replaces the way back to a version.
func (r *record) put(version string, back wayBack) {
	if len(back.Fields) == 0 && len(back.Waived) == 0 {
		delete(r.Versions, version)
		return
	}
	if r.Versions == nil {
		r.Versions = map[string]*wayBack{}
	}
	r.Versions[version] = &wayBack{Fields: back.Fields, Waived: back.Waived}
}

// text returns the value of the annotation, which is empty if there is nothing to keep.
func (r *record) text() (string, error) {
	if len(r.Versions) == 0 {
		return r.Unread, nil
	}
	r.Format = recordFormat
	text, err := json.Marshal(r)
	return string(text), err
}
