package capacity

import (
	"context"
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

var errOtherVersion = errors.New("its values are not in the storage version")

// reservationsOf evaluates a kind's reserves for the values of a release. A paused one reserves no pods.
func reservationsOf(hr *helmv2.HelmRelease, kind *definition.Kind) ([]reserves.Reservation, error) {
	if release.StoredVersion(hr, &kind.Settings) != kind.StorageVersion {
		return nil, errOtherVersion
	}
	spec, err := release.Values(hr)
	if err != nil {
		return nil, fmt.Errorf("reading its values: %w", err)
	}
	reservations, err := kind.Reserves.Evaluate(spec)
	if isPaused(hr) {
		for i := range reservations {
			reservations[i].HasPod = false
		}
	}
	return reservations, err
}

// isPaused leaves out a suspension, after which the pods must have room to return.
func isPaused(hr *helmv2.HelmRelease) bool { return release.OperationsOf(hr).PausedByUser() }

// The slot of a record in which its reservations are kept, and about how many bytes each takes.
// The other slots are named after versions, which have no slash.
const (
	reservationsSlot = "/reserves"
	reservationSize  = 256
)

type keptReservations struct {
	program      *reserves.Program
	reservations []reserves.Reservation
}

// standing returns what an application reserves, or nothing if it is being deleted or that cannot be worked out.
func standing(record *mirror.Record, kind *definition.Kind) []reserves.Reservation {
	if kept, ok := record.Derived(reservationsSlot).(keptReservations); ok && kept.program == kind.Reserves {
		return kept.reservations
	}
	kept, hr := keptReservations{program: kind.Reserves}, record.Release
	if record.Err == nil && hr.DeletionTimestamp == nil && release.Project(hr, &kind.Settings).DeletionTimestamp == nil {
		kept.reservations, _ = reservationsOf(hr, kind) // the quota's own count has what it holds
	}
	record.Keep(reservationsSlot, kept, reservationSize*len(kept.reservations))
	return kept.reservations
}

// lister is one of the mirror's ways to list releases.
type lister func(context.Context, mirror.Scope) (mirror.Snapshot, error)

func (g *Guard) listCached(ctx context.Context, scope mirror.Scope) (mirror.Snapshot, error) {
	return g.releases.NotOlderThan(ctx, scope, 0)
}

// reservedByOthers sums the reserves of the other applications in a release's namespace.
func (g *Guard) reservedByOthers(ctx context.Context, hr *helmv2.HelmRelease, list lister, known classes) (usage, error) {
	sum := usage{}
	for _, kind := range g.kinds() {
		if kind.Reserves == nil {
			continue
		}
		snapshot, err := list(ctx, mirror.Scope{Kind: kind.Definition.Spec.Application.Kind, Namespace: hr.Namespace})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.CRD.Name, err)
		}
		for _, record := range snapshot.Records {
			if name := record.Release.Name; name != hr.Name && record.ID.Fits(name, kind.Definition, kind.CRD.Spec.Group) {
				sum.addReservations(standing(record, kind), known)
			}
		}
	}
	return sum, nil
}
