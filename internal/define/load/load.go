// Package load reads a Helm chart from a folder, an archive, a Helm repository or an OCI registry.
package load

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
)

// Request names a chart as Helm's commands do.
type Request struct {
	// Chart is a folder, an archive or its URL, an oci:// reference, REPO/NAME for a repository added
	// with "helm repo add", or a name in Repository.
	Chart string
	// Repository is the URL of a Helm repository.
	Repository string
	// Version is a version or a range. The default is the newest.
	Version string
	// PlainHTTP reaches an OCI registry without TLS.
	PlainHTTP bool
}

// Origin is where Flux can get a chart. It is zero for a chart that came from a folder or an archive.
type Origin struct {
	// URL is that of the Helm repository, or the chart's oci:// address without a tag. It holds no credentials.
	URL string
	// Tag and Digest identify a chart in a registry. Digest is set only if it was asked for.
	Tag, Digest string
	// Private says that the chart was read with credentials or certificates, which Flux will need too.
	Private bool
	// LargeIndex says that the repository's index is larger than Flux reads by default.
	LargeIndex bool
}

// IsOCI reports whether the chart is in an OCI registry.
func (o Origin) IsOCI() bool { return registry.IsOCI(o.URL) }

// Load reads the chart. It leaves Helm's configuration and cache as they are.
func Load(ctx context.Context, req Request) (*helmchart.Chart, Origin, error) {
	chart, origin, err := load(ctx, req)
	if err == nil {
		err = new(tally).addUses(chart)
	}
	if err != nil {
		return nil, Origin{}, fmt.Errorf("chart %s: %w", withoutCredentials(req.Chart), err)
	}
	return chart, origin, nil
}

func load(ctx context.Context, req Request) (*helmchart.Chart, Origin, error) {
	switch {
	case registry.IsOCI(req.Repository):
		req.Chart = strings.TrimSuffix(req.Repository, "/") + "/" + req.Chart
		return fromRegistry(ctx, req)
	case req.Repository != "":
		return fromRepositoryURL(ctx, req)
	case registry.IsOCI(req.Chart):
		return fromRegistry(ctx, req)
	case isHTTP(req.Chart):
		chart, err := fromArchiveURL(ctx, req.Chart)
		return chart, Origin{}, err
	}
	if _, err := os.Stat(req.Chart); errors.Is(err, fs.ErrNotExist) {
		return fromAddedRepository(ctx, req)
	}
	chart, err := fromDisk(req.Chart)
	return chart, Origin{}, err
}

func fromDisk(path string) (*helmchart.Chart, error) {
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.IsDir() && info.Size() > maxUnpacked {
		return nil, fmt.Errorf("the archive is larger than the limit of %d MiB", maxUnpacked>>20)
	}
	if info.IsDir() {
		// Helm would read the whole folder, however large, before finding that it is no chart.
		if _, err := os.Stat(filepath.Join(path, "Chart.yaml")); err != nil {
			return nil, errors.New("the folder has no Chart.yaml")
		}
		err = new(tally).addFolder(path, "")
	} else {
		err = new(tally).addArchive(readRegular(path))
	}
	if err != nil {
		return nil, err
	}
	return loader.Load(path)
}

func fromArchiveURL(ctx context.Context, address string) (*helmchart.Chart, error) {
	data, err := download(ctx, address, &repo.Entry{}, asStored)
	var chart *helmchart.Chart
	if err == nil {
		chart, err = fromArchive(data)
	}
	if err != nil && !strings.Contains(address, ".tgz") {
		err = fmt.Errorf("%w; for a chart in a repository, give its name and --repo URL", err)
	}
	return chart, err
}

func fromArchive(data []byte) (*helmchart.Chart, error) {
	if err := new(tally).addArchive(data); err != nil {
		return nil, err
	}
	chart, err := loader.LoadArchive(bytes.NewReader(data))
	if err != nil {
		return nil, fmt.Errorf("not a chart archive: %w", err)
	}
	return chart, nil
}

func isHTTP(address string) bool {
	return strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")
}

func withoutCredentials(address string) string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil {
		return address
	}
	parsed.User = nil
	return parsed.String()
}
