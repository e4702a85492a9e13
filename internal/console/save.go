package console

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"net/http"
	"regexp"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/client-go/util/retry"

	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/form/estimate"
	"github.com/chandler-io/chandler/internal/values"
)

// writeAttempts spreads the writes to an application whose status keeps changing, as a new one's does, over 2.5 s.
var writeAttempts = wait.Backoff{Steps: 9, Duration: 10 * time.Millisecond, Factor: 2}

var (
	errOvertaken     = errors.New("someone else has changed the application")
	errOrderedBefore = errors.New("this very order has been placed")
	unknownField     = regexp.MustCompile(`unknown field "([^"]+)"`)
)

// write saves the draft or, in a dry run, shows what saving would do. Whatever goes wrong, the draft is shown again.
// Sending the same form twice has the outcome of sending it once.
func (e *editor) write(dryRun bool) error {
	send := e.update
	if e.name == "" {
		send = e.create
	}
	e.ensureSpec()
	result, err := send(dryRun)
	switch {
	case errors.Is(err, errOvertaken):
		return e.show(http.StatusConflict)
	case errors.Is(err, errOrderedBefore), err == nil && !dryRun:
		return e.redirect(e.appPath(e.kind, result.GetName()))
	case err != nil:
		return e.showRefusal(err)
	}
	return e.showReview(documentOf(result.Object))
}

// ensureSpec is needed because without a spec, its fields would get no defaults, and those that are required would not be named.
func (e *editor) ensureSpec() {
	if e.draft["spec"] == nil && (e.name == "" || e.original["spec"] != nil) {
		e.draft["spec"] = values.Tree{}
	}
}

func (e *editor) showReview(outcome values.Tree) error {
	data, title := e.page()
	data.Manifest, data.Changes = form.ToYAML(e.draft), form.Changes(e.original, outcome)
	if e.name == "" {
		blank := e.identity()
		blank["spec"] = values.Tree{}
		transfer(outcome, e.draft, switchPaths)
		data.Changes, data.Defaults = form.Changes(blank, e.draft), form.Changes(e.draft, outcome)
	}
	if e.submission != nil {
		data.Readings = e.submission.Readings
	}
	if data.CanQuote && len(data.Changes) > 0 {
		data.Estimate = e.estimate()
	}
	return e.render(http.StatusOK, "review", title, data)
}

// showRefusal tells apart what the user can correct in a field from what lies elsewhere.
func (e *editor) showRefusal(err error) error {
	e.problems = problemsOf(err)
	if len(e.problems) > 0 {
		return e.show(statusOf(err))
	}
	if shortage := estimate.Shortage(err.Error()); shortage != "" {
		e.failure = &refusal{Status: statusOf(err), Title: "It does not fit the quota", Text: shortage}
	} else {
		e.failure = e.explain(err)
	}
	return e.show(e.failure.Status)
}

// create returns the application together with errOrderedBefore if an earlier request has made it.
func (e *editor) create(dryRun bool) (*unstructured.Unstructured, error) {
	object, mark := e.newObject(), e.orderMark()
	values.Set(object.Object, orderMarkPath, mark)
	result, err := e.scope.Write(e.ctx, e.kind, object, dryRun)
	if err == nil {
		return result, nil
	}
	// A repeat need not fail for its name: the first may have filled the quota, or a reseller's count of tenants.
	if live, _, getErr := e.scope.Get(e.ctx, e.kind, object.GetName()); getErr == nil && live.GetDeletionTimestamp() == nil {
		if found, _ := values.Get(live.Object, orderMarkPath); found == mark {
			return live, errOrderedBefore
		}
	}
	return nil, err
}

func (e *editor) newObject() *unstructured.Unstructured {
	object := withDocument(e.identity(), e.draft)
	transfer(object.Object, e.draft, append([]values.Path{{"metadata", "name"}}, switchPaths...))
	return object
}

