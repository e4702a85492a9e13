package subresources

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strconv"

	"github.com/gorilla/websocket"
	corev1 "k8s.io/api/core/v1"
	constants "k8s.io/apimachinery/pkg/util/portforward"
	"k8s.io/client-go/tools/portforward"
	"k8s.io/streaming/pkg/httpstream"
	"k8s.io/streaming/pkg/httpstream/spdy"

	"github.com/chandler-io/chandler/internal/kube/tunnel"
)

// maxComplaint is the most bytes that are read of the container runtime's reason for a failure.
const maxComplaint = 1 << 10

// podPort is one connection to a port of a pod, through kube-apiserver's pods/portforward.
type podPort struct {
	socket *websocket.Conn
	// data is the connection. Closing it ends only the direction towards the pod.
	data, complaints httpstream.Stream
}

func (c *call) dialPod(ctx context.Context, to target) (_ *podPort, err error) {
	address := c.core.CoreV1().RESTClient().Get().Namespace(to.pod.Namespace).Resource("pods").Name(to.pod.Name).SubResource("portforward").URL()
	socket, err := tunnel.OpenSocket(ctx, c.cluster, address, constants.WebsocketsSPDYTunnelingPortForwardV1)
	if err != nil {
		return nil, err
	}
	p := &podPort{socket: socket}
	defer func() {
		if err != nil {
			p.close()
		}
	}()
	session, err := spdy.NewClientConnectionWithPings(portforward.NewTunnelingConnection("chandler", socket), portforward.PingPeriod)
	if err != nil {
		return nil, err
	}
	// Resetting the streams frees the session's goroutines, if they wait to hand over data that nobody reads.
	context.AfterFunc(ctx, func() {
		p.close()
		_ = session.Close()
	})
	open := func(streamType string) (httpstream.Stream, error) {
		headers := http.Header{}
		headers.Set(corev1.StreamType, streamType)
		headers.Set(corev1.PortHeader, strconv.Itoa(int(to.port)))
		headers.Set(corev1.PortForwardRequestIDHeader, "0")
		return session.CreateStream(headers)
	}
	if p.complaints, err = open(corev1.StreamTypeError); err != nil {
		return nil, err
	}
	if err := p.complaints.Close(); err != nil {
		return nil, err
	}
	p.data, err = open(corev1.StreamTypeData)
	return p, err
}

// copyTo passes on what the pod sends, and returns the runtime's complaint if the connection has failed.
func (p *podPort) copyTo(w io.Writer) error {
	complaint := make(chan []byte, 1)
	go func() {
		text, _ := io.ReadAll(io.LimitReader(p.complaints, maxComplaint)) // a stream ends without an error
		complaint <- text
		_, _ = io.Copy(io.Discard, p.complaints)
	}()
	if _, err := io.Copy(w, p.data); err != nil {
		return err
	}
	_ = p.data.Reset() // data that the pod has not taken would keep the runtime from ending the other stream
	if text := <-complaint; len(text) > 0 {
		return errors.New(string(text))
	}
	return nil
}

func (p *podPort) close() { _ = p.socket.Close() }
