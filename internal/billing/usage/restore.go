package usage

import (
	"encoding/json"
	"fmt"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

// AcceptedAnnotation on the UsageLedger holds a time. The operator accepts the restores of etcd before it.
const AcceptedAnnotation = "chandler.io/restores-accepted"

// notesAnnotation on the UsageLedger holds the LedgerNotes.
const notesAnnotation = "chandler.io/notes"

// Takeover is a controller's start on a ledger that an earlier controller wrote.
//
// Controllers copy each watermark to the stores once it is in the ledger. So if a store holds a watermark
// after From, sent by a controller that started before At, then the ledger came from a backup of etcd.
type Takeover struct {
	// From is the watermark that the controller found.
	From int64 `json:"from"`
	// At is when it started.
	At int64 `json:"at"`
}

// RestoreGap returns the span that is lost if the takeover followed a restore.
func (t Takeover) RestoreGap() chandlerv1.UsageRecord {
	return Gap(billingv1.GapEtcdRestored, t.From, max(t.From, t.At)+1)
}

// LedgerNotes are what the controller keeps on the ledger for comparing it with the stores.
type LedgerNotes struct {
	Format int32 `json:"format"`
	// Takeovers are those that some store has yet to be asked about, the oldest first.
	Takeovers []Takeover `json:"takeovers,omitempty"`
	// Delivered is a recent record that every store has had on disk. A store without it has lost records since.
	Delivered *chandlerv1.UsageRecord `json:"delivered,omitempty"`
}

// NotesOf returns a ledger's notes, which are empty if it has none.
func NotesOf(ledger *chandlerv1.UsageLedger) (LedgerNotes, error) {
	var notes LedgerNotes
	text, ok := ledger.Annotations[notesAnnotation]
	if !ok {
		return notes, nil
	}
	if json.Unmarshal([]byte(text), &notes) != nil || notes.Format != chandlerv1.UsageFormat {
		return LedgerNotes{}, fmt.Errorf("annotation %s of the UsageLedger is damaged or in a later format", notesAnnotation)
	}
	return notes, nil
}

// SetNotes replaces a ledger's notes.
func SetNotes(ledger *chandlerv1.UsageLedger, notes LedgerNotes) {
	notes.Format = chandlerv1.UsageFormat
	text, _ := json.Marshal(notes) // numbers and strings cannot fail
	metav1.SetMetaDataAnnotation(&ledger.ObjectMeta, notesAnnotation, string(text))
}

// AcceptedThrough returns the time up to which restores of etcd refuse no report. Deleting the ledger accepts them too.
func AcceptedThrough(ledger *chandlerv1.UsageLedger) int64 {
	through := ledger.Status.MeteringSince.Unix()
	if accepted, err := time.Parse(time.RFC3339, ledger.Annotations[AcceptedAnnotation]); err == nil {
		through = max(through, accepted.Unix())
	}
	return through
}

// Expected tells whether stores are checked for a record that was delivered to them, which may be nil. They are not
// once its day is closed, since tallies do that job, nor once the ledger has been deleted, which accepts all losses.
func Expected(ledger *chandlerv1.UsageLedger, delivered *chandlerv1.UsageRecord) bool {
	return delivered != nil && delivered.End > max(ledger.Status.ArchivedThrough.Unix(), ledger.CreationTimestamp.Unix())
}
