package operate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"k8s.io/utils/ptr"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/status"
)

// Request asks for a restart or a rotation, by the name of its subresource.
func (a *Application) Request(ctx context.Context, subresource string) error {
	return a.change(ctx, a.at(a.client.Post(), subresource))
}

// SetPaused pauses or resumes.
func (a *Application) SetPaused(ctx context.Context, paused bool) error {
	return a.setFlag(ctx, "paused", paused)
}

// SetProtected refuses or allows the application's deletion.
func (a *Application) SetProtected(ctx context.Context, protected bool) error {
	return a.setFlag(ctx, "protected", protected)
}

// setFlag removes a field in place of setting it to false, so that a manifest which lacks it has nothing to undo.
func (a *Application) setFlag(ctx context.Context, field string, on bool) error {
	patch := fmt.Appendf(nil, `{%q:null}`, field)
	if on {
		patch = fmt.Appendf(nil, `{%q:true}`, field)
	}
	// A server from before this field would otherwise drop it, and say yes.
	return a.change(ctx, a.at(a.client.Patch(types.MergePatchType)).Param("fieldValidation", "Strict").Body(patch))
}

func (a *Application) change(ctx context.Context, request *rest.Request) error {
	if a.DryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	return request.Do(ctx).Error()
}

// Await waits until the application is Ready, or Paused. It tells report of each cause that stands in the way, since
// most of those pass. A timeout of 0 is for ever.
func (a *Application) Await(ctx context.Context, phase appsv1.Phase, timeout time.Duration, report func(string)) error {
	if timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, timeout)
		defer cancel()
	}
	var state, reported string
	err := wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(ctx context.Context) (bool, error) {
		app, err := a.get(ctx)
		if apierrors.IsNotFound(err) || apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) {
			return false, err
		}
		if err != nil {
			state = cmp.Or(state, err.Error()) // the request stands, whatever has become of the server for a moment
			return false, nil
		}
		if ptr.Deref(app.Paused, false) != (phase == appsv1.PhasePaused) || app.DeletionTimestamp != nil {
			return false, errors.New("it has been paused, resumed or deleted meanwhile")
		}
		summary := status.Summarize(app)
		state = summary.Message
		if summary.Broken && state != reported {
			reported = state
			report(summary.Reason + ": " + state)
		}
		return summary.Phase == phase, nil
	})
	if err != nil && ctx.Err() != nil {
		return fmt.Errorf("%s is not %s yet, and the request stands: %s", a, phase, state)
	}
	return err
}
