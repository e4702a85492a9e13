// Package subresources serves log, portforward, restart and rotate for every application kind.
//
// The CRD engine routes only status and scale, so these are taken out before it, but after the library has
// authenticated, authorized and begun to audit the request. Admission sees each as a CONNECT. The user's right is on
// the application; its pods are reached with the server's own, and only if they belong to it by ownership.
package subresources

import (
	"context"
	"errors"
	"net/http"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apiserver/pkg/admission"
	"k8s.io/apiserver/pkg/authorization/authorizer"
	"k8s.io/apiserver/pkg/endpoints/handlers/responsewriters"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
)

// Backend is the storage of one kind.
type Backend interface {
	Kind() *definition.Kind
	// Release reads an application's release.
	Release(ctx context.Context, namespace, name string) (*helmv2.HelmRelease, error)
	// Operate stores a changed copy of it.
	Operate(ctx context.Context, namespace, name string, dryRun bool, change func(*helmv2.HelmRelease) (*helmv2.HelmRelease, error)) error
}

// subresource is one route.
type subresource struct {
	name string
	// optionsKind is the kind of the object that admission sees.
	optionsKind string
	verbs       []string
	longRunning bool
	// serve returns an error only if it has not begun to answer.
	serve func(*call) error
}

var all = []subresource{
	{appsv1.SubresourceLog, "LogOptions", []string{"get"}, true, (*call).log},
	{appsv1.SubresourcePortForward, "PortForwardOptions", []string{"create", "get"}, true, (*call).portForward},
	{appsv1.SubresourceRestart, "RestartOptions", []string{"create"}, false, (*call).restart},
	{appsv1.SubresourceRotate, "RotateOptions", []string{"create"}, false, (*call).rotate},
}

// Options configures the subresources.
type Options struct {
	// Group is the API group of application kinds.
	Group string
	// MaxStreams is how many logs and tunnels one namespace may have open on this server.
	MaxStreams int
}

// Handler serves the subresources.
type Handler struct {
	group string
	// backend returns the kind that has a plural, or nil.
	backend func(plural string) Backend
	live    client.Client
	// cluster and core are for streams.
	cluster *rest.Config
	core    kubernetes.Interface

	admission  admission.Interface
	authorizer authorizer.Authorizer
	codecs     runtime.NegotiatedSerializer
	streams    *streams
	// stopping is closed when the server will soon stop listening.
	stopping <-chan struct{}
}

// New returns the handler, and changes cfg so that the subresources are in discovery and their streams have no timeout.
// It uses the admission that cfg has now.
func New(cfg *genericapiserver.RecommendedConfig, opts Options, backend func(plural string) Backend) (*Handler, error) {
	h := &Handler{
		group: opts.Group, backend: backend, cluster: rest.CopyConfig(cfg.ClientConfig),
		admission: cfg.AdmissionControl, authorizer: cfg.Authorization.Authorizer, codecs: cfg.Serializer,
		streams: newStreams(opts.MaxStreams), stopping: cfg.DrainedNotify(),
	}
	// Over HTTP/2, a log that its client does not read would fill a buffer, and a window that the server's watches share.
	h.cluster.NextProtos, h.cluster.Timeout = []string{"http/1.1"}, 0
	var liveErr, coreErr error
	h.live, liveErr = kube.NewClient(cfg.ClientConfig)
	h.core, coreErr = kubernetes.NewForConfig(h.cluster)

	isLongRunning := cfg.LongRunningFunc
	cfg.LongRunningFunc = func(req *http.Request, info *request.RequestInfo) bool {
		route := h.route(info)
		return (route != nil && route.longRunning) || isLongRunning(req, info)
	}
	cfg.AggregatedDiscoveryGroupManager = newAggregatedDiscovery(opts.Group)
	return h, errors.Join(liveErr, coreErr)
}

func (h *Handler) route(info *request.RequestInfo) *subresource {
	const parts = 3 // resource, name and subresource
	if !info.IsResourceRequest || info.APIGroup != h.group || info.Namespace == "" || len(info.Parts) != parts {
		return nil
	}
	if i := slices.IndexFunc(all, func(s subresource) bool { return s.name == info.Subresource }); i >= 0 {
		return &all[i]
	}
	return nil
}

// call is one request.
type call struct {
	*Handler
	w     http.ResponseWriter
	req   *http.Request
	info  *request.RequestInfo
	route *subresource
	kind  Backend
}

// Wrap passes every other request on to the engine.
func (h *Handler) Wrap(engine http.Handler) http.Handler {
	engine = h.withDiscovery(engine)
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		info, _ := request.RequestInfoFrom(req.Context())
		c := &call{Handler: h, w: w, req: req, info: info, route: h.route(info)}
		if c.route != nil {
			c.kind = h.backend(info.Resource)
		}
		if c.kind == nil || !slices.Contains(definition.ServedVersions(c.kind.Kind().Definition), info.APIVersion) {
			engine.ServeHTTP(w, req)
			return
		}
		var err error = apierrors.NewMethodNotSupported(c.resource(), info.Verb)
		if slices.Contains(c.route.verbs, info.Verb) {
			err = c.route.serve(c)
		}
		if err != nil {
			responsewriters.ErrorNegotiated(err, h.codecs, schema.GroupVersion{Version: "v1"}, w, req)
		}
	})
}

func (c *call) resource() schema.GroupResource {
	return schema.GroupResource{Group: c.group, Resource: c.info.Resource}
}

func (c *call) release(ctx context.Context) (*helmv2.HelmRelease, error) {
	return c.kind.Release(ctx, c.info.Namespace, c.info.Name)
}
