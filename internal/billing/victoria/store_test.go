package victoria

import (
	"bytes"
	"encoding/json"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	chandlerv1 "github.com/chandler-io/chandler/api/chandler/v1alpha1"
	"github.com/chandler-io/chandler/internal/billing/usage"
)

// storedLine is format 1. Every later release must read it.
const storedLine = `{"metric":{"__name__":"chandler_usage_segment","format":"1","start":"1793530800","tenant":"tenant-acme",` +
	`"ancestors":"tenant-root","application":"redis-cache","source":"Pod","workload":"cache-0","uid":"u1","kind":"redis",` +
	`"type":"sentinel","resources":"cpu=0.6,memory=201326592"},"values":[86400,60],"timestamps":[1793491200000,1793577600000]}` + "\n"

func decodeAll(r io.Reader) (records []chandlerv1.UsageRecord, err error) {
	err = decode(r, func(line *series) error {
		return line.records(func(r chandlerv1.UsageRecord) error {
			records = append(records, r)
			return nil
		})
	})
	return records, err
}

func TestFormatOne(t *testing.T) {
	want := usage.Record(chandlerv1.Segment{
		Format: 1, Start: 1793530800, Tenant: "tenant-acme", Ancestors: "tenant-root", Application: "redis-cache", Source: "Pod",
		Workload: "cache-0", UID: "u1", Kind: "redis", Type: "sentinel", Resources: "cpu=0.6,memory=201326592",
	}, 0, 1793577660)
	got, err := decodeAll(strings.NewReader(storedLine))
	if diff := cmp.Diff([]chandlerv1.UsageRecord{want}, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	if line, _ := json.Marshal(toSeries(want)); string(line)+"\n" != storedLine {
		t.Errorf("written as %s", line)
	}
}

// Every later release must read these too.
func TestStoredMarkers(t *testing.T) {
	const day = 1793491200
	var counter usage.Counter
	counter.Add(new(usage.Record(chandlerv1.Segment{Start: day, Tenant: "tenant-acme", Ancestors: "tenant-root"}, 0, day+60)))
	want := append(counter.Close(day, day+usage.Day), usage.ClosingMarker(day, day+usage.Day))
	lines := `{"metric":{"__name__":"chandler_usage_tally","format":"1","start":"0","tenant":"tenant-acme","ancestors":"tenant-root"},"values":[60],"timestamps":[1793491200000]}
{"metric":{"__name__":"chandler_usage_day","format":"1","start":"0","kind":"closed","resources":"seconds=60"},"values":[86400],"timestamps":[1793491200000]}
{"metric":{"__name__":"chandler_usage_day","format":"1","start":"0","kind":"closed"},"values":[86400],"timestamps":[1793491200000]}`
	got, err := decodeAll(strings.NewReader(lines))
	if diff := cmp.Diff(want, got); err != nil || diff != "" {
		t.Errorf("%v\n%s", err, diff)
	}
	for i, stored := range strings.Split(lines, "\n") {
		if line, _ := json.Marshal(toSeries(want[i])); string(line) != stored {
			t.Errorf("written as %s", line)
		}
	}
}

func TestRecordsSurviveTheirSamples(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	nearMidnight := func() int64 { return (20000+random.Int64N(4))*usage.Day + random.Int64N(5) - 2 }
	for range 2000 {
		want := usage.Record(chandlerv1.Segment{Format: 1, Start: nearMidnight(), Synthetic: true}, usage.Midnight(nearMidnight()), nearMidnight())
		if want.From >= want.End {
			continue
		}
		line, _ := json.Marshal(toSeries(want))
		if got, err := decodeAll(bytes.NewReader(line)); err != nil || len(got) != 1 || got[0] != want {
			t.Fatalf("%+v came back as %+v: %v", want, got, err)
		}
	}
}

func TestAMissingDayIsNotFilledIn(t *testing.T) {
	got, err := decodeAll(strings.NewReader(strings.Replace(storedLine, "1793577600000", "1793664000000", 1)))
	if err != nil || len(got) != 2 || got[0].End != 1793577600 || got[1].From != 1793664000 {
		t.Errorf("%+v: %v", got, err)
	}
}

func TestABrokenExportIsAnError(t *testing.T) {
	answers := map[string]http.HandlerFunc{
		"connection cut between lines": func(w http.ResponseWriter, _ *http.Request) {
			_, _ = io.WriteString(w, storedLine)
			w.(http.Flusher).Flush()
			panic(http.ErrAbortHandler)
		},
		"status 503": func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) },
		"redirect":   func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/login", http.StatusFound) },
	}
	for name, body := range map[string]string{
		"half a line":    storedLine + storedLine[:90],
		"error text":     storedLine + "cannot read block\n",
		"error as JSON":  storedLine + `{"status":"error"}`,
		"a web page":     "<html></html>",
		"later format":   strings.Replace(storedLine, `"format":"1"`, `"format":"3"`, 1),
		"a fraction":     strings.Replace(storedLine, ",60]", ",60.5]", 1),
		"downsampled":    strings.Replace(storedLine, "1793577600000", "1793577900000", 1),
		"a value absent": strings.Replace(storedLine, ",60]", "]", 1),
	} {
		answers[name] = func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, body) }
	}
	for name, answer := range answers {
		server := httptest.NewServer(answer)
		s, err := New(Config{URL: strings.Replace(server.URL, "//", "//user:hunter2@", 1)})
		if err != nil {
			t.Fatal(err)
		}
		err = s.Read(t.Context(), usage.Scope{}, 0, time.Now().Unix(), func(chandlerv1.UsageRecord) error { return nil })
		if server.Close(); err == nil || strings.Contains(err.Error()+s.String(), "hunter2") {
			t.Errorf("%s: error %v from %s", name, err, s)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add(strings.TrimSpace(storedLine))
	f.Add(`{"metric":{"kind":"a\"},\"values\":[1],"},"values":[01],"timestamps":[1]}`)
	f.Fuzz(checkExport)
}

func TestDamagedLines(t *testing.T) {
	const damage = `"\\{}[],:0019-+.e ` + "\x00\xff"
	random := rand.New(rand.NewPCG(3, 4))
	for range 20_000 {
		line := strings.TrimSpace(storedLine)
		for range 1 + random.IntN(2) {
			at, with := random.IntN(len(line)), random.IntN(len(damage))
			line = line[:at] + damage[with:with+random.IntN(2)] + line[min(at+random.IntN(3), len(line)):]
		}
		checkExport(t, line)
	}
}

// checkExport holds the fast reader to encoding/json, and both to records that make sense.
func checkExport(t *testing.T, export string) {
	var fast, slow series
	if fast.scan([]byte(export)) {
		if err := json.Unmarshal([]byte(export), &slow); err != nil || !cmp.Equal(fast, slow) {
			t.Fatalf("%q is scanned as %+v, and decoded as %+v: %v", export, fast, slow, err)
		}
	}
	records, _ := decodeAll(strings.NewReader(export))
	for _, r := range records {
		if r.From < r.Start || r.From >= r.End {
			t.Fatalf("%q gives the impossible record %+v", export, r)
		}
	}
}

func TestConfigErrorsNameTheField(t *testing.T) {
	for content, want := range map[string]string{
		"":                             "stores: at least one",
		"stores: [{}]":                 "stores[0]: give either url",
		"stores: [{url: 'vm:8428'}]":   "stores[0]: url must look like",
		"stores: [{uri: 'http://vm'}]": `unknown field "stores[0].uri"`,
		"stores: [{url: 'http://a'}, {writeURL: 'http://b'}]":                     "stores[1]: give either url, or both",
		"stores: [{writeURL: 'http://a', readURL: 'ftp://b'}]":                    "readURL must look like",
		"stores: [{url: 'http://a', retention: 5m}]":                              "retention:",
		"stores: [{url: 'http://a', username: me}]":                               "username and passwordFile",
		"stores: [{url: 'http://a', certFile: c}]":                                "certFile and keyFile",
		"stores: [{url: 'http://a', tokenFile: no-such-file}]":                    "no-such-file",
		"stores: [{url: 'https://a', caFile: no-such-file}]":                      "no-such-file",
		"stores: [{url: 'http://a', username: u, passwordFile: p, tokenFile: t}]": "either username or tokenFile",
	} {
		path := filepath.Join(t.TempDir(), "stores.yaml")
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		if _, err := (Options{ConfigFile: path}).Open(); err == nil || !strings.Contains(err.Error(), want) || !strings.Contains(err.Error(), path) {
			t.Errorf("%s: got %v, want %q", content, err, want)
		}
	}
}

func TestAStoreMayNotBeGivenTwice(t *testing.T) {
	if _, err := (Options{URLs: []string{"http://a:8428", "http://a:8428/"}}).Open(); err == nil || !strings.Contains(err.Error(), "a:8428 is given twice") {
		t.Errorf("got %v", err)
	}
}

func TestRetention(t *testing.T) {
	now := time.Date(2026, 12, 25, 10, 0, 0, 0, time.UTC)
	for text, want := range map[string]string{"1": "2026-11-25", "1M": "2026-11-25", "2w": "2026-12-12", "36h": "2026-12-24", "1y": "2025-12-26", "100y": "1970-01-01"} {
		retention, err := parseRetention(text)
		if got := usage.Date(Settings{Retention: retention}.FirstDay(now)); err != nil || got != want {
			t.Errorf("%s: first day %s, want %s: %v", text, got, want, err)
		}
	}
}
