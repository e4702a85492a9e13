package storage

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// refusalMark precedes a webhook's own words in an error. The engine keeps only the text of an error, and the
// words could be any, so they alone would not tell a refusal from an outage.
const refusalMark = "\x00refused: "

// MarkRefusals wraps the transport of the convertor that NewBackend is given, so that a conversion webhook's
// refusal of an object can be told from a failure to call it.
func MarkRefusals(next http.RoundTripper) http.RoundTripper { return refusalMarker{next} }

type refusalMarker struct{ next http.RoundTripper }

func (m refusalMarker) RoundTrip(req *http.Request) (*http.Response, error) {
	response, err := m.next.RoundTrip(req)
	if err != nil || response.StatusCode != http.StatusOK {
		return response, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, err
	}
	// The engine reports an answer that cannot be read.
	var review apiextensionsv1.ConversionReview
	if json.Unmarshal(body, &review) == nil && review.Response != nil && review.Response.Result.Status != metav1.StatusSuccess {
		return nil, errors.New(refusalMark + review.Response.Result.Message)
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	return response, nil
}

// refusalIn returns the webhook's words, if an error of the convertor is its refusal.
func refusalIn(err error) (words string, refused bool) {
	_, words, refused = strings.Cut(err.Error(), refusalMark)
	return words, refused
}
