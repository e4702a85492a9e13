package ownership

import (
	"context"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/helmrecord"
	"github.com/chandler-io/chandler/internal/release"
)

// Record returns what Helm has recorded of one revision of an application, with the errors of helmrecord.Read.
// A record can be forged, so it does not prove that an object belongs to the application.
func Record(ctx context.Context, live client.Reader, hr *helmv2.HelmRelease, revision int) (helmrecord.Record, error) {
	return helmrecord.Read(ctx, live, hr.GetStorageNamespace(), release.HelmName(hr).Name, revision)
}
