package kube

import storagev1 "k8s.io/api/storage/v1"

// IsDefaultClass reports whether a storage class is marked as the default. Several may be.
func IsDefaultClass(class *storagev1.StorageClass) bool {
	return class.Annotations["storageclass.kubernetes.io/is-default-class"] == "true" ||
		class.Annotations["storageclass.beta.kubernetes.io/is-default-class"] == "true"
}
