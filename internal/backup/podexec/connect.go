package podexec

import (
	"context"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/util/remotecommand"
	"k8s.io/client-go/kubernetes/scheme"
	corev1client "k8s.io/client-go/kubernetes/typed/core/v1"
	"k8s.io/client-go/rest"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"
)

// connection is an exec's SPDY connection. It sends no pings: one that reaches a server which has just closed resets
// the connection, and the end of the output is lost. TCP's keepalives find a dead peer.
type connection struct {
	httpstream.Connection
	socket net.Conn
}

// Close closes the socket first. SPDY's own close writes to it, and would wait for ever behind an input that nobody reads.
func (c connection) Close() error {
	_ = c.socket.Close()
	return c.Connection.Close()
}

// upgraded is a socket whose reads begin with what net/http has buffered.
type upgraded struct {
	net.Conn
	body io.ReadCloser
}

func (u upgraded) Read(p []byte) (int, error) { return u.body.Read(p) }
func (u upgraded) Close() error               { return u.body.Close() }

func (c Container) connect(ctx context.Context, command []string, stdin bool) (httpstream.Connection, error) {
	config := rest.CopyConfig(c.Config)
	config.NextProtos = []string{"http/1.1"} // HTTP/2 has no upgrades
	client, err := rest.HTTPClientFor(config)
	if err != nil {
		return nil, err
	}
	core, err := corev1client.NewForConfigAndClient(config, client)
	if err != nil {
		return nil, err
	}
	options := &corev1.PodExecOptions{Container: c.Name, Command: command, Stdin: stdin, Stdout: true, Stderr: true}
	url := core.RESTClient().Post().Namespace(c.Namespace).Resource("pods").Name(c.Pod).SubResource("exec").
		VersionedParams(options, scheme.ParameterCodec).URL()
	var socket upgraded
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(info httptrace.GotConnInfo) { socket.Conn = info.Conn }})
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, url.String(), nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set(httpstream.HeaderConnection, httpstream.HeaderUpgrade)
	request.Header.Set(httpstream.HeaderUpgrade, spdy.HeaderSpdy31)
	request.Header.Set(httpstream.HeaderProtocolVersion, remotecommand.StreamProtocolV4Name)
	response, err := client.Do(request) //nolint:bodyclose // the body is the connection
	if err != nil {
		return nil, err
	}
	socket.body = response.Body
	if response.StatusCode != http.StatusSwitchingProtocols {
		defer socket.Close()
		said, _ := io.ReadAll(io.LimitReader(response.Body, maxStderr))
		return nil, fmt.Errorf("%s: %s", response.Status, said)
	}
	streams, err := spdy.NewClientConnection(socket)
	if err != nil {
		return nil, err
	}
	return connection{Connection: streams, socket: socket}, nil
}
