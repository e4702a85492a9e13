package subresources

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

var reasons = map[int32]metav1.StatusReason{
	http.StatusBadRequest:         metav1.StatusReasonBadRequest,
	http.StatusForbidden:          metav1.StatusReasonForbidden,
	http.StatusConflict:           metav1.StatusReasonConflict,
	http.StatusTooManyRequests:    metav1.StatusReasonTooManyRequests,
	http.StatusServiceUnavailable: metav1.StatusReasonServiceUnavailable,
}

// subject names the application as its user would.
func (c *call) subject() string {
	return fmt.Sprintf("%s %q", c.kind.Kind().Definition.Spec.Application.Kind, c.info.Name)
}

// refuse returns a status whose message starts with the application.
func (c *call) refuse(code int32, format string, args ...any) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{
		Status: metav1.StatusFailure, Code: code, Reason: reasons[code], Message: c.subject() + ": " + fmt.Sprintf(format, args...),
		Details: &metav1.StatusDetails{Group: c.group, Kind: c.info.Resource, Name: c.info.Name},
	}}
}

// failed restates what went wrong with one of the server's own requests. Its status would read as a verdict on the
// user's rights, or on whether the application exists.
func (c *call) failed(err error) error {
	if _, unknownType := errors.AsType[*ownership.UnknownTypeError](err); unknownType || errors.Is(err, ownership.ErrSimulated) {
		return c.refuse(http.StatusBadRequest, "%v", err)
	}
	return c.refuse(http.StatusServiceUnavailable, "%v", err)
}

// lacksPods is the refusal for an application that has nothing to reach now, with the cause.
func (c *call) lacksPods(hr *helmv2.HelmRelease, lack string) error {
	if release.OperationsOf(hr).IsPaused() {
		return c.refuse(http.StatusConflict, "it is paused; resume it first")
	}
	if ready := release.ReadyCondition(hr); ready.Status != metav1.ConditionTrue {
		return c.refuse(http.StatusConflict, "%s. %s", lack, ready.Message)
	}
	return c.refuse(http.StatusConflict, "%s", lack)
}

// isSimulated only words an answer better, so it says no if it cannot tell.
func (c *call) isSimulated(ctx context.Context, hr *helmv2.HelmRelease) bool {
	pods, _ := ownership.Pods(ctx, c.live, hr, "")
	return len(pods) > 0 && errors.Is(ownership.CheckReal(ctx, c.live, &pods[0]), ownership.ErrSimulated)
}
