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
	packAbove   = 32 << 10
	maxUnpacked = 4 << 20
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
	return json.NewDecoder(io.LimitReader(reader, maxUnpacked)).Decode(out)
}

func encodeAnnotation(in record) string {
	in.head().Format = format
	var plain bytes.Buffer
	encoder := json.NewEncoder(&plain)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(in) // records are plain data, and buffers do not fail
	text := bytes.TrimSpace(plain.Bytes())
	if len(text) <= packAbove || len(text) > maxUnpacked {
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
