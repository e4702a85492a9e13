package prose

import (
	"math/rand"
	"strings"
	"testing"
	"testing/quick"

	"github.com/google/go-cmp/cmp"
)

func TestMarkdown(t *testing.T) {
	for description, want := range map[string][]Span{
		"":                                      nil,
		"Set `a<b>` first":                      {{Text: "Set "}, {"a<b>", Style{Code: true}}, {Text: " first"}},
		"**Never** this":                        {{"Never", Style{Bold: true}}, {Text: " this"}},
		"&lt;a&gt; &amp; b&#39;s":               {{Text: "<a> & b's"}},
		"[Docs](https://example.com/?a&amp;b).": {{"Docs", Style{Link: "https://example.com/?a&b"}}, {Text: "."}},
		"![Logo](https://example.com/a.png)":    {{"Logo", Style{Link: "https://example.com/a.png"}}},
		"a & b\n\n    - c\n- d":                 {{Text: "a & b\n- c\n- d"}},
	} {
		if diff := cmp.Diff(want, Parse(description)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", description, diff)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	for _, description := range []string{
		"A list of <ip:port> & more", "<script>alert(1)</script> *", "*.example.com or *.example.org", "0 */5 * * *", "a*b*c", "a/**/b/**/c",
		"__name__ and _x_ *", `^[a-z]([-a-z0-9]*)$`, `write \. for [a] dot`, "[here](javascript:alert(1))", "[up](../README.md)",
		"https://example.com/?a=1&copy=2", "# not a heading *", "one ` alone", "[ref]: https://example.com",
	} {
		if diff := cmp.Diff([]Span{{Text: description}}, Parse(description)); diff != "" {
			t.Errorf("%q (-want +got):\n%s", description, diff)
		}
	}
}

func TestNoWordIsLost(t *testing.T) {
	pieces := []string{"word", "word", " ", "\n", "\n\n", "    ", "`", "*", "**", "_", "[", "]", "](", ")", "!", "<", ">", "&", `\`, "#", "- "}
	property := func(picks []uint8) bool {
		var description, shown strings.Builder
		for _, pick := range picks {
			description.WriteString(pieces[int(pick)%len(pieces)])
		}
		for _, span := range Parse(description.String()) {
			shown.WriteString(span.Text)
		}
		return strings.Count(shown.String(), "word") == strings.Count(description.String(), "word")
	}
	if err := quick.Check(property, &quick.Config{MaxCount: 2000, Rand: rand.New(rand.NewSource(1))}); err != nil {
		t.Error(err)
	}
}