// orderMark is the same for two orders only if they come from one form and ask for the same. Since the form's random
// ID is stored nowhere, the mark tells nothing of the draft.
func (e *editor) orderMark() string {
	sum := sha256.Sum256(append([]byte(e.formID), values.Encode(e.draft).Raw...))
	return "1:" + hex.EncodeToString(sum[:16]) // the format, and then the mark
}

// update compares documents and not resource versions, which also move with the status.
func (e *editor) update(dryRun bool) (result *unstructured.Unstructured, err error) {
	err = retry.RetryOnConflict(writeAttempts, func() error {
		live, _, err := e.scope.Get(e.ctx, e.kind, e.name)
		if err != nil {
			return err
		}
		if theirs := e.changesIn(live); len(theirs) > 0 {
			result, err = e.catchUp(live, theirs)
		} else {
			result, err = e.scope.Write(e.ctx, e.kind, withDocument(live.Object, e.draft), dryRun)
		}
		return err
	})
	return result, err
}

// changesIn lists what has happened to the application since the user opened the form.
func (e *editor) changesIn(live *unstructured.Unstructured) []form.Change {
	changes := form.Changes(e.original, documentOf(live.Object))
	if uid := string(live.GetUID()); uid != e.uid {
		changes = append(changes, form.Change{Path: "metadata.uid (it was deleted and made again)", Before: e.uid, After: uid})
	}
	return changes
}

// catchUp starts the editor again from the application as it is now, with the user's changes made in it. It saves
// nothing. If those changes are in effect already, as after a double click, it succeeds; otherwise it returns errOvertaken.
func (e *editor) catchUp(live *unstructured.Unstructured, theirs []form.Change) (*unstructured.Unstructured, error) {
	current, uid := documentOf(live.Object), string(live.GetUID())
	merged, clashes := form.Rebase(e.layout.Schema, e.original, e.draft, current)
	// Only the server can tell, since it fills in defaults.
	result, err := e.scope.Write(e.ctx, e.kind, withDocument(live.Object, merged), true)
	if apierrors.IsConflict(err) || (err != nil && statusOf(err) >= http.StatusInternalServerError) {
		return nil, err
	}
	inEffect := err == nil && uid == e.uid && len(form.Changes(current, documentOf(result.Object))) == 0
	e.draft, e.original, e.uid = merged, current, uid
	if e.yaml != nil {
		e.yaml = new(form.ToYAML(e.draft))
	}
	if inEffect {
		return result, nil
	}
	e.theirs, e.clashes = theirs, clashes
	return nil, errOvertaken
}

// draftObject returns the application as saving the draft would leave it, whoever else has changed it meanwhile.
func (e *editor) draftObject() (*unstructured.Unstructured, error) {
	e.ensureSpec()
	if e.name == "" {
		return e.newObject(), nil
	}
	live, _, err := e.scope.Get(e.ctx, e.kind, e.name)
	if err != nil {
		return nil, err
	}
	merged, _ := form.Rebase(e.layout.Schema, e.original, e.draft, documentOf(live.Object))
	return withDocument(live.Object, merged), nil
}

// otherProblems asks the server about a draft that lacks some input, so that the user gets all the problems at once.
func (e *editor) otherProblems() []form.Problem {
	object, err := e.draftObject()
	if err == nil {
		_, err = e.scope.Write(e.ctx, e.kind, object, true)
	}
	return problemsOf(err)
}

var nameTaken = form.Problem{Path: "metadata.name", Message: "This name is taken. Choose another."}

// problemsOf returns what an error says is wrong with the draft, which may be nothing.
func problemsOf(err error) (problems []form.Problem) {
	status, _ := errors.AsType[*apierrors.StatusError](err)
	switch {
	case apierrors.IsAlreadyExists(err):
		return []form.Problem{nameTaken}
	case apierrors.IsInvalid(err) && status != nil && status.ErrStatus.Details != nil:
		return form.Problems(status.ErrStatus.Details.Causes)
	case apierrors.IsBadRequest(err):
		for _, match := range unknownField.FindAllStringSubmatch(err.Error(), -1) {
			problems = append(problems, form.Problem{Path: match[1], Message: "There is no such setting."})
		}
	}
	return problems
}
