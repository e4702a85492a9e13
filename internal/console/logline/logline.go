// Package logline takes apart the lines of an application's log.
package logline

import (
	"regexp"
	"strings"
	"time"

	"github.com/chandler-io/chandler/internal/terminal"
)

// sortable has a fixed width, so that times compare as texts.
const sortable = "2006-01-02T15:04:05.000000000Z"

var colours = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Line is one line that a container has written.
type Line struct {
	// Time is in UTC, and sorts as text. It is empty if it is not known.
	Time string `json:"time"`
	// Source is POD/CONTAINER.
	Source string `json:"source"`
	// Text has no colours, and other characters that do not print are spelt out.
	Text string `json:"text"`
}

// Clock returns the line's time of day.
func (l Line) Clock() string {
	if l.Time == "" {
		return ""
	}
	return l.Time[len("2006-01-02T"):len("2006-01-02T15:04:05")]
}

// Parser reads the lines of one answer of the log subresource, which was asked for timestamps.
type Parser struct{ latest map[string]string }

// Parse gives the later parts of a line that was broken up the time of the first.
func (p *Parser) Parse(raw string) Line {
	source, text, _ := strings.Cut(strings.TrimPrefix(raw, "["), "] ")
	if p.latest == nil {
		p.latest = map[string]string{}
	}
	text = strings.TrimRight(text, "\r\n")
	stamp, rest, _ := strings.Cut(text, " ")
	if at, err := time.Parse(time.RFC3339Nano, stamp); err == nil && len(at.UTC().Format(sortable)) == len(sortable) {
		p.latest[source], text = at.UTC().Format(sortable), rest
	}
	return Line{Time: p.latest[source], Source: terminal.Line(source), Text: terminal.Escaped(colours.ReplaceAllString(text, ""))}
}
