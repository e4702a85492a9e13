package job

import (
	"context"
	"encoding/json"

	"gomodules.xyz/jsonpatch/v2"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// WriteStatus replaces the status of obj, but not that of a later object of its name. Users may edit the metadata
// meanwhile, so it names no resourceVersion.
func WriteStatus(ctx context.Context, c client.Client, obj client.Object, status any) error {
	patch, err := json.Marshal([]jsonpatch.Operation{
		{Operation: "test", Path: "/metadata/uid", Value: obj.GetUID()},
		{Operation: "add", Path: "/status", Value: status},
	})
	if err != nil {
		return err
	}
	return c.Status().Patch(ctx, obj.DeepCopyObject().(client.Object), client.RawPatch(types.JSONPatchType, patch))
}
