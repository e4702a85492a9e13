package kube

import (
	"context"

	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

const defaultPageSize = 500

// List reads one snapshot of a resource a page at a time, and returns the snapshot's resourceVersion.
//
// empty is a list of the wanted type, and stays empty. visit gets each item as a T, and may keep it without
// keeping the page in memory. A client.Limit among the options sets the size of a page. After an error,
// visit has seen only a part of the snapshot.
func List[T client.Object](ctx context.Context, c client.Reader, empty client.ObjectList, visit func(T), opts ...client.ListOption) (string, error) {
	options := (&client.ListOptions{Limit: defaultPageSize}).ApplyOptions(opts)
	for {
		page := empty.DeepCopyObject().(client.ObjectList)
		if err := c.List(ctx, page, options); err != nil {
			return "", err
		}
		err := meta.EachListItemWithAlloc(page, func(item runtime.Object) error {
			visit(item.(T))
			return nil
		})
		if err != nil {
			return "", err
		}
		if page.GetContinue() == "" {
			return page.GetResourceVersion(), nil
		}
		options.Continue = page.GetContinue()
		if options.Raw != nil { // the token holds the snapshot's version, which may not be given twice
			options.Raw.ResourceVersion, options.Raw.ResourceVersionMatch = "", ""
		}
	}
}
