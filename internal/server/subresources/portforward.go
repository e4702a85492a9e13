package subresources

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"time"

	"k8s.io/apiserver/pkg/audit"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube/tunnel"
)

const (
	// targetAnnotation, in an audit event, names the pod and the port that a tunnel reached.
	targetAnnotation = "chandler.io/target"
	// linger is how long a client may take to read the end of a connection.
	linger = 30 * time.Second
)

// portForward carries one connection. With dryRun, it only says where that would lead.
func (c *call) portForward() error {
	query := c.req.URL.Query()
	options := appsv1.PortForwardOptions{Port: query.Get("port"), Service: query.Get("service")}
	dryRun, err := c.dryRun()
	if err != nil {
		return err
	}
	if err := c.checkTunnelRequest(options, dryRun); err != nil {
		return err
	}
	if err := c.admit(&options, dryRun); err != nil {
		return err
	}
	ctx, end, err := c.beginStream("create")
	if err != nil {
		return err
	}
	defer end()
	hr, err := c.release(ctx)
	if err != nil {
		return err
	}
	to, err := c.findTarget(ctx, hr, options)
	if err != nil {
		return err
	}
	if dryRun {
		c.succeed("Service " + to.service)
		return nil
	}
	audit.AddAuditAnnotation(ctx, targetAnnotation, fmt.Sprintf("%s:%d", to.pod.Name, to.port))
	pod, err := c.dialPod(ctx, to)
	if err != nil {
		return c.failed(fmt.Errorf("pod %s cannot be reached: %w", to.pod.Name, err))
	}
	if user, err := tunnel.Accept(c.w, c.req); err == nil {
		relay(ctx, user, pod)
	}
	return nil
}

func (c *call) checkTunnelRequest(options appsv1.PortForwardOptions, dryRun bool) error {
	// A WebSocket begins with a GET, and a role that may only read must not get a tunnel.
	switch allowed, err := c.allowed(c.req.Context(), "create"); {
	case !allowed && err != nil:
		return c.failed(err)
	case !allowed:
		return c.refuse(http.StatusForbidden, "a tunnel also takes the verb create on %s/%s", c.info.Resource, c.route.name)
	case options.Port == "":
		return c.refuse(http.StatusBadRequest, "port: is required")
	case !dryRun && !tunnel.IsRequested(c.req):
		return c.refuse(http.StatusBadRequest, "a tunnel is a WebSocket of the protocol %s, which \"chandler port-forward\" speaks", tunnel.Protocol)
	}
	return nil
}

// relay returns once the pod has said all, the user has gone, or ctx has ended. The caller must then end ctx, which
// closes pod.
func relay(ctx context.Context, user *tunnel.Conn, pod *podPort) {
	defer user.Close()
	userGone, podDone := make(chan struct{}), make(chan error, 1)
	go func() {
		defer close(userGone)
		_, _ = io.Copy(pod.data, user) // whichever end has failed, its reader finds out
		_ = pod.data.Close()
		user.Drain()
	}()
	go func() {
		err := pod.copyTo(user)
		if err == nil && ctx.Err() == nil {
			err = user.CloseWrite()
		}
		podDone <- err
	}()

	var failure error
	select {
	case <-userGone:
		return
	case <-user.Closed():
		return
	case <-ctx.Done():
	case failure = <-podDone:
	}
	if cause := context.Cause(ctx); cause != nil {
		failure = cause
	}
	if failure != nil {
		user.Fail(failure)
		return
	}
	// To close now could reset the connection, and discard what the user has yet to read.
	select {
	case <-userGone:
	case <-ctx.Done():
	case <-time.After(linger):
	}
}
