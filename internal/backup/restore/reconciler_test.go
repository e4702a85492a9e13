package restore

import (
	"fmt"
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
)

func TestARestoreIsTakenUpOnlyWhileThatIsSafe(t *testing.T) {
	const takenUp, late = "<nil>", staleAfter + time.Second
	now := time.Now()
	for _, c := range []struct {
		phase   chandlerv1.RestorePhase
		age     time.Duration
		deleted bool
		want    string
	}{
		{want: takenUp},
		{age: staleAfter, want: takenUp},
		{age: late, want: "more than 12 hours"},
		{deleted: true, want: "it was deleted"},
		{phase: chandlerv1.RestorePending, age: late, want: "more than 12 hours"},
		{phase: chandlerv1.RestoreVerifying, want: takenUp},
		{phase: chandlerv1.RestoreVerifying, age: late, want: "more than 12 hours"},
		{phase: chandlerv1.RestorePreparing, want: "controller stopped"},
		{phase: chandlerv1.RestoreRestoring, want: "controller stopped"},
		{phase: chandlerv1.RestoreFinishing, age: late, want: takenUp}, // its data is in
	} {
		restore := &chandlerv1.ApplicationRestore{}
		restore.CreationTimestamp, restore.Status.Phase = metav1.NewTime(now.Add(-c.age)), c.phase
		if c.deleted {
			restore.DeletionTimestamp = new(metav1.NewTime(now))
		}
		if got := fmt.Sprint(refusal(restore, now)); !strings.Contains(got, c.want) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}
