// Package openapi publishes the OpenAPI documents of application kinds.
//
// The CRD engine's own controllers would do that, but they keep each schema as a tree of large structs, once for
// v2 and once for v3. This package has the engine build the same documents, and keeps the schemas as JSON text.
package openapi

import (
	"crypto/rand"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/controller/openapi/builder"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/klog/v2"
	"k8s.io/kube-openapi/pkg/cached"
	"k8s.io/kube-openapi/pkg/handler"
	"k8s.io/kube-openapi/pkg/handler3"
	"k8s.io/kube-openapi/pkg/spec3"
	"k8s.io/kube-openapi/pkg/validation/spec"
)

// Publisher keeps a server's OpenAPI services up to date. It is not safe for concurrent use.
type Publisher struct {
	// static is the v2 document of all that the server has besides application kinds.
	static *spec.Swagger
	v2     *handler.OpenAPIService
	v3     *handler3.OpenAPIService

	// parts is by the UID of a CRD, which changes with its content.
	parts map[types.UID][]part
	// paths are those of the v3 documents that are published.
	paths []string
}

// NewPublisher returns a publisher that has published nothing yet.
func NewPublisher(static *spec.Swagger, v2 *handler.OpenAPIService, v3 *handler3.OpenAPIService) *Publisher {
	return &Publisher{static: static, v2: v2, v3: v3}
}

// Publish makes the documents describe exactly these CRDs. A document is built when a client first asks for it.
func (p *Publisher) Publish(crds []*apiextensionsv1.CustomResourceDefinition) {
	parts := map[types.UID][]part{}
	var v2 []func() (*spec.Swagger, error)
	v3 := map[string][]func() (*spec3.OpenAPI, error){}
	for _, crd := range crds {
		if parts[crd.UID] = p.parts[crd.UID]; parts[crd.UID] == nil {
			parts[crd.UID] = partsOf(crd)
		}
		for _, part := range parts[crd.UID] {
			v2 = append(v2, part.v2)
			v3[part.path] = append(v3[part.path], part.v3)
		}
	}

	p.v2.UpdateSpecLazy(merged(v2, func(documents ...*spec.Swagger) (*spec.Swagger, error) {
		return builder.MergeSpecs(p.static, documents...)
	}))
	for path, builds := range v3 {
		p.v3.UpdateGroupVersionLazy(path, merged(builds, builder.MergeSpecsV3))
	}
	for _, path := range p.paths {
		if v3[path] == nil {
			p.v3.DeleteGroupVersion(path)
		}
	}
	p.parts, p.paths = parts, slices.Collect(maps.Keys(v3))
}

// merged returns a document that is put together at its first use. A part that cannot be built is left out, so
// that one kind does not cost the others their documents.
func merged[Document any](builds []func() (Document, error), merge func(...Document) (Document, error)) cached.Value[Document] {
	return cached.Once(cached.Func(func() (Document, string, error) {
		var documents []Document
		for _, build := range builds {
			document, err := build()
			if err != nil {
				klog.ErrorS(err, "Cannot describe a kind in OpenAPI")
				continue
			}
			documents = append(documents, document)
		}
		whole, err := merge(documents...)
		return whole, rand.Text(), err // clients get a hash of the content, and never this tag
	}))
}
