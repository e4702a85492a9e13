package usage

import (
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
)

func TestReleaseOfMonitor(t *testing.T) {
	helm := map[string]string{"meta.helm.sh/release-name": "release-name"}
	flux := map[string]string{"helm.toolkit.fluxcd.io/name": "installer"}
	labelled := map[string]string{"helm.toolkit.fluxcd.io/name": "installer", cozyv1.ReleaseLabel: "label"}
	owner := []metav1.OwnerReference{{Kind: "HelmRelease", Name: "owner"}}
	controller := []metav1.OwnerReference{{Kind: "HelmRelease", Name: "controller", Controller: new(true)}}
	for want, monitor := range map[string]metav1.ObjectMeta{
		"":             {OwnerReferences: []metav1.OwnerReference{{Kind: "Deployment", Name: "other", Controller: new(true)}}},
		"owner":        {OwnerReferences: owner},
		"release-name": {OwnerReferences: owner, Annotations: helm},
		"installer":    {Annotations: helm, Labels: flux},
		"label":        {Annotations: helm, Labels: labelled},
		"controller":   {Annotations: helm, Labels: labelled, OwnerReferences: controller},
	} {
		if got := ReleaseOfMonitor(&monitor); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
