package install

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	apiregistrationv1 "k8s.io/kube-aggregator/pkg/apis/apiregistration/v1"
	"k8s.io/kube-aggregator/pkg/apis/apiregistration/v1/helper"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
)

const (
	// simulatedKubelet is the version that the sandbox's nodes report when they start no containers.
	simulatedKubelet = "simulated"
	answerTimeout    = 10 * time.Second
)

// awaitAPIServices waits until kube-apiserver passes requests on to the server, which ready pods do not prove.
func (c *Cluster) awaitAPIServices(ctx context.Context, values map[string]any, timeout time.Duration) error {
	if scaledToZero(values, "server") {
		c.say("warning: with server.replicas=0 nothing answers for the APIServices, and no namespace can be deleted")
		return nil
	}
	if none, err := c.noControllerYet(ctx, values); none || err != nil {
		return err
	}
	c.say("waiting for the APIServices")
	group, _, _ := unstructured.NestedString(values, "appsGroup")
	var problem error
	// Each attempt uses ctx and not the timeout, so that the last one reports its own error and not a deadline.
	err := wait.PollUntilContextTimeout(ctx, time.Second, timeout, true, func(context.Context) (bool, error) {
		problem = c.tryAPIServices(ctx, cmp.Or(group, appsv1.DefaultGroup))
		return problem == nil, nil
	})
	if err != nil {
		return fmt.Errorf("the chart is applied, but Chandler does not answer: %w", cmp.Or(problem, err))
	}
	return nil
}

func scaledToZero(values map[string]any, process string) bool {
	replicas, _, _ := unstructured.NestedFieldNoCopy(values, process, "replicas")
	return fmt.Sprint(replicas) == "0" // --set gives an integer, and a file a float
}

// noControllerYet reports whether there is no APIService, and the install has started nothing that would make one.
func (c *Cluster) noControllerYet(ctx context.Context, values map[string]any) (bool, error) {
	if services, err := c.APIServices(ctx); err != nil || len(services) > 0 {
		return false, err
	}
	if externalHost(values) != "" || scaledToZero(values, "controller") {
		c.say("there is no APIService until the controller is started")
		return true, nil
	}
	var nodes corev1.NodeList
	if err := c.Client.List(ctx, &nodes); err != nil {
		return false, err
	}
	isReal := func(node corev1.Node) bool { return node.Status.NodeInfo.KubeletVersion != simulatedKubelet }
	if slices.ContainsFunc(nodes.Items, isReal) {
		return false, nil
	}
	c.say("the nodes are simulated, so the pods run nothing and there is no APIService to wait for")
	return true, nil
}

// tryAPIServices returns the first reason why an APIService does not work, with what to do about it.
func (c *Cluster) tryAPIServices(ctx context.Context, appsGroup string) error {
	services, err := c.APIServices(ctx)
	if err != nil {
		return err
	}
	for _, service := range services {
		if err := c.tryAPIService(ctx, &service); err != nil {
			return fmt.Errorf("APIService %s is unavailable: %w\n"+
				"kube-apiserver must reach the server's pods on server.port, 8443 by default. Open that port in the firewall between them. "+
				"If it has no route to pods, as on EKS with an overlay network, install again with --set server.hostNetwork=true.\n"+
				"The server's log: kubectl -n %s logs deployment/chandler-server\n"+
				"Until this is mended or \"chandler uninstall\" is run, no namespace can be deleted", service.Name, err, c.Namespace)
		}
	}
	wanted, err := c.wantedAPIServices(ctx, appsGroup)
	if err != nil {
		return err
	}
	for _, name := range wanted {
		if !slices.ContainsFunc(services, func(s apiregistrationv1.APIService) bool { return s.Name == name }) {
			return fmt.Errorf("the controller has not made APIService %s; its log says why: kubectl -n %s logs deployment/%s", name, c.Namespace, controllerName)
		}
	}
	return nil
}

// tryAPIService also sends a request, since after an upgrade the condition may still describe the old pods.
func (c *Cluster) tryAPIService(ctx context.Context, service *apiregistrationv1.APIService) error {
	available := helper.GetAPIServiceConditionByType(service, apiregistrationv1.Available)
	if available == nil {
		return errors.New("kube-apiserver has not tried it yet")
	}
	if available.Status != apiregistrationv1.ConditionTrue {
		return errors.New(available.Message)
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	return c.Discovery.RESTClient().Get().AbsPath("apis", service.Spec.Group, service.Spec.Version).Do(ctx).Error()
}

// wantedAPIServices names the one for billing, and one for each version that a definition is served in.
func (c *Cluster) wantedAPIServices(ctx context.Context, appsGroup string) ([]string, error) {
	var defs cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &defs); err != nil {
		return nil, err
	}
	names := []string{billingv1.GroupVersion.Version + "." + billingv1.GroupVersion.Group}
	for _, def := range defs.Items {
		if served := def.Served(); served != nil {
			for _, version := range definition.ServedVersions(served) {
				names = append(names, version+"."+appsGroup)
			}
		}
	}
	return names, nil
}
