package apiservice

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"
	ctrl "sigs.k8s.io/controller-runtime"

	"github.com/chandler-io/chandler/internal/definition"
)

// Prober asks Chandler's server what it serves. It asks through kube-apiserver, as clients do.
type Prober struct {
	client *http.Client
	config *rest.Config
}

// NewProber returns a prober that acts as the manager does.
func NewProber(mgr ctrl.Manager) Prober {
	return Prober{client: mgr.GetHTTPClient(), config: mgr.GetConfig()}
}

// Digests returns the form digest of each kind that the server has in a version, in order.
func (p Prober) Digests(ctx context.Context, version schema.GroupVersion) ([]string, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	base, _, err := rest.DefaultServerUrlFor(p.config)
	if err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, base.JoinPath("apis", version.Group, version.Version).String(), nil)
	if err != nil {
		return nil, err
	}
	response, err := p.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("discovery of %s answers %s", version, response.Status)
	}
	return strings.Fields(response.Header.Get(definition.DigestsHeader)), nil
}
