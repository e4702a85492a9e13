// Package prose reads the Markdown in the description of a field. Most descriptions are comments that were never meant
// as Markdown, so only code, bold text, web links and entities count. All else stays as it was written, HTML included.
package prose

import (
	"bytes"
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// Span is a run of plain text in one style.
type Span struct {
	Text string
	Style
}

// Style is how a span is shown.
type Style struct {
	Code, Bold bool
	// Link is empty, or starts with http:// or https://.
	Link string
}

var (
	markdown = parser.NewParser(
		parser.WithBlockParsers(util.Prioritized(parser.NewParagraphParser(), 1)),
		parser.WithInlineParsers(
			util.Prioritized(parser.NewCodeSpanParser(), 1),
			util.Prioritized(parser.NewLinkParser(), 2),
			util.Prioritized(boldParser{parser.NewEmphasisParser()}, 3),
		),
	)
	// indentation is removed, since the parser would drop a paragraph that starts with it.
	indentation = regexp.MustCompile(`(?m)^[ \t]+`)
	webAddress  = regexp.MustCompile(`^https?://`)
)

// boldParser leaves alone the stars and underscores of *.example.com, a/**/b and __name__.
type boldParser struct{ parser.InlineParser }

func (boldParser) Trigger() []byte { return []byte{'*'} }

func (p boldParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if !bytes.HasPrefix(line, []byte("**")) || bytes.HasPrefix(line, []byte("**/")) {
		return nil
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// Parse splits a description into spans. Line ends are kept.
func Parse(description string) []Span {
	if description == "" {
		return nil
	}
	if !strings.ContainsAny(description, "`[*&") {
		return []Span{{Text: description}}
	}
	r := &reader{source: indentation.ReplaceAll([]byte(description), nil)}
	r.readChildren(markdown.Parse(text.NewReader(r.source)), Style{})
	for i, span := range r.spans {
		r.spans[i].Text = withoutEntities(span.Text)
	}
	return r.spans
}

func withoutEntities(s string) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences([]byte(s))))
}

type reader struct {
	source []byte
	spans  []Span
}

func (r *reader) add(s string, style Style) {
	if last := len(r.spans) - 1; last >= 0 && r.spans[last].Style == style {
		r.spans[last].Text += s
	} else {
		r.spans = append(r.spans, Span{s, style})
	}
}

func (r *reader) readChildren(parent ast.Node, style Style) {
	for node := parent.FirstChild(); node != nil; node = node.NextSibling() {
		r.read(node, style)
	}
}

func (r *reader) read(node ast.Node, style Style) {
	switch node := node.(type) {
	case *ast.Text:
		r.add(string(node.Segment.Value(r.source)), style)
		if node.SoftLineBreak() || node.HardLineBreak() {
			r.add("\n", style)
		}
	case *ast.Link:
		r.readLink(node, string(node.Destination), style)
		return
	case *ast.Image:
		r.readLink(node, string(node.Destination), style)
		return
	case *ast.Paragraph:
		if node.PreviousSibling() != nil {
			r.add("\n", style)
		}
	case *ast.CodeSpan:
		style.Code = true
	case *ast.Emphasis:
		style.Bold = true
	}
	r.readChildren(node, style)
}

// readLink spells out a link that does not lead to the web. It may well be a pattern, such as [a-z]([a-z0-9]*).
func (r *reader) readLink(node ast.Node, destination string, style Style) {
	if webAddress.MatchString(destination) {
		style.Link = withoutEntities(destination)
		r.readChildren(node, style)
		return
	}
	r.add("[", style)
	r.readChildren(node, style)
	r.add("]("+destination+")", style)
}
