package v1alpha1

import (
	"encoding/json"
	"time"
)

// Time is a whole second in RFC 3339 form. Unlike metav1.Time it decodes whatever it is given, so that
// validation can refuse it under the name of its field.
//
// +kubebuilder:object:generate=false
// +kubebuilder:validation:Type=string
// +kubebuilder:validation:Format=date-time
type Time struct {
	time.Time `json:"-"`
	// Malformed is the JSON that was given, if it was no time.
	Malformed string `json:"-"`
}

// NewTime returns t in UTC, without its fraction of a second.
func NewTime(t time.Time) Time { return Time{Time: t.UTC().Truncate(time.Second)} }

// DeepCopyInto copies t to out.
func (t *Time) DeepCopyInto(out *Time) { *out = *t }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	switch {
	case t.Malformed != "":
		return []byte(t.Malformed), nil
	case t.IsZero():
		return []byte("null"), nil
	}
	return append(t.UTC().AppendFormat(append(make([]byte, 0, 22), '"'), time.RFC3339), '"'), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (t *Time) UnmarshalJSON(data []byte) error {
	var text string
	err := json.Unmarshal(data, &text)
	if err == nil && text == "" {
		*t = Time{}
	} else if parsed, err := time.Parse(time.RFC3339, text); err == nil {
		*t = NewTime(parsed)
	} else {
		*t = Time{Malformed: string(data)}
	}
	return nil
}
