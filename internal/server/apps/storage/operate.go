package storage

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// Release reads an application's release from kube-apiserver, for reading only. Its errors are fit for a client.
func (b *Backend) Release(ctx context.Context, namespace, name string) (*helmv2.HelmRelease, error) {
	record, err := b.live(ctx, b.scope(namespace, name), "")
	if err != nil {
		return nil, err
	}
	if record == nil {
		return nil, apierrors.NewNotFound(b.groupResource(), name)
	}
	return record.Release, nil
}

// Operate stores the copy that change makes of an application's release. It calls change again after losing a race.
func (b *Backend) Operate(ctx context.Context, namespace, name string, dryRun bool, change func(*helmv2.HelmRelease) (*helmv2.HelmRelease, error)) error {
	_, err := b.attempt(ctx, b.scope(namespace, name), func(record *mirror.Record) (*mirror.Record, error) {
		if record == nil {
			return nil, apierrors.NewNotFound(b.groupResource(), name)
		}
		next, err := change(record.Release)
		if err != nil {
			return nil, err
		}
		return b.patch(ctx, record, next, dryRun)
	})
	return err
}
