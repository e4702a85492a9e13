package victoria

import (
	"bytes"
	"strconv"
	"strings"
	"unicode/utf8"
)

// scan reads a line in the very form that VictoriaMetrics writes, when no label needs escaping. Reading
// the export is most of a report's work, and this is several times faster than encoding/json, which
// takes every line that scan returns false for.
func (s *series) scan(line []byte) bool {
	rest, ok := bytes.CutPrefix(line, []byte(`{"metric":{"`))
	if !ok {
		return false
	}
	pairs, rest, ok := bytes.Cut(rest, []byte(`"},"values":[`))
	if !ok || !s.Metric.scan(string(pairs)) {
		return false
	}
	if s.Values, rest, ok = scanNumbers(s.Values[:0], rest); !ok {
		return false
	}
	if rest, ok = bytes.CutPrefix(rest, []byte(`,"timestamps":[`)); !ok {
		return false
	}
	s.Timestamps, rest, ok = scanNumbers(s.Timestamps[:0], rest)
	return ok && string(rest) == "}"
}

// scan reads name":"value","name":"value.
func (l *labels) scan(pairs string) bool {
	for i := range len(pairs) {
		if c := pairs[i]; c < ' ' || c == '\\' || c >= utf8.RuneSelf {
			return false
		}
	}
	*l = labels{}
	for {
		name, rest, _ := strings.Cut(pairs, `"`)
		rest, ok := strings.CutPrefix(rest, `:"`)
		value, rest, more := strings.Cut(rest, `"`)
		if !ok || !l.set(name, value) {
			return false
		}
		if pairs, ok = strings.CutPrefix(rest, `,"`); !ok {
			return !more
		}
	}
}

func (l *labels) set(name, value string) bool {
	switch name {
	case "__name__":
		l.Name = value
	case "format":
		l.Format = 1
		if value == "2" {
			l.Format = 2
		}
		return value == "1" || value == "2"
	case "covered":
		l.Covered = true
		return value == "true"
	case "start":
		start, err := strconv.ParseUint(value, 10, 63)
		l.Start = int64(start)
		return err == nil
	case "tenant":
		l.Tenant = value
	case "ancestors":
		l.Ancestors = value
	case "application":
		l.Application = value
	case "source":
		l.Source = value
	case "workload":
		l.Workload = value
	case "uid":
		l.UID = value
	case "kind":
		l.Kind = value
	case "type":
		l.Type = value
	case "resources":
		l.Resources = value
	default:
		return false
	}
	return true
}

// scanNumbers reads positive whole numbers up to a closing bracket, and returns what follows it.
func scanNumbers(numbers []int64, text []byte) (_ []int64, rest []byte, ok bool) {
	var number int64
	for i, c := range text {
		switch {
		case c >= '0' && c <= '9' && (number > 0 || c != '0') && number < 1e17:
			number = number*10 + int64(c-'0')
		case c == ',' && number > 0:
			numbers, number = append(numbers, number), 0
		case c == ']' && number > 0:
			return append(numbers, number), text[i+1:], true
		default:
			return numbers, nil, false
		}
	}
	return numbers, nil, false
}
