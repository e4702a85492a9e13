package status

import (
	"context"
	"fmt"
	"strings"

	"golang.org/x/sync/errgroup"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/fields"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/kube"
	"github.com/chandler-io/chandler/internal/kube/appkind"
)

const (
	pageSize = "500"
	// parallelLists is how many kinds are listed at once.
	parallelLists = 8
)

// Query chooses applications.
type Query struct {
	// Group is the API group of application kinds.
	Group string
	// Namespace is empty for all of them.
	Namespace string
	// Reference is KIND, KIND/NAME, or empty for every kind.
	Reference  string
	OnlyBroken bool
}

// Collect reads the applications that a query chooses. If it chooses every kind, one that cannot be listed is
// no error, and is named in the report.
func Collect(ctx context.Context, config *rest.Config, query Query) (*Report, error) {
	config = rest.CopyConfig(config)
	// The user has not chosen the versions, so that one is deprecated is of no use to them.
	config.WarningHandler, config.WarningHandlerWithContext = rest.NoWarnings{}, rest.NoWarnings{}
	clients, err := kube.NewClients(config)
	if err != nil {
		return nil, err
	}
	r, report := reader{clients, query.Namespace}, &Report{query: query, Applications: []Summary{}}
	if query.Reference == "" {
		err = r.readAll(ctx, report)
	} else {
		err = r.readReferenced(ctx, report)
	}
	if err != nil {
		return nil, err
	}
	report.arrange()
	return report, nil
}

type reader struct {
	clients   *kube.Clients
	namespace string
}

func (r reader) readAll(ctx context.Context, report *Report) error {
	kinds, err := appkind.Discover(r.clients.Discovery, report.query.Group)
	if err != nil && len(kinds) == 0 {
		return err
	}
	if err != nil {
		report.Unlisted = append(report.Unlisted, Unlisted{Error: err.Error()})
	}
	lists, errs := make([][]Summary, len(kinds)), make([]error, len(kinds))
	var group errgroup.Group
	group.SetLimit(parallelLists)
	for i, kind := range kinds {
		group.Go(func() error {
			lists[i], errs[i] = r.list(ctx, kind, fields.Everything())
			return ctx.Err()
		})
	}
	if err := group.Wait(); err != nil {
		return err
	}
	for i, kind := range kinds {
		if errs[i] != nil {
			report.Unlisted = append(report.Unlisted, Unlisted{Kind: kind.Name, Error: errs[i].Error(), forbidden: apierrors.IsForbidden(errs[i])})
			continue
		}
		report.listedKinds++
		report.Applications = append(report.Applications, lists[i]...)
	}
	return nil
}

func (r reader) readReferenced(ctx context.Context, report *Report) error {
	reference := report.query.Reference
	kindName, name, named := strings.Cut(reference, "/")
	if kindName == "" || (named && name == "") || strings.Contains(name, "/") {
		return fmt.Errorf("%q is not of the form KIND or KIND/NAME, such as postgres/db", reference)
	}
	kind, err := appkind.Resolve(r.clients.Discovery, report.query.Group, kindName)
	if err != nil {
		return err
	}
	var found []Summary
	switch {
	case !named:
		found, err = r.list(ctx, kind, fields.Everything())
	case r.namespace != "":
		found, err = r.get(ctx, kind, name)
	default:
		found, err = r.list(ctx, kind, fields.OneTermEqualSelector("metadata.name", name))
		if err == nil && len(found) == 0 {
			err = fmt.Errorf("no namespace has %s", reference)
		}
	}
	report.Applications = append(report.Applications, found...)
	return err
}

func (r reader) request(kind appkind.Kind) *rest.Request {
	return r.clients.Discovery.RESTClient().Get().AbsPath("/apis", kind.Resource.Group, kind.Resource.Version).
		NamespaceIfScoped(r.namespace, r.namespace != "").Resource(kind.Resource.Resource)
}

func (r reader) get(ctx context.Context, kind appkind.Kind, name string) ([]Summary, error) {
	var app appsv1.Application
	if err := kube.DecodeJSON(r.request(kind).Name(name).Do(ctx), &app); err != nil {
		return nil, err
	}
	return []Summary{Summarize(&app)}, nil
}

func (r reader) list(ctx context.Context, kind appkind.Kind, selector fields.Selector) ([]Summary, error) {
	var found []Summary
	for next := ""; ; {
		var page struct {
			Metadata metav1.ListMeta      `json:"metadata"`
			Items    []appsv1.Application `json:"items"`
		}
		request := r.request(kind).Param("limit", pageSize).Param("continue", next).Param("fieldSelector", selector.String())
		if err := kube.DecodeJSON(request.Do(ctx), &page); err != nil {
			return nil, err
		}
		for i := range page.Items {
			found = append(found, Summarize(&page.Items[i]))
		}
		if next = page.Metadata.Continue; next == "" {
			return found, nil
		}
	}
}
