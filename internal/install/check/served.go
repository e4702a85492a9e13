package check

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"

	"github.com/chandler-io/chandler/internal/server"
)

// servedAPI is what the running server says of itself in discovery.
type servedAPI struct {
	resources []resource
	// skipped names the admission webhooks that it does not call.
	skipped []string
}

type resource struct {
	metav1.APIResource
	groupVersion schema.GroupVersion
}

// servedAPI asks through each APIService that is available.
func (c Cluster) servedAPI(ctx context.Context) (api servedAPI, _ error) {
	services, err := c.APIServices(ctx)
	if err != nil {
		return api, err
	}
	base, _, err := rest.DefaultServerUrlFor(c.Config)
	if err != nil {
		return api, err
	}
	for _, service := range services {
		if !helper.IsAPIServiceConditionTrue(&service, apiregistrationv1.Available) {
			continue
		}
		if err := api.discover(ctx, c.HTTP, base, schema.GroupVersion{Group: service.Spec.Group, Version: service.Spec.Version}); err != nil {
			return api, err
		}
	}
	return api, nil
}

// discover adds one group version. It uses no discovery client, which would hide the answer's headers.
func (api *servedAPI) discover(ctx context.Context, httpClient *http.Client, base *url.URL, groupVersion schema.GroupVersion) error {
	ctx, cancel := context.WithTimeout(ctx, 30*time.Second)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("apis", groupVersion.String()).String(), nil)
	if err != nil {
		return err
	}
	response, err := httpClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusNotFound { // the version's last kind has just gone
		return nil
	}
	if response.StatusCode != http.StatusOK {
		return fmt.Errorf("discovery of %s answers %s", groupVersion, response.Status)
	}
	var list metav1.APIResourceList
	if err := json.NewDecoder(response.Body).Decode(&list); err != nil {
		return fmt.Errorf("discovery of %s: %w", groupVersion, err)
	}
	for _, listed := range list.APIResources {
		if !strings.HasSuffix(listed.Name, "/status") { // no application's status can be written
			api.resources = append(api.resources, resource{APIResource: listed, groupVersion: groupVersion})
		}
	}
	api.skipped = response.Header.Values(server.SkippedWebhooksHeader)
	return nil
}
