package check

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/sets"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/release"
)

const (
	// defaultWorkers is the default of helm-controller's --concurrent.
	defaultWorkers = 4
	// enoughWorkers is where the warning ends. No number is safe from a tenant who may order that many.
	enoughWorkers = 32

	// These feature gates came with helm-controller 1.5, and are off by default.
	cancelGate = "CancelHealthCheckOnNewRevision"
	helm3Gate  = "UseHelm3Defaults"
)

// waitingKind is a kind whose stuck applications each hold one of helm-controller's workers until their timeout.
type waitingKind struct {
	kind, why string
	// strategy is the definition's waitStrategy, if it sets one.
	strategy helmv2.WaitStrategyName
	// onlyHooks is set if Flux waits for nothing else. No setting cancels that wait.
	onlyHooks bool
}

func waitingKinds(defs []cozyv1.ApplicationDefinition, hooked sets.Set[string]) (kinds []waitingKind) {
	for i := range defs {
		def := defs[i].Served()
		if def == nil {
			continue
		}
		kind := def.Spec.Application.Kind
		if settings, _ := definition.Resolve(def, definition.Platform{}); settings.FluxWaits {
			kinds = append(kinds, waitingKind{kind: kind, why: whyFluxWaits(def), strategy: helmv2.WaitStrategyName(def.Spec.Release.WaitStrategy)})
		} else if hooked.Has(kind) {
			kinds = append(kinds, waitingKind{kind: kind, why: "the hooks of its chart", onlyHooks: true})
		}
	}
	return kinds
}

func whyFluxWaits(def *cozyv1.ApplicationDefinition) string {
	switch {
	case def.Status.FluxWaits != "":
		return strings.TrimSuffix(def.Status.FluxWaits, ".")
	case len(def.Spec.Release.HealthCheckExprs) > 0:
		return "its definition sets healthCheckExprs"
	case def.Spec.Release.WaitStrategy != "":
		return "its definition sets waitStrategy"
	}
	return "its definition has " + cozyv1.DisableWaitAnnotation + "=false"
}

// waiting finds where one tenant's stuck application can hold up another's, or its own mend.
func (c Cluster) waiting(ctx context.Context) (found Findings, _ error) {
	var defs cozyv1.ApplicationDefinitionList
	if err := c.Client.List(ctx, &defs); err != nil {
		return nil, err
	}
	var deployments appsv1.DeploymentList
	if err := c.Client.List(ctx, &deployments, client.MatchingLabels{componentLabel: "helm-controller"}); err != nil {
		return nil, err
	}
	hooked, err := c.kindsWithHooks(ctx)
	if err != nil {
		return nil, err
	}
	kinds := waitingKinds(defs.Items, hooked)
	for i := range deployments.Items {
		found = append(found, judgeWaiting(&deployments.Items[i], kinds)...)
	}
	return found, nil
}

// kindsWithHooks returns the kinds of which the controller has seen a release with hooks.
func (c Cluster) kindsWithHooks(ctx context.Context) (sets.Set[string], error) {
	kinds, releases := sets.New[string](), &metav1.PartialObjectMetadataList{}
	releases.SetGroupVersionKind(helmv2.GroupVersion.WithKind(helmv2.HelmReleaseKind + "List"))
	_, err := kube.List(ctx, c.Client, releases, func(hr *metav1.PartialObjectMetadata) {
		if id, isApplication := release.Identify(hr); isApplication && release.ReadHealth(hr).RunsHooks {
			kinds.Insert(id.Kind)
		}
	})
	return kinds, err
}

func judgeWaiting(deployment *appsv1.Deployment, kinds []waitingKind) (found Findings) {
	if len(kinds) == 0 {
		return nil
	}
	where, gates := client.ObjectKeyFromObject(deployment), featureGates(deployment)
	var names, explained, cancellable, legacy []string
	for _, k := range kinds {
		names, explained = append(names, k.kind), append(explained, fmt.Sprintf("%s (%s)", k.kind, k.why))
		if k.onlyHooks {
			continue
		}
		cancellable = append(cancellable, k.kind)
		if k.strategy == helmv2.WaitStrategyLegacy || (k.strategy == "" && gates[helm3Gate]) {
			legacy = append(legacy, k.kind)
		}
	}
	if workers, known := workersOf(deployment); known && workers < enoughWorkers {
		found.add(Warning, fmt.Sprintf("give helm-controller --concurrent=%d or more, and limit how many of these a tenant may order", enoughWorkers),
			"Flux's %s has %d worker(s), so that many stuck applications hold up every tenant; Flux waits for %s", where, workers, strings.Join(explained, ", "))
	}
	if !gates[cancelGate] && len(cancellable) > 0 {
		found.add(Warning, "add "+cancelGate+"=true to helm-controller's --feature-gates, which takes Flux 2.8 or later; it does not end the wait for a hook",
			"Flux's %s has the feature gate %s off, so the mend of a stuck %s waits for Helm's timeout", where, cancelGate, strings.Join(cancellable, " or "))
	}
	if len(legacy) > 0 {
		found.add(Warning, "set release.waitStrategy to poller in the definition",
			"Flux's %s cannot cancel the legacy wait strategy, so the mend of a stuck %s waits for Helm's timeout", where, strings.Join(legacy, " or "))
	}
	return found.or("Flux's %s is set up for the kinds that it waits for: %s", where, strings.Join(names, ", "))
}

// workersOf returns helm-controller's number of workers, unless that is no plain number, such as $(WORKERS).
func workersOf(deployment *appsv1.Deployment) (workers int, known bool) {
	values := flagValues(deployment, "--concurrent")
	if len(values) == 0 {
		return defaultWorkers, true
	}
	workers, err := strconv.Atoi(values[len(values)-1])
	return max(1, workers), err == nil
}

func featureGates(deployment *appsv1.Deployment) map[string]bool {
	gates := map[string]bool{}
	for pair := range strings.SplitSeq(strings.Join(flagValues(deployment, "--feature-gates"), ","), ",") {
		name, value, _ := strings.Cut(pair, "=")
		gates[strings.TrimSpace(name)], _ = strconv.ParseBool(strings.TrimSpace(value)) // Flux does not start with a bad value
	}
	return gates
}

// flagValues returns each value that a flag is given, after an equals sign or as the next argument.
func flagValues(deployment *appsv1.Deployment, flag string) (values []string) {
	for _, container := range deployment.Spec.Template.Spec.Containers {
		args := slices.Concat(container.Command, container.Args)
		for i, arg := range args {
			if value, ok := strings.CutPrefix(arg, flag+"="); ok {
				values = append(values, value)
			} else if arg == flag && i+1 < len(args) {
				values = append(values, args[i+1])
			}
		}
	}
	return values
}
