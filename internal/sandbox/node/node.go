// Package node is the sandbox's real node: containerd, the kubelet, kube-proxy and CoreDNS, in namespaces of their own.
//
// The node's network has no interface that leads out. Two Unix sockets, each served by an HTTP proxy, are its only
// doors: the node serves the one that leads in, and the rest of the sandbox serves the one that leads out.
package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	"github.com/chandler-io/chandler/internal/sandbox/layout"
	"github.com/chandler-io/chandler/internal/sandbox/tunnel"
	"github.com/chandler-io/chandler/internal/sandbox/userns"
)

// The node's name and network.
const (
	Name = "node-1"
	// Address is the node's own. It serves DNS there, and passes APIPort on to kube-apiserver.
	Address = "10.240.0.1"
	APIPort = 6443

	PodRange     = "10.244.0.0/16"
	ServiceRange = "10.96.0.0/16"
	// APIServiceAddress is that of the Service "kubernetes".
	APIServiceAddress = "10.96.0.1"

	domain = "cluster.local"
)

// ReadyPath is where the handler from Health answers.
const ReadyPath = "/readyz"

// Paths in the node's directory. The node sees that directory at home.
const (
	binDir      = "bin"
	libDir      = "lib"
	logDir      = "log"
	socketDir   = "sockets"
	lockFile    = "lock"
	loadedFile  = "images-loaded"
	outSocket   = "out.sock"
	inSocket    = socketDir + "/in.sock"
	imageSocket = socketDir + "/containerd.sock"
)

// Services are the programs that run for as long as the node does. The others need the first.
var Services = []string{layout.Containerd, layout.Kubelet, layout.KubeProxy, layout.CoreDNS}

// Programs are all that must be at Node.Program before the node starts.
var Programs = append([]string{"containerd-shim-runc-v2", "ctr", "ptp", "host-local", "loopback", "pause"}, Services...)

// ownedDirs are those in which the node writes.
var ownedDirs = []string{libDir, logDir, socketDir}

func directory(dir layout.Dir) string { return dir.Path("data", layout.Node) }

// Node is a node as the rest of the sandbox sees it, whether it runs or not.
type Node struct{ dir *os.File }

// Open readies the node's directory in a sandbox that is starting.
func Open(dir layout.Dir) (*Node, error) {
	path := directory(dir)
	var errs []error
	// The node's root may map to another user ID than this user's. The sandbox's directory around these is private.
	for _, name := range []string{path, filepath.Join(path, binDir), dir.Registries()} {
		errs = append(errs, os.MkdirAll(name, 0o755), os.Chmod(name, 0o755))
	}
	for _, name := range ownedDirs {
		errs = append(errs, os.MkdirAll(filepath.Join(path, name), 0o755), userns.Give(filepath.Join(path, name)))
	}
	for _, name := range []string{loadedFile, outSocket} {
		errs = append(errs, os.RemoveAll(filepath.Join(path, name)))
	}
	if err := errors.Join(errs...); err != nil {
		return nil, err
	}
	file, err := os.Open(path)
	return &Node{dir: file}, err
}

// Close ends the use of the node's sockets. It does not stop the node.
func (n *Node) Close() error { return n.dir.Close() }

// Program is where one of Programs belongs.
func (n *Node) Program(name string) string { return filepath.Join(n.dir.Name(), binDir, name) }

// socket returns a path that fits a socket's limit of 107 bytes, however long the directory's own is.
// It holds for other processes too, until Close.
func (n *Node) socket(name string) string {
	return fmt.Sprintf("/proc/%d/fd/%d/%s", os.Getpid(), n.dir.Fd(), name)
}

// OutSocket is the path at which ListenOut listens.
func (n *Node) OutSocket() string { return n.socket(outSocket) }

// ListenOut returns the listener on which the node expects a proxy to kube-apiserver and to registries.
func (n *Node) ListenOut() (net.Listener, error) {
	listener, err := net.Listen("unix", n.OutSocket())
	if err != nil {
		return nil, err
	}
	return listener, os.Chmod(n.OutSocket(), 0o666)
}

func (n *Node) dialIn(ctx context.Context) (net.Conn, error) {
	conn, err := new(net.Dialer).DialContext(ctx, "unix", n.socket(inSocket))
	if err != nil {
		return nil, fmt.Errorf("the node is not running: %w", err)
	}
	return conn, nil
}

// Dial connects to an address or a DNS name in the node's network.
func (n *Node) Dial(ctx context.Context, network, address string) (net.Conn, error) {
	return tunnel.Through(n.dialIn, nil)(ctx, network, address)
}

// Health returns a handler that answers 200 while the node can run pods.
func (n *Node) Health() http.Handler {
	return &httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL = &url.URL{Scheme: "http", Host: Name, Path: ReadyPath} },
		Transport: &http.Transport{
			DisableKeepAlives: true,
			DialContext:       func(ctx context.Context, _, _ string) (net.Conn, error) { return n.dialIn(ctx) },
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
		},
	}
}

// Holds reports whether a host name or an IP address belongs to the node's network.
func Holds(host string) bool {
	if address, err := netip.ParseAddr(host); err == nil {
		address = address.Unmap()
		return address.String() == Address || netip.MustParsePrefix(PodRange).Contains(address) || netip.MustParsePrefix(ServiceRange).Contains(address)
	}
	return strings.HasSuffix(qualified(host), "."+domain+".")
}

// qualified completes a Service's name as a pod's search list would.
func qualified(host string) string {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	if strings.HasSuffix(host, ".svc") {
		host += "." + domain
	}
	return host + "."
}
