// Package consoletest drives a console in tests: over plain HTTP, as a browser without script would, or in Chromium.
package consoletest

import (
	"io"
	"net/http"
	"net/http/cookiejar"
	"net/url"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"
)

// Client keeps cookies and follows redirects.
type Client struct {
	Origin string
	// Header is sent with each request. Its Host replaces the request's own.
	Header http.Header

	t    testing.TB
	http *http.Client
}

// NewClient returns a client of the console at an address, whose path it ignores.
func NewClient(t testing.TB, address string) *Client {
	t.Helper()
	parsed, err := url.Parse(address)
	must(t, err)
	jar, err := cookiejar.New(nil)
	must(t, err)
	return &Client{Origin: parsed.Scheme + "://" + parsed.Host, Header: http.Header{}, t: t, http: &http.Client{Jar: jar}}
}

// Via sends the client's requests through a transport, such as one that trusts a test's certificate.
func (c *Client) Via(transport http.RoundTripper) *Client {
	c.http.Transport = transport
	return c
}

// Page is an answer.
type Page struct {
	Status int
	Header http.Header
	// Path is where redirects ended.
	Path, Body string

	client *Client
	root   *html.Node
}

// Get opens a path, or an address of the same console.
func (c *Client) Get(path string) *Page {
	c.t.Helper()
	return c.send(http.MethodGet, path, nil)
}

// Post sends exactly these values.
func (c *Client) Post(path string, values url.Values) *Page {
	c.t.Helper()
	return c.send(http.MethodPost, path, values)
}

func (c *Client) send(method, path string, values url.Values) *Page {
	c.t.Helper()
	request, err := http.NewRequestWithContext(c.t.Context(), method, c.Origin+strings.TrimPrefix(path, c.Origin), strings.NewReader(values.Encode()))
	must(c.t, err)
	request.Header, request.Host = c.Header.Clone(), c.Header.Get("Host")
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	response, err := c.http.Do(request)
	must(c.t, err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	must(c.t, err)
	return &Page{Status: response.StatusCode, Header: response.Header, Path: response.Request.URL.Path, Body: string(body), client: c}
}

// Want fails the test unless the page has this status and shows these texts.
func (p *Page) Want(status int, texts ...string) *Page {
	p.client.t.Helper()
	if p.Status != status || slices.ContainsFunc(texts, func(text string) bool { return !strings.Contains(p.Text(""), text) }) {
		p.client.t.Fatalf("%s: want status %d and %q, got %d and: %.3000s", p.Path, status, texts, p.Status, p.Text(""))
	}
	return p
}

// Attribute returns an attribute of an element, and whether it has it.
func Attribute(node *html.Node, key string) (string, bool) {
	for _, a := range node.Attr {
		if a.Key == key {
			return a.Val, true
		}
	}
	return "", false
}

// All returns the elements that have an attribute with this value or, for the value "*", with any.
func (p *Page) All(key, value string) (found []*html.Node) {
	for node := range p.document().Descendants() {
		if got, ok := Attribute(node, key); ok && (got == value || value == "*") {
			found = append(found, node)
		}
	}
	return found
}

func (p *Page) document() *html.Node {
	if p.root == nil {
		p.root, _ = html.Parse(strings.NewReader(p.Body)) // only a reader can fail
	}
	return p.root
}

// Text returns what the element with this id shows, or with no id the whole page. Spaces are collapsed.
func (p *Page) Text(id string) string {
	roots := p.All("id", id)
	if id == "" {
		roots = []*html.Node{p.document()}
	}
	var words []string
	for _, root := range roots {
		for node := range root.Descendants() {
			if _, hidden := ancestorWith(node, "hidden"); node.Type == html.TextNode && !hidden {
				words = append(words, strings.Fields(node.Data)...)
			}
		}
	}
	return strings.Join(words, " ")
}

func ancestorWith(node *html.Node, key string) (string, bool) {
	for ancestor := range node.Ancestors() {
		if value, ok := Attribute(ancestor, key); ok {
			return value, true
		}
	}
	return "", false
}

// Error returns the error that is tied to a control.
func (p *Page) Error(control string) string {
	for _, node := range p.All("name", control) {
		if id, _ := Attribute(node, "aria-describedby"); strings.HasSuffix(id, "-error") {
			return p.Text(id)
		}
	}
	return ""
}

// Form returns the address and the values of the form in the page's main part.
func (p *Page) Form() (action string, values url.Values) {
	values = url.Values{}
	for _, node := range p.All("name", "*") {
		target, inForm := ancestorWith(node, "action")
		if name, _ := Attribute(node, "name"); inForm && target != "/signout" && node.Data != "button" {
			action = target
			values.Set(name, strings.ReplaceAll(valueOf(node), "\n", "\r\n"))
		}
	}
	return action, values
}

func valueOf(node *html.Node) string {
	for child := range node.ChildNodes() {
		if _, selected := Attribute(child, "selected"); selected {
			return valueOf(child)
		} else if node.Data == "textarea" {
			return child.Data
		}
	}
	value, _ := Attribute(node, "value")
	return value
}

// Submit sends the page's form with changes, given as names and values in turn. Each name must be
// that of a control or a button.
func (p *Page) Submit(changes ...string) *Page {
	p.client.t.Helper()
	action, values := p.Form()
	for pair := range slices.Chunk(changes, 2) {
		if len(p.All("name", pair[0])) == 0 {
			p.client.t.Fatalf("%s has no control %s: %.2000s", p.Path, pair[0], p.Text(""))
		}
		values.Set(pair[0], pair[1])
	}
	return p.client.Post(action, values)
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
