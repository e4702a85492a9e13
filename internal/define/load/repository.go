package load

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"strings"

	helmchart "helm.sh/helm/v4/pkg/chart/v2"
	"helm.sh/helm/v4/pkg/helmpath"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	"sigs.k8s.io/yaml"

	"github.com/chandler-io/chandler/internal/kube/manifest"
)

// addedRepositories returns what "helm repo add" has recorded.
func addedRepositories() (*repo.File, error) {
	path := os.Getenv("HELM_REPOSITORY_CONFIG")
	if path == "" {
		path = helmpath.ConfigPath("repositories.yaml")
	}
	file, err := repo.LoadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return repo.NewFile(), nil
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return file, nil
}

func fromAddedRepository(ctx context.Context, req Request) (*helmchart.Chart, Origin, error) {
	added, err := addedRepositories()
	if err != nil {
		return nil, Origin{}, err
	}
	alias, name, _ := strings.Cut(req.Chart, "/")
	entry := added.Get(alias)
	if entry == nil || name == "" {
		return nil, Origin{}, errors.New("no such folder, archive or added repository; for a chart in a repository, give --repo URL")
	}
	req.Chart = name
	return fromRepository(ctx, req, entry)
}

func fromRepositoryURL(ctx context.Context, req Request) (*helmchart.Chart, Origin, error) {
	address, err := url.Parse(req.Repository)
	if err != nil || !isHTTP(req.Repository) {
		return nil, Origin{}, errors.New("--repo takes a URL that starts with https://, http:// or oci://")
	}
	entry := &repo.Entry{URL: withoutCredentials(req.Repository)}
	if address.User != nil {
		entry.Username = address.User.Username()
		entry.Password, _ = address.User.Password()
		return fromRepository(ctx, req, entry)
	}
	added, err := addedRepositories()
	if err != nil {
		return nil, Origin{}, err
	}
	for _, known := range added.Repositories {
		if known != nil && strings.TrimSuffix(known.URL, "/") == strings.TrimSuffix(entry.URL, "/") {
			entry = known
		}
	}
	return fromRepository(ctx, req, entry)
}

func fromRepository(ctx context.Context, req Request, entry *repo.Entry) (*helmchart.Chart, Origin, error) {
	index, err := repo.ResolveReferenceURL(entry.URL, "index.yaml")
	if err != nil {
		return nil, Origin{}, err
	}
	listing, err := download(ctx, index, entry, nil)
	if err != nil {
		return nil, Origin{}, err
	}
	version, err := findVersion(req, withoutCredentials(index), listing)
	if err != nil {
		return nil, Origin{}, err
	}
	address, err := repo.ResolveReferenceURL(entry.URL, version.URLs[0])
	if err != nil {
		return nil, Origin{}, err
	}
	if registry.IsOCI(address) { // Flux cannot follow an index into a registry, so it is sent there directly
		return fromRegistry(ctx, Request{Chart: address, PlainHTTP: req.PlainHTTP})
	}
	data, err := download(ctx, address, entry, asStored)
	if err != nil {
		return nil, Origin{}, err
	}
	chart, err := fromArchive(data)
	public := withoutCredentials(entry.URL)
	private := entry.Username != "" || entry.CertFile != "" || entry.CAFile != "" || public != entry.URL
	return chart, Origin{URL: public, Private: private, LargeIndex: len(listing) > fluxMaxIndex}, err
}

// findVersion picks a version from the index that was read at an address.
func findVersion(req Request, address string, data []byte) (*repo.ChartVersion, error) {
	if err := new(manifest.Aliases).Check(data); err != nil {
		return nil, fmt.Errorf("%s is not the index of a Helm repository: %w", address, err)
	}
	var index repo.IndexFile
	if err := yaml.Unmarshal(data, &index); err != nil || index.APIVersion == "" {
		return nil, fmt.Errorf("%s is not the index of a Helm repository", address)
	}
	var versions repo.ChartVersions
	for _, version := range index.Entries[req.Chart] {
		if version != nil && version.Metadata != nil && len(version.URLs) > 0 {
			versions = append(versions, version)
		}
	}
	if len(versions) == 0 {
		return nil, fmt.Errorf("%s lists no chart of that name", address)
	}
	index.Entries = map[string]repo.ChartVersions{req.Chart: versions}
	index.SortEntries()
	version, err := index.Get(req.Chart, req.Version)
	if err != nil {
		return nil, fmt.Errorf("%s has no version that matches %q; the newest is %s", address, req.Version, versions[0].Version)
	}
	return version, nil
}
