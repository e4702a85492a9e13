package mirror

import (
	"context"
	"crypto/rand"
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

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
)

const (
	resource = "helmreleases"
	// fieldManager owns what Chandler writes on a HelmRelease.
	fieldManager = "chandler"
	// Lists come in pages, so that memory does not peak with their size.
	fullPage, metadataPage = 500, 2000
)

// Client reads and writes HelmReleases in the cluster. Its errors are the cluster's own.
type Client struct {
	rest     *rest.RESTClient
	metadata metadata.Getter
}

// NewClient connects to the cluster.
func NewClient(cfg *rest.Config) (*Client, error) {
	cfg = rest.CopyConfig(cfg)
	cfg.DisableCompression = true // kube-apiserver is near, and its processors are scarcer than its network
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
	return &Client{rest: client, metadata: partial.Resource(helmv2.GroupVersion.WithResource(resource))}, err
}

// get reads a release, at no older a resourceVersion than the given one, or as it is now if that is empty.
func (c *Client) get(ctx context.Context, namespace, name, resourceVersion string) ([]byte, error) {
	request := c.rest.Get().Namespace(namespace).Resource(resource).Name(name)
	if resourceVersion != "" {
		request.Param("resourceVersion", resourceVersion)
	}
	return bodyOf(request.Do(ctx))
}

// Create makes a release.
func (c *Client) Create(ctx context.Context, hr *helmv2.HelmRelease, dryRun bool) (*Record, error) {
	body, err := json.Marshal(hr)
	if err != nil {
		return nil, err
	}
	request := c.rest.Post().Namespace(hr.Namespace).Resource(resource).SetHeader("Content-Type", runtime.ContentTypeJSON)
	return recordOf(writing(request, dryRun).Body(body).Do(ctx))
}

// Patch applies a JSON patch to a release.
func (c *Client) Patch(ctx context.Context, hr *helmv2.HelmRelease, patch []byte, dryRun bool) (*Record, error) {
	request := c.rest.Patch(types.JSONPatchType).Namespace(hr.Namespace).Resource(resource).Name(hr.Name)
	return recordOf(writing(request, dryRun).Body(patch).Do(ctx))
}

// Delete deletes a release, if it has not changed.
func (c *Client) Delete(ctx context.Context, hr *helmv2.HelmRelease, dryRun bool) error {
	options := metav1.DeleteOptions{
		PropagationPolicy: new(metav1.DeletePropagationBackground),
		Preconditions:     &metav1.Preconditions{UID: &hr.UID, ResourceVersion: &hr.ResourceVersion},
	}
	if dryRun {
		options.DryRun = []string{metav1.DryRunAll}
	}
	return c.metadata.Namespace(hr.Namespace).Delete(ctx, hr.Name, options)
}

func writing(request *rest.Request, dryRun bool) *rest.Request {
	if dryRun {
		request.Param("dryRun", metav1.DryRunAll)
	}
	// Checking for unknown fields costs kube-apiserver a second parse, and a typed release has none.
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

func (c *Client) collection(namespace string, options metav1.ListOptions) *rest.Request {
	return c.rest.Get().Namespace(namespace).Resource(resource).SpecificallyVersionedParams(&options, metav1.ParameterCodec, metav1.SchemeGroupVersion)
}

// list reads whole releases.
func (c *Client) list(ctx context.Context, namespace string, options metav1.ListOptions) (Snapshot, error) {
	var snapshot Snapshot
	for options.Limit = fullPage; ; {
		body, err := bodyOf(c.collection(namespace, options).Do(ctx))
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

// watch opens a watch of all namespaces.
func (c *Client) watch(ctx context.Context, options metav1.ListOptions) (eventStream, error) {
	options.Watch, options.AllowWatchBookmarks = true, true
	body, err := c.collection("", options).Stream(ctx)
	if err != nil {
		return nil, err
	}
	return jsonStream{Closer: body, decoder: json.NewDecoder(body)}, nil
}

type jsonStream struct {
	io.Closer
	decoder *json.Decoder
}

func (s jsonStream) next() (watch.EventType, *Record, error) {
	var event struct {
		Type   watch.EventType `json:"type"`
		Object json.RawMessage `json:"object"`
	}
	if err := s.decoder.Decode(&event); err != nil {
		return "", nil, err
	}
	if event.Type == watch.Error {
		failure := &apierrors.StatusError{}
		if err := json.Unmarshal(event.Object, &failure.ErrStatus); err != nil {
			return "", nil, err
		}
		return "", nil, failure
	}
	record, err := parseRecord(event.Object)
	if err != nil {
		return "", nil, fmt.Errorf("reading a watch event: %w", err)
	}
	return event.Type, record, nil
}

// touch makes a change to the marker, which it creates if need be, and returns the revision of that write.
func (c *Client) touch(ctx context.Context, marker *helmv2.HelmRelease) (uint64, error) {
	marker, stamp := marker.DeepCopy(), rand.Text()
	marker.Annotations[touchAnnotation] = stamp
	patch, err := json.Marshal(markerPatch{
		Metadata: metav1.ObjectMeta{Labels: marker.Labels, Annotations: marker.Annotations}, Spec: marker.Spec,
	})
	if err != nil {
		return 0, err
	}
	request := c.rest.Patch(types.MergePatchType).Namespace(marker.Namespace).Resource(resource).Name(marker.Name)
	written, err := recordOf(writing(request, false).Body(patch).Do(ctx))
	if apierrors.IsNotFound(err) {
		written, err = c.Create(ctx, marker, false)
	}
	if err != nil {
		return 0, err
	}
	if written.Release.Annotations[touchAnnotation] != stamp || written.ID.Group != marker.Labels[appsv1.GroupLabel] {
		return 0, errors.New("an admission webhook or policy undid the write")
	}
	return written.Revision, nil
}

type markerPatch struct {
	Metadata metav1.ObjectMeta      `json:"metadata"`
	Spec     helmv2.HelmReleaseSpec `json:"spec"`
}
