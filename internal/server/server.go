// Package server wires the aggregated API server.
package server

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"time"

	extensionsapiserver "k8s.io/apiextensions-apiserver/pkg/apiserver"
	extensionsopenapi "k8s.io/apiextensions-apiserver/pkg/generated/openapi"
	"k8s.io/apiserver/pkg/endpoints/openapi"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/apiserver/pkg/server/healthz"
	"k8s.io/apiserver/pkg/server/options"
	"k8s.io/client-go/informers"
	"k8s.io/client-go/kubernetes"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/conversion/webhook"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/server/apps"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/https"
)

// Options configures the server process.
type Options struct {
	// Kubeconfigs are the files in which the connection to kube-apiserver was looked for. They need not exist.
	Kubeconfigs []string
	// Namespace is Chandler's own.
	Namespace string
	Platform  definition.Platform

	BindAddress   net.IP
	Port          int
	ShutdownDelay time.Duration
	Profiling     bool
	// MaxStreams is how many logs and tunnels one namespace may have open.
	MaxStreams int
	TLS        TLSOptions
	// Audit may be nil, for no audit events.
	Audit *options.AuditOptions

	SkippedWebhooks SkippedWebhooks

	Billing BillingOptions
}

// Validate returns what is wrong with the options, naming their flags. It contacts no cluster.
func (o Options) Validate() error {
	var streams error
	if o.MaxStreams < 0 {
		streams = errors.New("--max-streams-per-namespace: must not be negative")
	}
	return errors.Join(streams, o.TLS.validate(), validateAudit(o.Audit), o.SkippedWebhooks.validate())
}

// Run serves until ctx ends and the requests under way have finished.
func Run(ctx context.Context, cluster *rest.Config, opts Options) error {
	// Caches must outlive ctx, since requests are still served for a while after it.
	caches, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	stopEarly := context.AfterFunc(ctx, stop)

	certificate, err := watchCertificate(caches, cluster, opts.Namespace)
	if err != nil {
		return err
	}
	cfg, err := newConfig(cluster, opts, certificate)
	if err != nil {
		return fmt.Errorf("configuring the server: %w", err)
	}
	configureBilling(cfg)
	client, err := mirror.NewClient(cluster)
	if err != nil {
		return err
	}
	mirror.RegisterMetrics()
	releases, err := mirror.Start(caches, client, mirror.Options{Group: opts.Platform.APIGroup(), Namespace: opts.Namespace})
	if err != nil {
		return err
	}
	policies, err := webhook.NewPolicies(cluster)
	if err != nil {
		return err
	}
	go policies.Run(caches)
	cfg.AddReadyzChecks(named("helmrelease-mirror", releases.Ready), named("conversion-policies", func() error {
		if !policies.HasSynced() {
			return errors.New("ConversionPolicies have not been read yet")
		}
		return nil
	}))

	engine, err := apps.NewEngine(caches, cfg, opts.Platform, releases, opts.MaxStreams)
	if err != nil {
		return fmt.Errorf("starting application kinds: %w", err)
	}
	if err := installBilling(caches, engine, cluster, opts); err != nil {
		return err
	}
	engine.Server.Handler.NonGoRestfulMux.UnlistedHandlePrefix(webhook.PathPrefix, webhook.Source(policies.Converter))
	stopEarly()
	return https.Run(ctx, engine.Server, engine.Run)
}

func named(name string, check func() error) healthz.HealthChecker {
	return healthz.NamedCheck(name, func(*http.Request) error { return check() })
}

// newConfig delegates authentication and authorization to kube-apiserver, and runs its admission policies.
func newConfig(cluster *rest.Config, opts Options, certificate *servingCertificate) (*genericapiserver.RecommendedConfig, error) {
	kubeconfig, cleanUp, err := oneKubeconfig(opts.Kubeconfigs)
	if err != nil {
		return nil, err
	}
	defer cleanUp()
	o := options.NewRecommendedOptions("", nil)
	o.Etcd, o.CoreAPI, o.Audit = nil, nil, opts.Audit
	o.SecureServing.BindAddress, o.SecureServing.BindPort = opts.BindAddress, opts.Port
	o.SecureServing.ServerCert.GeneratedCert = certificate
	o.SecureServing.MinTLSVersion, o.SecureServing.CipherSuites = opts.TLS.MinVersion, opts.TLS.CipherSuites
	o.Authentication.RemoteKubeConfigFile = kubeconfig
	o.Authorization.RemoteKubeConfigFile = kubeconfig
	o.Authorization.WithAlwaysAllowPaths("/convert/*")
	// kube-apiserver has just authorized each request that it passes on, so an old refusal here would be wrong.
	o.Authorization.DenyCacheTTL = 0
	o.Features.EnableProfiling = opts.Profiling
	// Requests have been through kube-apiserver's priority and fairness already.
	o.Features.EnablePriorityAndFairness = false

	cfg := genericapiserver.NewRecommendedConfig(extensionsapiserver.Codecs)
	// The library's own client for admission would hold quota updates to five a second.
	core, err := kubernetes.NewForConfig(cluster)
	if err != nil {
		return nil, err
	}
	cfg.ClientConfig, cfg.SharedInformerFactory = cluster, informers.NewSharedInformerFactory(core, 0)
	if err := configureAdmission(o, core.Discovery()); err != nil {
		return nil, err
	}
	if err := opts.SkippedWebhooks.applyTo(cfg); err != nil {
		return nil, err
	}
	run := options.NewServerRunOptions()
	run.ShutdownDelayDuration, run.ShutdownWatchTerminationGracePeriod = opts.ShutdownDelay, time.Second
	run.MaxRequestsInFlight, run.MaxMutatingRequestsInFlight = 1000, 1000
	if err := run.Complete(); err != nil {
		return nil, err
	}
	if err := run.ApplyTo(&cfg.Config); err != nil {
		return nil, err
	}
	if err := o.ApplyTo(cfg); err != nil {
		return nil, err
	}
	namer := openapi.NewDefinitionNamer(extensionsapiserver.Scheme)
	cfg.OpenAPIConfig = genericapiserver.DefaultOpenAPIConfig(extensionsopenapi.GetOpenAPIDefinitions, namer)
	cfg.OpenAPIV3Config = genericapiserver.DefaultOpenAPIV3Config(extensionsopenapi.GetOpenAPIDefinitions, namer)
	return cfg, nil
}
