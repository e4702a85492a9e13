package consoletest

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"sync/atomic"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/chromedp"
)

// Markup is text that runs a script, and plants an element of the class planted, wherever it is taken for HTML.
const Markup = `"'></textarea></title><img class=planted src=x onerror=alert(1)><script>alert(1)</script>`

// screenshotsVariable names a directory for pictures of each page that is inspected.
const screenshotsVariable = "CHANDLER_SCREENSHOTS"

var (
	notInFileName = regexp.MustCompile(`[^A-Za-z0-9]+`)
	pictures      atomic.Int32
)

// Inspect checks that each control has a name, and that the page fits a phone.
func (tab *Tab) Inspect() {
	tab.t.Helper()
	var unnamed []string
	var overflow int
	tab.Run(chromedp.EmulateViewport(360, 740))
	tab.Eval(`[...document.querySelectorAll("input:not([type=hidden]), select, textarea:not([hidden]), button, a, progress")]
		.filter((e) => !e.labels?.length && !e.ariaLabel && !(e.matches("a, button") && e.textContent.trim())).map((e) => e.outerHTML)`, &unnamed)
	tab.Eval(`document.documentElement.scrollWidth - innerWidth`, &overflow)
	tab.photograph("phone")
	tab.Run(chromedp.EmulateViewport(1280, 900))
	tab.photograph("wide")
	if len(unnamed) > 0 || overflow > 0 {
		tab.t.Errorf("%d pixels too wide; controls without a name: %q", overflow, unnamed)
	}
}

func (tab *Tab) photograph(size string) {
	tab.t.Helper()
	dir := os.Getenv(screenshotsVariable)
	if dir == "" {
		return
	}
	var path string
	tab.Eval(`location.pathname`, &path)
	name := fmt.Sprintf("%s-%03d-%s", notInFileName.ReplaceAllString(path[1:], "-"), pictures.Add(1), size)
	for _, scheme := range []string{"dark", "light"} {
		var picture []byte
		tab.Run(emulation.SetEmulatedMedia().WithFeatures([]*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}}), chromedp.FullScreenshot(&picture, 100))
		must(tab.t, os.WriteFile(filepath.Join(dir, name+"-"+scheme+".png"), picture, 0o600))
	}
}
