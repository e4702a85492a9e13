package sandbox

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"slices"

	"golang.org/x/net/http/httpproxy"
	corev1 "k8s.io/api/core/v1"
	discoveryv1 "k8s.io/api/discovery/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiserverv1 "k8s.io/apiserver/pkg/apis/apiserver/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/loadbalancer"
	"github.com/chandler-io/chandler/internal/sandbox/node"
	"github.com/chandler-io/chandler/internal/sandbox/toolchain"
	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
)

// This file holds what --containers adds. Only the node runs in Linux namespaces. The other components stay processes
// on the machine's loopback, and reach pods and Services through the gateway.

// realNode returns the component that runs in place of KWOK.
func (s *sandbox) realNode() *component {
	kubeconfig, _ := filepath.Rel(s.Dir, s.kubeconfigOf(system))
	return s.define(layout.Node, layout.Node, self, "http", node.ReadyPath, "sandbox", "node", "--dir="+s.Dir, "--kubeconfig="+kubeconfig)
}

// planGateway records the gateway's endpoint, and has the components that call Services use it for all but loopback.
// Those call them for charts, admission webhooks, conversions and object stores.
func (s *sandbox) planGateway(components []*component) {
	// Other users of the machine can reach the port, and must not reach the pods.
	address := url.URL{Scheme: "http", Host: s.ports.address(layout.Proxy), User: url.UserPassword("sandbox", rand.Text())}
	proxy := address.String()
	s.endpoints[layout.Proxy] = layout.Endpoint{URL: proxy}
	for _, c := range components {
		if slices.Contains([]string{layout.Flux, layout.Server, layout.Controller, layout.Backup}, c.role) {
			c.env = append(withoutProxies(c.env), "HTTP_PROXY="+proxy, "HTTPS_PROXY="+proxy, "NO_PROXY=localhost")
		}
	}
}

func (s *sandbox) egressFile() string { return s.dir.Path("config", "egress.json") }

// openGateway readies the node's directory and serves the gateway, until the function that it returns is called.
func (s *sandbox) openGateway() (stop func(), err error) {
	if s.node, err = node.Open(s.dir); err != nil {
		return nil, err
	}
	ctx, cancel := context.WithCancel(context.Background())
	stop = func() {
		cancel()
		_ = s.node.Close()
	}
	proxyURL, urlErr := url.Parse(s.endpoints[layout.Proxy].URL)
	socket, socketErr := s.node.ListenOut()
	port, portErr := net.Listen("tcp", s.ports.address(layout.Proxy))
	health, healthErr := net.Listen("tcp", s.ports.address(layout.Node))
	if err := errors.Join(urlErr, socketErr, portErr, healthErr, s.writeEgress()); err != nil {
		stop()
		return nil, err
	}
	g := gateway{inside: s.node.Dial, loopback: new(net.Dialer).DialContext}
	if !s.Offline {
		g.uplink = uplink(httpproxy.FromEnvironment())
	}
	proxy := tunnel.Proxy(g.dial)
	go tunnel.Serve(ctx, socket, proxy)
	go tunnel.Serve(ctx, port, tunnel.RequireLogin(proxyURL.User, proxy))
	go tunnel.Serve(ctx, health, s.node.Health())
	return stop, nil
}

// writeEgress sends kube-apiserver's calls to kubelets, pods and Services through the gateway.
func (s *sandbox) writeEgress() error {
	return layout.WriteJSON(s.egressFile(), apiserverv1.EgressSelectorConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: apiserverv1.SchemeGroupVersion.String(), Kind: "EgressSelectorConfiguration"},
		EgressSelections: []apiserverv1.EgressSelection{{Name: "cluster", Connection: apiserverv1.Connection{
			ProxyProtocol: apiserverv1.ProtocolHTTPConnect,
			Transport:     &apiserverv1.Transport{UDS: &apiserverv1.UDSTransport{UDSName: s.node.OutSocket()}},
		}}},
	})
}

// placeNodePrograms puts the node's programs where its root, which may map to another user ID, can run them.
func (s *sandbox) placeNodePrograms(ctx context.Context, builder *toolchain.Builder) error {
	for _, name := range node.Programs {
		program, err := builder.Program(ctx, name)
		if err != nil {
			return err
		}
		if err := errors.Join(placeProgram(program, s.node.Program(name)), os.Chmod(s.node.Program(name), 0o755)); err != nil {
			return err
		}
	}
	return nil
}

// loadImages gives the started node its images.
func (s *sandbox) loadImages(ctx context.Context) error {
	if err := s.await(ctx, layout.Node, s.node.TakesImages); err != nil {
		return err
	}
	fmt.Fprintln(s.Progress, "loading images")
	return s.node.LoadImages(ctx, s.group, s.Images)
}

// awaitNode waits until the node can run pods, and serves its load balancers until ctx ends.
func (c *cluster) awaitNode(ctx context.Context) error {
	// No other sandbox has this port, so none has these addresses.
	port := c.ports.number(layout.Proxy)
	pool := netip.PrefixFrom(netip.AddrFrom4([4]byte{127, byte(port >> 8), byte(port), 0}), 24)
	go func() {
		if err := loadbalancer.Run(ctx, c.Config, pool, c.node.Dial); err != nil && ctx.Err() == nil {
			fmt.Fprintln(c.Progress, "load balancers are not served:", err)
		}
	}()
	if err := c.awaitReady(ctx, layout.Node); err != nil || !c.runs(layout.ControllerManager) {
		return err
	}
	return c.await(ctx, layout.ControllerManager, func() error { return c.nodeTakesPods(ctx) })
}

// nodeTakesPods returns nil once the taints of a node that is new, or was down, have been lifted.
func (c *cluster) nodeTakesPods(ctx context.Context) error {
	var n corev1.Node
	if err := c.Client.Get(ctx, client.ObjectKey{Name: node.Name}, &n); err != nil {
		return err
	}
	if slices.ContainsFunc(n.Spec.Taints, func(t corev1.Taint) bool {
		return t.Key == corev1.TaintNodeNotReady || t.Key == corev1.TaintNodeUnreachable
	}) {
		return fmt.Errorf("%s has the taints %v", node.Name, n.Spec.Taints)
	}
	return nil
}

// apiServerEndpoint leads the Service "kubernetes" to the port that the node passes on.
func apiServerEndpoint() client.Object {
	return &discoveryv1.EndpointSlice{
		ObjectMeta:  metav1.ObjectMeta{Namespace: "default", Name: "kubernetes-sandbox", Labels: map[string]string{discoveryv1.LabelServiceName: "kubernetes"}},
		AddressType: discoveryv1.AddressTypeIPv4,
		Endpoints:   []discoveryv1.Endpoint{{Addresses: []string{node.Address}}},
		Ports:       []discoveryv1.EndpointPort{{Name: new("https"), Port: new(int32(node.APIPort))}},
	}
}
