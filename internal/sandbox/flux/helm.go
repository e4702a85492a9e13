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
	releasecommon "helm.sh/helm/v4/pkg/release/common"
	releasev1 "helm.sh/helm/v4/pkg/release/v1"
	"helm.sh/helm/v4/pkg/storage/driver"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/kustomize/kyaml/kio"

	"github.com/chandler-io/chandler/internal/helmclient"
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

// last returns the newest revision of the release, or nil if it is not installed.
func (h *helm) last() (*releasev1.Release, error) {
	stored, err := h.config.Releases.Last(h.name)
	if errors.Is(err, driver.ErrReleaseNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	release, ok := stored.(*releasev1.Release)
	if !ok {
		return nil, fmt.Errorf("release %s is stored as a %T", h.name, stored)
	}
	if release.Info.Status == releasecommon.StatusUninstalled {
		return nil, nil
	}
	return release, nil
}

// unlock fails a revision that a process which died left pending. Helm would refuse to go on from it.
func (h *helm) unlock(release *releasev1.Release) error {
	release.SetStatus(releasecommon.StatusFailed, "Release unlocked from stale state '"+release.Info.Status.String()+"'")
	return h.config.Releases.Update(release)
}

func waitStrategy(disabled bool) kube.WaitStrategy {
	if disabled {
		return kube.HookOnlyStrategy
	}
	return kube.StatusWatcherStrategy
}

// Both actions skip Helm's own OpenAPI validation: it is slow, and server-side apply refuses the same objects.

func (h *helm) install(ctx context.Context, in inputs) error {
	spec, install := h.hr.GetInstall(), action.NewInstall(h.config)
	install.ReleaseName, install.Namespace = h.name, h.hr.GetReleaseNamespace()
	install.Timeout = spec.GetTimeout(h.hr.GetTimeout()).Duration
	install.WaitStrategy, install.WaitForJobs = waitStrategy(spec.DisableWait), !spec.DisableWaitForJobs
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
	upgrade.WaitStrategy, upgrade.WaitForJobs = waitStrategy(spec.DisableWait), !spec.DisableWaitForJobs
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
	uninstall.WaitStrategy, uninstall.DeletionPropagation = waitStrategy(spec.DisableWait), spec.GetDeletionPropagation()
	uninstall.DisableHooks, uninstall.KeepHistory = spec.DisableHooks, spec.KeepHistory
	if release, err := h.last(); release == nil {
		return err
	}
	_, err := uninstall.Run(h.name)
	return err
}

// Run is Helm's post-renderer. It labels each object with the HelmRelease that it comes from.
func (h *helm) Run(rendered *bytes.Buffer) (*bytes.Buffer, error) {
	objects, err := kio.FromBytes(rendered.Bytes())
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
