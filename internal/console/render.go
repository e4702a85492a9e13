package console

import (
	"bytes"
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

	"github.com/chandler-io/chandler/internal/console/spending"
)

//go:embed templates/* static
var files embed.FS

// pages holds the template of each page, joined with those that all share.
var pages = sync.OnceValue(func() map[string]*template.Template {
	shared := template.Must(template.New("").Funcs(template.FuncMap{
		"asset": func(name string) string { return "/static/" + name + "?v=" + assetsDigest() },
		"ago":   ago, "moment": spending.Moment, "stamp": func(t time.Time) string { return t.UTC().Format(time.RFC3339) },
		"count": count,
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
	return fmt.Sprintf("%x", sum.Sum(nil)[:6])
})

func serveStatic(w http.ResponseWriter, r *http.Request) {
	if r.URL.Query().Get("v") == assetsDigest() {
		w.Header().Set("Cache-Control", "max-age=31536000, immutable")
	}
	http.ServeFileFS(w, r, files, "static/"+path.Base(r.PathValue("file")))
}

// page is what every template gets. Data is the page's own.
type page struct {
	Title string
	// Section is the part of the navigation that the page belongs to.
	Section string
	// Base starts the paths of the namespace's pages.
	Namespace, Base      string
	User, CSRF           string
	CanSignOut, HasUsage bool
	Warnings             []string
	Data                 any
}

func (v *visit) render(status int, name, title string, data any) error {
	p := page{Title: title, CSRF: v.gate.CSRF(v.w, v.r), Data: data}
	if v.client != nil {
		p.User, p.CanSignOut, p.Warnings = v.client.Username, !v.proxied, v.client.Warnings()
	}
	if v.scope != nil {
		p.Namespace, p.Base, p.HasUsage = v.scope.Namespace, "/t/"+v.scope.Namespace, v.scope.CanReadUsage(v.ctx)
		p.Section, _, _ = strings.Cut(strings.TrimPrefix(v.r.URL.Path, p.Base+"/"), "/")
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
