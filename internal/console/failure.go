package console

import (
	"errors"
	"net/http"
	"net/url"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/console/form"
)

// refusal is an error in words for the user.
type refusal struct {
	Status      int
	Title, Text string
}

func (r *refusal) Error() string { return r.Title }

var (
	errNoPage    = &refusal{http.StatusNotFound, "There is no such page", "The address may be mistyped or out of date."}
	errSignedOut = errors.New("not signed in")
)

type failurePage struct {
	*refusal
	// Cause is the error itself, for those who run the platform.
	Cause string
}

// fail answers with a page that says what went wrong.
func (v *visit) fail(err error) {
	if errors.Is(err, errSignedOut) || (apierrors.IsUnauthorized(err) && !v.proxied && !v.gate.UsesLink()) {
		v.client, v.scope = nil, nil
		if v.r.Method == http.MethodGet {
			_ = v.redirect(signInPath + "?" + url.Values{"next": {v.r.URL.RequestURI()}}.Encode())
			return
		}
		err = &refusal{http.StatusUnauthorized, "You are signed out", "Nothing was changed. Sign in again in another tab, then send this form again."}
	}
	shown := v.failureOf(err)
	if v.submitted() && isOutage(shown.Status) {
		shown.Text = "There is no telling whether this was done. Look before you ask for it again."
	}
	if err := v.render(shown.Status, "failure", shown.Title, shown); err != nil {
		http.Error(v.w, shown.Title, shown.Status)
	}
}

func (v *visit) failureOf(err error) failurePage {
	if shown, ok := errors.AsType[*refusal](err); ok {
		return failurePage{refusal: new(*shown)}
	}
	shown := failurePage{refusal: v.explain(err)}
	if isOutage(shown.Status) && v.client != nil && v.client.IsProvider(v.ctx) {
		shown.Cause = err.Error()
	}
	return shown
}

// isOutage tells whether the same request may well succeed later.
func isOutage(status int) bool {
	return status >= http.StatusInternalServerError || status == http.StatusTooManyRequests
}

// explain puts an error of the cluster in a tenant's words. That of an outage names the platform's addresses, and is left out.
func (v *visit) explain(err error) *refusal {
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized:
		return &refusal{status, "The cluster does not accept your credentials", "They may have expired. Renew them and reload this page."}
	case status == http.StatusForbidden:
		return &refusal{status, "You are not allowed to do that", plainly(err)}
	case status == http.StatusNotFound && v.name != "":
		return &refusal{status, v.name + " is not here", "It has been deleted, or it never existed."}
	case !isOutage(status):
		return &refusal{status, "This was refused", plainly(err)}
	default:
		if v.r.Context().Err() == nil {
			// The error itself stays out of the log: the cluster's messages can quote values.
			klog.InfoS("A request failed", "route", v.r.Pattern, "status", status)
		}
		return &refusal{status, "The platform is not answering", "The fault is not yours. If it lasts, tell your provider."}
	}
}

var (
	// preamble matches the starts of the cluster's refusals, which name the object and the policy.
	preamble = regexp.MustCompile(`^(?:Operation cannot be fulfilled on )?\S+ "[^"]*"(?: is forbidden| is invalid)?: ` +
		`(?:ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request: )?`)
	subject   = regexp.MustCompile(`^[a-z]+\.\S+ "[^"]*" cannot `)
	lacksRole = regexp.MustCompile(`^User "[^"]*" cannot `)
)

// plainly returns the cause of a refusal as a sentence.
func plainly(err error) string {
	cause := subject.ReplaceAllString(preamble.ReplaceAllString(err.Error(), ""), "it cannot ")
	if lacksRole.MatchString(cause) {
		return "Your role does not allow it."
	}
	return form.Sentence(cause)
}
