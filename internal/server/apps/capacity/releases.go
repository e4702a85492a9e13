package capacity

import (
	"context"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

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
		kept.reservations, _ = release.Reservations(hr, kind) // the quota's own count has what it holds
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
	return g.reservedIn(ctx, hr.Namespace, list, known, func(record *mirror.Record) bool { return record.Release.Name != hr.Name })
}

// reservedIn sums the reserves of the chosen applications in a namespace.
func (g *Guard) reservedIn(ctx context.Context, namespace string, list lister, known classes, chosen func(*mirror.Record) bool) (usage, error) {
	sum := usage{}
	for _, kind := range g.kinds() {
		if kind.Reserves == nil {
			continue
		}
		snapshot, err := list(ctx, mirror.Scope{Kind: kind.Definition.Spec.Application.Kind, Namespace: namespace})
		if err != nil {
			return nil, fmt.Errorf("listing %s: %w", kind.CRD.Name, err)
		}
		for _, record := range snapshot.Records {
			if chosen(record) && record.ID.Fits(record.Release.Name, kind.Definition, kind.CRD.Spec.Group) {
				sum.addReservations(standing(record, kind), known)
			}
		}
	}
	return sum, nil
}
