package console

import (
	"context"
	"fmt"
	"net/http"
	"time"
)

// Limits on requests.
const (
	requestTimeout = time.Minute
	maxInFlight    = 256
	// A followed log stays open, so those have slots of their own.
	maxStreams = 512
	// Anyone may send a sign-in form, slowly, so those have slots of their own and little time.
	maxSigningIn, signInReadTimeout = 64, 10 * time.Second
	// A form holds its document up to three times, and encoding makes each larger.
	maxForm      = 8 << 20
	maxSmallForm = 64 << 10
)

type handler func(*visit) error

func (c *console) routes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("GET /static/{file}", serveStatic)
	mux.Handle("GET "+signInPath, c.open((*visit).showSignIn))
	mux.Handle("/", c.open(func(*visit) error { return errNoPage }))
	const (
		tenant = "/t/{namespace}"
		app    = tenant + "/apps/{plural}/{name}"
	)
	for pattern, h := range map[string]handler{
		"GET /{$}":            (*visit).land,
		"GET /tenants":        (*visit).showTenants,
		"GET /platform":       (*visit).showPlatform,
		"GET /icons/{plural}": (*visit).showIcon,

		"GET " + tenant:                      (*visit).enterTenant,
		"GET " + tenant + "/catalog":         (*visit).showCatalog,
		"GET " + tenant + "/order/{plural}":  offered((*visit).openEditor),
		"POST " + tenant + "/order/{plural}": (*visit).submitEditor,
		"GET " + tenant + "/apps":            (*visit).showApplications,
		"GET " + tenant + "/usage":           (*visit).showUsage,
		"GET " + tenant + "/usage.csv":       (*visit).downloadUsage,
		"GET " + tenant + "/tenant":          (*visit).showTenant,

		"GET " + app:                   (*visit).showApplication,
		"POST " + app:                  (*visit).showApplication,
		"GET " + app + "/edit":         (*visit).openEditor,
		"POST " + app + "/edit":        (*visit).submitEditor,
		"GET " + app + "/delete":       (*visit).deleteApplication,
		"POST " + app + "/delete":      (*visit).deleteApplication,
		"GET " + app + "/{operation}":  (*visit).operate,
		"POST " + app + "/{operation}": (*visit).operate,
		"GET " + app + "/logs":         (*visit).showLogs,
		"GET " + app + "/backups":      (*visit).showBackups,
		"POST " + app + "/backups":     (*visit).backUp,
		"GET " + app + "/schedule":     (*visit).editSchedule,
		"POST " + app + "/schedule":    (*visit).editSchedule,

		"GET " + tenant + "/backups/{name}/restore":   (*visit).restoreBackup,
		"POST " + tenant + "/backups/{name}/restore":  (*visit).restoreBackup,
		"GET " + tenant + "/backups/{name}/delete":    (*visit).deleteBackup,
		"POST " + tenant + "/backups/{name}/delete":   (*visit).deleteBackup,
		"GET " + tenant + "/schedules/{name}/delete":  (*visit).removeSchedule,
		"POST " + tenant + "/schedules/{name}/delete": (*visit).removeSchedule,
		"GET " + tenant + "/restores/{name}":          (*visit).showRestore,
		"GET " + tenant + "/leftovers/{name}/delete":  (*visit).deleteLeftover,
		"POST " + tenant + "/leftovers/{name}/delete": (*visit).deleteLeftover,
		"GET " + tenant + "/invoices/{name}":          (*visit).showInvoice,
		"GET " + tenant + "/invoices/{name}/csv":      (*visit).downloadInvoice,
	} {
		mux.Handle(pattern, c.signedIn(h))
	}
	outer := http.NewServeMux()
	outer.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintln(w, "ok") })
	outer.Handle("POST "+signInPath, limited(maxSigningIn, c.open((*visit).signIn)))
	outer.Handle("POST /signout", limited(maxSigningIn, c.open((*visit).signOut)))
	outer.Handle("GET "+app+"/logs/stream", limited(maxStreams, c.signedIn((*visit).streamLogs)))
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
