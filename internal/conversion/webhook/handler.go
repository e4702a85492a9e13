package webhook

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/conversion"
)

// MaxReviewSize is the largest ConversionReview that is read, in bytes.
const MaxReviewSize = 64 << 20

// largeReviews is a semaphore. It limits how many reviews above largeSize, or of unknown size, are in memory at once.
var largeReviews = make(chan struct{}, 2)

const largeSize = 256 << 10

// Source gives the converter of a CRD.
type Source func(ctx context.Context, crdName string) (*conversion.Converter, error)

// ServeHTTP answers a ConversionReview for the CRD named in the path. It needs no credentials, since
// kube-apiserver sends none, and it tells a caller nothing but what the rules make of the caller's own objects.
func (source Source) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.ContentLength < 0 || r.ContentLength > largeSize {
		select {
		case largeReviews <- struct{}{}:
			defer func() { <-largeReviews }()
		case <-r.Context().Done():
			http.Error(w, "too many large reviews at once", http.StatusTooManyRequests)
			return
		}
	}
	review, status, err := readReview(w, r)
	if err != nil {
		http.Error(w, err.Error(), status)
		return
	}
	if converter, err := source(r.Context(), strings.TrimPrefix(r.URL.Path, PathPrefix)); err != nil {
		review = conversion.Refuse(review, err)
	} else {
		review = conversion.RespondContext(r.Context(), review, converter)
	}
	w.Header().Set("Content-Type", "application/json")
	if err := json.NewEncoder(w).Encode(review); err != nil {
		klog.FromContext(r.Context()).V(2).Info("Could not send a conversion", "err", err)
	}
}

func readReview(w http.ResponseWriter, r *http.Request) (*apiextensionsv1.ConversionReview, int, error) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		return nil, http.StatusMethodNotAllowed, errors.New("POST a ConversionReview")
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, MaxReviewSize))
	if tooLarge := new(http.MaxBytesError); errors.As(err, &tooLarge) {
		return nil, http.StatusRequestEntityTooLarge, fmt.Errorf("the review is larger than the limit of %d MiB", MaxReviewSize>>20)
	}
	var review apiextensionsv1.ConversionReview
	if err == nil {
		err = utiljson.Unmarshal(body, &review)
	}
	if err == nil && review.Request == nil {
		err = errors.New("it has no request")
	}
	if err != nil {
		return nil, http.StatusBadRequest, fmt.Errorf("not a ConversionReview: %w", err)
	}
	return &review, http.StatusOK, nil
}
