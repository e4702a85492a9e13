package release

import (
	"fmt"
	"testing"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/release/cause"
	"github.com/chandler-io/chandler/internal/values"
)

var noon = time.Date(2030, 1, 1, 12, 0, 0, 0, time.UTC)

// running is a release at generation 2, which Flux has applied and the controller has found ready.
type running struct {
	*helmv2.HelmRelease
	health Health
}

func newRunning(t *testing.T) *running {
	kind := compile(t, nil)
	r := &running{HelmRelease: write(t, Blank(&kind.Settings, "ns", "a"), kind, Edit{Spec: values.Tree{"size": int64(1)}})}
	r.UID, r.Generation = "release", 2
	r.apply("1.0.0")
	r.judge(Verdict{Status: metav1.ConditionTrue, Cause: cause.Cause{Reason: "Succeeded"}}, noon)
	return r
}

func (r *running) flux(status metav1.ConditionStatus, reason string) {
	r.Status.Conditions = []metav1.Condition{{Type: "Ready", Status: status, Reason: reason, ObservedGeneration: r.Generation}}
	r.Status.ObservedGeneration = r.Generation
}

// apply makes a Helm revision of the present spec.
func (r *running) apply(version string) {
	digest := string(r.Spec.Values.Raw)
	r.Spec.Chart.Spec.Version = version
	r.Status.LastAttemptedRevision, r.Status.LastAttemptedGeneration, r.Status.LastAttemptedConfigDigest = version, r.Generation, digest
	r.Status.History = append(r.Status.History, &helmv2.Snapshot{Version: len(r.Status.History) + 1, Status: "deployed", ChartVersion: version, ConfigDigest: digest})
	r.flux(metav1.ConditionTrue, "Succeeded")
}

func (r *running) judge(v Verdict, at time.Time) {
	r.health = Health{UID: r.UID, Generation: r.Generation, Revision: RevisionID(r.HelmRelease), Verdict: v, Since: metav1.NewTime(at), LastReady: r.health.LastReady}
	if v.Status == metav1.ConditionFalse {
		r.health.Fault = &Fault{Revision: r.health.Revision, Reason: v.Reason}
	}
	if v.Status == metav1.ConditionTrue {
		r.health.LastReady = &Milestone{Generation: r.Generation, Revision: r.health.Revision, ChartVersion: r.Status.LastAttemptedRevision}
	}
	setAnnotation(r, HealthAnnotation, r.health.Encode())
}

var (
	crashing = Broken(cause.Cause{Reason: "Crashing"})
	up       = Verdict{Status: metav1.ConditionTrue}
)

