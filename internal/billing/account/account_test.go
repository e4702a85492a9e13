package account

import (
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	corev1 "k8s.io/api/core/v1"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
)

func TestWhoseReleaseNamesTheCustomer(t *testing.T) {
	release := func(uid types.UID, created int64) *helmv2.HelmRelease {
		return &helmv2.HelmRelease{
			ObjectMeta: metav1.ObjectMeta{UID: uid, CreationTimestamp: metav1.Unix(created, 0)},
			Spec:       helmv2.HelmReleaseSpec{Values: &apiextensionsv1.JSON{Raw: []byte(`{"billing": {"name": "read"}}`)}},
		}
	}
	for name, c := range map[string]struct {
		release     *helmv2.HelmRelease
		terminating bool
		want        string
	}{
		"its own":                           {release("own", 90), false, "read"},
		"its own, as both go":               {release("own", 110), true, "read"},
		"one that was restored after it":    {release("other", 110), false, "read"},
		"none":                              {nil, true, "stored"},
		"the next tenant's, while it waits": {release("other", 200), true, "stored"},
	} {
		namespace := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: "tenant-a", CreationTimestamp: metav1.Unix(100, 0)}}
		if c.terminating {
			namespace.DeletionTimestamp = new(metav1.Unix(200, 0))
		}
		a := New(namespace)
		a.Spec.ReleaseUID, a.Spec.Customer.Name = "own", "stored"
		if err := Refresh(a, namespace, c.release); err != nil || a.Spec.Customer.Name != c.want || (a.Spec.Until != nil) != c.terminating {
			t.Errorf("%s: got %+v (%v), want %s", name, a.Spec, err, c.want)
		}
	}
}
