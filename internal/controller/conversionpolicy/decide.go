package conversionpolicy

import (
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/util/validation/field"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/conversion"
	"github.com/chandler-io/chandler/internal/conversion/webhook"
)

// decision is what a policy calls for.
type decision struct {
	// reason and message are those of the Ready condition.
	reason, message string
	// valid is whether the rules of the spec compile.
	valid bool
	// connect is whether the CRD is to point at the webhook.
	connect bool
	// release is whether the finalizer of a deleted policy can be removed.
	release bool
}

// decide classifies a policy against its CRD, which is nil if there is none.
func decide(policy *chandlerv1.ConversionPolicy, crd *apiextensionsv1.CustomResourceDefinition, namespace string) decision {
	deleted := policy.DeletionTimestamp != nil
	if deleted && (crd == nil || !webhook.Needed(namespace, crd)) {
		return decision{release: true}
	}
	if crd == nil {
		return decision{reason: chandlerv1.ReasonCRDNotFound, message: "There is no CustomResourceDefinition of this name."}
	}
	_, errs := conversion.Compile(policy.Spec.Rules, conversion.VersionsOf(crd), field.NewPath("spec", "rules"))
	d := decision{valid: len(errs) == 0}
	foreign := webhook.Configured(crd) && !webhook.Serves(namespace, crd)
	if foreign {
		d.connect = d.valid && policy.Spec.TakeOver
	} else {
		// The last rules that compiled are better than no webhook, without which kube-apiserver prunes fields.
		d.connect = d.valid || policy.Status.Accepted != nil
	}
	switch {
	case deleted:
		d.reason = chandlerv1.ReasonInUse
		d.message = "The CRD has several versions, and without these rules its objects would lose fields. The policy keeps converting, " +
			"and goes when the CRD has one version, has another spec.conversion, or is deleted."
	case !d.valid:
		d.reason, d.message = chandlerv1.ReasonInvalidRules, errs.ToAggregate().Error()
		if len(crd.Spec.Versions) == 1 {
			d.message += "; the CRD has one version, so there is nothing to convert"
		} else if d.connect {
			d.message += "; the last rules that compiled stay in use where they still fit"
		}
	case !d.connect:
		d.reason = chandlerv1.ReasonForeignWebhook
		d.message = fmt.Sprintf("The CRD already converts through %s. Set spec.takeOver to replace that webhook.", describe(crd.Spec.Conversion.Webhook.ClientConfig))
	default:
		d.reason, d.message = chandlerv1.ReasonConverting, "The CRD converts by these rules."
	}
	return d
}

func describe(config *apiextensionsv1.WebhookClientConfig) string {
	if config.URL != nil {
		return *config.URL
	}
	return fmt.Sprintf("Service %s/%s", config.Service.Namespace, config.Service.Name)
}
