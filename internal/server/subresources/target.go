package subresources

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/ownership"
	"github.com/chandler-io/chandler/internal/release"
)

// target is where a tunnel leads.
type target struct {
	service string
	pod     *corev1.Pod
	port    int32
}

// findTarget goes from an exposed Service to one of its ready endpoints that is a pod of the application's own.
func (c *call) findTarget(ctx context.Context, hr *helmv2.HelmRelease, options appsv1.PortForwardOptions) (target, error) {
	owners := ownership.NewChecker(c.live, hr)
	service, port, err := c.findPort(ctx, hr, owners, options)
	if err != nil {
		return target{}, err
	}
	elsewhere := c.refuse(http.StatusForbidden, "Service %s leads elsewhere than to its own pods", service.Name)
	if service.Spec.Type == corev1.ServiceTypeExternalName {
		return target{}, elsewhere
	}
	var endpointSlices discoveryv1.EndpointSliceList
	if err := c.live.List(ctx, &endpointSlices, client.InNamespace(hr.Namespace), client.MatchingLabels{discoveryv1.LabelServiceName: service.Name}); err != nil {
		return target{}, c.failed(err)
	}
	ready := readyEndpoints(endpointSlices.Items, port.Name)
	for _, endpoint := range ready {
		pod, err := c.ownPod(ctx, owners, endpoint.ref)
		if err == nil && pod != nil {
			err = ownership.CheckReal(ctx, c.live, pod)
		}
		if err != nil {
			return target{}, c.failed(err)
		}
		if pod != nil {
			return target{service: service.Name, pod: pod, port: endpoint.port}, nil
		}
	}
	if len(ready) > 0 {
		return target{}, elsewhere
	}
	// A simulated pod may have an address that no Service takes.
	if c.isSimulated(ctx, hr) {
		return target{}, c.failed(ownership.ErrSimulated)
	}
	return target{}, c.lacksPods(hr, "Service "+service.Name+" has no ready pod")
}

// findPort returns the first exposed Service that has the port.
func (c *call) findPort(ctx context.Context, hr *helmv2.HelmRelease, owners *ownership.Checker, options appsv1.PortForwardOptions) (*corev1.Service, corev1.ServicePort, error) {
	names := exposedServices(hr, c.kind.Kind().Definition)
	if options.Service != "" {
		if !slices.Contains(names, options.Service) {
			return nil, corev1.ServicePort{}, c.refuse(http.StatusForbidden, "service: it exposes %q, and not %q", names, options.Service)
		}
		names = []string{options.Service}
	}
	var offered []string
	for _, name := range names {
		service := &corev1.Service{}
		owned, err := false, c.live.Get(ctx, client.ObjectKey{Namespace: hr.Namespace, Name: name}, service)
		if err == nil {
			// The list of what is exposed may be from before someone else took the name.
			owned, err = owners.Owns(ctx, service)
		}
		if client.IgnoreNotFound(err) != nil {
			return nil, corev1.ServicePort{}, c.failed(err)
		}
		for _, port := range service.Spec.Ports {
			if !owned || port.Protocol != corev1.ProtocolTCP {
				continue
			}
			if options.Port == port.Name || options.Port == strconv.Itoa(int(port.Port)) {
				return service, port, nil
			}
			offered = append(offered, fmt.Sprintf("%s:%d", name, port.Port))
		}
	}
	if len(offered) == 0 {
		return nil, corev1.ServicePort{}, c.lacksPods(hr, "it exposes no Service with a TCP port")
	}
	return nil, corev1.ServicePort{}, c.refuse(http.StatusForbidden, "port: %q is not exposed; these are: %s", options.Port, strings.Join(offered, ", "))
}

// exposedServices returns those that the definition names first, in its order, since that puts the main one first.
func exposedServices(hr *helmv2.HelmRelease, def *cozyv1.ApplicationDefinition) (names []string) {
	var exposed []string
	for _, resource := range release.ReadObserved(hr).Resources {
		if resource.Kind == "Service" {
			exposed = append(exposed, resource.Name)
		}
	}
	id, _ := release.Identify(hr)
	subject := definition.Subject{Name: id.Name, Namespace: hr.Namespace, Kind: id.Kind, Release: hr.Name}
	var named []string
	for _, include := range def.Spec.Services.Include {
		for _, template := range include.ResourceNames {
			name, _ := subject.Expand(template) // one that fails has exposed nothing
			named = append(named, name)
		}
	}
	for _, name := range append(named, exposed...) {
		if slices.Contains(exposed, name) && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	return names
}

type endpoint struct {
	// ref is nil for a bare address.
	ref  *corev1.ObjectReference
	port int32
}

func readyEndpoints(endpointSlices []discoveryv1.EndpointSlice, portName string) (ready []endpoint) {
	for _, slice := range endpointSlices {
		i := slices.IndexFunc(slice.Ports, func(p discoveryv1.EndpointPort) bool { return ptr.Deref(p.Name, "") == portName && p.Port != nil })
		for _, e := range slice.Endpoints {
			if i >= 0 && ptr.Deref(e.Conditions.Ready, true) {
				ready = append(ready, endpoint{ref: e.TargetRef, port: *slice.Ports[i].Port})
			}
		}
	}
	return ready
}

// ownPod returns the pod behind an endpoint, or nil unless it is the application's and has a network of its own.
// A tunnel to any other would end on the node's loopback.
func (c *call) ownPod(ctx context.Context, owners *ownership.Checker, ref *corev1.ObjectReference) (*corev1.Pod, error) {
	if ref == nil || ref.Kind != "Pod" || ref.Name == "" || (ref.Namespace != "" && ref.Namespace != c.info.Namespace) {
		return nil, nil
	}
	pod := &corev1.Pod{}
	if err := c.live.Get(ctx, client.ObjectKey{Namespace: c.info.Namespace, Name: ref.Name}, pod); apierrors.IsNotFound(err) {
		return nil, fmt.Errorf("pod %s has just gone; try again", ref.Name)
	} else if err != nil {
		return nil, err
	}
	if owned, err := owners.OwnsPod(ctx, pod); !owned || pod.Spec.HostNetwork {
		return nil, err
	}
	return pod, nil
}
