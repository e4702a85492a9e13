package console

import (
	"errors"
	"net/http"
	"regexp"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/values"
)

// writeAttempts is how often a write is tried against an application whose status keeps changing.
const writeAttempts = 5

var (
	errOvertaken = errors.New("someone else has changed the application")
	unknownField = regexp.MustCompile(`unknown field "([^"]+)"`)
)

// write saves the draft or, in a dry run, shows what saving would do. Whatever goes wrong, the draft is shown again.
func (e *editor) write(dryRun bool) error {
	// Without a spec, its fields would get no defaults, and those that are required would not be named.
	if e.draft["spec"] == nil && (e.name == "" || e.original["spec"] != nil) {
		e.draft["spec"] = values.Tree{}
	}
	send := e.update
	if e.name == "" {
		send = e.create
	}
	result, err := send(dryRun)
	switch {
	case errors.Is(err, errOvertaken):
		return e.show(http.StatusConflict)
	case err != nil:
		e.problems = problemsOf(err)
		return e.show(statusOf(err))
	case !dryRun:
		return e.redirect(e.appPath(e.kind, result.GetName()))
	}
	data, title := e.page()
	outcome := documentOf(result.Object)
	data.Manifest, data.Changes = form.ToYAML(e.draft), form.Changes(e.original, outcome)
	if e.name == "" {
		blank := e.identity()
		blank["spec"] = values.Tree{}
		data.Changes, data.Defaults = form.Changes(blank, e.draft), form.Changes(e.draft, outcome)
	}
	return e.render(http.StatusOK, "review", title, data)
}

func (e *editor) create(dryRun bool) (*unstructured.Unstructured, error) {
	object := withDocument(e.identity(), e.draft)
	transfer(object.Object, e.draft, []values.Path{{"metadata", "name"}})
	return e.scope.Write(e.ctx, e.kind, object, dryRun)
}

// update compares documents and not resource versions, which also move with the status.
func (e *editor) update(dryRun bool) (result *unstructured.Unstructured, err error) {
	for range writeAttempts {
		var live *unstructured.Unstructured
		if live, _, err = e.scope.Get(e.ctx, e.kind, e.name); err != nil {
			return nil, err
		}
		if e.overtakenBy(live) {
			return nil, errOvertaken
		}
		if result, err = e.scope.Write(e.ctx, e.kind, withDocument(live.Object, e.draft), dryRun); !apierrors.IsConflict(err) {
			break
		}
	}
	return result, err
}

// overtakenBy tells whether someone else has changed the application. If so, the editor starts again
// from their version, with the user's changes made in it.
func (e *editor) overtakenBy(live *unstructured.Unstructured) bool {
	current, uid := documentOf(live.Object), string(live.GetUID())
	e.theirs = form.Changes(e.original, current)
	if uid != e.uid {
		e.theirs = append(e.theirs, form.Change{Path: "metadata.uid (it was deleted and made again)", Before: e.uid, After: uid})
	}
	if len(e.theirs) == 0 {
		return false
	}
	e.draft, e.original, e.uid = form.Rebase(e.original, e.draft, current), current, uid
	if e.yaml != nil {
		e.yaml = new(form.ToYAML(e.draft))
	}
	return true
}

func problemsOf(err error) (problems []form.Problem) {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	if apierrors.IsAlreadyExists(err) {
		return []form.Problem{{Path: "metadata.name", Message: "This name is taken: " + err.Error() + "."}}
	}
	if status != nil && apierrors.IsInvalid(err) && status.ErrStatus.Details != nil {
		problems = form.Problems(status.ErrStatus.Details.Causes)
	} else if apierrors.IsBadRequest(err) {
		for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
			problems = append(problems, form.Problem{Path: match[1], Message: "There is no such setting."})
		}
	}
	if len(problems) == 0 {
		return []form.Problem{{Message: err.Error()}}
	}
	return problems
}
