// Package demo fills a sandbox with tenants, applications, prices and made-up past usage.
package demo

import (
	"bytes"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/billing/victoria"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/manifest"
)

//go:embed objects.yaml
var objects []byte

// Seed creates what is missing of the demonstration. Its history begins with the month before the
// first call and ends at that call, so calling it again adds no usage.
func Seed(ctx context.Context, config *rest.Config, storeURL string) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	c, err := kube.NewClient(config)
	if err != nil {
		return err
	}
	s, err := victoria.New(victoria.Config{URL: storeURL})
	if err != nil {
		return err
	}
	docs, err := manifest.Read("the demonstration", bytes.NewReader(objects))
	if err != nil {
		return err
	}
	var firstCall time.Time
	for _, doc := range docs {
		object := &unstructured.Unstructured{}
		if err := object.UnmarshalJSON(doc.JSON); err != nil {
			return err
		}
		// A tenant's namespace appears a moment after the tenant.
		if err := retry(ctx, func() error { return ensure(ctx, c, object) }); err != nil {
			return fmt.Errorf("creating %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if firstCall.IsZero() {
			firstCall = object.GetCreationTimestamp().Time
		}
	}
	records := history(firstCall.UTC())
	if err := s.Push(ctx, records); err != nil {
		return fmt.Errorf("writing past usage: %w", err)
	}
	time.Sleep(victoria.Visible) // the usage store would cache an earlier query's empty answer, and hide the records for longer
	return retry(ctx, func() error {
		if held, err := s.Holds(ctx, records); held || err != nil {
			return err
		}
		return errors.New("the store does not return the past usage")
	})
}

func ensure(ctx context.Context, c client.Client, object *unstructured.Unstructured) error {
	err := c.Create(ctx, object)
	if apierrors.IsAlreadyExists(err) {
		return c.Get(ctx, client.ObjectKeyFromObject(object), object)
	}
	return err
}

// retry returns the last error of try if ctx ends before it succeeds.
func retry(ctx context.Context, try func() error) (last error) {
	_ = wait.PollUntilContextCancel(ctx, 500*time.Millisecond, true, func(context.Context) (bool, error) {
		last = try()
		return last == nil, nil
	})
	return last
}
