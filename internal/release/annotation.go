package release

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"fmt"
	"io"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// format is the version of the layout of each JSON annotation in this package.
	format = 1
	// An annotation longer than packAbove is stored compressed, since all of an object's share 256 KiB.
	packAbove = 32 << 10
)

// envelope starts each JSON annotation.
type envelope struct {
	Format int `json:"format"`
	// Gzip, when set, holds the whole annotation.
	Gzip []byte `json:"gzip,omitempty"`
}

func (e *envelope) head() *envelope { return e }

type record interface{ head() *envelope }

// readAnnotation decodes an annotation into out, which it leaves alone if there is none.
func readAnnotation(hr metav1.Object, key string, out record) error {
	text := hr.GetAnnotations()[key]
	if text == "" {
		return nil
	}
	err := json.Unmarshal([]byte(text), out)
	if packed := out.head().Gzip; err == nil && packed != nil {
		out.head().Gzip = nil
		err = unpack(packed, out)
	}
	if err == nil && out.head().Format > format {
		err = fmt.Errorf("format %d is from a later release of Chandler", out.head().Format)
	}
	if err != nil {
		return fmt.Errorf("annotation %s of HelmRelease %s cannot be read: %w", key, hr.GetName(), err)
	}
	return nil
}

func unpack(packed []byte, out record) error {
	reader, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return err
	}
	text, err := io.ReadAll(io.LimitReader(reader, int64(readLimit.bytes)+1))
	if err != nil {
		return err
	}
	if measure(text).exceeds(readLimit) {
		return fmt.Errorf("it expands past the limit of %s", readLimit)
	}
	return json.Unmarshal(text, out)
}

func encodeJSON(in record) []byte {
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(in) // records are plain data, and buffers do not fail
	return bytes.TrimSpace(plain.Bytes())
}

func encodeAnnotation(in record) string {
	in.head().Format = format
	text := encodeJSON(in)
	// Text that could not be read back stays uncompressed, for kube-apiserver to refuse as too long.
	if len(text) <= packAbove || measure(text).exceeds(readLimit) {
		return string(text)
	}
	var packed bytes.Buffer
	writer := gzip.NewWriter(&packed)
	_, _ = writer.Write(text)
	_ = writer.Close()
	text, _ = json.Marshal(envelope{Format: format, Gzip: packed.Bytes()})
	return string(text)
}

func setAnnotation(hr metav1.Object, key, value string) {
	annotations := hr.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[key] = value
	hr.SetAnnotations(annotations)
}
