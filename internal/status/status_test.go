package status

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

func TestWhatIsBroken(t *testing.T) {
	for _, c := range []struct {
		phase  appsv1.Phase
		ready  metav1.ConditionStatus
		reason string
		want   bool
	}{
		{appsv1.PhaseReady, "True", "InstallSucceeded", false},
		{appsv1.PhaseInstalling, "Unknown", appsv1.ReasonProgressing, false},
		{appsv1.PhaseFailed, "False", appsv1.ReasonQuotaExceeded, true},
		{appsv1.PhaseDegraded, "False", appsv1.ReasonCrashing, true},
		{appsv1.PhaseDeleting, "False", appsv1.ReasonDeleting, false},
		{appsv1.PhaseDeleting, "False", "UninstallSucceeded", false},
		{appsv1.PhaseDeleting, "False", "UninstallFailed", true},
		{"", "False", "InstallFailed", true},
		{"", "True", "InstallSucceeded", false},
	} {
		app := &appsv1.Application{Status: appsv1.ApplicationStatus{
			Phase: c.phase, Conditions: []metav1.Condition{{Type: appsv1.ConditionReady, Status: c.ready, Reason: c.reason}},
		}}
		if got := Summarize(app); got.Broken != c.want || got.Phase == "" {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}

func TestTheLongestBrokenComesFirst(t *testing.T) {
	now := time.Now()
	r := &Report{query: Query{OnlyBroken: true}, Applications: []Summary{
		{Namespace: "a", Kind: "Redis", Name: "new", Phase: "Failed", Broken: true, Since: now.Add(-time.Hour), Message: "one\n\x1b[2Jtwo"},
		{Namespace: "a", Kind: "Redis", Name: "well", Phase: "Ready"},
		{Namespace: "b", Kind: "Redis", Name: "old", Phase: "Degraded", Reason: "Crashing", Broken: true, Since: now.Add(-72 * time.Hour), Message: "m"},
	}}
	r.arrange()
	const want = `NAMESPACE   KIND    NAME   STATUS     REASON     SINCE   MESSAGE
b           Redis   old    Degraded   Crashing   3d      m
a           Redis   new    Failed     -          60m     one [2Jtwo
`
	var out strings.Builder
	if err := printTable(&out, r); err != nil || out.String() != want {
		t.Errorf("got %v and:\n%s", err, &out)
	}
}

func TestAnIncompleteReportSaysSo(t *testing.T) {
	closed, down := Unlisted{Kind: "Vault", Error: "no", forbidden: true}, Unlisted{Kind: "Queue", Error: "503"}
	for _, c := range []struct {
		report   Report
		lastNote string
		fails    bool
	}{
		{Report{listedKinds: 1}, "No applications found across all namespaces.", false},
		{Report{listedKinds: 1, Unlisted: []Unlisted{closed}}, "among the kinds that could be listed.", false},
		{Report{listedKinds: 1, Unlisted: []Unlisted{closed, down}}, "among the kinds that could be listed.", true},
		{Report{Unlisted: []Unlisted{closed}}, "cannot list Vault: no", true},
	} {
		notes, err := c.report.Notes(), c.report.Err()
		if !strings.HasSuffix(notes[len(notes)-1], c.lastNote) || (err != nil) != c.fails {
			t.Errorf("%+v: got %q and %v", c, notes, err)
		}
	}
}
