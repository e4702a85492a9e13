package console

import (
	"context"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/chandler-io/chandler/internal/console/form/estimate"
)

const (
	estimateNeedsInput = "It shows once the form is complete and valid. Review says what is missing."
	estimateFailed     = "It cannot be worked out just now. You can go on without it."
	estimatePaused     = "It is paused, so this leaves out its servers. Resume shows the whole price before it starts them."
)

// showEstimate answers the script that keeps the price current while the user types.
func (e *editor) showEstimate(inputIsWhole bool) error {
	view := estimate.Unknown(estimateNeedsInput)
	if inputIsWhole {
		view = e.estimate()
	}
	return e.render(http.StatusOK, "editor-estimate", "Estimate", view)
}

// estimate returns the draft's price and its fit with the quota. It cannot fail: the view says what is not known.
func (e *editor) estimate() *estimate.View {
	object, err := e.draftObject()
	if err != nil {
		return estimate.Unknown(estimateFailed)
	}
	if object.GetName() == "" {
		object.SetGenerateName("a")
	}
	ctx, cancel := context.WithTimeout(e.ctx, pricePatience)
	defer cancel()
	quote, err := e.scope.QuoteDraft(ctx, object)
	switch {
	case apierrors.IsInvalid(err) || apierrors.IsBadRequest(err):
		return estimate.Unknown(estimateNeedsInput)
	case err != nil:
		return estimate.Unknown(estimateFailed)
	case e.name == "" && quote.Applications[0].Current != nil: // it was taken for an edit of that application
		return estimate.Unknown(nameTaken.Message)
	}
	view := estimate.New(quote, e.client.Warnings())
	if object.Object["paused"] == true {
		view.Notes = slices.Insert(view.Notes, 0, estimatePaused)
	}
	return view
}
