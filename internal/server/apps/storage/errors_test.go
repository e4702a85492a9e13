package storage

import (
	"context"
	"errors"
	"strings"
	"testing"

	helmv2 "github.com/fluxcd/helm-controller/api/v2"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	cozyv1 "github.com/chandler-io/chandler/api/cozystack/v1alpha1"
	"github.com/chandler-io/chandler/internal/definition"
	"github.com/chandler-io/chandler/internal/release"
	"github.com/chandler-io/chandler/internal/server/apps/mirror"
	"github.com/chandler-io/chandler/internal/server/apps/offer"
)

func status(code int32, message string) error {
	return &apierrors.StatusError{ErrStatus: metav1.Status{Code: code, Message: message}}
}

func TestClusterErrorsOnWrite(t *testing.T) {
	kind, problems := definition.Compile(&cozyv1.ApplicationDefinition{Spec: cozyv1.ApplicationDefinitionSpec{
		Application: cozyv1.Application{Kind: "Cache", Plural: "caches"},
		Release:     cozyv1.Release{ChartRef: &helmv2.CrossNamespaceSourceReference{}},
	}}, definition.Platform{})
	if len(problems) > 0 {
		t.Fatal(problems)
	}
	backend, record := NewBackend(kind, nil, offer.Gate{}, nil, nil, nil, nil), &mirror.Record{Release: release.Blank(&kind.Settings, "ns", "a")}
	record.ID, _ = release.Identify(record.Release)
	const denied = `admission webhook "hook.example.com" denied the request: no`
	for refusal, want := range map[error]int32{
		status(400, denied): 403, status(401, denied): 403, status(409, denied): 403, status(500, denied): 403,
		status(500, "etcdserver: request is too large"): 413,
		status(500, "rpc error: code = ResourceExhausted desc = trying to send message larger than max (2300000 vs. 2097152)"): 413,
		status(401, "Unauthorized"):      503,
		status(404, "no such route"):     503,
		status(429, "slow down"):         429,
		errors.New("connection refused"): 503,
		context.DeadlineExceeded:         504,
	} {
		got, ok := errors.AsType[*apierrors.StatusError](backend.raceOrRefusal(t.Context(), refusal, record))
		if !ok || got.ErrStatus.Code != want || want == 403 && !strings.Contains(got.Error(), `caches.apps.cozystack.io "a"`) {
			t.Errorf("%#v becomes %#v, want status %d", refusal, got, want)
		}
	}
	if err := backend.raceOrRefusal(t.Context(), status(409, "the object has been modified"), record); !errors.Is(err, errRace) {
		t.Errorf("a conflict becomes %v", err)
	}
}
