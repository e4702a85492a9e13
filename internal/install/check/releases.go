package check

import (
	"context"
	"maps"
	"slices"
	"strings"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	applicationv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
)

// refusal is a setting of Flux's that keeps a release from installing.
type refusal struct {
	cause, remedy string
}

// refusalOf reads a release's Ready condition, which works even where Flux's Deployment cannot be found.
// Flux gives the one reason AccessDenied for several causes, so only the message tells them apart.
func refusalOf(hr *helmv2.HelmRelease) (refusal, bool) {
	ready := meta.FindStatusCondition(hr.Status.Conditions, "Ready")
	if ready == nil || ready.Status != metav1.ConditionFalse {
		return refusal{}, false
	}
	denied := ready.Reason == "AccessDenied"
	switch {
	case denied && strings.Contains(ready.Message, "cross-namespace references"):
		return refusal{"refuses the cross-namespace references of", allowRefs}, true
	case denied && strings.Contains(ready.Message, "ExternalArtifact feature gate"):
		return refusal{"has its ExternalArtifact feature gate closed, and so refuses", "add ExternalArtifact=true to helm-controller's --feature-gates"}, true
	case denied:
		return refusal{"denies access to the source of", "change the setting of helm-controller that the message names"}, true
	case hr.Spec.ServiceAccountName == "" && wasImpersonated(ready.Message, hr.Namespace):
		return refusal{"has --default-service-account, and that account lacks the rights for", dropAccount}, true
	}
	return refusal{}, false
}

// wasImpersonated reports whether a message quotes RBAC's refusal of an account in the namespace, other than Flux's own.
func wasImpersonated(message, namespace string) bool {
	_, account, found := strings.Cut(message, `User "system:serviceaccount:`+namespace+":")
	return found && !strings.HasPrefix(account, `helm-controller"`)
}

// refusals gathers releases by what refuses them.
type refusals map[refusal]*refused

type refused struct {
	count int
	// example is the first release, and message what Flux says of it.
	example client.ObjectKey
	message string
}

func (r refusals) add(hr *helmv2.HelmRelease) {
	why, isRefused := refusalOf(hr)
	if !isRefused {
		return
	}
	if r[why] == nil {
		r[why] = &refused{example: client.ObjectKeyFromObject(hr), message: meta.FindStatusCondition(hr.Status.Conditions, "Ready").Message}
	}
	r[why].count++
}

func (r refusals) findings() (found Findings) {
	for _, why := range slices.SortedFunc(maps.Keys(r), func(a, b refusal) int { return strings.Compare(a.cause, b.cause) }) {
		found.add(Problem, why.remedy, "Flux %s %d release(s), such as %s: %.400s", why.cause, r[why].count, r[why].example, r[why].message)
	}
	return found
}

func (c Cluster) releases(ctx context.Context) (Findings, error) {
	all := refusals{}
	if _, err := kube.List(ctx, c.Client, &helmv2.HelmReleaseList{}, all.add, client.HasLabels{applicationv1.KindLabel}); err != nil {
		return nil, err
	}
	return all.findings(), nil
}
