// Package helmrecord reads what one Helm revision installed, from the Secret in which Helm records it.
//
// Helm's own reader unpacks a record of any size, with the whole chart. Whoever may write Secrets in a namespace can
// forge one, so this reader has limits, and its callers must not take a record as proof that an object is the release's.
package helmrecord

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

const (
	// maxBytes bounds an unpacked record. Packed, it is at most a Secret's 1 MiB.
	maxBytes = 32 << 20
	// maxObjects bounds the objects and hooks of a record.
	maxObjects = 2000
)

// The annotations by which Helm marks a release's objects.
const (
	NameAnnotation      = "meta.helm.sh/release-name"
	NamespaceAnnotation = "meta.helm.sh/release-namespace"
)

// ErrUnreadable is the fault of a record's content, so reading it again is of no use.
var ErrUnreadable = errors.New("the record cannot be read")

// Record is a Helm revision.
type Record struct {
	Objects []*unstructured.Unstructured
	Hooks   []Hook
}

// Hook is an object that Helm creates at some step, and waits for.
type Hook struct {
	Kind string `json:"kind"`
	Name string `json:"name"`
	// Events are the steps, such as pre-install.
	Events []string `json:"events"`
}

// hookList is an array because the decoder skips what does not fit into one. It is large, and most records have none.
type hookList [maxObjects + 1]Hook

// Read returns a revision of a release. The error is NotFound if Helm has no such record.
func Read(ctx context.Context, c client.Reader, namespace, release string, revision int) (Record, error) {
	secret, name := &corev1.Secret{}, fmt.Sprintf("sh.helm.release.v1.%s.v%d", release, revision)
	if err := c.Get(ctx, client.ObjectKey{Namespace: namespace, Name: name}, secret); err != nil {
		return Record{}, err
	}
	record, err := decode(secret.Data["release"])
	if err != nil {
		return Record{}, fmt.Errorf("secret %s: %w: %w", name, ErrUnreadable, err)
	}
	return record, nil
}

func decode(data []byte) (Record, error) {
	unpacked, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(data)))
	if err != nil {
		return Record{}, err
	}
	text, err := io.ReadAll(io.LimitReader(unpacked, maxBytes+1))
	if err != nil {
		return Record{}, err
	}
	if len(text) > maxBytes {
		return Record{}, fmt.Errorf("it unpacks to more than %d MiB", maxBytes>>20)
	}
	var stored struct {
		Manifest string    `json:"manifest"`
		Hooks    *hookList `json:"hooks"`
	}
	if err := json.Unmarshal(text, &stored); err != nil {
		return Record{}, err
	}
	var record Record
	if stored.Hooks != nil {
		for _, hook := range stored.Hooks {
			if hook.Name != "" {
				record.Hooks = append(record.Hooks, hook)
			}
		}
	}
	if len(record.Hooks)+strings.Count(stored.Manifest, "\n---") > maxObjects {
		return Record{}, fmt.Errorf("it has more than %d objects", maxObjects)
	}
	record.Objects, err = objects(stored.Manifest)
	return record, err
}

func objects(text string) (all []*unstructured.Unstructured, _ error) {
	docs, err := manifest.Read("its manifest", strings.NewReader(text))
	if err != nil {
		return nil, err
	}
	if len(docs) > maxObjects { // a List counts as its items
		return nil, fmt.Errorf("it has more than %d objects", maxObjects)
	}
	for _, doc := range docs {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(doc.JSON); err != nil {
			return nil, err
		}
		all = append(all, object)
	}
	return all, nil
}
