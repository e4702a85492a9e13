package acceptance

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/openapi"
	"k8s.io/client-go/rest"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/apiservice"
	"github.com/chandler-io/chandler/internal/controller/events"
	"github.com/chandler-io/chandler/internal/controller/roles"
	"github.com/chandler-io/chandler/internal/controller/single"
	"github.com/chandler-io/chandler/internal/definition"
)

const reasonWaiting = "NotServed"

func setupEstablished(mgr ctrl.Manager, grants client.Reader, platform definition.Platform) error {
	cfg := rest.CopyConfig(mgr.GetConfig())
	cfg.Timeout = 10 * time.Second
	discoveryClient, err := discovery.NewDiscoveryClientForConfig(cfg)
	if err != nil {
		return err
	}
	return ctrl.NewControllerManagedBy(mgr).Named("established").WithOptions(single.Backoff()).
		Watches(&cozyv1.ApplicationDefinition{}, single.Enqueue).
		Watches(&apiregistrationv1.APIService{}, single.Enqueue).
		Complete(&establisher{
			client: mgr.GetClient(), grants: grants, discovery: discoveryClient, prober: apiservice.NewProber(mgr),
			events: events.NewRecorder(mgr), platform: platform,
		})
}

// establisher sets Established by trying what kubectl will: discovery, OpenAPI, a tenant's rights and the server itself.
type establisher struct {
	client    client.Client
	grants    client.Reader
	discovery *discovery.DiscoveryClient
	prober    apiservice.Prober
	events    events.Recorder
	platform  definition.Platform
	// obstacles holds the last survey's findings, so that waiting for the server compiles nothing again.
	obstacles map[string]error
}

func (e *establisher) Reconcile(ctx context.Context, _ ctrl.Request) (ctrl.Result, error) {
	var defs cozyv1.ApplicationDefinitionList
	if err := e.client.List(ctx, &defs, client.UnsafeDisableDeepCopy); err != nil {
		return ctrl.Result{}, err
	}
	look := &survey{establisher: e, digests: map[schema.GroupVersion]answer{}, found: map[string]error{}}
	defer func() { e.obstacles = look.found }()
	result := ctrl.Result{RequeueAfter: time.Minute}
	for i := range defs.Items {
		def := defs.Items[i]
		if def.Status.Accepted == nil || def.Status.ObservedGeneration != def.Generation {
			continue
		}
		def.Status.Conditions = slices.Clone(def.Status.Conditions)
		status, reason, message := metav1.ConditionTrue, "Served", "Clients can use the kind."
		if !isAccepted(&def) {
			message = fmt.Sprintf("Clients can use the kind as generation %d defined it.", def.Status.Accepted.Generation)
		}
		if err := look.check(ctx, &def); err != nil {
			why := reasonWaiting
			if cause := look.obstacle(&def); cause != nil {
				why, err = definition.ReasonUnservable, cause
			} else {
				result.RequeueAfter = 250 * time.Millisecond
			}
			catchingUp := errors.Is(err, errUndiscovered) || errors.Is(err, errUngathered)
			if catchingUp && apimeta.IsStatusConditionTrue(def.Status.Conditions, cozyv1.ConditionEstablished) {
				continue // the older generation is still served, as the condition's observedGeneration shows
			}
			status, reason, message = metav1.ConditionFalse, why, err.Error()
		}
		if !setCondition(&def, cozyv1.ConditionEstablished, status, reason, message) {
			continue
		}
		if err := e.publish(ctx, def.DeepCopy(), defs.Items[i].Status.Conditions); err != nil {
			return ctrl.Result{}, err
		}
	}
	return result, nil
}

func (e *establisher) publish(ctx context.Context, def *cozyv1.ApplicationDefinition, before []metav1.Condition) error {
	err := e.client.Status().Update(ctx, def)
	if apierrors.IsConflict(err) {
		return nil // the newer definition will cause another reconcile
	}
	if err == nil {
		recordEstablished(e.events, def, before)
	}
	return client.IgnoreNotFound(err)
}

var (
	errUndiscovered = errors.New("the cluster's discovery does not show this form of the kind yet")
	errUngathered   = errors.New("tenants have no right to the kind yet")
)

// survey caches discovery, OpenAPI and the server's answers for one reconcile of all definitions.
type survey struct {
	*establisher
	digests   map[schema.GroupVersion]answer
	resources map[schema.GroupVersion]*metav1.APIResourceList
	documents map[string]openapi.GroupVersion
	// found holds the results of obstacle, by the definition's resourceVersion.
	found map[string]error
}

type answer struct {
	digests []string
	err     error
}

func (s *survey) check(ctx context.Context, def *cozyv1.ApplicationDefinition) error {
	served := def.Served()
	settings, _ := definition.Resolve(served, s.platform)
	old := apimeta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished)
	published := old != nil && old.Status == metav1.ConditionTrue && old.ObservedGeneration == def.Generation
	for _, name := range definition.ServedVersions(served) {
		version := schema.GroupVersion{Group: s.platform.APIGroup(), Version: name}
		got, asked := s.digests[version]
		if !asked {
			got.digests, got.err = s.prober.Digests(ctx, version)
			s.digests[version] = got
		}
		if got.err != nil {
			return fmt.Errorf("APIService %s.%s: %w", name, version.Group, got.err)
		}
		if !slices.Contains(got.digests, settings.FormDigest()) || (!published && !s.discoverable(version, served)) {
			return errUndiscovered
		}
	}
	if published {
		return nil
	}
	lacking, err := roles.Lacking(ctx, s.grants, s.platform.APIGroup(), def)
	if len(lacking) > 0 {
		return fmt.Errorf("%w: Kubernetes has not gathered it into the ClusterRoles %s", errUngathered, strings.Join(lacking, ", "))
	}
	return err
}

// obstacle returns why the server cannot ever serve the accepted form of a definition, or nil if it can.
func (s *survey) obstacle(def *cozyv1.ApplicationDefinition) error {
	cause, known := s.obstacles[def.ResourceVersion]
	if !known {
		if _, problems := definition.CompileAccepted(def.Served(), s.platform); len(problems) > 0 {
			cause = fmt.Errorf("the form that was accepted at generation %d cannot be served: %w", def.Status.Accepted.Generation, problems[0])
		}
	}
	s.found[def.ResourceVersion] = cause
	return cause
}

func (s *survey) discoverable(version schema.GroupVersion, def *cozyv1.ApplicationDefinition) bool {
	if s.resources == nil {
		// Other groups may be failing; what matters is whether ours is in the answer.
		_, s.resources, _, _ = s.discovery.GroupsAndMaybeResources()
		s.documents, _ = s.discovery.OpenAPIV3().Paths()
	}
	names, listed := definition.Names(def), s.resources[version]
	return listed != nil && s.documents["apis/"+version.String()] != nil &&
		slices.ContainsFunc(listed.APIResources, func(r metav1.APIResource) bool {
			return r.Name == names.Plural && r.SingularName == names.Singular && slices.Equal(r.ShortNames, names.ShortNames)
		})
}
