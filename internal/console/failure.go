package console

import (
	"errors"
	"net/http"
	"net/url"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/klog/v2"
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

// fail answers with a page that says what went wrong.
func (v *visit) fail(err error) {
	if errors.Is(err, errSignedOut) || (apierrors.IsUnauthorized(err) && !v.proxied && !v.gate.UsesLink()) {
		v.client, v.scope = nil, nil
		if v.r.Method == http.MethodGet {
			_ = v.redirect(signInPath + "?" + url.Values{"next": {v.r.URL.Path}}.Encode())
			return
		}
		err = &refusal{http.StatusUnauthorized, "You are signed out", "Nothing was changed. Sign in again in another tab, then send this form again."}
	}
	shown, ok := errors.AsType[*refusal](err)
	if !ok {
		shown = v.explain(err)
	}
	if err := v.render(shown.Status, "failure", shown.Title, shown); err != nil {
		http.Error(v.w, shown.Title, shown.Status)
	}
}

func (v *visit) explain(err error) *refusal {
	switch status := statusOf(err); {
	case status == http.StatusUnauthorized:
		return &refusal{status, "The cluster does not accept your credentials", "They may have expired. Renew them and reload this page."}
	case status == http.StatusForbidden:
		return &refusal{status, "You are not allowed to do that", err.Error()}
	case status == http.StatusNotFound && v.name != "":
		return &refusal{status, v.name + " is not here", "It has been deleted, or it never existed."}
	case status < http.StatusInternalServerError:
		return &refusal{status, "The cluster refused this", err.Error()}
	default:
		if v.r.Context().Err() == nil {
			// The error itself stays out of the log: the cluster's messages can quote values.
			klog.InfoS("A request failed", "route", v.r.Pattern, "status", status)
		}
		if v.client == nil { // its text names the cluster's address, which is not for strangers
			return &refusal{status, "The cluster is not answering", "Try again in a moment."}
		}
		return &refusal{status, "Something went wrong", err.Error()}
	}
}
