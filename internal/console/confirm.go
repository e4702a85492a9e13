package console

import (
	"net/http"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"

	"github.com/chandler-io/chandler/internal/console/directory"
)

// confirmation is a page that asks before it changes one object.
type confirmation struct {
	// Kind gives the icon, and may be nil.
	Kind                      *directory.Kind
	Question, Subject, Effect string
	// Goes and Stays are for a deletion.
	Goes, Stays []string
	Warnings    []string
	// Refusal says why the change would not be made. The page then offers none.
	Refusal string
	// Name, if set, must be typed.
	Name   string
	Button string
	// Back is where Cancel leads, and Next where success does.
	Back, Next string
	// UID is that of the object. Seen, if set, stands for what else the user must have seen as it is now.
	UID  types.UID
	Seen string

	Action, Typed, Problem string
}

func (c *confirmation) nothingDone() string {
	if c.Name != "" {
		return "Nothing was deleted."
	}
	return "This request has done nothing."
}

// rehearsed takes the outcome of a dry run. It returns an error only for one that says nothing about the change.
func (c *confirmation) rehearsed(v *visit, err error) error {
	c.Warnings = v.client.TakeWarnings()
	if err == nil || isOutage(statusOf(err)) || apierrors.IsUnauthorized(err) || apierrors.IsNotFound(err) {
		return err
	}
	c.Refusal = plainly(err)
	return nil
}

// confirm asks for a GET. For a POST it makes the change, if the object is still the one that the user was asked about.
func (v *visit) confirm(c confirmation, change func() error) error {
	c.Action = v.r.URL.RequestURI()
	status, input := http.StatusConflict, v.r.PostForm
	switch {
	case !v.submitted():
		status = http.StatusOK
	case input.Get("uid") != string(c.UID):
		c.Problem = "Something else has taken this name since you opened the page. " + c.nothingDone()
	case c.Refusal != "":
	case c.Name != "" && strings.TrimSpace(input.Get("name")) != c.Name:
		status, c.Typed, c.Problem = http.StatusUnprocessableEntity, input.Get("name"), "That is not its name. "+c.nothingDone()
	case input.Has("seen") && input.Get("seen") != c.Seen:
		c.Problem = "It has changed since you opened this page, so read that again. " + c.nothingDone()
	default:
		err := change()
		if err == nil || apierrors.IsNotFound(err) {
			return v.redirect(c.Next)
		}
		if isOutage(statusOf(err)) || apierrors.IsUnauthorized(err) {
			return err
		}
		status, c.Refusal = statusOf(err), plainly(err)
	}
	return v.render(status, "confirm", strings.TrimSuffix(c.Question, "?"), c)
}
