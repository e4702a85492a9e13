package storage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"regexp"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
)

// readError passes on what kube-apiserver says about revisions and load. Any other failure is no fault of
// the client's, and must not read as a verdict on its rights or its object.
func readError(err error) error {
	if status, ok := errors.AsType[*apierrors.StatusError](err); ok {
		switch status.ErrStatus.Code {
		case http.StatusGone, http.StatusTooManyRequests, http.StatusGatewayTimeout:
			return status
		}
	}
	return unavailable(err)
}

// unavailable carries no Retry-After: a write may have happened, so client-go must not repeat it blindly.
func unavailable(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return apierrors.NewTimeoutError("the cluster did not answer about HelmReleases in time", 0)
	}
	return apierrors.NewServiceUnavailable("the cluster's HelmReleases cannot be reached: " + err.Error())
}

// writeError restates kube-apiserver's refusal of a release as a refusal of its application.
func (b *Backend) writeError(err error, name string) error {
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		return unavailable(err)
	}
	refusal := fmt.Errorf("its HelmRelease was refused: %w", err)
	switch answer := status.ErrStatus; {
	case answer.Code == http.StatusUnprocessableEntity:
		return apierrors.NewInvalid(b.groupKind(), name, invalidFields(answer))
	case isTooLarge(answer):
		return apierrors.NewRequestEntityTooLargeError(fmt.Sprintf("%s %q: %v", b.groupResource(), name, refusal))
	case answer.Code == http.StatusNotFound && answer.Details != nil && answer.Details.Kind == "namespaces",
		answer.Code == http.StatusTooManyRequests:
		return status
	case answer.Code == http.StatusForbidden || answer.Code == http.StatusBadRequest || isDenial(err):
		forbidden := apierrors.NewForbidden(b.groupResource(), name, cmp.Or(applicationQuotaError(answer), refusal))
		if answer.Details != nil {
			forbidden.ErrStatus.Details.Causes = answer.Details.Causes // such as NamespaceTerminating, which controllers act on
		}
		return forbidden
	}
	return unavailable(err)
}

// These match kube-apiserver's refusals under a quota of HelmReleases, which to a tenant is one of applications.
var (
	quotaFull      = regexp.MustCompile(`exceeded quota: (\S+), requested: count/helmreleases\S+, used: \S+=(\S+), limited: \S+=(\S+)$`)
	quotaUncounted = regexp.MustCompile(`status unknown for quota: (\S+), resources: count/helmreleases`)
)

// applicationQuotaError restates a refusal under the quota of applications, and returns nil for any other.
func applicationQuotaError(refusal metav1.Status) error {
	if found := quotaFull.FindStringSubmatch(refusal.Message); found != nil {
		quota, used, limit := found[1], found[2], found[3]
		return fmt.Errorf("exceeded quota %q: applications: the limit is %s, and this namespace has %s. "+
			"Delete one, or ask your provider to raise the quota", quota, limit, used)
	}
	if found := quotaUncounted.FindStringSubmatch(refusal.Message); found != nil {
		return fmt.Errorf("quota %q has not counted this namespace's applications yet. Try again in a moment", found[1])
	}
	return nil
}

// isTooLarge recognises the three limits on the way to etcd: kube-apiserver's on a request, its etcd client's
// on a message, and etcd's own. The last two come as status 500.
func isTooLarge(refusal metav1.Status) bool {
	return refusal.Code == http.StatusRequestEntityTooLarge ||
		strings.Contains(refusal.Message, "message larger than max") || strings.Contains(refusal.Message, "request is too large")
}

// isDenial recognises the verdict of an admission webhook or policy, which may come with any status code.
func isDenial(err error) bool {
	return strings.Contains(err.Error(), "denied the request") || strings.Contains(err.Error(), "denied request")
}

func invalidFields(answer metav1.Status) field.ErrorList {
	if answer.Details != nil {
		for _, cause := range answer.Details.Causes {
			if cause.Field == "metadata.annotations" && cause.Type == metav1.CauseTypeTooLong {
				return field.ErrorList{field.Forbidden(field.NewPath("metadata"),
					"annotations, labels and managedFields together may not take more than 256 KiB, compressed")}
			}
		}
	}
	return field.ErrorList{field.Forbidden(field.NewPath("spec"), "its HelmRelease was refused: "+answer.Message)}
}

// existsError says who has the name of the release that a new application needs.
func (b *Backend) existsError(ctx context.Context, scope mirror.Scope, name string) error {
	exists := apierrors.NewAlreadyExists(b.groupResource(), name)
	holder, err := b.mirror.Live(ctx, scope, "")
	if err != nil || b.owns(holder) {
		return exists
	}
	owner := "is not an application"
	if id, ok := release.Identify(holder.Release); ok {
		owner = fmt.Sprintf("belongs to %s %q", id.Kind, id.Name)
	}
	exists.ErrStatus.Message = fmt.Sprintf("%s %q cannot be created: HelmRelease %q already exists and %s", b.groupResource(), name, scope.Name, owner)
	return exists
}
