package directory

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
)

const publishedLifetime = 30 * time.Second

// published finds kinds in discovery and OpenAPI, which every user may read. They have no icons,
// categories or chosen fields.
type published struct {
	client *discovery.DiscoveryClient
	group  string

	mu    sync.Mutex
	kinds []*Kind
	read  time.Time
}

// openAPI is the part of an OpenAPI v3 document that holds schemas.
type openAPI struct {
	Components struct {
		Schemas map[string]json.RawMessage `json:"schemas"`
	} `json:"components"`
}

func (p *published) get(ctx context.Context) ([]*Kind, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if time.Since(p.read) > publishedLifetime {
		kinds, err := p.discover(ctx)
		if err != nil {
			return nil, fmt.Errorf("discovering the kinds of %s: %w", p.group, err)
		}
		p.kinds, p.read = kinds, time.Now()
	}
	return slices.Clone(p.kinds), nil
}

func (p *published) fetch(ctx context.Context, into any, path ...string) error {
	raw, err := p.client.RESTClient().Get().AbsPath(path...).SetHeader("Accept", "application/json").DoRaw(ctx)
	if err != nil {
		return err
	}
	return json.Unmarshal(raw, into)
}

// discover returns each kind in the most preferred version that has it.
func (p *published) discover(ctx context.Context) (kinds []*Kind, _ error) {
	var group metav1.APIGroup
	if err := p.fetch(ctx, &group, "/apis", p.group); err != nil {
		return nil, err
	}
	for _, v := range group.Versions {
		var list metav1.APIResourceList
		if err := p.fetch(ctx, &list, "/apis", v.GroupVersion); err != nil {
			return nil, err
		}
		var document openAPI
		// Without it the kinds can still be listed; their forms say what is missing.
		documentErr := p.fetch(ctx, &document, "/openapi/v3/apis", v.GroupVersion)
		for _, r := range list.APIResources {
			if strings.Contains(r.Name, "/") || slices.ContainsFunc(kinds, func(k *Kind) bool { return k.Kind == r.Kind }) {
				continue
			}
			// The prefix is not published. This is the usual one.
			kind := &Kind{Kind: r.Kind, Resource: schema.GroupVersionResource{Group: p.group, Version: v.Version, Resource: r.Name}, Prefix: strings.ToLower(r.Kind) + "-"}
			found, err := document.schemaOf(v.Version + "." + r.Kind)
			if documentErr != nil {
				err = fmt.Errorf("reading the schema of %s: %w", r.Kind, documentErr)
			}
			kind.Description, kind.Shape = found.Description, func() (Shape, error) { return Shape{Schema: found}, err }
			_, kind.MakesTenants = found.Properties["status"].Properties["subTenants"]
			kind.Rotates, kind.Pauses, kind.HasBackups = !kind.MakesTenants, !kind.MakesTenants, !kind.MakesTenants
			kinds = append(kinds, kind.withDefaults())
		}
	}
	sortKinds(kinds)
	return kinds, nil
}

func (d *openAPI) schemaOf(versionAndKind string) (*apiextensionsv1.JSONSchemaProps, error) {
	found := &apiextensionsv1.JSONSchemaProps{}
	for name, raw := range d.Components.Schemas {
		if strings.HasSuffix(name, "."+versionAndKind) && !strings.HasPrefix(name, "io.k8s.") {
			return found, json.Unmarshal(raw, found)
		}
	}
	return found, fmt.Errorf("the cluster has not published the schema of %s yet", versionAndKind)
}
