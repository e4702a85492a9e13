package check

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"net/url"
	"slices"
	"strings"
	"time"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/admission/plugin/webhook"
	"k8s.io/utils/ptr"

	"github.com/chandler-io/chandler/internal/server"
)

// webhooks finds the admission webhooks that kube-apiserver can call and Chandler's server cannot. The
// server runs admission for its own kinds, and from its pod a loopback URL leads to the pod itself.
func (c Cluster) webhooks(ctx context.Context) (found Findings, _ error) {
	hooks, err := c.admissionWebhooks(ctx)
	if err != nil {
		return nil, err
	}
	api, err := c.servedAPI(ctx)
	if err != nil || len(api.resources) == 0 { // a server that does not answer has been reported
		return nil, err
	}
	beside, err := c.besideKubeAPIServer(ctx)
	if err != nil {
		return nil, err
	}
	namespaces, err := c.tenantNamespaces(ctx)
	if err != nil {
		return nil, err
	}
	for _, hook := range hooks {
		if slices.Contains(api.skipped, idOf(hook)) {
			found.add(OK, "", "the server skips %s", nameOf(hook))
			continue
		}
		address := loopbackURL(hook)
		if address == nil {
			continue
		}
		matched := matchOf(ctx, hook, api.resources, namespaces)
		if matched.extent == noWrites || (beside && answers(ctx, address, hook.GetClientConfig().CABundle)) {
			continue
		}
		found = append(found, judgeUnreachable(hook, address, matched)...)
	}
	return found.or("no admission webhook for Chandler's kinds is at a loopback URL that the server cannot reach"), nil
}

func judgeUnreachable(hook webhook.WebhookAccessor, address *url.URL, matched match) (found Findings) {
	fact := fmt.Sprintf("the server cannot reach %s at the loopback URL %s", nameOf(hook), address)
	remedy := fmt.Sprintf("add --skip-admission-webhook=%s to the chart's server.extraArgs, or take Chandler's API groups out of the webhook", idOf(hook))
	switch {
	case ptr.Deref(hook.GetFailurePolicy(), admissionregistrationv1.Fail) == admissionregistrationv1.Ignore:
		found.add(Warning, remedy, "%s, so writes of %s go ahead without it", fact, matched.example)
	case matched.extent == someWrites:
		found.add(Warning, remedy, "%s, so a write of %s fails if the webhook's selectors and conditions pick it", fact, matched.example)
	default:
		found.add(Problem, remedy, "%s, so writes of %s fail", fact, matched.example)
	}
	return found
}

func idOf(hook webhook.WebhookAccessor) string {
	return server.WebhookID(hook.GetConfigurationName(), hook.GetName())
}

func nameOf(hook webhook.WebhookAccessor) string {
	if _, mutating := hook.GetMutatingWebhook(); mutating {
		return "mutating webhook " + idOf(hook)
	}
	return "validating webhook " + idOf(hook)
}

func (c Cluster) admissionWebhooks(ctx context.Context) (hooks []webhook.WebhookAccessor, _ error) {
	var mutating admissionregistrationv1.MutatingWebhookConfigurationList
	if err := c.Client.List(ctx, &mutating); err != nil {
		return nil, err
	}
	for _, config := range mutating.Items {
		for _, hook := range config.Webhooks {
			hooks = append(hooks, webhook.NewMutatingWebhookAccessor(hook.Name, config.Name, &hook))
		}
	}
	var validating admissionregistrationv1.ValidatingWebhookConfigurationList
	if err := c.Client.List(ctx, &validating); err != nil {
		return nil, err
	}
	for _, config := range validating.Items {
		for _, hook := range config.Webhooks {
			hooks = append(hooks, webhook.NewValidatingWebhookAccessor(hook.Name, config.Name, &hook))
		}
	}
	return hooks, nil
}

// loopbackURL returns a webhook's URL if it leads to the caller's own machine, or else nil.
func loopbackURL(hook webhook.WebhookAccessor) *url.URL {
	address, err := url.Parse(ptr.Deref(hook.GetClientConfig().URL, ""))
	if err != nil || !isLoopback(address.Hostname()) {
		return nil
	}
	return address
}

func isLoopback(host string) bool {
	host = strings.ToLower(strings.TrimSuffix(host, "."))
	ip := net.ParseIP(host)
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || ip.IsLoopback() || ip.IsUnspecified()
}

// besideKubeAPIServer reports whether the server, kube-apiserver and this command share one machine, as
// in a sandbox. Only then does a loopback URL mean the same to all three.
func (c Cluster) besideKubeAPIServer(ctx context.Context) (bool, error) {
	service, err := c.service(ctx)
	if err != nil {
		return false, err
	}
	kube, err := url.Parse(c.Config.Host)
	return err == nil && isLoopback(kube.Hostname()) && isLoopback(service.Spec.ExternalName), nil
}

// answers reports whether a TLS handshake with a webhook succeeds.
func answers(ctx context.Context, address *url.URL, caBundle []byte) bool {
	dialer := tls.Dialer{NetDialer: &net.Dialer{Timeout: 5 * time.Second}, Config: &tls.Config{}}
	if len(caBundle) > 0 {
		dialer.Config.RootCAs = x509.NewCertPool()
		dialer.Config.RootCAs.AppendCertsFromPEM(caBundle)
	}
	connection, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(address.Hostname(), cmp.Or(address.Port(), "443")))
	if err != nil {
		return false
	}
	_ = connection.Close()
	return true
}
