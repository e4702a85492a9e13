package apps

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiserver/pkg/util/webhook"
	"k8s.io/client-go/rest"

	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/server/apps/storage"
)

// withRules routes the engine's webhook calls for kinds that convert by rules to the rules themselves.
// Calls to real webhooks go out as usual.
func (r *registry) withRules(network webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	return &webhook.AuthenticationInfoResolverDelegator{
		ClientConfigForServiceFunc: network.ClientConfigForService,
		ClientConfigForFunc: func(hostPort string) (*rest.Config, error) {
			if hostPort == definition.RulesHost+":443" {
				return &rest.Config{Transport: rulesTransport{r}}, nil
			}
			return network.ClientConfigFor(hostPort)
		},
	}
}

// markingRefusals is for the calls that storage makes to real webhooks. It applies rules by itself.
func markingRefusals(network webhook.AuthenticationInfoResolver) webhook.AuthenticationInfoResolver {
	mark := func(config *rest.Config, err error) (*rest.Config, error) {
		if err != nil {
			return nil, err
		}
		config = rest.CopyConfig(config)
		config.Wrap(storage.MarkRefusals)
		return config, nil
	}
	return &webhook.AuthenticationInfoResolverDelegator{
		ClientConfigForFunc: func(hostPort string) (*rest.Config, error) { return mark(network.ClientConfigFor(hostPort)) },
		ClientConfigForServiceFunc: func(name, namespace string, port int) (*rest.Config, error) {
			return mark(network.ClientConfigForService(name, namespace, port))
		},
	}
}

type rulesTransport struct {
	kinds *registry
}

func (t rulesTransport) RoundTrip(req *http.Request) (*http.Response, error) {
	defer req.Body.Close()
	name := strings.Trim(req.URL.Path, "/")
	backend := t.kinds.backend(name)
	if backend == nil || backend.Kind().Converter == nil {
		return nil, fmt.Errorf("%s no longer converts by rules", name)
	}
	var review apiextensionsv1.ConversionReview
	if err := json.NewDecoder(req.Body).Decode(&review); err != nil {
		return nil, err
	}
	answer, err := json.Marshal(conversion.Respond(&review, backend.Kind().Converter))
	if err != nil {
		return nil, err
	}
	return jsonResponse(io.NopCloser(bytes.NewReader(answer))), nil
}
