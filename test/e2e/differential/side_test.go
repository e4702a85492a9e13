package differential

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/rest"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/test/internal/testenv"
	"github.com/chandler-io/chandler/test/internal/testenv/kinds"
)

// side is one of the two kinds, in a namespace of its own, with a transcript of what it has answered.
type side struct {
	*testing.T
	group, namespace string
	kind             string
	http             *http.Client
	transcript       *[]string
	// aliases number UIDs and resourceVersions by first appearance, so that it still shows when one changes.
	aliases map[string]string
}

// compare runs a script against both kinds, and fails if their transcripts differ.
func compare(t *testing.T, script func(s *side)) {
	t.Parallel()
	compareAlone(t, script)
}

func compareAlone(t *testing.T, script func(s *side)) {
	defineWidgets(t)
	client, err := rest.HTTPClientFor(env.Config)
	kinds.Check(t, err)
	var transcripts [2][]string
	for i, group := range []string{kinds.TwinGroup, appsv1.DefaultGroup} {
		t.Log("against", group)
		script(&side{T: t, group: group, kind: "Widget", namespace: env.Namespace(t), http: client, transcript: &transcripts[i], aliases: map[string]string{}})
	}
	if len(transcripts[0]) == 0 {
		t.Fatal("the script recorded nothing")
	}
	host, err := discovery.NewDiscoveryClientForConfigOrDie(env.Config).ServerVersion()
	kinds.Check(t, err)
	if version.MustParse(host.GitVersion).Minor() < engineMinor {
		for _, transcript := range transcripts {
			for i, answer := range transcript {
				transcript[i] = valueOfRule.ReplaceAllString(answer, "$1")
			}
		}
	}
	if diff := cmp.Diff(transcripts[0], transcripts[1]); diff != "" {
		t.Errorf("answers differ (-CRD +application):\n%s", diff)
	}
}

// engineMinor is the Kubernetes whose CRD engine Chandler runs. An older one may show a field's type where
// it shows the value that broke a CEL rule.
const engineMinor = 37

var valueOfRule = regexp.MustCompile(`\\"\w+\\": (replicas exceed the limit|is immutable)`)

// as returns the side as another user sees it.
func (s *side) as(user string) *side {
	other := *s
	var err error
	other.http, err = rest.HTTPClientFor(env.As(user))
	kinds.Check(s, err)
	return &other
}

// fill expands $GROUP, $API and $NS.
func (s *side) fill(text string) string {
	return strings.NewReplacer("$GROUP", s.group, "$API", s.group+"/v1alpha1", "$NS", s.namespace).Replace(text)
}

// url takes a path from the server's root if it starts with "/api" or "/openapi", and else from the collection.
func (s *side) url(path string) string {
	if !strings.HasPrefix(path, "/api") && !strings.HasPrefix(path, "/openapi") {
		path = "/apis/$API/namespaces/$NS/" + strings.ToLower(s.kind) + "s" + path
	}
	return env.Config.Host + s.fill(path)
}

// manifest returns an object as JSON. Metadata is the inside of a YAML flow mapping, and spec is YAML.
func (s *side) manifest(metadata, spec string) string {
	return string(kinds.JSON(s, s.fill(fmt.Sprintf("{apiVersion: $API, kind: %s, metadata: {%s}, spec: %s}", s.kind, metadata, spec))).Raw)
}

type answer struct {
	*unstructured.Unstructured
	code     int
	warnings []string
}

func (a answer) text(path ...string) string {
	value, _, _ := unstructured.NestedString(a.Object, path...)
	return value
}

// with returns the object as JSON, with one field set.
func (a answer) with(value any, path ...string) string {
	object := a.DeepCopy().Object
	_ = unstructured.SetNestedField(object, value, path...)
	text, _ := json.Marshal(object)
	return string(text)
}

func (s *side) open(method, path, body string, headers ...string) *http.Response {
	s.Helper()
	req, err := http.NewRequestWithContext(s.Context(), method, s.url(path), strings.NewReader(s.fill(body)))
	kinds.Check(s, err)
	req.Header.Set("Content-Type", "application/json")
	req.Header.Set("User-Agent", "tester")
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	response, err := s.http.Do(req)
	kinds.Check(s, err)
	return response
}

// send makes a request that stays out of the transcript.
func (s *side) send(method, path, body string, headers ...string) answer {
	s.Helper()
	response := s.open(method, path, body, headers...)
	defer response.Body.Close()
	raw, err := io.ReadAll(response.Body)
	kinds.Check(s, err)
	if strings.Contains(response.Header.Get("Content-Type"), "yaml") {
		raw = kinds.JSON(s, string(raw)).Raw
	}
	a := answer{Unstructured: &unstructured.Unstructured{}, code: response.StatusCode, warnings: response.Header.Values("Warning")}
	if utiljson.Unmarshal(raw, &a.Object) != nil {
		a.Object = map[string]any{"text": string(raw)}
	}
	return a
}

// anyCode stands for a status that only the comparison judges.
const anyCode = 0

// do makes a request and records the answer. Naming the status keeps two equal failures from passing.
func (s *side) do(code int, method, path, body string, headers ...string) answer {
	s.Helper()
	a := s.send(method, path, body, headers...)
	if code != anyCode && a.code != code {
		s.Fatalf("%s %s: status %d, want %d: %v", method, s.url(path), a.code, code, a.Object)
	}
	s.note(method, a.code, a.warnings, s.neutral(a.DeepCopy().Object))
	return a
}

func (s *side) create(metadata, spec string) answer {
	s.Helper()
	return s.do(201, "POST", "", s.manifest(metadata, spec))
}

func (s *side) get(code int, path string, headers ...string) answer {
	s.Helper()
	return s.do(code, "GET", path, "", headers...)
}

