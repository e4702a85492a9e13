// Package capacity refuses a write of an application that could not run: one that adds more than its namespace's
// quotas have left, or storage of a class that does not exist. It knows what a write adds from the kind's reserves.
//
// Kubernetes' quota is what enforces a limit; this only says so early. So where it is in doubt it lets a write pass.
package capacity

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"time"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/warn"
)

// mirrorPatience is how long a write holds up the next, while it waits to show in the mirror.
const mirrorPatience = time.Second

// Guard judges writes. Its methods do nothing for a kind that has no reserves.
type Guard struct {
	cluster  *cluster
	releases *mirror.Mirror
	kinds    func() []*definition.Kind
	// turns makes the writes that draw on one namespace's quotas go one at a time.
	turns mirror.Turns[string]
}

// New returns a guard. It adds informers to factory, which must not have started. Kinds returns those that are served.
func New(config *rest.Config, factory informers.SharedInformerFactory, releases *mirror.Mirror, kinds func() []*definition.Kind) (*Guard, error) {
	cluster, err := newCluster(config, factory)
	if err != nil {
		return nil, fmt.Errorf("making clients for quotas and Workloads: %w", err)
	}
	return &Guard{cluster: cluster, releases: releases, kinds: kinds}, nil
}

// Write is a change to the release of an application.
type Write struct {
	Kind *definition.Kind
	// Name is the application's.
	Name string
	// Before is nil if the application is new.
	Before, After *helmv2.HelmRelease
	DryRun        bool
}

// Check returns the refusal of a write, as a status error, or nil.
func (g *Guard) Check(ctx context.Context, w Write) error {
	d, ok := demandOf(ctx, w)
	if !ok {
		return nil
	}
	return g.judge(ctx, d)
}

// Do calls store unless the write is refused. Writes that draw on a quota take turns until the mirror has them,
// so that each counts those that this server took before it.
func (g *Guard) Do(ctx context.Context, w Write, store func() (*mirror.Record, error)) (*mirror.Record, error) {
	if w.DryRun && InTrial(ctx) {
		if err := g.try(ctx, w); err != nil {
			return nil, err
		}
		return store()
	}
	d, ok := demandOf(ctx, w)
	if !ok {
		return store()
	}
	namespace := w.After.Namespace
	limited := !w.DryRun && len(limiting(g.cluster.cachedQuotas(namespace), d.added(g.cluster.cachedClasses()))) > 0
	if limited {
		// This fails only once ctx has ended, and then so does store.
		if done, err := g.turns.Take(ctx, namespace); err == nil {
			defer done()
		}
	}
	if err := g.judge(ctx, d); err != nil {
		return nil, err
	}
	record, err := store()
	if limited && err == nil {
		waiting, cancel := context.WithTimeout(ctx, mirrorPatience)
		defer cancel()
		g.releases.Reach(waiting, record.Revision)
	}
	return record, err
}

// demand is a write, with what the application reserves on each side of it.
type demand struct {
	Write
	before, after []reserves.Reservation
}

// demandOf reports false if a write cannot add anything, or if there is no telling what it adds.
func demandOf(ctx context.Context, w Write) (demand, bool) {
	if w.Kind.Reserves == nil || (w.Before != nil && sameDemand(w.Before, w.After)) {
		return demand{}, false
	}
	d := demand{Write: w}
	var err error
	if d.after, err = release.Reservations(w.After, w.Kind); err != nil && !errors.Is(err, release.ErrOtherVersion) {
		warnUnchecked(ctx, fmt.Errorf("definition %q: %w", w.Kind.Definition.Name, err))
	}
	if err == nil && w.Before != nil {
		d.before, err = release.Reservations(w.Before, w.Kind)
	}
	return d, err == nil
}

func (d demand) added(known classes) usage {
	return reserved(d.after, known).beyond(reserved(d.before, known))
}

// sameDemand also compares the operations, which say whether it is paused and hold the values that a pause displaces.
func sameDemand(a, b *helmv2.HelmRelease) bool {
	return bytes.Equal(rawValues(a), rawValues(b)) && a.Annotations[release.OperationsAnnotation] == b.Annotations[release.OperationsAnnotation]
}

func rawValues(hr *helmv2.HelmRelease) []byte {
	if hr.Spec.Values == nil {
		return nil
	}
	return hr.Spec.Values.Raw
}

func warnUnchecked(ctx context.Context, cause error) {
	warn.Client(ctx, fmt.Sprintf("not checked against quotas and storage classes: %v", cause))
}
