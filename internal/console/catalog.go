package console

import (
	"net/http"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/chandler-io/chandler/internal/console/directory"
	"github.com/chandler-io/chandler/internal/console/user"
)

type catalogPage struct {
	Query      string
	Categories []*category
	// Matches tells whether the search found anything.
	CanOrder, Matches bool
}

type category struct {
	Name    string
	Offers  []offer
	Matches bool
}

type offer struct {
	*directory.Kind
	// Words is what a search looks in.
	Words             string
	CanOrder, Matches bool
}

// permitted tells for each kind whether the user may do something to it.
func (v *visit) permitted(verb string) []bool {
	allowed := make([]bool, len(v.kinds))
	v.eachKind(func(i int, kind *directory.Kind) { allowed[i] = v.scope.Can(v.ctx, verb, kind.Resource, "") })
	return allowed
}

func (v *visit) eachKind(do func(int, *directory.Kind)) {
	var group errgroup.Group
	group.SetLimit(user.Parallel)
	for i, kind := range v.kinds {
		group.Go(func() error { do(i, kind); return nil })
	}
	_ = group.Wait() // no task returns an error
}

func (v *visit) showCatalog() error {
	data := catalogPage{Query: v.r.URL.Query().Get("q")}
	terms := strings.Fields(strings.ToLower(data.Query))
	canCreate, canList := v.permitted("create"), v.permitted("list")
	for i, kind := range v.kinds {
		if !canCreate[i] && (kind.PlatformOnly || !canList[i]) {
			continue
		}
		if v.directory.Withholds(kind, v.scope.Namespace) {
			continue
		}
		words := strings.ToLower(strings.Join(append([]string{kind.Singular, kind.Kind, kind.Category, kind.Description}, kind.Tags...), " "))
		o := offer{Kind: kind, Words: words, CanOrder: canCreate[i],
			Matches: !slices.ContainsFunc(terms, func(term string) bool { return !strings.Contains(words, term) })}
		at := slices.IndexFunc(data.Categories, func(c *category) bool { return c.Name == kind.Category })
		if at < 0 {
			at, data.Categories = len(data.Categories), append(data.Categories, &category{Name: kind.Category})
		}
		c := data.Categories[at]
		c.Offers, c.Matches = append(c.Offers, o), c.Matches || o.Matches
		data.CanOrder, data.Matches = data.CanOrder || o.CanOrder, data.Matches || o.Matches
	}
	return v.render(http.StatusOK, "catalog", "Catalog", data)
}

// showIcon serves an image that may hold script. None runs in an img element; opened by itself, it is
// a download, and sandboxed besides.
func (v *visit) showIcon() error {
	image := v.kind.Image
	if image == nil {
		return errNoPage
	}
	header := v.w.Header()
	header.Set("Content-Type", image.ContentType)
	header.Set("Content-Security-Policy", "default-src 'none'; style-src 'unsafe-inline'; img-src data:; sandbox")
	header.Set("Content-Disposition", "attachment")
	header.Set("Cache-Control", "private, max-age=86400")
	_, _ = v.w.Write(image.Content) // the browser has gone
	return nil
}
