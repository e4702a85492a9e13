package flux

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"helm.sh/helm/v4/pkg/action"
	"helm.sh/helm/v4/pkg/kube"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/chandler-io/chandler/internal/kube/helmclient"
)

// helm runs Helm's actions for one HelmRelease, as its ServiceAccount if it names one.
type helm struct {
	hr     *helmv2.HelmRelease
	name   string
	config *action.Configuration
}

// target is where a release is: its name, its objects' namespace, and the namespace of Helm's records.
type target struct{ name, namespace, storage string }

func wantedTarget(hr *helmv2.HelmRelease) target {
	const longest = 53
	name := hr.GetReleaseName()
	if len(name) > longest {
		sum := sha256.Sum256([]byte(name))
		name = fmt.Sprintf("%.40s-%x", name, sum[:6])
	}
	return target{name, hr.GetReleaseNamespace(), hr.GetStorageNamespace()}
}

func newHelm(base *rest.Config, hr *helmv2.HelmRelease, at target) (*helm, error) {
	config := rest.CopyConfig(base)
	if account := hr.Spec.ServiceAccountName; account != "" {
		config.Impersonate.UserName = "system:serviceaccount:" + hr.Namespace + ":" + account
	}
	helmConfig, err := helmclient.New(config, at.namespace, at.storage)
	return &helm{hr: hr, name: at.name, config: helmConfig}, err
}

func (h *helm) last() (*releasev1.Release, error) { return helmclient.Last(h.config, h.name) }

// Both actions skip Helm's own OpenAPI validation: it is slow, and server-side apply refuses the same objects.

func (h *helm) install(ctx context.Context, in inputs) error {
	spec, install := h.hr.GetInstall(), action.NewInstall(h.config)
	install.ReleaseName, install.Namespace = h.name, h.hr.GetReleaseNamespace()
	install.Timeout = spec.GetTimeout(h.hr.GetTimeout()).Duration
	install.WaitStrategy, install.WaitForJobs = helmclient.WaitStrategy(!spec.DisableWait), !spec.DisableWaitForJobs
	install.ServerSideApply, install.ForceConflicts, install.DisableOpenAPIValidation = true, true, true
	install.TakeOwnership = !spec.DisableTakeOwnership
	install.DisableHooks, install.SkipSchemaValidation = spec.DisableHooks, spec.DisableSchemaValidation
	install.Replace, install.SkipCRDs = spec.Replace, spec.CRDs == helmv2.Skip
	install.CreateNamespace = spec.CreateNamespace && h.hr.Spec.TargetNamespace != ""
	install.PostRenderer = h
	_, err := install.RunWithContext(ctx, in.chart, in.values)
	return err
}

func (h *helm) upgrade(ctx context.Context, in inputs) error {
	spec, upgrade := h.hr.GetUpgrade(), action.NewUpgrade(h.config)
	upgrade.Namespace, upgrade.MaxHistory = h.hr.GetReleaseNamespace(), h.hr.GetMaxHistory()
	upgrade.Timeout = spec.GetTimeout(h.hr.GetTimeout()).Duration
	upgrade.WaitStrategy, upgrade.WaitForJobs = helmclient.WaitStrategy(!spec.DisableWait), !spec.DisableWaitForJobs
	upgrade.ServerSideApply, upgrade.ForceConflicts, upgrade.DisableOpenAPIValidation = "true", true, true
	upgrade.TakeOwnership = !spec.DisableTakeOwnership
	upgrade.DisableHooks, upgrade.SkipSchemaValidation = spec.DisableHooks, spec.DisableSchemaValidation
	upgrade.ResetValues, upgrade.ReuseValues, upgrade.CleanupOnFail = !spec.PreserveValues, spec.PreserveValues, spec.CleanupOnFail
	upgrade.PostRenderer = h
	_, err := upgrade.RunWithContext(ctx, h.name, in.chart, in.values)
	return err
}

func (h *helm) uninstall() error {
	spec, uninstall := h.hr.GetUninstall(), action.NewUninstall(h.config)
	uninstall.Timeout = spec.GetTimeout(h.hr.GetTimeout()).Duration
	uninstall.WaitStrategy, uninstall.DeletionPropagation = helmclient.WaitStrategy(!spec.DisableWait), spec.GetDeletionPropagation()
	if !spec.DisableWait {
		uninstall.WaitStrategy = kube.LegacyStrategy // it polls, as Flux does, so no missed event can hold a deletion up
	}
	uninstall.DisableHooks, uninstall.KeepHistory = spec.DisableHooks, spec.KeepHistory
	if release, err := h.last(); release == nil {
		return err
	}
	_, err := uninstall.Run(h.name)
	return err
}

// Run is Helm's post-renderer. It applies the release's own, and labels each object with the HelmRelease that it comes from.
func (h *helm) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	patched, err := kustomized(rendered.Bytes(), h.hr.Spec.PostRenderers)
	if err != nil {
		return nil, err
	}
	objects, err := kio.FromBytes(patched)
	if err != nil {
		return nil, err
	}
	for _, object := range objects {
		labels, annotations := object.GetLabels(), object.GetAnnotations()
		if common := h.hr.Spec.CommonMetadata; common != nil {
			maps.Copy(labels, common.Labels)
			maps.Copy(annotations, common.Annotations)
		}
		labels[helmv2.GroupVersion.Group+"/name"] = h.hr.Name
		labels[helmv2.GroupVersion.Group+"/namespace"] = h.hr.Namespace
		if err := errors.Join(object.SetLabels(labels), object.SetAnnotations(annotations)); err != nil {
			return nil, fmt.Errorf("%s %s: %w", object.GetKind(), object.GetName(), err)
		}
	}
	text, err := kio.StringAll(objects)
	return bytes.NewBufferString(text), err
}
