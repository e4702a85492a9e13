package consoletest

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"

	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/need"
)

// Tab is a page in headless Chromium. An exception, a dialog or a breach of the content security
// policy in it fails the test.
type Tab struct {
	t   testing.TB
	ctx context.Context

	mu     sync.Mutex
	faults []string
}

// Chromium starts a browser that can reach only loopback, until the end of the test.
func Chromium(t testing.TB) *Tab {
	t.Helper()
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(need.Program(t, "chromium")), chromedp.WindowSize(1280, 900), chromedp.WSURLReadTimeout(testenv.DefaultTimeout),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), // as root it does not start otherwise
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	}
	for flag := range strings.FieldsSeq(`headless disable-gpu disable-quic no-first-run no-proxy-server disable-background-networking
		disable-component-update disable-sync disable-extensions disable-dev-shm-usage hide-scrollbars`) {
		options = append(options, chromedp.Flag(flag, true))
	}
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	// The client logs an error for each event that is newer than itself.
	ctx, _ := chromedp.NewContext(allocator, chromedp.WithErrorf(func(string, ...any) {}))
	tab := &Tab{t: t, ctx: ctx}
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx) // release ends it in any case
		release()
		tab.mu.Lock()
		defer tab.mu.Unlock()
		for _, fault := range tab.faults {
			t.Error("in the browser:", fault)
		}
	})
	chromedp.ListenTarget(ctx, tab.observe)
	must(t, chromedp.Run(ctx))
	return tab
}

func (tab *Tab) observe(event any) {
	tab.mu.Lock()
	defer tab.mu.Unlock()
	switch event := event.(type) {
	case *runtime.EventExceptionThrown:
		tab.faults = append(tab.faults, event.ExceptionDetails.Error())
	case *page.EventJavascriptDialogOpening:
		tab.faults = append(tab.faults, fmt.Sprintf("a dialog: %s %s", event.Type, event.Message))
		go func() { _ = chromedp.Run(tab.ctx, page.HandleJavaScriptDialog(true)) }()
	case *log.EventEntryAdded:
		if event.Entry.Source == log.SourceSecurity {
			tab.faults = append(tab.faults, event.Entry.Text)
		}
	}
}

// Run fails the test if an action does.
func (tab *Tab) Run(actions ...chromedp.Action) {
	tab.t.Helper()
	must(tab.t, tab.try(actions...))
}

func (tab *Tab) try(actions ...chromedp.Action) error {
	ctx, cancel := context.WithTimeout(tab.ctx, testenv.DefaultTimeout)
	defer cancel()
	return chromedp.Run(ctx, actions...)
}

// Open loads an address.
func (tab *Tab) Open(address string) {
	tab.t.Helper()
	tab.Run(chromedp.Navigate(address))
}

// Go loads a path of the console that the tab is on.
func (tab *Tab) Go(path string) {
	tab.t.Helper()
	var origin string
	tab.Eval(`location.origin`, &origin)
	tab.Open(origin + path)
}

// SignIn opens a console that takes tokens, and signs in.
func (tab *Tab) SignIn(address, token string) {
	tab.t.Helper()
	tab.Run(network.ClearBrowserCookies())
	tab.Open(address)
	tab.Type("#token", token+"\r")
	tab.Until(`document.querySelector(".account")`)
}

// Text returns what the first element that matches a selector shows, once there is one.
func (tab *Tab) Text(selector string) (text string) {
	tab.t.Helper()
	tab.Until(`document.querySelector(%s)`, selector)
	tab.Eval(quoted(`document.querySelector(%s).innerText`, selector), &text)
	return text
}

func evaluate(expression string, result any) chromedp.Action {
	return chromedp.Evaluate(expression, result, func(p *runtime.EvaluateParams) *runtime.EvaluateParams { return p.WithAwaitPromise(true) })
}

// Eval stores the value of an expression, or of its promise, in result.
func (tab *Tab) Eval(expression string, result any) {
	tab.t.Helper()
	tab.Run(evaluate(expression, result))
}

// Until waits for an expression to hold in a page that has loaded. Each %s in it is one of the texts, quoted.
func (tab *Tab) Until(expression string, texts ...string) {
	tab.t.Helper()
	expression = quoted(expression, texts...)
	testenv.Eventually(tab.t, func() error {
		var unmet string
		err := tab.try(evaluate(`(async () => document.readyState === "complete" && await (`+expression+`) ? "" : location.pathname + ": " + document.body.innerText)()`, &unmet))
		if err == nil && unmet != "" {
			err = fmt.Errorf("not %s in %.2000s", expression, unmet)
		}
		return err
	})
}

func quoted(expression string, texts ...string) string {
	for _, text := range texts {
		literal, _ := json.Marshal(text)
		expression = strings.Replace(expression, "%s", string(literal), 1)
	}
	return expression
}

// Sees waits until the first element that matches a selector shows a text.
func (tab *Tab) Sees(selector, text string) {
	tab.t.Helper()
	tab.Until(`document.querySelector(%s)?.checkVisibility() && document.querySelector(%s).innerText.includes(%s)`, selector, selector, text)
}

// holdRefresh is true once live.js, if it runs, is between two refreshes. It puts the next one off until after a click.
const holdRefresh = `(() => {
	if (typeof refreshing === "undefined") return true;
	if (refreshing) return false;
	clearTimeout(timer);
	addEventListener("pointerup", schedule, {once: true, capture: true});
	return true;
})()`

// Click presses the mouse on an element, once it is visible. No refresh moves or replaces the element meanwhile.
func (tab *Tab) Click(selector string) {
	tab.t.Helper()
	tab.Until(`document.querySelector(%s)?.checkVisibility() && `+holdRefresh, selector)
	var point [2]float64
	tab.Eval(quoted(`{
		const element = document.querySelector(%s);
		element.scrollIntoView({block: "center"});
		const box = element.getBoundingClientRect();
		[box.x + box.width / 2, box.y + box.height / 2];
	}`, selector), &point)
	tab.Run(chromedp.MouseClickXY(point[0], point[1]))
}

// Type replaces the content of a control. A carriage return at the end presses Enter.
func (tab *Tab) Type(selector, keys string) {
	tab.t.Helper()
	tab.Click(selector)
	tab.Eval(`document.activeElement.select()`, nil)
	text := strings.TrimSuffix(keys, "\r")
	tab.Run(input.InsertText(text), chromedp.KeyEvent(keys[len(text):]))
}
