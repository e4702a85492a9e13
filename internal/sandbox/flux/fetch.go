package flux

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	"helm.sh/helm/v4/pkg/registry"
	repo "helm.sh/helm/v4/pkg/repo/v1"
	corev1 "k8s.io/api/core/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

// maxDownload is Flux's own limit on a repository's index.
const maxDownload = 50 << 20

var httpClient = &http.Client{Timeout: time.Minute}

// archive is a packaged chart.
type archive struct {
	content      []byte
	url, version string
	// ociDigest is set for the chart of an OCIRepository.
	ociDigest string
}

// credentials is the user and password of a source's Secret, if it has one.
type credentials struct{ user, password string }

func (s *sources) credentials(ctx context.Context, namespace string, ref *meta.LocalObjectReference) (credentials, error) {
	if ref == nil {
		return credentials{}, nil
	}
	var secret corev1.Secret
	err := s.live.Get(ctx, client.ObjectKey{Namespace: namespace, Name: ref.Name}, &secret)
	return credentials{string(secret.Data["username"]), string(secret.Data["password"])}, err
}

// download reads a URL of a repository. The repository's credentials go to its own host only.
func (s *sources) download(ctx context.Context, repository *sourcev1.HelmRepository, address string) ([]byte, error) {
	login, err := s.credentials(ctx, repository.Namespace, repository.Spec.SecretRef)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if home, err := url.Parse(repository.Spec.URL); err == nil && login.user != "" && home.Host == request.URL.Host {
		request.SetBasicAuth(login.user, login.password)
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("failed to fetch %s: %s", address, response.Status)
	}
	content, err := io.ReadAll(io.LimitReader(response.Body, maxDownload+1))
	if len(content) > maxDownload {
		return nil, fmt.Errorf("%s is larger than %d MiB", address, maxDownload>>20)
	}
	return content, err
}

func (s *sources) fetchIndex(ctx context.Context, repository *sourcev1.HelmRepository) (*repo.IndexFile, string, error) {
	content, err := s.download(ctx, repository, strings.TrimSuffix(repository.Spec.URL, "/")+"/index.yaml")
	if err != nil {
		return nil, "", err
	}
	index := &repo.IndexFile{}
	if err := yaml.Unmarshal(content, index); err != nil {
		return nil, "", fmt.Errorf("index of %s: %w", repository.Spec.URL, err)
	}
	index.SortEntries()
	s.indexes.Add(digestOf(content), index)
	return index, digestOf(content), nil
}

// index returns the index that a repository last reported, so a new chart is seen only once Flux would see it.
func (s *sources) index(ctx context.Context, repository *sourcev1.HelmRepository) (*repo.IndexFile, error) {
	if err := usable(sourcev1.HelmRepositoryKind, repository, repository.Status.ObservedGeneration); err != nil {
		return nil, err
	}
	if index, ok := s.indexes.Get(repository.Status.Artifact.Digest); ok {
		return index.(*repo.IndexFile), nil
	}
	index, _, err := s.fetchIndex(ctx, repository)
	return index, err
}

func (s *sources) fromHelmChart(ctx context.Context, chart *sourcev1.HelmChart) (archive, error) {
	ref := chart.Spec.SourceRef
	return s.fromRepository(ctx, ref.Kind, client.ObjectKey{Namespace: chart.Namespace, Name: ref.Name}, chart.Spec.Chart, chart.Spec.Version)
}

// fromRepository returns the newest version of a chart that meets a constraint.
func (s *sources) fromRepository(ctx context.Context, kind string, key client.ObjectKey, name, constraint string) (archive, error) {
	if kind != sourcev1.HelmRepositoryKind {
		return archive{}, fmt.Errorf("the sandbox's stand-in for Flux reads no charts from a %s; use --flux-bin", kind)
	}
	repository := &sourcev1.HelmRepository{}
	if err := s.client.Get(ctx, key, repository); err != nil {
		return archive{}, fmt.Errorf("failed to get source: %w", err)
	}
	if repository.Spec.Type == sourcev1.HelmRepositoryTypeOCI {
		login, err := s.credentials(ctx, key.Namespace, repository.Spec.SecretRef)
		if err != nil {
			return archive{}, err
		}
		pulled, err := pull(strings.TrimSuffix(repository.Spec.URL, "/")+"/"+name,
			sourcev1.OCIRepositoryRef{SemVer: cmp.Or(constraint, "*")}, login, repository.Spec.Insecure)
		pulled.ociDigest = ""
		return pulled, err
	}
	index, err := s.index(ctx, repository)
	if err != nil {
		return archive{}, err
	}
	entry, err := index.Get(name, constraint)
	if err != nil || len(entry.URLs) == 0 {
		return archive{}, fmt.Errorf("no '%s' chart with version matching '%s' found", name, cmp.Or(constraint, "*"))
	}
	address, err := repo.ResolveReferenceURL(repository.Spec.URL, entry.URLs[0])
	if err != nil {
		return archive{}, err
	}
	cacheKey := address + "@" + entry.Digest
	if cached, ok := s.archives.Get(cacheKey); ok {
		return cached.(archive), nil
	}
	fetched := archive{url: address, version: entry.Version}
	if fetched.content, err = s.download(ctx, repository, address); err != nil {
		return archive{}, err
	}
	s.archives.Add(cacheKey, fetched)
	return fetched, nil
}

// fromOCIRepository returns the chart that the repository last reported.
func (s *sources) fromOCIRepository(ctx context.Context, repository *sourcev1.OCIRepository) (archive, error) {
	if err := usable(sourcev1.OCIRepositoryKind, repository, repository.Status.ObservedGeneration); err != nil {
		return archive{}, err
	}
	if cached, ok := s.archives.Get(repository.Status.Artifact.Digest); ok {
		return cached.(archive), nil
	}
	return s.pullReference(ctx, repository)
}

func (s *sources) pullReference(ctx context.Context, repository *sourcev1.OCIRepository) (archive, error) {
	login, err := s.credentials(ctx, repository.Namespace, repository.Spec.SecretRef)
	if err != nil {
		return archive{}, err
	}
	pulled, err := pull(repository.Spec.URL, *cmp.Or(repository.Spec.Reference, &sourcev1.OCIRepositoryRef{}), login, repository.Spec.Insecure)
	if err == nil {
		s.archives.Add(digestOf(pulled.content), pulled)
	}
	return pulled, err
}

func pull(address string, ref sourcev1.OCIRepositoryRef, login credentials, plainHTTP bool) (archive, error) {
	options := []registry.ClientOption{registry.ClientOptHTTPClient(httpClient), registry.ClientOptBasicAuth(login.user, login.password)}
	if plainHTTP {
		options = append(options, registry.ClientOptPlainHTTP())
	}
	registryClient, err := registry.NewClient(options...)
	if err != nil {
		return archive{}, err
	}
	name, tag := strings.TrimPrefix(address, "oci://"), cmp.Or(ref.Tag, "latest")
	if ref.Digest == "" && ref.SemVer != "" {
		tags, err := registryClient.Tags(name)
		if err != nil {
			return archive{}, err
		}
		if tag, err = registry.GetTagMatchingVersionOrConstraint(tags, ref.SemVer); err != nil {
			return archive{}, err
		}
	}
	reference := name + ":" + tag
	if ref.Digest != "" {
		reference = name + "@" + ref.Digest
	}
	result, err := registryClient.Pull(reference)
	if err != nil {
		return archive{}, err
	}
	return archive{content: result.Chart.Data, url: address, version: result.Chart.Meta.Version, ociDigest: result.Manifest.Digest}, nil
}
