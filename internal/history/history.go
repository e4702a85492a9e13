// Package history keeps the last good forms of each definition, for "chandler rollout undo".
//
// A form is a ControllerRevision whose data is a cozyv1.AcceptedDefinition. It is owned by its definition, and so
// is deleted with it. Only those in Chandler's own namespace count: a tenant's chart can make ControllerRevisions too.
package history

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

const (
	// Limit is how many forms of a definition are kept.
	Limit = 5
	// DefinitionLabel holds the UID of a ControllerRevision's definition.
	DefinitionLabel = "chandler.io/definition-uid"
	// ranAnnotation holds chart versions, with spaces between them.
	ranAnnotation = "chandler.io/chart-versions"
	// ConditionSaved is on a definition, and false, from when a good form could not be saved until one is.
	ConditionSaved = "HistorySaved"
)

// Store holds the forms of all definitions.
type Store struct {
	// Reader must not be a cache, which would need a watch on every ControllerRevision of the cluster.
	Reader client.Reader
	Writer client.Writer
	// Namespace is Chandler's own.
	Namespace string
}

// Save stores a form of a definition, unless it is the newest already. ran holds the chart versions that a range in it
// has given to releases.
func (s Store) Save(ctx context.Context, def *cozyv1.ApplicationDefinition, form *cozyv1.AcceptedDefinition, ran []string) error {
	data, err := json.Marshal(form)
	if err != nil {
		return err
	}
	saved, err := s.List(ctx, def)
	if err != nil {
		return err
	}
	// Forms that differ in their annotations alone share a generation.
	revision := form.Generation
	if len(saved) > 0 {
		if newest, err := Decode(&saved[0]); err == nil && newest.Generation == form.Generation && maps.Equal(newest.Annotations, form.Annotations) {
			return nil
		}
		revision = max(revision, saved[0].Revision+1)
	}
	return client.IgnoreAlreadyExists(s.Writer.Create(ctx, &appsv1.ControllerRevision{
		ObjectMeta: metav1.ObjectMeta{
			Namespace: s.Namespace,
			// Unlike the definition's name, the plural is always short enough.
			Name:        fmt.Sprintf("%s-%.8s-%d", def.Spec.Application.Plural, def.UID, revision),
			Annotations: map[string]string{ranAnnotation: strings.Join(ran, " ")},
			Labels:      map[string]string{DefinitionLabel: string(def.UID)},
			OwnerReferences: []metav1.OwnerReference{{
				APIVersion: cozyv1.GroupVersion.String(), Kind: "ApplicationDefinition", Name: def.Name, UID: def.UID, Controller: new(true),
			}},
		},
		Revision: revision,
		Data:     runtime.RawExtension{Raw: data},
	}))
}

// List returns the saved forms of a definition, newest first.
func (s Store) List(ctx context.Context, def *cozyv1.ApplicationDefinition) ([]appsv1.ControllerRevision, error) {
	var list appsv1.ControllerRevisionList
	if err := s.Reader.List(ctx, &list, client.InNamespace(s.Namespace), client.MatchingLabels{DefinitionLabel: string(def.UID)}); err != nil {
		return nil, err
	}
	slices.SortFunc(list.Items, func(a, b appsv1.ControllerRevision) int { return cmp.Compare(b.Revision, a.Revision) })
	return list.Items, nil
}

// Prune deletes all but the newest Limit forms of a definition.
func (s Store) Prune(ctx context.Context, def *cozyv1.ApplicationDefinition) error {
	revisions, err := s.List(ctx, def)
	for i := Limit; i < len(revisions); i++ {
		err = errors.Join(err, client.IgnoreNotFound(s.Writer.Delete(ctx, &revisions[i])))
	}
	return err
}

// Ran returns the chart versions that releases had under a saved form, if it names a range.
func Ran(revision *appsv1.ControllerRevision) []string {
	return strings.Fields(revision.Annotations[ranAnnotation])
}

// Decode reads a saved form. It refuses one of which this build would lose or misread a part.
func Decode(revision *appsv1.ControllerRevision) (*cozyv1.AcceptedDefinition, error) {
	name := client.ObjectKeyFromObject(revision)
	var envelope struct {
		Format int32 `json:"format"`
	}
	if err := json.Unmarshal(revision.Data.Raw, &envelope); err != nil || envelope.Format < 1 {
		return nil, fmt.Errorf("ControllerRevision %s is damaged; delete it to pass it over", name)
	}
	if envelope.Format > cozyv1.AcceptedFormat {
		return nil, fmt.Errorf("ControllerRevision %s has format %d, and this chandler reads up to %d; use a newer chandler", name, envelope.Format, cozyv1.AcceptedFormat)
	}
	form, decoder := &cozyv1.AcceptedDefinition{}, json.NewDecoder(bytes.NewReader(revision.Data.Raw))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(form); err != nil {
		return nil, fmt.Errorf("ControllerRevision %s cannot be read; use a chandler as new as the cluster's: %w", name, err)
	}
	return form, nil
}
