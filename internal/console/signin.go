package console

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chandler-io/chandler/internal/console/auth"
	"github.com/chandler-io/chandler/internal/console/user"
)

const signInPath = "/signin"

var (
	// ownPage matches the only places that a sign-in may lead to.
	ownPage    = regexp.MustCompile(`^/(platform|tenants|t(/[a-z0-9][-.a-z0-9]*)+)(\?[-+%&=.\w]*)?$`)
	tokenShape = regexp.MustCompile(`^[!-~]+$`)
)

type signInPage struct {
	UsesLink      bool
	Next, Problem string
}

func (v *visit) renderSignIn(status int, problem string) error {
	return v.render(status, "signin", "Sign in", signInPage{UsesLink: v.gate.UsesLink(), Next: ownPage.FindString(v.r.FormValue("next")), Problem: problem})
}

func (v *visit) showSignIn() error {
	secret := v.r.URL.Query().Get(auth.LinkParameter)
	switch {
	case !v.gate.UsesLink():
		return v.renderSignIn(http.StatusOK, "")
	case secret == "":
		return v.renderSignIn(http.StatusUnauthorized, "")
	case !v.gate.Opens(secret):
		return v.renderSignIn(http.StatusUnauthorized, "This link is not the current one.")
	}
	v.gate.SignIn(v.w, v.r, "")
	return v.redirect("/")
}

func (v *visit) readSmallForm() error {
	control := http.NewResponseController(v.w)
	if err := control.SetReadDeadline(time.Now().Add(signInReadTimeout)); err != nil {
		return err
	}
	if err := v.readForm(maxSmallForm); err != nil {
		return err
	}
	return control.SetReadDeadline(time.Time{}) // passing it would cancel the request
}

func (v *visit) signIn() error {
	if v.gate.UsesLink() {
		return v.renderSignIn(http.StatusUnauthorized, "")
	}
	if err := v.readSmallForm(); err != nil {
		return err
	}
	token := strings.TrimPrefix(strings.TrimSpace(v.r.PostForm.Get("token")), "Bearer ")
	if len(token) > auth.MaxToken || !tokenShape.MatchString(token) {
		return v.renderSignIn(http.StatusUnauthorized, "A token is one word of at most 8 KiB. Check that you copied all of it and nothing else.")
	}
	if _, err := user.Connect(v.ctx, user.WithToken(v.config, token)); apierrors.IsUnauthorized(err) {
		return v.renderSignIn(http.StatusUnauthorized, "The cluster does not accept this token. It may have expired.")
	} else if err != nil {
		return err
	}
	v.gate.SignIn(v.w, v.r, token)
	if next := v.r.PostForm.Get("next"); ownPage.MatchString(next) {
		return v.redirect(next)
	}
	return v.redirect("/")
}

func (v *visit) signOut() error {
	if err := v.readSmallForm(); err != nil {
		return err
	}
	v.gate.SignOut(v.w, v.r)
	return v.redirect(signInPath)
}
