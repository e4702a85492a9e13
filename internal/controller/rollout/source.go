package rollout

import (
	"context"
	"fmt"
	"time"

	"github.com/fluxcd/pkg/apis/meta"
	sourcev1 "github.com/fluxcd/source-controller/api/v1"
	apimeta "k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/log"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

// refreshTime is how long a rollout waits for Flux to read a source again. Then the first upgrade finds out.
const refreshTime = time.Minute

// refresh is a request that Flux read a definition's source again, so that it knows the version that the definition names.
type refresh struct {
	// definition is the UID and generation that it is for.
	definition string
	at         time.Time
	done       bool
}

// sourceStatus is what Flux's kinds of sources have in common.
type sourceStatus struct {
	Status struct {
		meta.ReconcileRequestStatus `json:",inline"`
		Artifact                    *meta.Artifact     `json:"artifact"`
		Conditions                  []metav1.Condition `json:"conditions"`
	} `json:"status"`
}

// refreshSource asks Flux to read a served definition's source again, once for each generation, and reports whether
// there is nothing more to wait for.
func (r *reconciler) refreshSource(ctx context.Context, def *cozyv1.ApplicationDefinition) bool {
	chart := def.Spec.Release.Chart
	if chart == nil || chart.SourceRef.Namespace == "" {
		return true // each namespace has a source of its own
	}
	if !r.published(chart.SourceRef) {
		return false
	}
	source := &unstructured.Unstructured{}
	source.SetGroupVersionKind(sourcev1.GroupVersion.WithKind(chart.SourceRef.Kind))
	source.SetNamespace(chart.SourceRef.Namespace)
	source.SetName(chart.SourceRef.Name)

	var err error
	asked := r.refreshes[def.Name]
	switch {
	case asked.definition != uidAndGeneration(def):
		asked = refresh{definition: uidAndGeneration(def), at: time.Now()}
		patch := fmt.Appendf(nil, `{"metadata":{"annotations":{%q:%q}}}`, meta.ReconcileRequestAnnotation, asked.at.Format(time.RFC3339Nano))
		err = r.client.Patch(ctx, source, client.RawPatch(types.MergePatchType, patch))
	case asked.done:
		return true
	default:
		err = r.live.Get(ctx, client.ObjectKeyFromObject(source), source)
	}
	if client.IgnoreNotFound(err) != nil {
		log.FromContext(ctx).Error(err, "Cannot have the chart's source read again; Flux reads it at its interval")
	}
	asked.done = err != nil || time.Since(asked.at) > refreshTime || refreshed(source, asked.at)
	r.refreshes[def.Name] = asked
	return asked.done
}

// refreshed reports whether Flux has read a source since a time. One with no artifact, as in an OCI registry, has
// nothing that could be out of date.
func refreshed(source *unstructured.Unstructured, since time.Time) bool {
	var s sourceStatus
	if runtime.DefaultUnstructuredConverter.FromUnstructured(source.Object, &s) != nil || s.Status.Artifact == nil {
		return true
	}
	// Another definition may have asked in the meantime.
	handled, err := time.Parse(time.RFC3339Nano, s.Status.LastHandledReconcileAt)
	return err == nil && !handled.Before(since) && apimeta.IsStatusConditionTrue(s.Status.Conditions, meta.ReadyCondition)
}
