package server

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	admissionregistrationv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apiserver/pkg/endpoints/request"
	genericapiserver "k8s.io/apiserver/pkg/server"
	"k8s.io/klog/v2"
)

// SkippedWebhooksHeader, on an answer to discovery, has one value for each admission webhook that the
// server does not call. It tells "chandler check" what is in force, however the server was started.
const SkippedWebhooksHeader = "X-Chandler-Skipped-Webhooks"

// WebhookID names an admission webhook, whose own name is unique only within its configuration.
func WebhookID(configuration, webhook string) string { return configuration + "/" + webhook }

// SkippedWebhooks lists, by WebhookID, the admission webhooks that the server must not call.
type SkippedWebhooks []string

func (s SkippedWebhooks) validate() error {
	for _, id := range s {
		if parts := strings.Split(id, "/"); len(parts) != 2 || slices.Contains(parts, "") {
			return fmt.Errorf("--skip-admission-webhook %q: must be CONFIGURATION/WEBHOOK, the names of a webhook configuration and of a webhook in it", id)
		}
	}
	return nil
}

// applyTo hides the webhooks from the informers that admission reads, which must not have started.
func (s SkippedWebhooks) applyTo(cfg *genericapiserver.RecommendedConfig) error {
	if len(s) == 0 {
		return nil
	}
	buildChain := cfg.BuildHandlerChainFunc
	cfg.BuildHandlerChainFunc = func(next http.Handler, c *genericapiserver.Config) http.Handler {
		return buildChain(s.announce(next), c)
	}
	informers := cfg.SharedInformerFactory.Admissionregistration().V1()
	return errors.Join(
		informers.MutatingWebhookConfigurations().Informer().SetTransform(s.remove),
		informers.ValidatingWebhookConfigurations().Informer().SetTransform(s.remove),
	)
}

func (s SkippedWebhooks) remove(obj any) (any, error) {
	switch config := obj.(type) {
	case *admissionregistrationv1.MutatingWebhookConfiguration:
		config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionregistrationv1.MutatingWebhook) bool {
			return s.skip(WebhookID(config.Name, hook.Name))
		})
	case *admissionregistrationv1.ValidatingWebhookConfiguration:
		config.Webhooks = slices.DeleteFunc(config.Webhooks, func(hook admissionregistrationv1.ValidatingWebhook) bool {
			return s.skip(WebhookID(config.Name, hook.Name))
		})
	}
	return obj, nil
}

func (s SkippedWebhooks) skip(id string) bool {
	if !slices.Contains(s, id) {
		return false
	}
	klog.InfoS("Skipping an admission webhook", "webhook", id)
	return true
}

func (s SkippedWebhooks) announce(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		if info, ok := request.RequestInfoFrom(req.Context()); ok && !info.IsResourceRequest && strings.HasPrefix(info.Path, "/apis/") {
			w.Header()[SkippedWebhooksHeader] = slices.Clone(s)
		}
		next.ServeHTTP(w, req)
	})
}
