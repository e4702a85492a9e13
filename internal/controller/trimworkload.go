package controller

import (
	"encoding/json"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/lru"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/controller/leftovers"
)

// resourceLists has the lists that cached Workloads share. Pods come in few sizes, and a map is larger than all else that is kept of one.
var resourceLists = lru.New(1000)

// trimWorkload keeps what a Workload holds, and for one that could be left over, what its source is.
func trimWorkload(obj any) (any, error) {
	w, ok := obj.(*cozyv1.Workload)
	if !ok {
		return obj, nil
	}
	trimmed := &cozyv1.Workload{ObjectMeta: metav1.ObjectMeta{Namespace: w.Namespace, Name: w.Name, ResourceVersion: w.ResourceVersion}}
	if w.DeletionTimestamp == nil {
		trimmed.Status.Resources = shared(w.Status.Resources)
	}
	leftovers.Keep(trimmed, w)
	return trimmed, nil
}

func shared(list corev1.ResourceList) corev1.ResourceList {
	key, _ := json.Marshal(list) // quantities always encode
	if known, found := resourceLists.Get(string(key)); found {
		return known.(corev1.ResourceList)
	}
	resourceLists.Add(string(key), list)
	return list
}
