package victoria

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

const (
	// Visible is how long a pushed sample usually takes to become readable.
	Visible = 3 * time.Second
	// Hidden is how long a new series may stay out of the answer to a query that was asked before.
	Hidden = 15 * time.Second
)

// ErrRetention is a store's refusal of a query that reaches outside its retention.
var ErrRetention = errors.New("the store refuses queries outside its retention")

// Store is a client of one VictoriaMetrics, single-node or cluster.
type Store struct {
	write, read *url.URL
	single      bool
	retention   time.Duration
	client      *http.Client

	mu       sync.Mutex
	settings Settings
	asked    time.Time
}

// String names the store without its credentials.
func (s *Store) String() string { return s.read.Host + strings.TrimSuffix(s.read.Path, "/") }

// Push sends records, less their days before retention. Success means only that the store has taken
// them into memory; it may also have dropped them without a word.
func (s *Store) Push(ctx context.Context, records []chandlerv1.UsageRecord) error {
	records, err := s.retained(ctx, records)
	if err != nil || len(records) == 0 {
		return err
	}
	all := make([]series, len(records))
	for i, r := range records {
		all[i] = toSeries(r)
	}
	return s.send(ctx, all)
}

func (s *Store) send(ctx context.Context, all []series) error {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, line := range all {
		if err := encoder.Encode(line); err != nil {
			return err
		}
	}
	body, err := s.do(ctx, http.MethodPost, s.write.JoinPath("api/v1/import"), "application/stream+json", &lines)
	if err != nil {
		return err
	}
	return body.Close()
}

func (s *Store) retained(ctx context.Context, records []chandlerv1.UsageRecord) ([]chandlerv1.UsageRecord, error) {
	settings, err := s.Settings(ctx)
	if err != nil {
		return nil, err
	}
	first := settings.FirstDay(time.Now())
	kept := make([]chandlerv1.UsageRecord, 0, len(records))
	for _, r := range records {
		if r.From = max(r.From, first); r.From < r.End {
			kept = append(kept, r)
		}
	}
	return kept, nil
}

// Holds tells whether the store returns all that Push sends for these records.
func (s *Store) Holds(ctx context.Context, records []chandlerv1.UsageRecord) (bool, error) {
	records, err := s.retained(ctx, records)
	if err != nil || len(records) == 0 {
		return err == nil, err
	}
	from, end := int64(math.MaxInt64), int64(0)
	for _, r := range records {
		from, end = min(from, r.From), max(end, r.End)
	}
	type day struct {
		labels
		timestamp int64
	}
	stored := map[day]int64{}
	err = s.export(ctx, selectorsOf(records), usage.Midnight(from), end, func(line *series) error {
		for i, timestamp := range line.Timestamps[:min(len(line.Timestamps), len(line.Values))] {
			key := day{line.Metric, timestamp}
			stored[key] = max(stored[key], line.Values[i])
		}
		return nil
	})
	if err != nil {
		return false, err
	}
	for _, r := range records {
		want := toSeries(r)
		for i, timestamp := range want.Timestamps {
			if stored[day{want.Metric, timestamp}] < want.Values[i] {
				return false, nil
			}
		}
	}
	return true, nil
}

// selectorsOf returns selectors that match at least the series of these records.
func selectorsOf(records []chandlerv1.UsageRecord) []string {
	selectors := []string{gapMetric, dayMetric}
	if slices.ContainsFunc(records, func(r chandlerv1.UsageRecord) bool { return usage.IsTally(&r) }) {
		selectors = append(selectors, tallyMetric)
	}
	var uids []string
	for _, r := range records {
		if r.UID != "" {
			uids = append(uids, regexp.QuoteMeta(r.UID))
		}
	}
	for some := range slices.Chunk(uids, 100) { // VictoriaMetrics looks up this many alternatives directly
		selectors = append(selectors, segmentMetric+"{uid=~"+strconv.Quote(strings.Join(some, "|"))+"}")
	}
	return selectors
}

// Read yields the gaps, the markers, and at least the segments in scope, for the days that [from, end)
// touches. Unless it returns nil, what it yielded is incomplete.
func (s *Store) Read(ctx context.Context, scope usage.Scope, from, end int64, yield func(chandlerv1.UsageRecord) error) error {
	matchers := []string{`tenant!=""`}
	if scope.Tenant != "" {
		matchers = []string{"tenant=" + strconv.Quote(scope.Tenant)}
		if scope.SubTenants {
			matchers = append(matchers, "ancestors=~"+strconv.Quote("(.*,)?"+regexp.QuoteMeta(scope.Tenant)+"(,.*)?"))
		}
	}
	selectors := []string{gapMetric, dayMetric, tallyMetric}
	for _, matcher := range matchers {
		if scope.Workload != "" {
			matcher += ",workload=" + strconv.Quote(scope.Workload)
		}
		selectors = append(selectors, segmentMetric+"{"+matcher+"}")
	}
	return s.export(ctx, selectors, usage.Midnight(from), end, func(line *series) error { return line.records(yield) })
}

// export visits the samples in [from, end) of each series that one of the selectors matches.
func (s *Store) export(ctx context.Context, selectors []string, from, end int64, visit func(*series) error) error {
	form := url.Values{
		"match[]":          selectors,
		"start":            {strconv.FormatInt(max(from, usage.Day), 10)}, // a start of 0 means five minutes ago
		"end":              {strconv.FormatInt(end-1, 10)},
		"reduce_mem_usage": {"1"},
	}
	body, err := s.do(ctx, http.MethodPost, s.read.JoinPath("api/v1/export"), "application/x-www-form-urlencoded", strings.NewReader(form.Encode()))
	if err != nil {
		return err
	}
	defer func() { _ = body.Close() }()
	return decode(body, visit)
}

// decode fails on any line that is not whole: an export that breaks off keeps its status of 200.
func decode(r io.Reader, visit func(*series) error) error {
	lines := bufio.NewScanner(r)
	lines.Buffer(make([]byte, 64<<10), 16<<20)
	var line series
	for lines.Scan() {
		if !line.scan(lines.Bytes()) {
			line = series{}
			if err := json.Unmarshal(lines.Bytes(), &line); err != nil {
				return fmt.Errorf("the export broke off: %w", errors.Join(lines.Err(), err))
			}
		}
		if err := visit(&line); err != nil {
			return err
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("the export broke off: %w", err)
	}
	return nil
}

type statusError struct {
	code int
	text string
}

func (e *statusError) Error() string { return fmt.Sprintf("status %d: %s", e.code, e.text) }

func (s *Store) do(ctx context.Context, method string, u *url.URL, contentType string, body io.Reader) (io.ReadCloser, error) {
	request, err := http.NewRequestWithContext(ctx, method, u.String(), body)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Content-Type", contentType)
	request.Header["Idempotency-Key"] = nil // lets net/http repeat the request on a stale connection
	response, err := s.client.Do(request)
	if failure := (*url.Error)(nil); errors.As(err, &failure) {
		return nil, failure.Err // without the URL, which may hold a user name
	} else if err != nil {
		return nil, err
	}
	if response.StatusCode/100 == 2 {
		return response.Body, nil
	}
	defer func() { _ = response.Body.Close() }()
	text, _ := io.ReadAll(io.LimitReader(response.Body, 64<<10))
	if bytes.Contains(text, []byte("-denyQueriesOutsideRetention")) {
		return nil, ErrRetention
	}
	return nil, &statusError{response.StatusCode, strings.TrimSpace(string(text[:min(len(text), 300)]))}
}
