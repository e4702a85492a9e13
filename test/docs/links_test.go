// Package docs checks the links of the repository's Markdown files.
package docs

import (
	"fmt"
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
)

var (
	fencedCode = regexp.MustCompile("(?ms)^ *```.*?^ *```")
	inlineCode = regexp.MustCompile("`[^`\n]*`")
	heading    = regexp.MustCompile(`(?m)^#+ (.*)$`)
	notInSlug  = regexp.MustCompile(`[^\pL\pN _-]`)
	link       = regexp.MustCompile(`\]\(([^)\s]+)|<(?:img|a) [^>]*?(?:src|href)="([^"]+)"`)
	absolute   = regexp.MustCompile(`^[a-z]+:`)
)

// page is a Markdown file: the anchors of its headings, and its relative links as they are written.
type page struct{ anchors, links []string }

func parse(text string) page {
	var p page
	text = fencedCode.ReplaceAllString(text, "")
	seen := map[string]int{}
	for _, match := range heading.FindAllStringSubmatch(text, -1) {
		// GitHub's rule, which numbers a heading that repeats.
		slug := strings.ReplaceAll(notInSlug.ReplaceAllString(strings.ToLower(match[1]), ""), " ", "-")
		anchor := slug
		if seen[slug] > 0 {
			anchor = fmt.Sprintf("%s-%d", slug, seen[slug])
		}
		seen[slug]++
		p.anchors = append(p.anchors, anchor)
	}
	for _, match := range link.FindAllStringSubmatch(inlineCode.ReplaceAllString(text, ""), -1) {
		if target := match[1] + match[2]; !absolute.MatchString(target) {
			p.links = append(p.links, target)
		}
	}
	return p
}

// readPages leaves out hidden folders and what the Makefile builds.
func readPages(repo fs.FS) (map[string]page, error) {
	pages := map[string]page{}
	err := fs.WalkDir(repo, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return err
		}
		if entry.IsDir() && (strings.HasPrefix(entry.Name(), ".") || name == "bin" || name == "dist") {
			return fs.SkipDir
		}
		if path.Ext(name) != ".md" {
			return nil
		}
		text, err := fs.ReadFile(repo, name)
		pages[name] = parse(string(text))
		return err
	})
	return pages, err
}

// resolve returns the file and the anchor that a link on a page leads to.
func resolve(from, target string) (file, anchor string) {
	file, anchor, _ = strings.Cut(target, "#")
	if file == "" {
		return from, anchor
	}
	return path.Join(path.Dir(from), file), anchor
}

func reachable(pages map[string]page, from string, reached map[string]bool) {
	if reached[from] {
		return
	}
	reached[from] = true
	for _, target := range pages[from].links {
		file, _ := resolve(from, target)
		reachable(pages, file, reached)
	}
}

// problems lists the links that lead nowhere, and the pages of docs/ that no chain of links from the README reaches.
func problems(t *testing.T, repo fs.FS) []string {
	t.Helper()
	pages, err := readPages(repo)
	if err != nil {
		t.Fatal(err)
	}
	reached := map[string]bool{}
	reachable(pages, "README.md", reached)

	var found []string
	for name, p := range pages {
		if strings.HasPrefix(name, "docs/") && !reached[name] {
			found = append(found, name+": the README does not lead here")
		}
		for _, target := range p.links {
			file, anchor := resolve(name, target)
			if _, err := fs.Stat(repo, file); err != nil {
				found = append(found, name+": no such file: "+target)
			} else if anchor != "" && !slices.Contains(pages[file].anchors, anchor) {
				found = append(found, name+": no such heading: "+target)
			}
		}
	}
	slices.Sort(found)
	return found
}

func TestLinksResolveAndReachEveryPage(t *testing.T) {
	for _, problem := range problems(t, os.DirFS("../..")) {
		t.Error(problem)
	}
}

func TestBrokenLinksAreFound(t *testing.T) {
	got := problems(t, fstest.MapFS{
		"README.md": {Data: []byte("[a](docs/a.md#fluxs-limits-1) [b](docs/a.md#comment) [web](https://example.com) `[c](code.md)`\n" +
			`<img src="gone.png">`)},
		"docs/a.md":      {Data: []byte("# Flux's `limits`\n## Flux's limits\n```sh\n# comment\n```\n[up](../README.md) [c](c.md)")},
		"docs/orphan.md": {Data: []byte("# Alone\n[itself](#alone)")},
	})
	want := []string{
		"README.md: no such file: gone.png",
		"README.md: no such heading: docs/a.md#comment",
		"docs/a.md: no such file: c.md",
		"docs/orphan.md: the README does not lead here",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q\nwant %q", got, want)
	}
}
