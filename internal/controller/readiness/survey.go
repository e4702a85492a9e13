package readiness

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/chandler-io/chandler/internal/controller/readiness/objects"
	"github.com/chandler-io/chandler/internal/release"
)

// unreadableRecheck is how often a release is looked at again while some of its objects cannot be read.
const unreadableRecheck = 5 * time.Minute

// lag is an object that is not as its chart has it.
type lag struct {
	item
	objects.State
}

func (l lag) String() string { return l.Ref.String() + " " + l.Detail }

func lagsAt(lags []lag, stages ...objects.Stage) (found []lag) {
	for _, l := range lags {
		if slices.Contains(stages, l.Stage) {
			found = append(found, l)
		}
	}
	return found
}

// survey returns the objects of an inventory that lag, by the watches. With confirm, or if one seems to be missing,
// it asks kube-apiserver. It also notes on the inventory a kind that it cannot read, and a Job that has failed.
func (p *pass) survey(ctx context.Context, of *inventory, confirm bool) (lags []lag, _ error) {
	if p.settings.DisableWait {
		return nil, nil // the definition says that the chart's objects do not count
	}
	name := release.HelmName(p.hr)
	of.unreadableKind = ""
	for _, item := range of.items {
		kind := item.Kind.Value()
		state, err := p.objects.Cached(ctx, item.Ref, name)
		if errors.Is(err, objects.ErrUnreadable) {
			if !objects.Passive(kind) {
				of.unreadableKind = kind.GroupKind().String()
				p.repeatIn(unreadableRecheck)
			}
			continue
		}
		// A Job or a pod that has gone has finished, unless it was seen to fail.
		ephemeral := item.Is(objects.Job) || item.Is(objects.Pod)
		if err == nil && ((confirm && !objects.Passive(kind)) || (state.Stage == objects.Missing && !ephemeral)) {
			_, state, err = p.objects.Live(ctx, item.Ref, name)
		}
		if err != nil {
			return nil, fmt.Errorf("reading %s: %w", item.Ref, err)
		}
		if item.Is(objects.Job) && state.Stage == objects.Failed {
			of.failedJob = item.Name
		}
		switch {
		case state.Stage == objects.Current && item.Is(objects.Job) && of.failedJob == item.Name:
			of.failedJob = "" // somebody has run it again
		case state.Stage == objects.Current, state.Stage == objects.Foreign:
		case state.Stage != objects.Failed && item.Is(objects.Job) && of.failedJob == item.Name:
			lags = append(lags, lag{item, objects.State{Stage: objects.Failed, Detail: "has failed"}})
		case state.Stage == objects.ScaledToZero && !item.wantsPods:
		case ephemeral && (state.Stage == objects.Missing || state.Stage == objects.Terminating):
		default:
			lags = append(lags, lag{item, state})
		}
	}
	return lags, nil
}
