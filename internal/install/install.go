package install

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/chart/v2/loader"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/certs"
	"github.com/chandler-io/chandler/internal/kube/helmclient"
)

const maxHistory = 10

// Options configures an install.
type Options struct {
	// Values are laid over those of the last install, unless ResetValues is set.
	Values      map[string]any
	ResetValues bool
	// TakeOwnership takes over objects of the same name that are not Chandler's.
	TakeOwnership bool
	// Wait waits until the pods are ready and then until the APIServices answer, each for at most Timeout.
	Wait    bool
	Timeout time.Duration
}

// Install installs or upgrades the Helm release of Chandler's chart.
func (c *Cluster) Install(ctx context.Context, options Options) error {
	if err := c.checkHome(); err != nil && !options.TakeOwnership {
		return err
	}
	if problems := c.Prerequisites(ctx).Problems(); len(problems) > 0 {
		return errors.Join(problems.Print(c.out), errors.New("nothing was installed"))
	}
	kube.ManagedFieldsManager = "helm" // so that Helm's own command can take turns with this one
	helm, err := helmclient.New(c.Config, c.Namespace, c.Namespace)
	if err != nil {
		return err
	}
	last, err := lastRelease(helm, options.Timeout)
	if err != nil {
		return err
	}
	values, err := c.values(ctx, last, options)
	if err != nil {
		return err
	}
	if err := c.apply(ctx, last != nil, values, options); err != nil {
		return err
	}
	if options.Wait {
		if err := c.awaitAPIServices(ctx, values, options.Timeout); err != nil {
			return err
		}
	}
	c.remindOfKey(values)
	c.say("Chandler is installed. Next: chandler check")
	return nil
}

// apply makes the changes that Helm cannot make, and then runs Helm.
func (c *Cluster) apply(ctx context.Context, exists bool, values map[string]any, options Options) error {
	objects, err := Render(c.Namespace, values)
	if err != nil {
		return err
	}
	c.describeImage(values)
	plan, err := c.planVolumes(ctx, objects, values)
	if err != nil {
		return err
	}
	if err := c.prepareHome(ctx, objects); err != nil {
		return err
	}
	if !plan.empty() {
		// The usage stores are touched only for an install that Helm and the chart will accept.
		if err := c.runHelm(ctx, exists, values, options, action.DryRunServer); err != nil {
			return explainHelm(err)
		}
		if err := c.mendVolumes(ctx, plan); err != nil {
			return fmt.Errorf("%w\nInstalling again goes on from here", err)
		}
	}
	for _, warning := range plan.warnings {
		c.say("warning: %s", warning)
	}
	c.say("applying the chart in namespace %s", c.Namespace)
	return explainHelm(c.runHelm(ctx, exists, values, options, action.DryRunNone))
}

func explainHelm(err error) error {
	switch {
	case err == nil:
		return nil
	case strings.Contains(err.Error(), "invalid ownership metadata"):
		return fmt.Errorf("%w\nThat object is not Chandler's. Pass --take-ownership to take it over; for namespace tenant-root, --set rootTenant=false leaves it alone", err)
	case strings.Contains(err.Error(), "execution error at"): // the chart has refused, and says why
		return fmt.Errorf("%w\nThe chart was not applied", err)
	}
	return fmt.Errorf("%w\n\"chandler check\" may say more; installing again goes on from here", err)
}

// lastRelease returns the Helm revision to upgrade from, or nil. One that has been pending for longer than
// an install may take was left by a process that died, and is marked as failed.
func lastRelease(helm *action.Configuration, timeout time.Duration) (*releasev1.Release, error) {
	last, err := helmclient.Last(helm, ReleaseName)
	if last == nil || !last.Info.Status.IsPending() {
		return last, err
	}
	if age := time.Since(last.Info.LastDeployed); age < timeout {
		return nil, fmt.Errorf("another install began %s ago and has not ended; if it died, try again once --timeout has passed", age.Round(time.Second))
	}
	return last, helmclient.Unlock(helm, last)
}

func (c *Cluster) values(ctx context.Context, last *releasev1.Release, options Options) (map[string]any, error) {
	values := map[string]any{}
	if last != nil && !options.ResetValues {
		values = last.Config
	}
	// Processes that run outside the cluster, as a sandbox's do, stay connected unless the values say otherwise.
	service := &corev1.Service{}
	if err := c.Client.Get(ctx, client.ObjectKey{Namespace: c.Namespace, Name: certs.ServiceName}, service); client.IgnoreNotFound(err) != nil {
		return nil, err
	}
	if spec := service.Spec; spec.Type == corev1.ServiceTypeExternalName && len(spec.Ports) == 1 {
		values = loader.MergeMaps(values, map[string]any{"external": map[string]any{"host": spec.ExternalName, "serverPort": int64(spec.Ports[0].Port)}})
	}
	return loader.MergeMaps(values, options.Values), nil
}

// externalHost is empty unless Chandler's processes run outside the cluster.
func externalHost(values map[string]any) string {
	host, _, _ := unstructured.NestedString(values, "external", "host")
	return host
}

func (c *Cluster) describeImage(values map[string]any) {
	if host := externalHost(values); host != "" {
		c.say("Chandler runs outside this cluster, at %s, so it gets no pods", host)
	} else if values["image"] == nil {
		c.say("warning: with no --image, the nodes must already have localhost/chandler")
	}
}

func (c *Cluster) runHelm(ctx context.Context, exists bool, values map[string]any, options Options, dryRun action.DryRunStrategy) error {
	helm, err := helmclient.New(c.Config, c.Namespace, c.Namespace)
	if err != nil {
		return err
	}
	loaded, err := Chart()
	if err != nil {
		return err
	}
	if exists {
		upgrade := action.NewUpgrade(helm)
		upgrade.Namespace, upgrade.MaxHistory, upgrade.ResetValues = c.Namespace, maxHistory, true
		upgrade.ServerSideApply, upgrade.ForceConflicts, upgrade.DisableOpenAPIValidation = "true", true, true
		upgrade.WaitStrategy, upgrade.Timeout, upgrade.TakeOwnership = helmclient.WaitStrategy(options.Wait), options.Timeout, options.TakeOwnership
		upgrade.DryRunStrategy = dryRun
		_, err = upgrade.RunWithContext(ctx, ReleaseName, loaded, values)
		return err
	}
	install := action.NewInstall(helm)
	install.ReleaseName, install.Namespace, install.Replace = ReleaseName, c.Namespace, true
	install.ServerSideApply, install.ForceConflicts, install.DisableOpenAPIValidation = true, true, true
	install.WaitStrategy, install.Timeout, install.TakeOwnership = helmclient.WaitStrategy(options.Wait), options.Timeout, options.TakeOwnership
	install.DryRunStrategy = dryRun
	_, err = install.RunWithContext(ctx, loaded, values)
	return err
}
