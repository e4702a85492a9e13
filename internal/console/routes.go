package console

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/util/validation"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/user"
)

// Limits on requests.
const (
	requestTimeout = time.Minute
	maxInFlight    = 256
	// Anyone may send a sign-in form, slowly, so those have slots of their own and little time.
	maxSigningIn, signInReadTimeout = 64, 10 * time.Second
	// A form holds its document up to three times, and encoding makes each larger.
	maxForm      = 8 << 20
	maxSmallForm = 64 << 10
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
}

type handler func(*visit) error

func (c *console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{file}", serveStatic)
	mux.Handle("GET "+signInPath, c.open((*visit).showSignIn))
	mux.Handle("/", c.open(func(*visit) error { return errNoPage }))
	const app = "/t/{namespace}/apps/{plural}/{name}"
	for pattern, h := range map[string]handler{
		"GET /{$}":                           (*visit).land,
		"GET /tenants":                       (*visit).showTenants,
		"GET /icons/{plural}":                (*visit).showIcon,
		"GET /t/{namespace}/catalog":         (*visit).showCatalog,
		"GET /t/{namespace}/apps":            (*visit).showApplications,
		"GET /t/{namespace}/usage":           (*visit).showUsage,
		"GET /t/{namespace}/usage.csv":       (*visit).downloadUsage,
		"GET /t/{namespace}/order/{plural}":  (*visit).openEditor,
		"POST /t/{namespace}/order/{plural}": (*visit).submitEditor,
		"GET " + app:                         (*visit).showApplication,
		"POST " + app:                        (*visit).showApplication,
		"GET " + app + "/edit":               (*visit).openEditor,
		"POST " + app + "/edit":              (*visit).submitEditor,
		"GET " + app + "/delete":             (*visit).confirmDeletion,
		"POST " + app + "/delete":            (*visit).deleteApplication,
	} {
		mux.Handle(pattern, c.signedIn(h))
	}
	outer := http.NewServeMux()
	outer.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	outer.Handle("POST "+signInPath, limited(maxSigningIn, c.open((*visit).signIn)))
	outer.Handle("POST /signout", limited(maxSigningIn, c.open((*visit).signOut)))
	outer.Handle("/", limited(maxInFlight, mux))
	return c.gate.Protect(outer)
}

func limited(requests int, next http.Handler) http.Handler {
	slots := make(chan struct{}, requests)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		select {
		case slots <- struct{}{}:
			defer func() { <-slots }()
			next.ServeHTTP(w, r)
		default:
			w.Header().Set("Retry-After", "1")
			w.Header().Set("Connection", "close") // otherwise the response would wait for the rest of the request's body
			http.Error(w, "The console is busy. Try again in a moment.", http.StatusServiceUnavailable)
		}
	})
}

// open wraps a page that needs no sign-in.
func (c *console) open(h handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		ctx, cancel := context.WithTimeout(r.Context(), requestTimeout)
		defer cancel()
		v := &visit{console: c, w: w, r: r, ctx: ctx}
		if err := h(v); err != nil {
			v.fail(err)
		}
	})
}

// signedIn wraps a page for users whom the cluster has authenticated. It resolves the path and checks any form first.
func (c *console) signedIn(h handler) http.Handler {
	return c.open(func(v *visit) error {
		if err := v.authenticate(); err != nil {
			return err
		}
		if v.r.Method == http.MethodPost {
			if err := v.readForm(maxForm); err != nil {
				return err
			}
		}
		if err := v.resolve(); err != nil {
			return err
		}
		return h(v)
	})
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
	if !scope.Visible(v.ctx, v.kinds) || v.directory.Lacks(namespace) {
		return closed
	}
	v.scope = scope
	return nil
}

// can tells whether the user may do something to the application of the path, or to its kind.
func (v *visit) can(verb string) bool { return v.scope.Can(v.ctx, verb, v.kind.Resource, v.name) }

func (v *visit) require(verb, action string) error {
	if v.can(verb) {
		return nil
	}
	return &refusal{http.StatusForbidden, "You cannot " + action + " this", "Your role in " + v.scope.Namespace + " does not allow it."}
}

func tenantPath(namespace, page string) string { return "/t/" + namespace + "/" + page }

func (v *visit) appPath(kind *directory.Kind, name string) string {
	return tenantPath(v.scope.Namespace, "apps/"+kind.Resource.Resource+"/"+name)
}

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
