package operate

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/tunnel"
)

// Ports are the two ends of a forwarding.
type Ports struct {
	// Local is 0 for any free port.
	Local uint16
	// Remote is the number or the name of a Service's port.
	Remote string
}

// ParsePorts reads [LOCAL:]PORT. Without LOCAL the local port is the same, and with an empty one any that is free.
func ParsePorts(text string) (Ports, error) {
	local, remote, hasLocal := strings.Cut(text, ":")
	if !hasLocal {
		local, remote = "", text
	}
	ports := Ports{Remote: remote}
	if number, err := strconv.ParseUint(remote, 10, 16); err == nil && number > 0 {
		ports.Remote = strconv.FormatUint(number, 10)
		if !hasLocal {
			ports.Local = uint16(number)
		}
	} else if strings.Trim(remote, "0123456789-") == "" || len(validation.IsDNS1123Label(remote)) > 0 {
		return Ports{}, fmt.Errorf("%q is not of the form [LOCAL:]PORT: PORT is a number from 1 to 65535, or the name of a port", text)
	}
	if local != "" {
		number, err := strconv.ParseUint(local, 10, 16)
		if err != nil {
			return Ports{}, fmt.Errorf("%q is not of the form [LOCAL:]PORT: LOCAL is a number from 0 to 65535", text)
		}
		ports.Local = uint16(number)
	}
	return ports, nil
}

// Forwarding is a local port that leads to an application. Each connection has a tunnel of its own, so it outlasts
// a restart of the pods or of the server.
type Forwarding struct {
	app      *Application
	options  appsv1.PortForwardOptions
	listener net.Listener
	// Destination names the Service.
	Destination string
}

// Listen opens a local port, once the server has agreed that it would carry a connection.
func (a *Application) Listen(ctx context.Context, address string, ports Ports, service string) (*Forwarding, error) {
	f := &Forwarding{app: a, options: appsv1.PortForwardOptions{Port: ports.Remote, Service: service}}
	var err error
	if f.Destination, err = f.rehearse(ctx); err != nil {
		return nil, err
	}
	if f.listener, err = net.Listen("tcp", net.JoinHostPort(address, strconv.Itoa(int(ports.Local)))); err != nil {
		return nil, fmt.Errorf("%w; :%s takes any free local port", err, ports.Remote)
	}
	return f, nil
}

// rehearse asks where a connection would lead.
func (f *Forwarding) rehearse(ctx context.Context) (string, error) {
	var answer metav1.Status
	err := kube.DecodeJSON(f.at(f.app.client.Post()).Param("dryRun", metav1.DryRunAll).Do(ctx), &answer)
	return answer.Message, err
}

func (f *Forwarding) at(request *rest.Request) *rest.Request {
	request = f.app.at(request, appsv1.SubresourcePortForward).Param("port", f.options.Port)
	if f.options.Service != "" {
		request.Param("service", f.options.Service)
	}
	return request
}

// Address is where it listens.
func (f *Forwarding) Address() net.Addr { return f.listener.Addr() }

// Serve carries connections until ctx ends, or until the user's right or the application has gone. It tells report of
// each connection that fails.
func (f *Forwarding) Serve(ctx context.Context, report func(string)) error {
	serving, stop := context.WithCancelCause(ctx)
	var connections sync.WaitGroup
	defer connections.Wait()
	defer stop(nil)
	context.AfterFunc(serving, func() { _ = f.listener.Close() })
	for {
		local, err := f.listener.Accept()
		switch {
		case ctx.Err() != nil:
			return nil
		case err != nil:
			return cmp.Or(context.Cause(serving), err)
		}
		connections.Go(func() {
			err := f.carry(serving, local)
			if err == nil || serving.Err() != nil {
				return
			}
			report("a connection has ended: " + err.Error())
			if _, err := f.rehearse(serving); isFinal(err) {
				stop(err)
			}
		})
	}
}

func isFinal(err error) bool {
	return apierrors.IsForbidden(err) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err)
}

func (f *Forwarding) carry(ctx context.Context, local net.Conn) error {
	defer local.Close()
	remote, err := tunnel.Dial(ctx, f.app.config, f.at(f.app.client.Get()).URL())
	if err != nil {
		return err
	}
	defer remote.Close()
	defer context.AfterFunc(ctx, func() { _, _ = local.Close(), remote.Close() })()
	go func() {
		_, _ = io.Copy(remote, local) // the other direction tells how it has ended
		_ = remote.CloseWrite()
	}()
	// A local program that has gone without reading its last answer is no failure of the tunnel.
	out := &watchedWriter{Writer: local}
	if _, err := io.Copy(out, remote); !out.failed {
		return err
	}
	return nil
}

type watchedWriter struct {
	io.Writer
	failed bool
}

func (w *watchedWriter) Write(p []byte) (int, error) {
	n, err := w.Writer.Write(p)
	w.failed = err != nil
	return n, err
}
