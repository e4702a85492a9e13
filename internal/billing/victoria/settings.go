package victoria

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"time"

	"github.com/chandler-io/chandler/internal/billing/usage"
)

// Settings are the flags of a store that metering depends on.
type Settings struct {
	// Retention is zero when it is unknown.
	Retention time.Duration
	// Flush is how often the store moves samples from memory to disk.
	Flush time.Duration
}

// FirstDay returns the earliest midnight that is inside retention.
func (s Settings) FirstDay(now time.Time) int64 {
	if s.Retention == 0 {
		return 0
	}
	return max(0, usage.Midnight(now.Add(-s.Retention).Unix())+usage.Day)
}

// Settings asks a single-node store for its flags, at most once a minute. What the store does not
// tell takes the configured value or VictoriaMetrics' default.
func (s *Store) Settings(ctx context.Context) (Settings, error) {
	s.mu.Lock()
	settings, fresh := s.settings, time.Since(s.asked) < time.Minute
	s.mu.Unlock()
	if fresh {
		return settings, nil
	}
	settings = Settings{Retention: s.retention, Flush: 5 * time.Second}
	if s.single {
		if err := s.readFlags(ctx, &settings); err != nil {
			return settings, err
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.settings, s.asked = settings, time.Now()
	return settings, nil
}

var flagLine = regexp.MustCompile(`^flag\{name="(retentionPeriod|inmemoryDataFlushInterval)", ?value="([^"]*)"`)

func (s *Store) readFlags(ctx context.Context, settings *Settings) error {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	body, err := s.do(ctx, http.MethodGet, s.read.JoinPath("metrics"), "", nil)
	if refused := (*statusError)(nil); errors.As(err, &refused) && refused.code < http.StatusInternalServerError {
		return nil // a proxy may well keep this page to itself
	} else if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	lines := bufio.NewScanner(io.LimitReader(body, 16<<20))
	for lines.Scan() {
		switch m := flagLine.FindSubmatch(lines.Bytes()); {
		case m == nil:
		case string(m[1]) == "retentionPeriod":
			if retention, err := parseRetention(string(m[2])); err == nil {
				settings.Retention = retention
			}
		default:
			if flush, err := time.ParseDuration(string(m[2])); err == nil {
				settings.Flush = flush
			}
		}
	}
	return lines.Err()
}

var (
	retentionText = regexp.MustCompile(`^([0-9]{1,6}(?:\.[0-9]+)?)([hdwMy]?)$`)
	hoursPerUnit  = map[string]float64{"h": 1, "d": 24, "w": 7 * 24, "M": 31 * 24, "": 31 * 24, "y": 365 * 24}
)

// parseRetention reads a period as VictoriaMetrics does: a bare number counts months of 31 days.
func parseRetention(text string) (time.Duration, error) {
	if m := retentionText.FindStringSubmatch(text); m != nil {
		count, _ := strconv.ParseFloat(m[1], 64)
		if hours := count * hoursPerUnit[m[2]]; hours >= 24 && hours <= 1200*31*24 {
			return time.Duration(hours * float64(time.Hour)), nil
		}
	}
	return 0, fmt.Errorf("%q is no period between 1d and 100y, such as 400d or 5y", text)
}
