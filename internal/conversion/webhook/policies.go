package webhook

import (
	"context"
	"fmt"
	"sync"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apiextensionsclient "k8s.io/apiextensions-apiserver/pkg/client/clientset/clientset/typed/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/validation/field"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/dynamic/dynamicinformer"
	"k8s.io/client-go/metadata/metadatainformer"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/cache"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/kube"
)

// watchLag is how long a request waits for a policy that the controller may have seen before this server.
const watchLag = 2 * time.Second

// Policies compiles the cluster's ConversionPolicies as they are needed. Of the CRDs, which can be large and
// many, it watches only the metadata.
type Policies struct {
	policies, crdMetadata cache.SharedIndexInformer
	crds                  apiextensionsclient.CustomResourceDefinitionInterface
	// compiled maps the name of a policy to its *entry.
	compiled sync.Map
}

type entry struct {
	sync.Mutex
	from      inputs
	converter *conversion.Converter
}

// inputs identifies the policy and the CRD that a converter was compiled from.
type inputs struct {
	policy        string
	crd           types.UID
	crdGeneration int64
}

// NewPolicies returns Policies that are empty until Run is called.
func NewPolicies(config *rest.Config) (*Policies, error) {
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	extensions, err := apiextensionsclient.NewForConfigAndClient(clients.Config, clients.HTTP)
	if err != nil {
		return nil, err
	}
	policies := chandlerv1.GroupVersion.WithResource("conversionpolicies")
	crds := apiextensionsv1.SchemeGroupVersion.WithResource("customresourcedefinitions")
	p := &Policies{
		policies:    dynamicinformer.NewFilteredDynamicInformer(clients.Dynamic, policies, "", 0, nil, nil).Informer(),
		crdMetadata: metadatainformer.NewFilteredMetadataInformer(clients.Metadata, crds, "", 0, nil, nil).Informer(),
		crds:        extensions.CustomResourceDefinitions(),
	}
	if err := p.crdMetadata.SetTransform(trimMetadata); err != nil {
		return nil, err
	}
	_, err = p.policies.AddEventHandler(cache.ResourceEventHandlerFuncs{DeleteFunc: func(obj any) {
		if name, err := cache.DeletionHandlingMetaNamespaceKeyFunc(obj); err == nil {
			p.compiled.Delete(name)
		}
	}})
	return p, err
}

func trimMetadata(obj any) (any, error) {
	if crd, ok := obj.(*metav1.PartialObjectMetadata); ok {
		crd.Annotations, crd.Labels, crd.ManagedFields = nil, nil, nil
	}
	return obj, nil
}

// Run watches the cluster until ctx ends.
func (p *Policies) Run(ctx context.Context) {
	go p.crdMetadata.RunWithContext(ctx)
	p.policies.RunWithContext(ctx)
}

// HasSynced reports whether the policies that existed at the start are known.
func (p *Policies) HasSynced() bool { return p.policies.HasSynced() && p.crdMetadata.HasSynced() }

// Converter implements Source. It compiles again when the policy or its CRD has changed.
func (p *Policies) Converter(ctx context.Context, name string) (*conversion.Converter, error) {
	policy, current := p.find(name)
	if policy == nil {
		err := wait.PollUntilContextTimeout(ctx, 20*time.Millisecond, watchLag, false, func(context.Context) (bool, error) {
			policy, current = p.find(name)
			return policy != nil, nil
		})
		if err != nil {
			return nil, fmt.Errorf("there is no CRD %q with a ConversionPolicy", name)
		}
	}
	stored, _ := p.compiled.LoadOrStore(name, &entry{})
	e := stored.(*entry)
	e.Lock()
	defer e.Unlock()
	if e.from != current {
		converter, err := p.compile(ctx, policy)
		if err != nil {
			return nil, fmt.Errorf("ConversionPolicy %s: %w", name, err)
		}
		e.from, e.converter = current, converter
	}
	return e.converter, nil
}

func (p *Policies) find(name string) (*unstructured.Unstructured, inputs) {
	// An informer's cache returns no errors.
	item, _, _ := p.policies.GetStore().GetByKey(name)
	head, _, _ := p.crdMetadata.GetStore().GetByKey(name)
	policy, _ := item.(*unstructured.Unstructured)
	crd, _ := head.(*metav1.PartialObjectMetadata)
	if policy == nil || crd == nil {
		return nil, inputs{}
	}
	return policy, inputs{policy.GetResourceVersion(), crd.UID, crd.Generation}
}

func (p *Policies) compile(ctx context.Context, stored *unstructured.Unstructured) (*conversion.Converter, error) {
	var policy chandlerv1.ConversionPolicy
	if err := runtime.DefaultUnstructuredConverter.FromUnstructured(stored.Object, &policy); err != nil {
		return nil, err
	}
	crd, err := p.crds.Get(ctx, policy.Name, metav1.GetOptions{})
	if err != nil {
		return nil, err
	}
	return InEffect(&policy, crd)
}

// InEffect returns the converter that a CRD's objects go through: that of the policy's rules, or else what
// still works of the last rules that compiled.
func InEffect(policy *chandlerv1.ConversionPolicy, crd *apiextensionsv1.CustomResourceDefinition) (*conversion.Converter, error) {
	versions := conversion.VersionsOf(crd)
	converter, errs := conversion.Compile(policy.Spec.Rules, versions, field.NewPath("spec", "rules"))
	switch {
	case len(errs) == 0:
		return converter, nil
	case policy.Status.Accepted == nil:
		return nil, errs.ToAggregate()
	}
	return conversion.Salvage(policy.Status.Accepted.Rules, versions), nil
}
