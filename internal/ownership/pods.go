package ownership

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// SimulatedNodeAnnotation is on a node that KWOK simulates.
const SimulatedNodeAnnotation = "kwok.x-k8s.io/node"

// ErrSimulated means that a pod exists only in the API.
var ErrSimulated = errors.New("no container runs: the nodes are simulated, and \"chandler sandbox --containers\" runs real ones")

// UnknownTypeError means that none of an application's monitors has the type that was asked for.
type UnknownTypeError struct {
	Type  string
	Known []string
}

func (e *UnknownTypeError) Error() string {
	return fmt.Sprintf("it has no workloads of type %q; its types are %q", e.Type, e.Known)
}

// OwnsPod is Owns, but a pod that has a controller goes by that alone. Its marks came from a template, where many
// charts let their users put any annotation.
func (o *Checker) OwnsPod(ctx context.Context, pod *corev1.Pod) (bool, error) {
	if controller := metav1.GetControllerOf(pod); controller != nil {
		return o.Owns(ctx, &metav1.ObjectMeta{Namespace: pod.Namespace, OwnerReferences: []metav1.OwnerReference{*controller}})
	}
	return o.Owns(ctx, pod)
}

// Pods returns an application's own pods, by name. A workload type, such as primary, narrows them to those that its
// monitors of that type select. live must not be a cache.
func Pods(ctx context.Context, live client.Reader, hr *helmv2.HelmRelease, workloadType string) ([]corev1.Pod, error) {
	selectors := []labels.Selector{labels.Everything()}
	if workloadType != "" {
		var err error
		if selectors, err = selectorsOf(ctx, live, hr, workloadType); err != nil {
			return nil, err
		}
	} else {
		live = newListingReader(live)
	}
	var own []corev1.Pod
	checker := NewChecker(live, hr)
	checker.maxLookups = maxPodOwnerLookups
	for _, selector := range selectors {
		var list corev1.PodList
		if err := live.List(ctx, &list, client.InNamespace(hr.Namespace), client.MatchingLabelsSelector{Selector: selector}); err != nil {
			return nil, fmt.Errorf("listing pods: %w", err)
		}
		for _, pod := range list.Items {
			owned, err := checker.OwnsPod(ctx, &pod)
			if err != nil {
				return nil, err
			}
			if owned {
				own = append(own, pod)
			}
		}
	}
	slices.SortFunc(own, func(a, b corev1.Pod) int { return cmp.Compare(a.Name, b.Name) })
	return slices.CompactFunc(own, func(a, b corev1.Pod) bool { return a.Name == b.Name }), nil
}

func selectorsOf(ctx context.Context, live client.Reader, hr *helmv2.HelmRelease, workloadType string) ([]labels.Selector, error) {
	var monitors cozyv1.WorkloadMonitorList
	if err := live.List(ctx, &monitors, client.InNamespace(hr.Namespace)); err != nil {
		return nil, fmt.Errorf("listing monitors: %w", err)
	}
	var selectors []labels.Selector
	var known []string
	for _, monitor := range monitors.Items {
		if usage.ReleaseOfMonitor(&monitor) != hr.Name {
			continue
		}
		known = append(known, monitor.Spec.Type)
		if monitor.Spec.Type == workloadType {
			selectors = append(selectors, labels.SelectorFromSet(monitor.Spec.Selector))
		}
	}
	if len(selectors) == 0 {
		slices.Sort(known)
		return nil, &UnknownTypeError{Type: workloadType, Known: slices.Compact(known)}
	}
	return selectors, nil
}

// CheckReal returns ErrSimulated for a pod on a simulated node.
func CheckReal(ctx context.Context, live client.Reader, pod *corev1.Pod) error {
	if pod.Spec.NodeName == "" {
		return nil
	}
	node := &metav1.PartialObjectMetadata{TypeMeta: metav1.TypeMeta{APIVersion: "v1", Kind: "Node"}}
	if err := live.Get(ctx, client.ObjectKey{Name: pod.Spec.NodeName}, node); err != nil {
		return client.IgnoreNotFound(err)
	}
	if node.Annotations[SimulatedNodeAnnotation] != "" {
		return ErrSimulated
	}
	return nil
}
