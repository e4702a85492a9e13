package mirror

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/release"
)

// Record is one HelmRelease at one revision, which is its resourceVersion as a number.
// It never changes, so what is derived from it can be kept on it.
type Record struct {
	// Release lacks the fields that no application shows, so it may be patched and never updated.
	Release *helmv2.HelmRelease
	// Key is "namespace/name". Lists are in its order, as kube-apiserver's are.
	Key      string
	Revision uint64
	// ID is what the release's labels say it is.
	ID release.Identity
	// Err is set if only the release's metadata could be read.
	Err error
	// Deriving may be held by whoever works out something to keep, so that others wait for it.
	Deriving sync.Mutex

	// digest recognises the bytes that the record was read from, so that they need not be read again.
	digest [sha256.Size]byte
	// size is the number of those bytes.
	size int

	mu      sync.Mutex
	derived []derived
	// outdated is true once the record belongs to history.
	outdated bool
}

type derived struct {
	slot  string
	value any
	size  int
}

// Derived returns what was last kept in a slot.
func (r *Record) Derived(slot string) any {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, d := range r.derived {
		if d.slot == slot {
			return d.value
		}
	}
	return nil
}

// Keep puts a value of some size in bytes in a slot, for as long as the record lives.
func (r *Record) Keep(slot string, value any, size int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.derived = slices.DeleteFunc(r.derived, func(d derived) bool { return d.slot == slot })
	r.derived = append(r.derived, derived{slot: slot, value: value, size: size})
	r.shed()
}

func (r *Record) outdate() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.outdated = true
	r.shed()
}

// shed drops from an outdated record what is much larger than the record, by whose size history is bounded.
func (r *Record) shed() {
	if r.outdated {
		r.derived = slices.DeleteFunc(r.derived, func(d derived) bool { return d.size > 2*r.size })
	}
}

func (r *Record) kind() string { return r.ID.Kind }

// at returns the same content under another revision.
func (r *Record) at(revision uint64) *Record {
	hr := *r.Release
	hr.ResourceVersion = formatRevision(revision)
	return &Record{Release: &hr, Key: r.Key, Revision: revision, ID: r.ID, Err: r.Err, size: r.size, outdated: true}
}

// ignored swallows a field without the cost of decoding it.
type ignored struct{}

func (ignored) UnmarshalJSON([]byte) error { return nil }

type wireMetadata struct {
	metav1.ObjectMeta
	ManagedFields ignored `json:"managedFields"`
}

// wireRelease is what is read of a HelmRelease.
type wireRelease struct {
	Metadata wireMetadata           `json:"metadata"`
	Spec     helmv2.HelmReleaseSpec `json:"spec"`
	Status   struct {
		ObservedGeneration    int64              `json:"observedGeneration"`
		LastAttemptedRevision string             `json:"lastAttemptedRevision"`
		Conditions            []metav1.Condition `json:"conditions"`
		History               helmv2.Snapshots   `json:"history"`

		LastAttemptedGeneration   int64  `json:"lastAttemptedGeneration"`
		LastAttemptedConfigDigest string `json:"lastAttemptedConfigDigest"`
	} `json:"status"`
}

func parseRecord(raw []byte) (*Record, error) {
	var wire wireRelease
	record := &Record{digest: digestOf(raw), size: len(raw)}
	if err := json.Unmarshal(raw, &wire); err != nil {
		// One odd release must not stop the mirror of all others.
		var partial struct {
			Metadata wireMetadata `json:"metadata"`
		}
		if json.Unmarshal(raw, &partial) != nil {
			return nil, err
		}
		wire = wireRelease{Metadata: partial.Metadata}
		record.Err = fmt.Errorf("HelmRelease %s cannot be read: %w", wire.Metadata.Name, err)
	}
	if values := wire.Spec.Values; values != nil {
		values.Raw = bytes.Clone(values.Raw) // or it would keep all of raw alive
	}
	hr := &helmv2.HelmRelease{ObjectMeta: wire.Metadata.ObjectMeta, Spec: wire.Spec}
	hr.Status.ObservedGeneration, hr.Status.LastAttemptedRevision = wire.Status.ObservedGeneration, wire.Status.LastAttemptedRevision
	hr.Status.LastAttemptedGeneration, hr.Status.LastAttemptedConfigDigest = wire.Status.LastAttemptedGeneration, wire.Status.LastAttemptedConfigDigest
	hr.Status.Conditions, hr.Status.History = wire.Status.Conditions, release.TrimHistory(wire.Status.History)
	record.Release, record.Key, record.Revision = hr, hr.Namespace+"/"+hr.Name, parseRevision(hr.ResourceVersion)
	record.ID, _ = release.Identify(hr)
	return record, nil
}

func digestOf(raw []byte) [sha256.Size]byte { return sha256.Sum256(bytes.TrimSpace(raw)) }

func sortRecords(records []*Record) {
	slices.SortFunc(records, func(a, b *Record) int { return strings.Compare(a.Key, b.Key) })
}

func parseRevision(text string) uint64 {
	revision, _ := strconv.ParseUint(text, 10, 64) // etcd's are always numbers
	return revision
}

func formatRevision(revision uint64) string { return strconv.FormatUint(revision, 10) }
