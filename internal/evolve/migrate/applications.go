package migrate

import (
	"context"
	"fmt"
	"maps"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/release"
)

// tally sorts the releases of a kind by where they stand. Each records its own version, so a migration that
// is interrupted needs no checkpoint.
type tally struct {
	total int
	// versions counts the releases in each version.
	versions map[string]int
	// These are the applications outside the storage version.
	movable, pinned, held []client.ObjectKey
}

func (m *migration) migrateApplications(ctx context.Context) error {
	def := m.kind.Application.Definition
	c, err := m.count(ctx)
	if err != nil {
		return err
	}
	m.say("%d applications: %d in %s, %d to convert, %d pinned, %d held", c.total, c.versions[m.storage], m.storage, len(c.movable), len(c.pinned), len(c.held))
	for _, key := range c.pinned {
		m.say("skipped: %s is pinned by appVersion", key)
	}
	for _, key := range c.held {
		m.say("skipped: %s is on another chart, and the switch has not been acknowledged", key)
	}
	if err := m.run(ctx, pass{what: "applications " + m.verb("converted to "+m.storage), keys: c.movable, write: m.touch}); err != nil {
		return err
	}
	if err := m.moveOwners(ctx, m.newOwners(def.Status.StoredVersions, m.kind.Application.Converter)); err != nil || m.DryRun {
		return err
	}
	return m.trimDefinition(ctx)
}

func (m *migration) count(ctx context.Context) (*tally, error) {
	settings := &m.kind.Application.Settings
	labels := client.MatchingLabels{appsv1.GroupLabel: m.Group, appsv1.KindLabel: m.kind.CRD.Spec.Names.Kind}
	c := &tally{versions: map[string]int{}}
	var failure error
	_, err := kube.List(ctx, m.Client, &helmv2.HelmReleaseList{}, func(hr *helmv2.HelmRelease) {
		if failure != nil || !release.Belongs(hr, settings.Definition, m.Group) {
			return
		}
		var state release.State
		state, _, failure = release.Follow(hr, settings)
		c.add(hr, state, release.StoredVersion(hr, settings), m.storage)
	}, labels, client.Limit(250))
	if err != nil {
		return nil, fmt.Errorf("listing HelmReleases: %w", err)
	}
	return c, failure
}

func (c *tally) add(hr *helmv2.HelmRelease, state release.State, version, storage string) {
	c.total++
	c.versions[version]++
	key := client.ObjectKey{Namespace: hr.Namespace, Name: hr.Labels[appsv1.NameLabel]}
	switch {
	case version == storage:
	case state == release.Pinned:
		c.pinned = append(c.pinned, key)
	case state == release.Held:
		c.held = append(c.held, key)
	default:
		c.movable = append(c.movable, key)
	}
}

// trimDefinition cuts storedVersions down to the versions that releases are still in.
func (m *migration) trimDefinition(ctx context.Context) error {
	accepted := m.kind.Application.Definition
	return retry.RetryOnConflict(backoff, func() error {
		c, err := m.count(ctx)
		if err != nil {
			return err
		}
		if len(c.movable) > 0 {
			return fmt.Errorf("%d applications, such as %s, are still not in %s; run the command again", len(c.movable), c.movable[0], m.storage)
		}
		var def cozyv1.ApplicationDefinition
		if err := m.Client.Get(ctx, client.ObjectKeyFromObject(accepted), &def); err != nil {
			return err
		}
		if def.UID != accepted.UID || def.Served() == nil || def.Served().Generation != accepted.Generation {
			return errChanged
		}
		c.versions[m.storage]++
		before := def.DeepCopy()
		def.Status.StoredVersions = slices.Sorted(maps.Keys(c.versions))
		if err := m.Client.Status().Patch(ctx, &def, client.MergeFromWithOptions(before, client.MergeFromWithOptimisticLock{})); err != nil {
			return err
		}
		m.sayStored(def.Status.StoredVersions)
		if left := len(c.pinned) + len(c.held); left > 0 {
			m.say("%d skipped applications keep an older version in use", left)
		}
		return nil
	})
}
