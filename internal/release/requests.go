package release

import (
	"errors"
	"fmt"
	"slices"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

// Restart is a request that the release's own controllers replace their pods, one controller after the other.
type Restart struct {
	// Stamp goes into each controller's pod template.
	Stamp string `json:"stamp"`
	// Unawaited names, as KIND/NAME, the controllers that had no ready pod at the request, or that keep some pods as
	// they are. They may never be whole and new, so no other waits for them.
	Unawaited []string `json:"unawaited,omitempty"`
	// Began is when the controller took it up.
	Began metav1.Time `json:"began,omitzero"`
}

// RestartVerdict is the Ready condition during a restart, while nothing is wrong with the workloads.
func (o Operations) RestartVerdict() Verdict {
	return Waiting(appsv1.ReasonProgressing, o.withTrouble("Its pods are being restarted in turn."))
}

// CheckOperable returns why a release cannot be restarted or rotated now, in words for a tenant.
func CheckOperable(hr *helmv2.HelmRelease) error {
	o := OperationsOf(hr)
	switch {
	case readMetadata(hr).DeletionTimestamp != nil:
		return errors.New("it is being deleted")
	case o.Suspended:
		return errors.New("its tenant is suspended")
	case o.IsPaused():
		return errors.New("it is paused; resume it first")
	case o.Pause != nil:
		return errors.New("it is being resumed; try again in a moment")
	case hr.Spec.Suspend:
		return errors.New("your provider has suspended changes to it")
	}
	return nil
}

// CheckStampable returns why a release's chart might ignore a stamp, in words for a tenant.
func CheckStampable(hr *helmv2.HelmRelease, settings *definition.Settings) error {
	switch a, _ := readApplied(hr); {
	case RunsDefinedChart(hr, settings):
		return nil
	case a.pins(hr):
		return fmt.Errorf("appVersion pins it to chart version %s, which may not know how; remove appVersion first", a.AppVersion)
	}
	return errors.New("it has yet to be upgraded to its kind's current chart, and the one that it runs may not know how; ask your provider")
}

// Stamp returns a copy of hr whose values have the time where the definition puts that of a restart or a rotation.
func Stamp(hr *helmv2.HelmRelease, settings *definition.Settings, purpose Purpose, now time.Time) (*helmv2.HelmRelease, error) {
	if err := Writable(hr); err != nil {
		return nil, err
	}
	o, next := OperationsOf(hr), hr.DeepCopy()
	others := slices.DeleteFunc(slices.Clone(o.Overrides), func(old Override) bool { return old.For == purpose })
	stamp := Override{For: purpose, Path: stampPath(settings, purpose), Value: encodeValue(formatStamp(now))}
	if err := o.replaceOverrides(next, append(others, stamp)); err != nil {
		return nil, err
	}
	a, _ := readApplied(hr)
	a.forgetKeepEdit(hr)
	a.noteEdit(hr)
	setAnnotation(next, SettingsAnnotation, encodeAnnotation(&a))
	o.Store(next)
	return next, nil
}

// RequestRestart returns a copy of hr that asks the controller for a restart. It takes the place of one under way.
func RequestRestart(hr *helmv2.HelmRelease, unawaited []string, now time.Time) (*helmv2.HelmRelease, error) {
	if err := Writable(hr); err != nil {
		return nil, err
	}
	o, next := OperationsOf(hr), hr.DeepCopy()
	o.Restart = &Restart{Stamp: formatStamp(now), Unawaited: unawaited}
	o.beginRound(metav1.NewTime(now))
	o.Store(next)
	return next, nil
}

func formatStamp(at time.Time) string { return at.UTC().Format(time.RFC3339Nano) }
