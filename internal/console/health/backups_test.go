package health

import (
	"strings"
	"testing"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func TestRestoreSteps(t *testing.T) {
	for phase, want := range map[chandlerv1.RestorePhase]string{
		"":          "busy neutral neutral neutral neutral",
		"Restoring": "good good good busy neutral",
		"Finishing": "good good good good busy",
		"Completed": "good good good good good",
		"Failed":    "",
	} {
		var tones []string
		for _, step := range RestoreSteps(phase) {
			tones = append(tones, string(step.Tone))
		}
		if got := strings.Join(tones, " "); got != want {
			t.Errorf("%q: got %q, want %q", phase, got, want)
		}
	}
}

func TestOnlyABackupThatCanBeRestoredLooksGood(t *testing.T) {
	for phase, want := range map[chandlerv1.BackupPhase]Tone{"": Busy, "Running": Busy, "Completed": Good, "Failed": Bad, "Lost": Bad} {
		if got := OfBackup(&chandlerv1.ApplicationBackup{Status: chandlerv1.ApplicationBackupStatus{Phase: phase}}); got.Tone != want || got.Label == "" {
			t.Errorf("%q: %+v", phase, got)
		}
	}
}
