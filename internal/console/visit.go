package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/user"
)

// visit is one request, and what has been learnt about it so far.
type visit struct {
	*console
	w   http.ResponseWriter
	r   *http.Request
	ctx context.Context

	client  *user.Client
	proxied bool
	kinds   []*directory.Kind
	// scope, kind and name are set if the path has a namespace, a kind and a name.
	scope *user.Scope
	kind  *directory.Kind
	name  string
	// place is the namespace of the scope, and pages says what the user has there.
	place directory.Namespace
	pages user.Pages
}

func (v *visit) authenticate() (err error) {
	credential, ok := v.gate.Credential(v.r)
	if !ok {
		return errSignedOut
	}
	config := v.config
	if !v.gate.UsesLink() {
		config = user.WithToken(config, credential.Token)
	}
	v.proxied = credential.Proxied
	v.client, err = user.Connect(v.ctx, config)
	return err
}

func (v *visit) readForm(limit int64) error {
	v.r.Body = http.MaxBytesReader(v.w, v.r.Body, limit)
	err := v.r.ParseForm()
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return &refusal{http.StatusRequestEntityTooLarge, "That is too much to send", fmt.Sprintf("This form may hold at most %d KiB.", limit>>10)}
	} else if err != nil {
		return &refusal{http.StatusBadRequest, "The form could not be read", "It is malformed, or has more than 10,000 fields."}
	}
	if !v.gate.CheckCSRF(v.r) {
		return &refusal{http.StatusForbidden, "This form has expired",
			"Nothing was changed. Go back, reload the page and try again. The console needs cookies and, except on localhost, HTTPS."}
	}
	return nil
}

func (v *visit) resolve() (err error) {
	if v.kinds, err = v.directory.Kinds(v.ctx); err != nil {
		return err
	}
	if namespace := v.r.PathValue("namespace"); namespace != "" {
		if err := v.enter(namespace); err != nil {
			return err
		}
	}
	if plural := v.r.PathValue("plural"); plural != "" {
		i := slices.IndexFunc(v.kinds, func(k *directory.Kind) bool { return k.Resource.Resource == plural })
		if i < 0 {
			return &refusal{http.StatusNotFound, "No such service", "The catalog does not have it. Your provider may have withdrawn it."}
		}
		v.kind = v.kinds[i]
	}
	v.name = v.r.PathValue("name")
	if v.name != "" && len(validation.IsDNS1123Subdomain(v.name)) > 0 {
		return errNoPage
	}
	return nil
}

// enter resolves the request's path. Another tenant's namespace gets the same answer as one that does not exist.
func (v *visit) enter(namespace string) error {
	closed := &refusal{http.StatusForbidden, "You have no access to this tenant", "Check its name, or ask its administrator for a role there."}
	if len(validation.IsDNS1123Label(namespace)) > 0 {
		return closed
	}
	scope, err := v.client.In(v.ctx, namespace)
	if err != nil {
		return err
	}
	pages := scope.Pages(v.ctx, v.kinds)
	if pages == (user.Pages{}) || v.directory.Lacks(namespace) {
		return closed
	}
	v.scope, v.pages, v.place = scope, pages, v.lookUp(namespace)
	if v.place.SuspendedFrom == "" {
		return nil
	}
	return scope.SuspendFrom(v.ctx, v.place.SuspendedFrom)
}

// lookUp asks as the user where the console's own account may not list namespaces.
func (v *visit) lookUp(namespace string) directory.Namespace {
	if found, known := v.directory.Namespace(namespace); known {
		return found
	}
	found, err := v.client.Kube.CoreV1().Namespaces().Get(v.ctx, namespace, metav1.GetOptions{})
	if err != nil { // more is then offered than the cluster may allow
		return directory.NamespaceOf(namespace, nil)
	}
	return directory.NamespaceOf(namespace, found.Labels)
}

// kindCalled returns nil for a kind that is not served.
func (v *visit) kindCalled(name string) *directory.Kind {
	if i := slices.IndexFunc(v.kinds, func(k *directory.Kind) bool { return k.Kind == name }); i >= 0 {
		return v.kinds[i]
	}
	return nil
}

// submitted tells a form's submission from the request for it.
func (v *visit) submitted() bool { return v.r.Method == http.MethodPost }

// can tells whether the user may do something to the application of the path, or to its kind.
func (v *visit) can(verb string) bool { return v.scope.Can(v.ctx, verb, v.kind.Resource, v.name) }

func (v *visit) require(verb, action string) error {
	if v.can(verb) {
		return nil
	}
	return v.cannot(action + " this")
}

// cannot is the answer to a request for what the user was not offered.
func (v *visit) cannot(action string) error {
	why := "Your role in " + v.scope.Namespace + " does not allow it."
	if v.scope.Suspended() {
		why = v.scope.Namespace + " is suspended, or your role there does not allow it."
	}
	return &refusal{http.StatusForbidden, "You cannot " + action, why}
}

func tenantPath(namespace, page string) string { return "/t/" + namespace + "/" + page }

func (v *visit) appPath(kind *directory.Kind, name string) string {
	return appPathIn(v.scope.Namespace, kind, name)
}

func appPathIn(namespace string, kind *directory.Kind, name string) string {
	return tenantPath(namespace, "apps/"+kind.Resource.Resource+"/"+name)
}

// path returns that of a page of the visit's namespace.
func (v *visit) path(page string) string { return tenantPath(v.scope.Namespace, page) }

func (v *visit) redirect(path string) error {
	http.Redirect(v.w, v.r, path, http.StatusSeeOther)
	return nil
}

func statusOf(err error) int {
	var status apierrors.APIStatus
	if errors.As(err, &status) && status.Status().Code >= http.StatusBadRequest {
		return int(status.Status().Code)
	}
	return http.StatusBadGateway
}
