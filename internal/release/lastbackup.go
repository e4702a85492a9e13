package release

import (
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// LastBackupAnnotation on a HelmRelease holds the time of its application's newest good backup.
const LastBackupAnnotation = "chandler.io/last-backup"

type storedLastBackup struct {
	envelope
	At metav1.Time `json:"at"`
}

// LastBackup decodes LastBackupAnnotation. One that cannot be read counts as absent, since it can always be written again.
func LastBackup(hr metav1.Object) *metav1.Time {
	var stored storedLastBackup
	if readAnnotation(hr, LastBackupAnnotation, &stored) != nil || stored.At.IsZero() {
		return nil
	}
	return &stored.At
}

// EncodeLastBackup returns the value for LastBackupAnnotation.
func EncodeLastBackup(at time.Time) string {
	return encodeAnnotation(&storedLastBackup{At: metav1.NewTime(at)})
}
