package release

import (
	"errors"
	"fmt"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
)

// ErrOtherVersion means that a release's reserves cannot be told, since they are written for the storage version.
var ErrOtherVersion = errors.New("its values are not in the storage version")

// Reservations evaluates the reserves of a kind that has some, for the values of a release. One that its user has paused
// reserves no pods. One whose tenant is suspended does, since they must have room to return.
func Reservations(hr *helmv2.HelmRelease, kind *definition.Kind) ([]reserves.Reservation, error) {
	if StoredVersion(hr, &kind.Settings) != kind.StorageVersion {
		return nil, ErrOtherVersion
	}
	spec, err := Values(hr)
	if err != nil {
		return nil, fmt.Errorf("reading its values: %w", err)
	}
	reservations, err := kind.Reserves.Evaluate(spec)
	if OperationsOf(hr).PausedByUser() {
		for i := range reservations {
			reservations[i].HasPod = false
		}
	}
	return reservations, err
}
