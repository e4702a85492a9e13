package console

import (
	"cmp"
	"crypto/rand"
	"net/http"
	"strings"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/form/estimate"
	"github.com/chandler-io/chandler/internal/values"
)

// editor is an order or an edit in progress. Its state travels in the page, so any replica can take the next step.
type editor struct {
	*visit
	layout form.Layout
	// original is the document as the user first saw it, and uid its application's. An order has neither.
	original values.Tree
	uid      string
	// formID is random, and stays the same through the steps of one order.
	formID string
	draft  values.Tree
	// yaml is the text of the whole draft, if the user is writing that in place of the form.
	yaml       *string
	submission *form.Submission
	problems   []form.Problem
	// failure is why the last step failed, if no field is to blame.
	failure *refusal
	// theirs are the changes that someone else made meanwhile, and clashes those of them that the draft would undo.
	theirs  []form.Change
	clashes []form.Clash
}

type editorPage struct {
	Kind               *directory.Kind
	Name, Back, Action string
	// These are the editor's state.
	Original, UID, FormID, Draft string
	YAML                         *string

	Form     *form.Form
	Problems []form.Problem
	Failure  *refusal
	Theirs   []form.Change
	Clashes  []form.Clash
	CanQuote bool
	// Changes and Defaults are what saving would do, and Manifest what it would send.
	Changes, Defaults []form.Change
	Manifest          string
	Readings          []form.Reading
	Estimate          *estimate.View
}

func (v *visit) newEditor() (*editor, error) {
	verb, action := "update", "edit"
	if v.name == "" {
		verb, action = "create", "order"
	}
	if err := v.require(verb, action); err != nil {
		return nil, err
	}
	shape, err := v.kind.Shape()
	if err != nil {
		return nil, err
	}
	e := &editor{visit: v, layout: layoutOf(v.kind, shape, v.name == ""), formID: cmp.Or(v.r.PostForm.Get("form"), rand.Text())}
	if shape.HasStorageClass {
		e.layout.StorageClasses, _ = v.client.StorageClassChoices(v.ctx) // without them, the field takes text
	}
	return e, nil
}

func (v *visit) openEditor() error {
	e, err := v.newEditor()
	if err != nil {
		return err
	}
	e.draft = v.identity()
	if v.name != "" {
		live, _, err := v.scope.Get(v.ctx, v.kind, v.name)
		if err != nil {
			return err
		}
		e.original, e.uid, e.draft = documentOf(live.Object), string(live.GetUID()), documentOf(live.Object)
	} else if v.kind.Name != "" {
		values.Set(e.draft, values.Path{"metadata", "name"}, v.kind.Name)
	}
	return e.show(http.StatusOK)
}

func (v *visit) submitEditor() error {
	e, err := v.newEditor()
	if err == nil {
		err = e.readState()
	}
	if err != nil {
		return err
	}
	whole, step := e.readInput(), v.r.PostForm.Get("do")
	writes := step == "review" || step == "save"
	switch {
	case step == "estimate":
		return e.showEstimate(whole)
	case !whole:
		if writes && len(e.problems) == 0 {
			e.problems = e.otherProblems()
		}
		return e.show(http.StatusUnprocessableEntity)
	case e.submission != nil && e.submission.Reshaped: // the user sees the new rows first
	case writes:
		return e.write(step == "review")
	case step == "yaml":
		e.yaml = new(form.ToYAML(e.draft))
	case step == "form":
		e.yaml = nil
	}
	return e.show(http.StatusOK)
}

func (e *editor) readState() error {
	input, whole := e.r.PostForm, true
	tree := func(name string) values.Tree {
		value, _ := form.ParseJSON([]byte(input.Get(name)))
		tree, ok := value.(values.Tree)
		whole = whole && ok
		return tree
	}
	e.draft = tree("draft")
	if e.name != "" {
		e.original, e.uid = tree("original"), input.Get("uid")
	}
	if !whole {
		return &refusal{Status: http.StatusBadRequest, Title: "The form could not be read",
			Text: "Part of it is missing, or it holds more than 1 MiB of settings. Nothing was changed."}
	}
	// Values of one version must not be taken for those of another.
	if e.draft["apiVersion"] != e.kind.Resource.GroupVersion().String() {
		return &refusal{Status: http.StatusConflict, Title: "This service has moved to another version", Text: "Nothing was changed. Open the form again."}
	}
	return nil
}

// readInput brings the draft up to date with what the user typed, and reports whether all of it could be read.
func (e *editor) readInput() bool {
	input := e.r.PostForm
	if input.Has("yaml") {
		e.yaml = new(input.Get("yaml"))
		document, err := e.readDocument(*e.yaml)
		if err != nil {
			e.problems = []form.Problem{{FieldID: "yaml", Message: err.Error()}}
			return false
		}
		e.draft = document
		return true
	}
	fields := form.New(e.layout, e.draft)
	e.submission = fields.Read(input)
	e.draft = e.submission.Document
	if unknown := fields.Unknown(input); len(unknown) > 0 {
		e.problems = []form.Problem{{Message: "The service has changed, and this form no longer has " + strings.Join(unknown, ", ") + "."}}
	}
	return e.submission.Complete() && len(e.problems) == 0
}

func (e *editor) page() (data editorPage, title string) {
	data = editorPage{Kind: e.kind, Name: e.name, Action: e.r.URL.Path, UID: e.uid, FormID: e.formID, Draft: string(values.Encode(e.draft).Raw),
		YAML: e.yaml, Problems: e.problems, Failure: e.failure, Theirs: e.theirs, Clashes: e.clashes, CanQuote: e.scope.CanQuoteDraft(e.ctx)}
	if e.name == "" {
		data.Back = tenantPath(e.scope.Namespace, "catalog")
		return data, "Order " + e.kind.Singular
	}
	data.Back, data.Original = e.appPath(e.kind, e.name), string(values.Encode(e.original).Raw)
	return data, "Edit " + e.name
}

func (e *editor) show(status int) error {
	data, title := e.page()
	if e.yaml == nil {
		data.Form = form.New(e.layout, e.draft)
		if e.submission != nil {
			data.Form.Restore(e.submission)
		}
		data.Problems = data.Form.Place(e.problems)
	}
	return e.render(status, "editor", title, data)
}
