package conversion

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Respond answers a ConversionReview with all of its objects converted, in order, or with the first failure.
func Respond(review *apiextensionsv1.ConversionReview, c *Converter) *apiextensionsv1.ConversionReview {
	return RespondContext(context.Background(), review, c)
}

// RespondContext is Respond, but gives up between two objects once ctx has ended.
func RespondContext(ctx context.Context, review *apiextensionsv1.ConversionReview, c *Converter) *apiextensionsv1.ConversionReview {
	if review.Request == nil {
		return Refuse(review, errors.New("the ConversionReview has no request"))
	}
	converted := make([]runtime.RawExtension, len(review.Request.Objects))
	for i, object := range review.Request.Objects {
		if err := ctx.Err(); err != nil {
			return Refuse(review, err)
		}
		var obj map[string]any
		if err := utiljson.Unmarshal(object.Raw, &obj); err != nil {
			return Refuse(review, fmt.Errorf("request.objects[%d]: %w", i, err))
		}
		out, err := c.convert(obj, review.Request.DesiredAPIVersion)
		if err == nil {
			converted[i].Raw, err = json.Marshal(out)
		}
		if err != nil {
			return Refuse(review, err)
		}
	}
	return answer(review, metav1.Status{Status: metav1.StatusSuccess}, converted)
}

// Refuse answers a ConversionReview with a failure.
func Refuse(review *apiextensionsv1.ConversionReview, err error) *apiextensionsv1.ConversionReview {
	return answer(review, metav1.Status{Status: metav1.StatusFailure, Message: err.Error()}, nil)
}

func answer(review *apiextensionsv1.ConversionReview, result metav1.Status, objects []runtime.RawExtension) *apiextensionsv1.ConversionReview {
	out := &apiextensionsv1.ConversionReview{
		TypeMeta: review.TypeMeta,
		Response: &apiextensionsv1.ConversionResponse{Result: result, ConvertedObjects: objects},
	}
	if out.APIVersion == "" {
		out.SetGroupVersionKind(apiextensionsv1.SchemeGroupVersion.WithKind("ConversionReview"))
	}
	if review.Request != nil {
		out.Response.UID = review.Request.UID
	}
	return out
}
