package release

import (
	"fmt"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"
)

// size measures JSON text before compression. Once decoded, its entries cost far more memory than its bytes.
type size struct {
	bytes int
	// entries counts the members of objects and the items of arrays, at every depth.
	entries int
}

var (
	// writeLimit bounds an application's metadata. Kubernetes allows 256 KiB of annotations alone.
	writeLimit = size{bytes: 512 << 10, entries: 10_000}
	// readLimit bounds what a compressed annotation expands to. It leaves room for what earlier versions of
	// Chandler, which have no writeLimit, have stored.
	readLimit = size{bytes: 4 << 20, entries: 500_000}
)

// measure takes the size of JSON text without decoding it. The count is exact for text with no space between tokens,
// and otherwise never too low.
func measure(text []byte) size {
	s, inString := size{bytes: len(text)}, false
	for i := 0; i < len(text); i++ {
		switch c := text[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case inString:
		case c == ',':
			s.entries++
		case c == '{' || c == '[':
			if i+1 < len(text) && text[i+1] != '}' && text[i+1] != ']' {
				s.entries++
			}
		}
	}
	return s
}

func (s size) exceeds(limit size) bool { return s.bytes > limit.bytes || s.entries > limit.entries }

func (s size) String() string {
	return fmt.Sprintf("%d KiB and %d entries", (s.bytes+1023)>>10, s.entries)
}

// checkSize refuses metadata that grows past writeLimit. What is above it already may stay as large as it is.
func checkSize(before, after storedMetadata) error {
	next := after.limitedSize()
	if !next.exceeds(writeLimit) {
		return nil
	}
	old := before.limitedSize()
	if !next.exceeds(size{bytes: max(old.bytes, writeLimit.bytes), entries: max(old.entries, writeLimit.entries)}) {
		return nil
	}
	return field.Forbidden(field.NewPath("metadata"),
		fmt.Sprintf("labels, annotations, owners, finalizers and managedFields together take %s, and the limit is %s", next, writeLimit))
}

// limitedSize leaves out what Chandler and Kubernetes add by themselves, so that no limit refuses a deletion.
func (m storedMetadata) limitedSize() size {
	m.envelope, m.DeletionTimestamp, m.ExtraGenerations = envelope{}, nil, 0
	m.Finalizers = without(without(m.Finalizers, metav1.FinalizerOrphanDependents), metav1.FinalizerDeleteDependents)
	return measure(encodeJSON(&m))
}
