package helmrecord

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

// Maker returns the Helm release that has made an object. It is empty if none has.
func Maker(object metav1.Object) types.NamespacedName {
	annotations := object.GetAnnotations()
	return types.NamespacedName{Namespace: annotations[NamespaceAnnotation], Name: annotations[NameAnnotation]}
}
