package release

import (
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/values"
)

const (
	// PlanAnnotation on a HelmRelease holds its Plan. The meter goes by it alone, so a plan outlives its definition.
	PlanAnnotation = "chandler.io/plan"
	// PlannedLabel is on each release that has that annotation, so that the meter watches no others.
	PlannedLabel = "chandler.io/planned"

	// planPatience is how long an application may take to become ready on other plans, in all of a calendar month.
	planPatience = time.Hour
)

// Plan is the fixed monthly price that an application is on. The write that changes its spec changes this too.
type Plan struct {
	// Name is empty for an application that has left its plan.
	Name string `json:"name,omitempty"`
	// Since is when Name or Lapsed last changed.
	Since metav1.Time `json:"since"`

	// Awaited is the generation of the release in which an edit changed the plan, until it has been ready. If Deadline
	// passes first, the plan is Lapsed and the application pays for what it holds. Otherwise a tenant could keep the
	// pods of a large plan at the price of a small one, by an edit that never takes effect.
	Awaited  int64       `json:"awaited,omitempty"`
	Deadline metav1.Time `json:"deadline,omitzero"`
	Lapsed   bool        `json:"lapsed,omitempty"`
	// Waited is how many seconds of that patience earlier changes have used in the month WaitedIn. Taking a failed edit
	// back and making it again gives no fresh hour.
	Waited   int64  `json:"waited,omitempty"`
	WaitedIn string `json:"waitedIn,omitempty"`
}

func monthOf(t time.Time) string { return t.UTC().Format("2006-01") }

// patienceLeft is what remains of planPatience while there is no deadline.
func (p Plan) patienceLeft(now time.Time) time.Duration {
	if p.WaitedIn != monthOf(now) {
		return planPatience
	}
	return planPatience - time.Duration(p.Waited)*time.Second
}

// withoutDeadline stops the clock.
func (p Plan) withoutDeadline(now time.Time) Plan {
	if !p.Deadline.IsZero() {
		p.Waited, p.WaitedIn = int64((planPatience - max(p.Deadline.Sub(now), 0)).Seconds()), monthOf(now)
		p.Deadline = metav1.Time{}
	}
	return p
}

// settled returns a plan that awaits nothing.
func (p Plan) settled(now time.Time) Plan {
	p = p.withoutDeadline(now)
	p.Awaited, p.Lapsed = 0, false
	return p
}

type storedPlan struct {
	envelope
	Plan
}

// ReadPlan decodes PlanAnnotation. A release that has never had a plan gives the zero Plan.
func ReadPlan(hr metav1.Object) (Plan, error) {
	var stored storedPlan
	if err := readAnnotation(hr, PlanAnnotation, &stored); err != nil {
		return Plan{}, err
	}
	return stored.Plan, nil
}

// Store writes the annotation and the label. A release that has never had a plan gets neither.
func (p Plan) Store(hr *helmv2.HelmRelease) {
	if p.Since.IsZero() {
		delete(hr.Annotations, PlanAnnotation)
		delete(hr.Labels, PlannedLabel)
		return
	}
	setAnnotation(hr, PlanAnnotation, encodeAnnotation(&storedPlan{Plan: p}))
	metav1.SetMetaDataLabel(&hr.ObjectMeta, PlannedLabel, "true")
}

// Named returns the plan after a change to name, which may be the one that it has.
func (p Plan) Named(name string, now time.Time) Plan {
	switch name {
	case p.Name:
	case "":
		p = p.settled(now)
		p.Name, p.Since = "", metav1.NewTime(now)
	default:
		p.Name, p.Since = name, metav1.NewTime(now)
	}
	return p
}

// Edited is Named for a tenant's write of hr, which is as it was before. A further change does not put the deadline off.
func (p Plan) Edited(hr *helmv2.HelmRelease, name string, now time.Time) Plan {
	next := p.Named(name, now)
	if exists := hr.UID != ""; exists && name != p.Name && name != "" {
		next.Awaited = hr.Generation + 1
	}
	return next
}

// Reviewed returns the plan once the readiness of its release has been taken into account.
func (p Plan) Reviewed(hr *helmv2.HelmRelease, now time.Time) Plan {
	if p.Awaited == 0 {
		return p
	}
	wasLapsed := p.Lapsed
	p.Awaited = min(p.Awaited, hr.Generation) // a restored release counts its generations afresh
	switch last := ReadHealth(hr).LastReady; {
	case last != nil && last.Generation >= p.Awaited:
		p = p.settled(now)
	case Rests(hr):
		p = p.withoutDeadline(now)
	case p.Deadline.IsZero():
		p.Deadline = metav1.NewTime(now.Add(p.patienceLeft(now)))
	case !now.Before(p.Deadline.Time):
		p.Lapsed = true
	}
	if p.Lapsed != wasLapsed {
		p.Since = metav1.NewTime(now)
	}
	return p
}

// Rests reports whether a release is paused and has no pods: they have stopped, or it was ordered paused.
// Its plan is not billed meanwhile.
func Rests(hr metav1.Object) bool {
	o := OperationsOf(hr)
	return o.IsPaused() && o.Pause != nil && (o.Pause.Stopped || !o.Pause.Installed)
}

// PlanOf evaluates a kind's plan for a release. If the release's values are in another version than the storage
// version, it calls converted for the application's spec in that one.
func PlanOf(hr *helmv2.HelmRelease, kind *definition.Kind, converted func() (values.Tree, error)) (string, error) {
	if kind.Plan == nil {
		return "", nil
	}
	if StoredVersion(hr, &kind.Settings) == kind.StorageVersion {
		spec, err := Values(hr)
		if err != nil {
			return "", err
		}
		return kind.Plan.Evaluate(spec)
	}
	spec, err := converted()
	if err != nil {
		return "", err
	}
	return kind.Plan.Evaluate(withFixed(runtime.DeepCopyJSON(spec), kind.FixedPaths, kind.Fixed))
}
