// Package loadbalancer makes the LoadBalancer Services of the sandbox's real node answer on the machine's loopback.
//
// Each Service gets an address of its own in 127.0.0.0/8, so that any number of them can use one port.
package loadbalancer

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/events"
	"sigs.k8s.io/controller-runtime/pkg/builder"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	"sigs.k8s.io/controller-runtime/pkg/manager"
	metricsserver "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

const (
	// holdAnnotation keeps a Service without an address, as it does on simulated nodes.
	holdAnnotation = "sandbox.chandler.io/hold"
	// retryInterval is how soon a port that could not be opened is tried again.
	retryInterval = 5 * time.Second
)

type balancer struct {
	client client.Client
	events events.EventRecorder
	// pool holds the addresses to hand out, and addresses those that have been.
	pool      netip.Prefix
	addresses map[types.UID]netip.Addr
	listeners *listeners
}

// Run serves Services with addresses from pool until ctx ends. dial reaches their cluster IPs.
func Run(ctx context.Context, config *rest.Config, pool netip.Prefix, dial tunnel.Dialer) error {
	m, err := manager.New(config, manager.Options{Metrics: metricsserver.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	b := &balancer{client: m.GetClient(), events: m.GetEventRecorder("sandbox.chandler.io"), pool: pool, listeners: newListeners(ctx, dial)}
	// The Services share one pool, so every change has all of them looked at.
	all := handler.EnqueueRequestsFromMapFunc(func(context.Context, client.Object) []reconcile.Request { return []reconcile.Request{{}} })
	if err := builder.ControllerManagedBy(m).Named("load-balancers").Watches(&corev1.Service{}, all).Complete(b); err != nil {
		return err
	}
	return m.Start(ctx)
}

func (b *balancer) Reconcile(ctx context.Context, _ reconcile.Request) (result reconcile.Result, err error) {
	var list corev1.ServiceList
	if err := b.client.List(ctx, &list); err != nil {
		return result, err
	}
	services := slices.DeleteFunc(list.Items, func(s corev1.Service) bool {
		return s.Spec.Type != corev1.ServiceTypeLoadBalancer || s.Spec.LoadBalancerClass != nil || s.Annotations[holdAnnotation] == "true"
	})
	b.addresses = assign(b.pool, b.addresses, services)
	b.listeners.keepOnly(services)
	for _, service := range services {
		address, ok := b.addresses[service.UID]
		if !ok {
			b.warn(&service, "all addresses of %s are in use", b.pool)
			continue
		}
		ingress := corev1.LoadBalancerIngress{IP: address.String(), IPMode: new(corev1.LoadBalancerIPModeProxy)}
		for _, port := range service.Spec.Ports {
			status := b.open(&service, address, port)
			if status.Error != nil && port.Protocol == corev1.ProtocolTCP {
				result.RequeueAfter = retryInterval
			}
			ingress.Ports = append(ingress.Ports, status)
		}
		if wanted := []corev1.LoadBalancerIngress{ingress}; !equality.Semantic.DeepEqual(service.Status.LoadBalancer.Ingress, wanted) {
			service.Status.LoadBalancer.Ingress = wanted
			err = errors.Join(err, client.IgnoreNotFound(b.client.Status().Update(ctx, &service)))
		}
	}
	if err != nil {
		return reconcile.Result{}, err
	}
	return result, nil
}

// open serves one port of a Service, and returns the status that says where it answers.
func (b *balancer) open(service *corev1.Service, address netip.Addr, port corev1.ServicePort) corev1.PortStatus {
	status := corev1.PortStatus{Port: port.Port, Protocol: port.Protocol}
	err := fmt.Errorf("the sandbox's load balancers carry TCP, and no %s", port.Protocol)
	if port.Protocol == corev1.ProtocolTCP {
		status.Port, err = b.listeners.open(service, address, port.Port)
	}
	if err != nil {
		b.warn(service, "port %d: %v", port.Port, err)
		status.Port, status.Error = port.Port, new("sandbox.chandler.io/Closed")
	}
	return status
}

func (b *balancer) warn(service *corev1.Service, format string, args ...any) {
	b.events.Eventf(service, nil, corev1.EventTypeWarning, "SyncLoadBalancerFailed", "Listen", format, args...)
}

// assign gives each Service an address while the pool lasts. One that had an address, by last or by its status, keeps it.
func assign(pool netip.Prefix, last map[types.UID]netip.Addr, services []corev1.Service) map[types.UID]netip.Addr {
	addresses, taken := map[types.UID]netip.Addr{}, map[netip.Addr]bool{pool.Addr(): true}
	take := func(service *corev1.Service, address netip.Addr) {
		if _, done := addresses[service.UID]; !done && pool.Contains(address) && !taken[address] {
			addresses[service.UID], taken[address] = address, true
		}
	}
	for _, service := range services {
		take(&service, last[service.UID])
	}
	for _, service := range services {
		for _, ingress := range service.Status.LoadBalancer.Ingress {
			address, _ := netip.ParseAddr(ingress.IP)
			take(&service, address)
		}
	}
	for _, service := range services {
		for address := pool.Addr(); pool.Contains(address); address = address.Next() {
			take(&service, address)
		}
	}
	return addresses
}
