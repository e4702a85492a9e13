package migrate

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apiserver/pkg/endpoints/discovery"
	"k8s.io/client-go/util/retry"
	"sigs.k8s.io/controller-runtime/pkg/client"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
)

const (
	// checkpointAnnotation on a CRD says how far a migration has come. Nothing else can: the API does not tell
	// which version an object is stored in.
	checkpointAnnotation = "chandler.io/migration"
	checkpointFormat     = 1
)

type checkpoint struct {
	Format int `json:"format"`
	// UID and Generation are the CRD's. After a change to it, the migration starts again.
	UID        types.UID `json:"uid"`
	Generation int64     `json:"generation"`
	// After is the last object written, as namespace/name.
	After string `json:"after"`
}

func (m *migration) migrateCRD(ctx context.Context) error {
	stored := m.kind.CRD.Status.StoredVersions
	if err := m.awaitStorageVersion(ctx); err != nil {
		return err
	}
	converter, err := m.policyConverter(ctx)
	if err != nil {
		return err
	}
	// Field owners are moved first, since Kubernetes' migrator trims storedVersions as soon as it is done.
	if err := m.moveOwners(ctx, m.newOwners(stored, converter)); err != nil {
		return err
	}
	if slices.Equal(stored, []string{m.storage}) {
		m.say("every object is stored in %s", m.storage)
	} else if err := m.rewriteCRD(ctx); err != nil {
		return err
	}
	if m.DryRun {
		m.say("%s: storedVersions would go from %v to [%s]", m.Resource, stored, m.storage)
		return nil
	}
	return m.trimCRD(ctx)
}

// awaitStorageVersion waits until kube-apiserver uses the CRD's new storage version. Until then a
// write keeps the old version.
func (m *migration) awaitStorageVersion(ctx context.Context) error {
	want := discovery.StorageVersionHash(m.resource.Group, m.storage, m.kind.CRD.Spec.Names.Kind)
	err := wait.PollUntilContextTimeout(ctx, 200*time.Millisecond, time.Minute, true, func(context.Context) (bool, error) {
		served, err := m.Discovery.ServerResourcesForGroupVersion(m.resource.GroupVersion().String())
		return err == nil && slices.ContainsFunc(served.APIResources, func(r metav1.APIResource) bool {
			return r.Name == m.resource.Resource && (r.StorageVersionHash == want || r.StorageVersionHash == "")
		}), client.IgnoreNotFound(err)
	})
	if err != nil {
		return fmt.Errorf("waiting for the API server to store %s in %s: %w", m.Resource, m.storage, err)
	}
	return nil
}

// policyConverter returns the rules of the CRD's policy, or nil if there is none to be read. It fails if the CRD
// has no webhook but may be meant to: Kubernetes would prune each object that is rewritten.
func (m *migration) policyConverter(ctx context.Context) (*conversion.Converter, error) {
	prunes := !webhook.Configured(m.kind.CRD) && len(m.kind.CRD.Spec.Versions) > 1
	var policy chandlerv1.ConversionPolicy
	switch err := m.Client.Get(ctx, client.ObjectKey{Name: m.Resource}, &policy); {
	case apierrors.IsNotFound(err) || meta.IsNoMatchError(err) || (apierrors.IsForbidden(err) && !prunes):
		return nil, nil
	case err != nil:
		return nil, fmt.Errorf("finding out whether %s has a ConversionPolicy: %w", m.Resource, err)
	case prunes && policy.DeletionTimestamp == nil:
		return nil, fmt.Errorf("refusing to migrate: ConversionPolicy %s is not in effect, so rewriting would drop the fields that %s lacks: %s\n"+
			"Wait until the policy is Ready, or delete it to let Kubernetes prune", policy.Name, m.storage, whyNotInEffect(&policy))
	case policy.Status.Accepted == nil || !webhook.Configured(m.kind.CRD):
		return nil, nil
	}
	return webhook.InEffect(&policy, m.kind.CRD)
}

func whyNotInEffect(policy *chandlerv1.ConversionPolicy) string {
	ready := meta.FindStatusCondition(policy.Status.Conditions, chandlerv1.ConditionReady)
	if ready == nil || ready.Status == metav1.ConditionTrue || ready.ObservedGeneration != policy.Generation {
		return "the controller has not connected the CRD; is it running?"
	}
	return ready.Reason + ": " + ready.Message
}

func (m *migration) rewriteCRD(ctx context.Context) error {
	crd := m.kind.CRD
	var from checkpoint
	resuming := json.Unmarshal([]byte(crd.Annotations[checkpointAnnotation]), &from) == nil &&
		from.Format == checkpointFormat && from.UID == crd.UID && from.Generation == crd.Generation
	p := pass{what: "objects " + m.verb("rewritten in "+m.storage), write: m.touch}
	err := m.Each(ctx, m.kind, func(obj *unstructured.Unstructured) error {
		if key := client.ObjectKeyFromObject(obj); !resuming || key.String() > from.After {
			p.keys = append(p.keys, key)
		}
		return nil
	})
	if err != nil {
		return err
	}
	if resuming {
		m.say("going on after %s", from.After)
	} else if !m.Direct && !m.DryRun {
		if done, err := m.delegate(ctx, len(p.keys)); done || err != nil {
			return err
		}
	}
	if !m.DryRun {
		p.reached = func(ctx context.Context, key client.ObjectKey) error {
			return m.saveCheckpoint(ctx, &checkpoint{checkpointFormat, crd.UID, crd.Generation, key.String()})
		}
	}
	return m.run(ctx, p)
}

// saveCheckpoint records a checkpoint, or removes it if c is nil.
func (m *migration) saveCheckpoint(ctx context.Context, c *checkpoint) error {
	var value any
	if c != nil {
		text, err := json.Marshal(c)
		if err != nil {
			return err
		}
		value = string(text)
	}
	patch, err := json.Marshal(map[string]any{"metadata": map[string]any{"annotations": map[string]any{checkpointAnnotation: value}}})
	if err != nil {
		return err
	}
	return m.Client.Patch(ctx, m.kind.CRD.DeepCopy(), client.RawPatch(types.MergePatchType, patch), client.FieldOwner(fieldManager))
}

func (m *migration) trimCRD(ctx context.Context) error {
	return retry.RetryOnConflict(backoff, func() error {
		crd, err := m.CRD(ctx, m.Resource)
		if err != nil {
			return err
		}
		if crd.UID != m.kind.CRD.UID || crd.Generation != m.kind.CRD.Generation {
			return errChanged
		}
		if only := []string{m.storage}; !slices.Equal(crd.Status.StoredVersions, only) {
			crd.Status.StoredVersions = only
			if err := m.Client.Status().Update(ctx, crd, client.FieldOwner(fieldManager)); err != nil {
				return err
			}
		}
		m.sayStored(crd.Status.StoredVersions)
		if _, saved := crd.Annotations[checkpointAnnotation]; saved {
			return m.saveCheckpoint(ctx, nil)
		}
		return nil
	})
}
