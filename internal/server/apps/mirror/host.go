package mirror

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/watch"
	"k8s.io/client-go/metadata"
	"k8s.io/client-go/rest"
)

const (
	resource = "helmreleases"
	// fieldManager owns what Chandler writes on a HelmRelease.
	fieldManager = "chandler"
	// Lists come in pages, so that memory does not peak with their size.
	fullPage, metadataPage = 500, 2000
)

// Host reads and writes HelmReleases in the cluster. Its errors are the cluster's own.
type Host struct {
	client   *rest.RESTClient
	metadata metadata.Getter
}

// NewHost connects to the cluster.
func NewHost(cfg *rest.Config) (*Host, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.DisableCompression = true // the host is near, and its processors are scarcer than its network
	http, err := rest.HTTPClientFor(cfg)
	if err != nil {
		return nil, err
	}
	partial, err := metadata.NewForConfigAndClient(cfg, http)
	if err != nil {
		return nil, err
	}
	statuses := runtime.NewScheme()
	metav1.AddToGroupVersion(statuses, metav1.Unversioned)
	cfg.APIPath, cfg.GroupVersion, cfg.NegotiatedSerializer = "/apis", &helmv2.GroupVersion, serializer.NewCodecFactory(statuses).WithoutConversion()
	client, err := rest.RESTClientForConfigAndClient(cfg, http)
	return &Host{client: client, metadata: partial.Resource(helmv2.GroupVersion.WithResource(resource))}, err
}

// get reads a release, at no older a resourceVersion than the given one, or as it is now if that is empty.
func (h *Host) get(ctx context.Context, namespace, name, resourceVersion string) ([]byte, error) {
	request := h.client.Get().Namespace(namespace).Resource(resource).Name(name)
	if resourceVersion != "" {
		request.Param("resourceVersion", resourceVersion)
	}
	return bodyOf(request.Do(ctx))
}

// Create makes a release.
func (h *Host) Create(ctx context.Context, hr *helmv2.HelmRelease, dryRun bool) (*Record, error) {
	body, err := json.Marshal(hr)
	if err != nil {
		return nil, err
	}
	request := h.client.Post().Namespace(hr.Namespace).Resource(resource).SetHeader("Content-Type", runtime.ContentTypeJSON)
	return recordOf(writing(request, dryRun).Body(body).Do(ctx))
}

// Patch applies a JSON patch to a release.
func (h *Host) Patch(ctx context.Context, hr *helmv2.HelmRelease, patch []byte, dryRun bool) (*Record, error) {
	request := h.client.Patch(types.JSONPatchType).Namespace(hr.Namespace).Resource(resource).Name(hr.Name)
	return recordOf(writing(request, dryRun).Body(patch).Do(ctx))
}

// Delete deletes a release, if it has not changed.
func (h *Host) Delete(ctx context.Context, hr *helmv2.HelmRelease, dryRun bool) error {
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: &hr.UID, ResourceVersion: &hr.ResourceVersion},
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return h.metadata.Namespace(hr.Namespace).Delete(ctx, hr.Name, options)
}

func writing(request *rest.Request, dryRun bool) *rest.Request {
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	// Checking for unknown fields costs the host a second parse, and a typed release has none.
	return request.Param("fieldManager", fieldManager).Param("fieldValidation", metav1.FieldValidationIgnore)
}

func bodyOf(result rest.Result) ([]byte, error) {
	if err := result.Error(); err != nil {
		return nil, err
	}
	return result.Raw()
}

func recordOf(result rest.Result) (*Record, error) {
	body, err := bodyOf(result)
	if err != nil {
		return nil, err
	}
	return parseRecord(body)
}

func (h *Host) collection(namespace string, options metav1.ListOptions) *rest.Request {
	return h.client.Get().Namespace(namespace).Resource(resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// list reads whole releases.
func (h *Host) list(ctx context.Context, namespace string, options metav1.ListOptions) (Snapshot, error) {
	var snapshot Snapshot
	for options.Limit = fullPage; ; {
		body, err := bodyOf(h.collection(namespace, options).Do(ctx))
		if err != nil {
			return Snapshot{}, err
		}
		var page struct {
			Metadata metav1.ListMeta   `json:"metadata"`
			Items    []json.RawMessage `json:"items"`
		}
		if err := json.Unmarshal(body, &page); err != nil {
			return Snapshot{}, err
		}
		for _, item := range page.Items {
			record, err := parseRecord(item)
			if err != nil {
				return Snapshot{}, err
			}
			snapshot.Records = append(snapshot.Records, record)
		}
		if snapshot.Revision = parseRevision(page.Metadata.ResourceVersion); page.Metadata.Continue == "" {
			return snapshot, nil
		}
		options.Continue, options.ResourceVersion, options.ResourceVersionMatch = page.Metadata.Continue, "", ""
	}
}

// watch calls handle for each event, until the stream ends.
func (h *Host) watch(ctx context.Context, options metav1.ListOptions, handle func(watch.EventType, *Record)) error {
	options.Watch, options.AllowWatchBookmarks = true, true
	stream, err := h.collection("", options).Stream(ctx)
	if err != nil {
		return err
	}
	defer stream.Close()
	for decoder := json.NewDecoder(stream); ; {
		var event struct {
			Type   watch.EventType `json:"type"`
			Object json.RawMessage `json:"object"`
		}
		if err := decoder.Decode(&event); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if event.Type == watch.Error {
			failure := &apierrors.StatusError{}
			if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
				return err
			}
			return failure
		}
		record, err := parseRecord(event.Object)
		if err != nil {
			return fmt.Errorf("reading a watch event: %w", err)
		}
		handle(event.Type, record)
	}
}
