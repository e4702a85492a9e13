package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"
	"k8s.io/utils/ptr"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/certs"
)

const componentLabel = "app.kubernetes.io/component"

func (c Cluster) logsOf(process string) string {
	return fmt.Sprintf("read kubectl -n %s logs deployment/chandler-%s", c.Namespace, process)
}

func describe(deployment *appsv1.Deployment) string {
	return fmt.Sprintf("see kubectl -n %s describe pods -l %s", deployment.Namespace, metav1.FormatLabelSelector(deployment.Spec.Selector))
}

func (c Cluster) service(ctx context.Context) (*corev1.Service, error) {
	service := &corev1.Service{}
	return service, c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: certs.ServiceName}, service)
}

// external reports whether the processes run outside the cluster, as in a sandbox.
func (c Cluster) external(ctx context.Context) (bool, error) {
	service, err := c.service(ctx)
	return service.Spec.Type == corev1.ServiceTypeExternalName, client.IgnoreNotFound(err)
}

func (c Cluster) installed(ctx context.Context) (found Findings, _ error) {
	_, err := c.service(ctx)
	if apierrors.IsNotFound(err) {
		found.add(Problem, "run chandler install", "Chandler is not installed in namespace %s", c.Namespace)
	}
	return found, client.IgnoreNotFound(err)
}

func (c Cluster) deployments(ctx context.Context) (found Findings, _ error) {
	if external, err := c.external(ctx); err != nil {
		return nil, err
	} else if external {
		return ok("Chandler runs outside the cluster"), nil
	}
	for _, process := range []string{"server", "controller", "console", "backup"} {
		deployment := &appsv1.Deployment{}
		err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: "chandler-" + process}, deployment)
		have, want := deployment.Status.AvailableReplicas, ptr.Deref(deployment.Spec.Replicas, 1)
		switch {
		case apierrors.IsNotFound(err) && (process == "console" || process == "backup"): // they are optional
		case apierrors.IsNotFound(err):
			found.add(Problem, "run chandler install", "the %s has no Deployment", process)
		case err != nil:
			return found, err
		case have == 0:
			found.add(Problem, describe(deployment), "the %s has no available pod; its image is %s", process, deployment.Spec.Template.Spec.Containers[0].Image)
		case have < want:
			found.add(Warning, describe(deployment), "the %s has %d of %d pods available", process, have, want)
		}
	}
	return found.or("Chandler's pods are available"), nil
}

// APIServices returns those that lead to Chandler's server.
func (c Cluster) APIServices(ctx context.Context) ([]apiregistrationv1.APIService, error) {
	var list apiregistrationv1.APIServiceList
	err := c.Client.List(ctx, &list)
	return slices.DeleteFunc(list.Items, func(s apiregistrationv1.APIService) bool {
		return s.Spec.Service == nil || s.Spec.Service.Namespace != c.Namespace || s.Spec.Service.Name != certs.ServiceName
	}), err
}

func (c Cluster) apiServices(ctx context.Context) (found Findings, _ error) {
	services, err := c.APIServices(ctx)
	if err != nil {
		return nil, err
	}
	if len(services) == 0 {
		found.add(Problem, c.logsOf("controller"), "the controller has made no APIService")
	}
	for _, service := range services {
		available := cmp.Or(helper.GetAPIServiceConditionByType(&service, apiregistrationv1.Available), &apiregistrationv1.APIServiceCondition{})
		if available.Status != apiregistrationv1.ConditionTrue {
			found.add(Problem, c.logsOf("server")+", and let kube-apiserver reach its pods at server.port, if need be with server.hostNetwork=true; until then no namespace can be deleted",
				"APIService %s is unavailable: %s", service.Name, available.Message)
		}
	}
	return found.or("%d APIService(s) are available", len(services)), nil
}

func (c Cluster) catalog(ctx context.Context) (found Findings, _ error) {
	repository := &sourcev1.HelmRepository{}
	err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: catalog.RepositoryName}, repository)
	switch ready := meta.FindStatusCondition(repository.Status.Conditions, "Ready"); {
	case apierrors.IsNotFound(err):
		found.add(Problem, c.logsOf("controller"), "the controller has not made HelmRepository %s", catalog.RepositoryName)
	case err != nil:
		return nil, err
	case ready == nil:
		found.add(Problem, "see that Flux's source-controller runs; "+installFlux, "Flux has not read HelmRepository %s", repository.Name)
	case ready.Status == metav1.ConditionFalse:
		found.add(Problem, "let source-controller reach "+repository.Spec.URL, "Flux cannot read the catalog: %s", ready.Message)
	}
	return found.or("Flux reads the catalog"), nil
}

func (c Cluster) definitions(ctx context.Context) (found Findings, _ error) {
	var list cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &list); err != nil {
		return nil, err
	}
	for _, def := range list.Items {
		accepted := meta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionAccepted)
		established := cmp.Or(meta.FindStatusCondition(def.Status.Conditions, cozyv1.ConditionEstablished), &metav1.Condition{})
		switch {
		case accepted == nil || accepted.ObservedGeneration != def.Generation:
			found.add(Problem, "try again in a moment, then "+c.logsOf("controller"), "the controller has not looked at definition %s", def.Name)
		case accepted.Status != metav1.ConditionTrue:
			found.add(Problem, "mend that with kubectl edit applicationdefinition "+def.Name+"; chandler lint checks a file",
				"definition %s is refused: %s", def.Name, accepted.Message)
		case established.Status != metav1.ConditionTrue:
			found.add(Problem, c.logsOf("server"), "definition %s is not served: %s", def.Name, established.Message)
		default:
			found = slices.Concat(found, judgeRollout(&def), judgeRange(&def, c.Namespace))
		}
	}
	return found.or("%d definition(s) are served", len(list.Items)), nil
}
