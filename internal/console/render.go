package console

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"path"
	"strings"
	"sync"
	"time"

	"k8s.io/klog/v2"

	"github.com/chandler-io/chandler/internal/billing/render"
	"github.com/chandler-io/chandler/internal/console/form"
	"github.com/chandler-io/chandler/internal/console/spending"
	"github.com/chandler-io/chandler/internal/console/user"
)

//go:embed templates/* static
var files embed.FS

// pages holds the template of each page, joined with those that all share.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"asset": func(name string) string { return "/static/" + name + "?v=" + assetsDigest() },
		"ago":   ago, "moment": spending.Moment, "stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"count": count, "sentence": form.Sentence, "join": strings.Join, "date": func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04") },
	}).ParseFS(files, "templates/_*.html"))
	all := map[string]*template.Template{}
	names, _ := fs.Glob(files, "templates/[a-z]*.html") // the pattern is valid
	for _, name := range names {
		all[strings.TrimSuffix(path.Base(name), ".html")] = template.Must(template.Must(shared.Clone()).ParseFS(files, name))
	}
	return all
})

var assetsDigest = sync.OnceValue(func() string {
	sum := sha256.New()
	names, _ := fs.Glob(files, "static/*")
	for _, name := range names {
		content, _ := files.ReadFile(name)
		sum.Write(content)
	}
	sum.Write([]byte(render.InvoiceStyle))
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetsDigest() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	if r.PathValue("file") == "invoice.css" {
		http.ServeContent(w, r, "invoice.css", time.Time{}, strings.NewReader(render.InvoiceStyle))
		return
	}
	http.ServeFileFS(w, r, files, "static/"+path.Base(r.PathValue("file")))
}

// page is what every template gets. Data is the page's own.
type page struct {
	Title string
	// Section is the part of the navigation that the page belongs to.
	Section string
	// Base starts the paths of the namespace's pages.
	Namespace, Base string
	Pages           user.Pages
	// Switch is the address of the same page in other tenants.
	Switch                            string
	User, ShortUser, CSRF             string
	CanSignOut, IsProvider, Suspended bool
	// Retries is set on the page of an outage, which gives way to the real one as soon as there is that.
	Retries  bool
	Warnings []string
	Data     any
}

// sections has the pages that belong to a part of the navigation with another name.
var sections = map[string]string{"order": "catalog", "backups": "apps", "restores": "apps", "schedules": "apps", "leftovers": "tenant", "invoices": "tenant"}

func (v *visit) render(status int, name, title string, data any) error {
	p := page{Title: title, CSRF: v.gate.CSRF(v.w, v.r), Data: data, Retries: isOutage(status) && v.r.Method == http.MethodGet}
	p.Section = strings.TrimPrefix(v.r.URL.Path, "/")
	if v.client != nil {
		p.User, p.ShortUser, p.CanSignOut, p.Warnings = v.client.Username, v.client.ShortName(), !v.proxied, v.client.Warnings()
		p.IsProvider = v.client.IsProvider(v.ctx)
	}
	if v.scope != nil {
		p.Namespace, p.Base, p.Pages, p.Suspended = v.scope.Namespace, "/t/"+v.scope.Namespace, v.pages, v.scope.Suspended()
		first, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, p.Base+"/"), "/")
		p.Section = cmp.Or(sections[first], first)
		query := keptQuery(v.r.URL.Query())
		query.Set("section", p.Section)
		p.Switch = "/tenants?" + query.Encode()
	}
	var body bytes.Buffer
	if err := pages()[name].ExecuteTemplate(&body, "layout", p); err != nil {
		klog.ErrorS(err, "Rendering a page", "page", name)
		return &refusal{http.StatusInternalServerError, "This page could not be drawn", "The console's log says why."}
	}
	v.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	v.w.WriteHeader(status)
	_, _ = body.WriteTo(v.w) // the browser has gone
	return nil
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return count(int(age.Minutes()), "minute") + " ago"
	case age < 48*time.Hour:
		return count(int(age.Hours()), "hour") + " ago"
	default:
		return count(int(age.Hours()/24), "day") + " ago"
	}
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
