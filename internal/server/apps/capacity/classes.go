package capacity

import (
	"cmp"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	storagev1 "k8s.io/api/storage/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/definition/reserves"
	"github.com/chandler-io/chandler/internal/kube"
)

// classes are the cluster's storage classes.
type classes struct {
	// names is sorted.
	names []string
	// defaultName is empty if no class is the default.
	defaultName string
}

func newClasses(all []*storagev1.StorageClass) classes {
	// Of several defaults, Kubernetes takes the newest, and then the first by name.
	newestFirst := slices.SortedFunc(slices.Values(all), func(a, b *storagev1.StorageClass) int {
		return cmp.Or(b.CreationTimestamp.Compare(a.CreationTimestamp.Time), strings.Compare(a.Name, b.Name))
	})
	var c classes
	for _, class := range newestFirst {
		c.names = append(c.names, class.Name)
		if c.defaultName == "" && kube.IsDefaultClass(class) {
			c.defaultName = class.Name
		}
	}
	slices.Sort(c.names)
	return c
}

// resolve returns the class that a claim gets if it asks for this one.
func (c classes) resolve(name string) string { return cmp.Or(name, c.defaultName) }

// missing reports each class that does not exist, if storage of it is added. A claim that names no class can be
// bound without a default one, so it is never reported.
func (c classes) missing(reservations []reserves.Reservation, added usage) field.ErrorList {
	var errs field.ErrorList
	for _, r := range reservations {
		_, adds := added[classKey(r.StorageClass, corev1.ResourceRequestsStorage)]
		if !adds || slices.Contains(c.names, r.StorageClass) {
			continue
		}
		err := field.Invalid(field.NewPath("spec", r.StorageClassField...), r.StorageClass, "there is no such storage class; "+c.offer())
		if !slices.ContainsFunc(errs, func(e *field.Error) bool { return e.Error() == err.Error() }) {
			errs = append(errs, err)
		}
	}
	return errs
}

func (c classes) offer() string {
	if len(c.names) == 0 {
		return "the cluster has none, so ask your provider for one"
	}
	names := slices.Clone(c.names)
	if i := slices.Index(names, c.defaultName); i >= 0 {
		names[i] += " (the default)"
	}
	return "choose from: " + strings.Join(names, ", ")
}

// withoutDefault is for volumes that were ordered earlier, when another class may have been the default. A quota's own
// count has them under their real class.
func (c classes) withoutDefault() classes {
	c.defaultName = ""
	return c
}