func (s *side) merge(code int, path, patch string) answer {
	s.Helper()
	return s.do(code, "PATCH", path, string(kinds.JSON(s, patch).Raw), "Content-Type", "application/merge-patch+json")
}

func (s *side) apply(code int, name, query, spec string) answer {
	s.Helper()
	return s.do(code, "PATCH", "/"+name+"?fieldManager="+query, s.manifest("name: "+name, spec), "Content-Type", "application/apply-patch+yaml")
}

// await waits until a request gives a status.
func (s *side) await(code int, method, path, body string) (a answer) {
	s.Helper()
	testenv.Eventually(s, func() error {
		if a = s.send(method, path, body); a.code != code {
			return fmt.Errorf("%s %s: status %d, want %d: %v", method, s.url(path), a.code, code, a.Object)
		}
		return nil
	})
	return a
}

var (
	thisYear   = time.Now().UTC().Year()
	uidPattern = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	masks      = []struct {
		pattern *regexp.Regexp
		with    string
	}{
		// Times that the servers set are of this year or the next. Those that a test writes are compared.
		{regexp.MustCompile(fmt.Sprintf(`(%d|%d)-\d\d-\d\dT\d\d:\d\d:\d\dZ`, thisYear, thisYear+1)), "TIME"},
		{regexp.MustCompile(`generated-[a-z0-9]{5}`), "generated-XXXXX"},
		{regexp.MustCompile(`Key: /registry`), "Key: "},
		{regexp.MustCompile(`(ResourceVersion in [a-z ]+:? \(?|current: )\d+`), "${1}N"},
	}
)

// note adds to the transcript, line by line so that a difference is easy to see.
func (s *side) note(facts ...any) {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetIndent("", " ")
	kinds.Check(s, encoder.Encode(facts))
	line := strings.NewReplacer(s.group, "GROUP", s.namespace, "NS").Replace(text.String())
	line = uidPattern.ReplaceAllStringFunc(line, s.alias)
	for _, mask := range masks {
		line = mask.pattern.ReplaceAllString(line, mask.with)
	}
	*s.transcript = append(*s.transcript, strings.Split(line, "\n")...)
}

func (s *side) alias(value string) string {
	if s.aliases[value] == "" {
		s.aliases[value] = fmt.Sprint("#", len(s.aliases))
	}
	return s.aliases[value]
}

// neutral removes what is meant to differ: an application has a status from birth, and revisions are
// numbers in a sequence that both kinds share with the whole cluster.
func (s *side) neutral(object map[string]any) map[string]any {
	kind, _ := object["kind"].(string)
	metadata, _ := object["metadata"].(map[string]any)
	if revision, _ := metadata["resourceVersion"].(string); revision != "" && metadata["name"] != nil {
		metadata["resourceVersion"] = s.alias(revision)
	} else if revision != "" {
		metadata["resourceVersion"] = "set"
	}
	if metadata["continue"] != nil && metadata["continue"] != "" {
		metadata["continue"] = "set"
	}
	// Managers are ordered by the second in which they last wrote.
	managers, _ := metadata["managedFields"].([]any)
	slices.SortFunc(managers, func(a, b any) int {
		key := func(entry any) string {
			fields := entry.(map[string]any)
			return fmt.Sprint(fields["manager"], fields["operation"], fields["subresource"])
		}
		return strings.Compare(key(a), key(b))
	})
	if kind == s.kind {
		delete(object, "status")
	}
	items, _ := object["items"].([]any)
	for _, item := range items {
		s.neutral(item.(map[string]any))
	}
	rows, _ := object["rows"].([]any)
	for _, row := range rows {
		row := row.(map[string]any)
		if cells := row["cells"].([]any); len(cells) > 3 {
			cells[1], cells[len(cells)-2], cells[len(cells)-1] = "READY", "STATUS", "REASON"
			cells[2] = regexp.MustCompile(`^(\d+[sm])+$`).ReplaceAllString(cells[2].(string), "AGE")
		}
		inner, _ := row["object"].(map[string]any)
		s.neutral(inner)
	}
	return object
}

// stream is an open watch.
type stream struct {
	*side
	decoder *json.Decoder
}

func (s *side) watch(query string, headers ...string) stream {
	s.Helper()
	response := s.open("GET", "?watch=1&"+query, "", headers...)
	s.Cleanup(func() { response.Body.Close() })
	if response.StatusCode != http.StatusOK {
		s.Fatalf("watch %s: %s", query, response.Status)
	}
	return stream{side: s, decoder: json.NewDecoder(response.Body)}
}

func (w stream) next() (string, answer) {
	w.Helper()
	var event struct {
		Type   string
		Object json.RawMessage
	}
	kinds.Check(w, w.decoder.Decode(&event))
	a := answer{Unstructured: &unstructured.Unstructured{}}
	kinds.Check(w, utiljson.Unmarshal(event.Object, &a.Object))
	return event.Type, a
}

// expect records the next events, which must be of the given types, and returns the last.
func (w stream) expect(types ...string) (last answer) {
	w.Helper()
	for _, want := range types {
		var got string
		if got, last = w.next(); got != want {
			w.Fatalf("got event %s, want %s: %v", got, want, last.Object)
		}
		w.note(got, w.neutral(last.DeepCopy().Object))
	}
	return last
}

// expectAfterBookmarks is expect for one event, on a watch that may send a bookmark at any time.
func (w stream) expectAfterBookmarks(want string) {
	w.Helper()
	got, object := w.next()
	for got == "BOOKMARK" {
		got, object = w.next()
	}
	if got != want {
		w.Fatalf("got event %s, want %s: %v", got, want, object.Object)
	}
	w.note(got, w.neutral(object.Object))
}
