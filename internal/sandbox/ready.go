package sandbox

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/fluxcd/cli-utils/pkg/kstatus/status"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/controller-runtime/pkg/client"

	billingv1 "github.com/chandler-io/chandler/api/billing/v1alpha1"
	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/catalog"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/sandbox/layout"
)

// catalogName names both the catalog's HelmRepository and the ConfigMap that the controller writes once it has seeded it.
const catalogName = catalog.RepositoryName

// crdAnswers returns nil once a CRD is established.
func (c *cluster) crdAnswers(ctx context.Context, crd *unstructured.Unstructured) error {
	if err := c.Client.Get(ctx, client.ObjectKeyFromObject(crd), crd); err != nil {
		return err
	}
	result, err := status.Compute(crd)
	if err == nil && result.Status != status.CurrentStatus {
		return fmt.Errorf("CRD %s: %s", crd.GetName(), result.Message)
	}
	return err
}

// awaitPlatform waits until the commands that the sandbox prints for the user will work.
func (c *cluster) awaitPlatform(ctx context.Context) error {
	checks := []struct {
		// A check is made only if all the components in needs run. If it times out, the error names the first of them.
		needs []string
		try   func(context.Context) error
	}{
		{[]string{layout.ControllerManager}, c.podsAdmitted},
		{[]string{layout.Controller}, c.catalogSeeded},
		{[]string{layout.Flux, layout.Controller}, c.catalogFetched},
		{[]string{layout.Server, layout.Controller}, c.kindsAnswer},
		{[]string{layout.Backup}, c.backupLocationChecked},
	}
	for _, check := range checks {
		if slices.ContainsFunc(check.needs, func(role string) bool { return !c.runs(role) }) {
			continue
		}
		if err := c.await(ctx, check.needs[0], func() error { return check.try(ctx) }); err != nil {
			return err
		}
	}
	return nil
}

// podsAdmitted looks for the default account, without which a namespace admits no pod.
func (c *cluster) podsAdmitted(ctx context.Context) error {
	return c.Client.Get(ctx, client.ObjectKey{Namespace: c.userNamespace(), Name: "default"}, &corev1.ServiceAccount{})
}

// backupLocationChecked waits for the first look at the location, which makes its key. A store that is down is no
// reason not to start.
func (c *cluster) backupLocationChecked(ctx context.Context) error {
	var location chandlerv1.BackupLocation
	err := c.Client.Get(ctx, client.ObjectKey{Name: chandlerv1.DefaultBackupLocation}, &location)
	if err == nil && location.Status.CheckedAt == nil {
		return fmt.Errorf("BackupLocation %s has not been checked", location.Name)
	}
	return err
}

func (c *cluster) catalogSeeded(ctx context.Context) error {
	if args, err := c.dir.Args(layout.Controller); err != nil || slices.Contains(args, "--seed-catalog=false") {
		return err
	}
	return c.Client.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: catalogName}, &corev1.ConfigMap{})
}

func (c *cluster) catalogFetched(ctx context.Context) error {
	var repository sourcev1.HelmRepository
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: systemNamespace, Name: catalogName}, &repository); err != nil {
		return err
	}
	if repository.Status.ObservedGeneration != repository.Generation || !meta.IsStatusConditionTrue(repository.Status.Conditions, "Ready") {
		return fmt.Errorf("HelmRepository %s: %v", catalogName, repository.Status.Conditions)
	}
	return nil
}

// kindsAnswer finds, explains and lists the kinds of the catalog and of --config, as kubectl would. A definition's
// status is not enough: it may be the last run's.
func (c *cluster) kindsAnswer(ctx context.Context) error {
	var definitions cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &definitions); err != nil {
		return err
	}
	_, discovered, failed, err := c.Discovery.GroupsAndMaybeResources()
	if err != nil {
		return err
	}
	if _, ok := discovered[billingv1.GroupVersion]; !ok || failed[billingv1.GroupVersion] != nil {
		return fmt.Errorf("discovery lacks %s", billingv1.GroupVersion)
	}
	documents, err := c.Discovery.OpenAPIV3().Paths()
	if err != nil {
		return err
	}
	for _, def := range definitions.Items {
		// A user's own definition may be refused, or rest on a webhook that is down. That harms only itself.
		if def.Annotations[cozyv1.ManagedByAnnotation] == "" || meta.IsStatusConditionFalse(def.Status.Conditions, cozyv1.ConditionAccepted) {
			continue
		}
		served := def.Served()
		if served == nil || !meta.IsStatusConditionTrue(def.Status.Conditions, cozyv1.ConditionEstablished) {
			return fmt.Errorf("definition %s is not established: %v", def.Name, def.Status.Conditions)
		}
		plural := served.Spec.Application.Plural
		for _, name := range definition.ServedVersions(served) {
			version := schema.GroupVersion{Group: c.AppsGroup, Version: name}
			list := cmp.Or(discovered[version], &metav1.APIResourceList{})
			if !slices.ContainsFunc(list.APIResources, func(r metav1.APIResource) bool { return r.Name == plural }) {
				return fmt.Errorf("discovery of %s lacks %s", version, plural)
			}
			if documents["apis/"+version.String()] == nil {
				return fmt.Errorf("OpenAPI lacks %s", version)
			}
			if err := c.Discovery.RESTClient().Get().AbsPath("apis", c.AppsGroup, name, "namespaces", systemNamespace, plural).Do(ctx).Error(); err != nil {
				return err
			}
		}
	}
	return nil
}
