// Package https listens for an API server, in place of Kubernetes' library, so that stopping it fails no request.
//
// kube-apiserver sends all requests over one HTTP/2 connection, which stays with a pod after it has left its
// Service. Go's server ends such a connection with a GOAWAY that drops every request still on the wire, and
// kube-apiserver cannot send a write again, so its client gets 503. HTTP/2 provides for an earlier GOAWAY that
// drops nothing. Go does not send that one, and the library gives no access to its connections.
package https

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"log"
	"net"
	"net/http"
	"sync"
	"time"

	"golang.org/x/net/http2"
	"k8s.io/apiserver/pkg/endpoints/metrics"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/dynamiccertificates"
	"k8s.io/klog/v2"
)

const (
	// retirement is how long requests may still arrive on a connection after its client was told to leave it.
	retirement = 2 * time.Second

	// These are the library's settings.
	idleTimeout, headerTimeout = 90 * time.Second, 32 * time.Second
	uploadBuffer               = 256 << 10
)

// Run serves api until ctx ends and the requests under way have finished. It calls run, which must run api.
func Run(ctx context.Context, api *genericapiserver.GenericAPIServer, run func(context.Context) error) error {
	info := api.SecureServingInfo
	listener := info.Listener
	placeholder := newPlaceholder(listener.Addr())
	info.Listener = placeholder

	tlsConfig, certificates := newTLSConfig(info)
	server := &http.Server{
		Handler: api.Handler, TLSConfig: tlsConfig, ErrorLog: log.New(errorLog{}, "", 0),
		IdleTimeout: idleTimeout, ReadHeaderTimeout: headerTimeout,
	}
	streams := info.HTTP2MaxStreamsPerConnection
	open, err := serveHTTP2(server, &http2.Server{
		MaxConcurrentStreams: uint32(streams), MaxReadFrameSize: uploadBuffer,
		MaxUploadBufferPerStream: uploadBuffer, MaxUploadBufferPerConnection: int32(streams) * uploadBuffer,
	})
	if err != nil {
		return err
	}
	api.AddPostStartHookOrDie("listen", func(hook genericapiserver.PostStartHookContext) error {
		if err := certificates.RunOnce(); err != nil {
			return err
		}
		go certificates.Run(1, hook.Done())
		go func() {
			if err := server.Serve(tls.NewListener(listener, tlsConfig)); !errors.Is(err, http.ErrServerClosed) {
				klog.Fatalf("Cannot go on listening: %v", err)
			}
		}()
		return nil
	})
	api.AddPreShutdownHookOrDie("retire-connections", func() error {
		// With no delay, nothing has had time to send the clients to another replica.
		if api.ShutdownDelayDuration > 0 {
			time.Sleep(api.ShutdownDelayDuration)
			open.retire()
			time.Sleep(retirement)
		}
		return nil
	})

	var stopping sync.WaitGroup
	stopping.Go(func() {
		<-placeholder.closed
		patience, cancel := context.WithTimeout(context.Background(), api.ShutdownTimeout)
		defer cancel()
		if err := server.Shutdown(patience); err != nil {
			klog.ErrorS(err, "Stopping with requests under way")
		}
	})
	defer stopping.Wait()
	defer placeholder.Close()
	return run(ctx)
}

// newTLSConfig returns a configuration that follows the certificates in info once the controller runs.
func newTLSConfig(info *genericapiserver.SecureServingInfo) (*tls.Config, *dynamiccertificates.DynamicServingCertificateController) {
	config := &tls.Config{
		MinVersion: max(info.MinTLSVersion, tls.VersionTLS12), CipherSuites: info.CipherSuites, CurvePreferences: info.CurvePreferences,
		NextProtos: []string{http2.NextProtoTLS, "http/1.1"},
		ClientAuth: tls.RequestClientCert, // authentication verifies it, for each request
	}
	controller := dynamiccertificates.NewDynamicServingCertificateController(config, info.ClientCA, info.Cert, info.SNICerts, nil)
	config.GetConfigForClient = controller.GetConfigForClient
	info.Cert.AddListener(controller)
	if info.ClientCA != nil {
		info.ClientCA.AddListener(controller)
	}
	return config, controller
}

// errorLog counts failed handshakes, which every probe of the port causes, and logs the rest.
type errorLog struct{}

func (errorLog) Write(line []byte) (int, error) {
	if bytes.HasPrefix(line, []byte("http: TLS handshake error")) {
		metrics.TLSHandshakeErrors.Inc()
		klog.V(5).Info(string(line))
	} else {
		klog.Error(string(line))
	}
	return len(line), nil
}

// placeholder is the listener that the library gets. It accepts nothing, and is closed when it is time to stop.
type placeholder struct {
	address net.Addr
	closed  chan struct{}
	once    sync.Once
}

func newPlaceholder(address net.Addr) *placeholder {
	return &placeholder{address: address, closed: make(chan struct{})}
}

func (p *placeholder) Addr() net.Addr { return p.address }

func (p *placeholder) Accept() (net.Conn, error) {
	<-p.closed
	return nil, net.ErrClosed
}

func (p *placeholder) Close() error {
	p.once.Do(func() { close(p.closed) })
	return nil
}