func TestStatusFollowsBothVerdicts(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*running)
		want   string
	}{
		"as it is":                        {func(*running) {}, "Ready True Succeeded 1.0.0"},
		"edited":                          {func(r *running) { r.Generation++ }, "Updating Unknown Pending 1.0.0"},
		"applied, unjudged":               {func(r *running) { r.Generation++; r.apply("2.0.0") }, "Updating Unknown Progressing 1.0.0"},
		"a new revision of the same spec": {func(r *running) { r.apply("1.0.0") }, "Updating Unknown Progressing 1.0.0"},
		"judged by the old chart":         {func(r *running) { r.Spec.Chart.Spec.Version = "2.0.0" }, "Updating Unknown Pending 1.0.0"},
		"edited while Flux worked":        {func(r *running) { r.Generation++; r.Status.Conditions[0].ObservedGeneration++; r.judge(up, noon) }, "Updating Unknown Pending 1.0.0"},
		"fallen":                          {func(r *running) { r.judge(crashing, noon) }, "Degraded False Crashing 1.0.0"},
		"a bad upgrade":                   {func(r *running) { r.Generation++; r.apply("2.0.0"); r.judge(crashing, noon) }, "Failed False Crashing 1.0.0"},
		"a mend of it":                    {func(r *running) { r.judge(crashing, noon); r.Generation++ }, "Updating Unknown Pending 1.0.0"},
		"restored as a copy":              {func(r *running) { r.UID, r.Generation = "copy", 1 }, "Installing Unknown Progressing 1.0.0"},
		"suspended":                       {func(r *running) { r.Generation++; r.Spec.Suspend = true }, "Pending Unknown Suspended 1.0.0"},
		"deleted":                         {func(r *running) { r.DeletionTimestamp = &metav1.Time{Time: noon} }, "Deleting False Deleting 1.0.0"},
		"tried again": {func(r *running) {
			r.Generation++
			r.flux(metav1.ConditionUnknown, "Progressing")
			r.Status.Conditions = append(r.Status.Conditions, metav1.Condition{Type: "Released", Status: "False", Reason: "UpgradeFailed", ObservedGeneration: r.Generation})
		}, "Failed False UpgradeFailed 1.0.0"},
	} {
		r := newRunning(t)
		c.change(r)
		r.Status.History = TrimHistory(r.Status.History)
		s := Project(r.HelmRelease, &compile(t, nil).Settings).Status
		if got := fmt.Sprint(s.Phase, " ", s.Conditions[0].Status, " ", s.Conditions[0].Reason, " ", s.Version); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestAnUpgradeCountsOnceItHasLasted(t *testing.T) {
	r := newRunning(t)
	if err := Mark(r.HelmRelease, r.HelmRelease, true, noon); err != nil {
		t.Fatal(err)
	}
	expect := func(step string, after time.Duration, want Outcome) {
		t.Helper()
		if got, _ := OutcomeOf(r.HelmRelease, noon.Add(after)); got != want {
			t.Errorf("%s: the outcome is %d, want %d", step, got, want)
		}
	}
	expect("the change was not stored", 0, Settled)
	r.Generation++
	expect("written", time.Hour, Upgrading)
	r.apply("2.0.0")
	r.judge(crashing, noon.Add(time.Hour))
	expect("never back", 2*time.Hour, Failed)
	r.judge(up, noon)
	expect("just back", time.Second, Upgrading)
	expect("back", time.Minute, Settled)
	r.judge(crashing, noon.Add(time.Minute))
	expect("fallen soon after", time.Hour, Failed)
	r.judge(crashing, noon.Add(time.Hour))
	expect("fallen much later", time.Hour, Settled)
}

func TestASecondChangeLeavesAnUpgradeOnTrial(t *testing.T) {
	r := newRunning(t)
	for range 2 { // the second makes no Helm revision
		if err := Mark(r.HelmRelease, r.HelmRelease, true, noon); err != nil {
			t.Fatal(err)
		}
		if r.Generation++; len(r.Status.History) == 1 {
			r.apply("2.0.0")
		}
		r.flux(metav1.ConditionTrue, "Succeeded")
		r.judge(up, noon)
	}
	if got, _ := OutcomeOf(r.HelmRelease, noon); got != Upgrading {
		t.Errorf("just back: the outcome is %d", got)
	}
	r.judge(crashing, noon.Add(time.Minute))
	if got, _ := OutcomeOf(r.HelmRelease, noon.Add(time.Minute)); got != Failed {
		t.Errorf("fallen soon after: the outcome is %d", got)
	}
}

func TestAFaultOutlastsAllButAHelmRevision(t *testing.T) {
	for name, c := range map[string]struct {
		change func(*running)
		lasts  bool
	}{
		"a new generation":        {func(r *running) { r.Generation++ }, true},
		"an outage of the source": {func(r *running) { r.Generation++; r.flux(metav1.ConditionFalse, "SourceNotReady") }, true},
		"an upgrade":              {func(r *running) { r.Generation++; r.apply("2.0.0") }, false},
	} {
		r := newRunning(t)
		r.judge(Broken(cause.Cause{Reason: "ObjectMissing"}), noon)
		if c.change(r); LacksObject(r.HelmRelease) != c.lasts || Sound(r.HelmRelease) == c.lasts {
			t.Errorf("after %s: it lacks an object: %t, it is sound: %t", name, LacksObject(r.HelmRelease), Sound(r.HelmRelease))
		}
	}
}

func TestAnEditDuringAHaltMovesTheChartOnlyIfItAsks(t *testing.T) {
	for _, c := range []struct{ before, after, want string }{
		{"", "", "0.9.0"}, {"0.x", "0.x", "0.9.0"}, {"", "0.x", "0.x"}, {"0.x", "0.9.1", "0.9.1"},
	} {
		kind, r := compile(t, nil), newRunning(t)
		r.HelmRelease = write(t, r.HelmRelease, kind, Edit{Spec: values.Tree{"size": int64(1)}, AppVersion: c.before})
		r.apply("0.9.0")
		kind.Halted = true
		if got := write(t, r.HelmRelease, kind, Edit{Spec: values.Tree{"size": int64(2)}, AppVersion: c.after}).Spec.Chart.Spec.Version; got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestAnEditOfWhatToKeepIsPendingUntilHelmHasIt(t *testing.T) {
	kind, r := compile(t, nil), newRunning(t)
	kind.Definition.Spec.Release.KeepFields = []string{"disk.keep"}
	edit := func(size int64, keep bool) {
		r.HelmRelease = write(t, r.HelmRelease, kind, Edit{NewGeneration: true, Spec: values.Tree{"size": size, "disk": values.Tree{"keep": keep}}})
		r.Generation++
	}
	expect := func(step string, want bool) {
		t.Helper()
		if KeepEditPending(r.HelmRelease) != want {
			t.Errorf("%s: pending is not %t", step, want)
		}
	}
	edit(1, true)
	expect("edited", true)
	edit(2, true)
	expect("edited further", true)
	r.Status.LastAttemptedGeneration, r.Status.LastAttemptedConfigDigest = r.Generation, "failed to render"
	expect("tried", true)
	r.apply("1.0.0")
	Latest(r.HelmRelease).Status = "failed"
	expect("recorded by Helm", false)
	edit(3, true)
	r.Status.LastAttemptedGeneration, r.Status.LastAttemptedConfigDigest = r.Generation, "failed to render"
	expect("another edit fails", false)
}
