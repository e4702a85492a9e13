package console

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	appsv1 "github.com/chandler-io/chandler/api/apps/v1alpha1"
	"github.com/chandler-io/chandler/internal/console/health"
	"github.com/chandler-io/chandler/internal/console/logline"
)

const (
	// logTail is how many lines of each container a page starts with, and maxLogPage how many bytes in all.
	logTail, maxLogPage = 200, 2 << 20
	// streamLifetime makes the browser sign in anew for a followed log, as it does for each page.
	streamLifetime = 10 * time.Minute
	// heartbeat keeps proxies from closing a quiet stream. A browser that takes no more gets as long.
	heartbeat = 20 * time.Second
	// refreshHeader marks the requests by which a page keeps its live parts current.
	refreshHeader = "Chandler-Refresh"

	partOfTheLog = "Part of the log cannot be read right now."
)

var errPageFull = errors.New("the page is full")

type logsPage struct {
	applicationHead
	Options appsv1.LogOptions
	Types   []string
	Lines   []logline.Line
	// Problem says why there are no lines, or not all.
	Problem string
	// Stream is where the lines to come are, unless none will.
	Stream string
}

func (v *visit) logOptions() appsv1.LogOptions {
	query := v.r.URL.Query()
	return appsv1.LogOptions{Type: query.Get("type"), Previous: query.Get("previous") != "", Timestamps: true, TailLines: new(int64(logTail))}
}

func (v *visit) showLogs() error {
	if !v.canUse("get", appsv1.SubresourceLog) {
		return v.cannot("read these logs")
	}
	_, head, err := v.openApplication("logs")
	if err != nil {
		return err
	}
	data := logsPage{applicationHead: head, Options: v.logOptions()}
	if !data.Options.Previous {
		data.Stream = head.Path + "/logs/stream?" + url.Values{"type": {data.Options.Type}}.Encode()
	}
	if v.r.Header.Get(refreshHeader) == "" {
		data.Types = v.podTypes(data.Options.Type)
		data.Lines, data.Problem = v.latestLines(data.Options)
	}
	return v.render(http.StatusOK, "logs", "Logs of "+v.name, data)
}

// podTypes returns the types to choose from, which include the chosen one.
func (v *visit) podTypes(chosen string) (types []string) {
	workloads, _, _ := v.scope.Workloads(v.ctx, v.kind.Prefix+v.name) // without them there is only the choice of all
	for _, w := range workloads {
		if w.Status.Monitor != "" && health.Describe(w).What == health.Pod {
			types = append(types, w.Status.Type)
		}
	}
	if chosen != "" {
		types = append(types, chosen)
	}
	slices.Sort(types)
	return slices.Compact(types)
}

func (v *visit) latestLines(options appsv1.LogOptions) (lines []logline.Line, problem string) {
	size := 0
	problem = v.readLog(v.ctx, options, func(line logline.Line) error {
		if size += len(line.Source) + len(line.Text); size > maxLogPage {
			return errPageFull
		}
		lines = append(lines, line)
		return nil
	}, func() {})
	slices.SortStableFunc(lines, func(a, b logline.Line) int { return cmp.Compare(a.Time, b.Time) })
	return lines, problem
}

// readLog passes on each line, and calls lacking for each part that the cluster could not read. It returns what went wrong, in words.
func (v *visit) readLog(ctx context.Context, options appsv1.LogOptions, take func(logline.Line) error, lacking func()) (problem string) {
	var parser logline.Parser
	incomplete := false
	app, err := v.scope.Operate(v.kind, v.name)
	if err == nil {
		err = app.Logs(ctx, options, func(raw string) error { return take(parser.Parse(raw)) }, func(string) { incomplete = true; lacking() })
	}
	switch {
	case err == nil:
		return ""
	case errors.Is(err, errPageFull):
		return "There is more than a page can hold. Choose a type, or use chandler logs."
	case incomplete || isOutage(statusOf(err)):
		return partOfTheLog
	}
	return v.explain(err).Text
}

// logEvent is a server-sent event. One named line has a logline.Line, and one named problem a text.
type logEvent struct {
	name string
	data any
}

// streamLogs follows the log until the browser leaves. When the stream ends, for whatever cause, the browser opens it again.
func (v *visit) streamLogs() error {
	if !v.canUse("get", appsv1.SubresourceLog) {
		return v.cannot("read these logs")
	}
	ctx, cancel := context.WithTimeout(v.r.Context(), streamLifetime)
	defer cancel()
	events := make(chan logEvent, logTail)
	go v.followLog(ctx, events)
	v.w.Header().Set("Content-Type", "text/event-stream")
	v.w.Header().Set("X-Accel-Buffering", "no") // nginx would hold lines back
	response, quiet := http.NewResponseController(v.w), time.NewTicker(heartbeat)
	defer quiet.Stop()
	for message, open := "retry: 3000\n\n", true; open; {
		_ = response.SetWriteDeadline(time.Now().Add(heartbeat)) // a failure shows in the write
		if _, err := fmt.Fprint(v.w, message); err != nil || (len(events) == 0 && response.Flush() != nil) {
			break
		}
		message, open = nextMessage(events, quiet.C)
	}
	cancel()
	for range events { //nolint:revive // the reader uses the request, which must outlive it
	}
	return nil
}

func nextMessage(events <-chan logEvent, quiet <-chan time.Time) (message string, open bool) {
	select {
	case <-quiet:
		return ":\n\n", true
	case event, open := <-events:
		data, _ := json.Marshal(event.data) // lines and texts always encode, and into one line
		return fmt.Sprintf("event: %s\ndata: %s\n\n", event.name, data), open
	}
}

// followLog closes events at its end.
func (v *visit) followLog(ctx context.Context, events chan<- logEvent) {
	defer close(events)
	options := v.logOptions()
	options.Follow, options.Previous = true, false
	take := func(line logline.Line) error {
		events <- logEvent{"line", line}
		return nil
	}
	problem := v.readLog(ctx, options, take, func() { events <- logEvent{"problem", partOfTheLog} })
	if problem != "" && ctx.Err() == nil {
		events <- logEvent{"problem", problem}
	}
}
