package usagereport

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

// reportTime is how long each report keeps its slot.
const reportTime = 3 * time.Second

func TestAGreedyTenantDelaysOthersByOneReportAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		greedy  func(i int) string
		longest time.Duration
	}{
		"one tenant":            {func(int) string { return "tenant-a" }, 0},
		"its many sub-tenants":  {func(i int) string { return fmt.Sprint("tenant-a-sub", i) }, 0},
		"two tenants":           {func(i int) string { return fmt.Sprint("tenant-a", i%2) }, reportTime},
		"more tenants than fit": {func(i int) string { return fmt.Sprint("tenant-a", i%6) }, reportTime},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				var s slots
				inMemory := make(chan struct{}, maxSlots)
				report := func(ctx context.Context, tenant string) error {
					release, err := s.acquire(ctx, tenant)
					if err != nil {
						return err
					}
					defer release()
					select {
					case inMemory <- struct{}{}:
						time.Sleep(reportTime)
						<-inMemory
					default:
						t.Errorf("more than %d reports are in memory", maxSlots)
					}
					return nil
				}
				ctx, stop := context.WithCancel(t.Context())
				var clients sync.WaitGroup
				for i := range 40 {
					clients.Go(func() {
						for ctx.Err() == nil {
							_ = report(ctx, c.greedy(i))
						}
					})
				}
				for range 10 {
					time.Sleep(time.Second)
					asked := time.Now()
					if err := report(ctx, "tenant-b"); err != nil || time.Since(asked) > c.longest+reportTime {
						t.Errorf("the other tenant's report took %s: %v", time.Since(asked), err)
					}
				}
				stop()
				clients.Wait()
				if s.held != 0 || len(s.shares) != 0 {
					t.Errorf("%d slots and %d shares are left", s.held, len(s.shares))
				}
			})
		})
	}
}

func TestWaitingIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var s slots
		var mu sync.Mutex
		refusedAfter := map[time.Duration]int{}
		var clients sync.WaitGroup
		began := time.Now()
		for range maxShare + maxWaiting + 2 {
			clients.Go(func() {
				if _, err := s.acquire(t.Context(), "tenant-a"); err != nil && apierrors.IsTooManyRequests(statusOf("", err)) {
					mu.Lock()
					defer mu.Unlock()
					refusedAfter[time.Since(began)]++
				}
			})
		}
		clients.Wait()
		if refusedAfter[0] != 2 || refusedAfter[maxWait] != maxWaiting {
			t.Errorf("refusals by how long they took: %v", refusedAfter)
		}
	})
}

// slowClient takes a fixed time over each write, and fails at the deadline as a connection does.
type slowClient struct {
	http.ResponseWriter
	pace     time.Duration
	deadline time.Time
}

func (c *slowClient) SetWriteDeadline(deadline time.Time) error {
	c.deadline = deadline
	return nil
}

func (c *slowClient) Write(data []byte) (int, error) {
	if time.Until(c.deadline) < c.pace {
		time.Sleep(time.Until(c.deadline))
		return 0, context.DeadlineExceeded
	}
	time.Sleep(c.pace)
	return len(data), nil
}

const reportsPath = "/apis/billing.aenix.io/v1alpha1/usagereports"

// The server's timeout filter returns while the handler behind it runs on.
func TestAHandlerThatOutlivesItsRequestLeavesTheConnectionAlone(t *testing.T) {
	var late *http.Request
	client := &slowClient{}
	WithDeadlines(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) { late = req })).
		ServeHTTP(client, httptest.NewRequest(http.MethodPost, reportsPath, nil))
	WithSending(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		if _, err := io.WriteString(w, "late"); err == nil || !client.deadline.IsZero() {
			t.Errorf("the write gets %v, and sets the deadline %v", err, client.deadline)
		}
	})).ServeHTTP(client, late)
}

func TestASlotIsHeldUntilTheAnswerIsSentOrGivenUp(t *testing.T) {
	for name, c := range map[string]struct{ pace, held time.Duration }{
		"a client that reads":         {time.Second, 20 * time.Second},
		"a client that does not read": {time.Hour, maxStall},
		"a client that trickles":      {maxStall - time.Second, time.Minute},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began, held := time.Now(), make(chan time.Duration)
				handler := WithSending(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
					afterSending(req.Context(), func() { held <- time.Since(began) })
					_, _ = io.WriteString(w, strings.Repeat(" ", 20*pieceSize))
				}))
				ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
				defer cancel()
				go WithDeadlines(handler).ServeHTTP(&slowClient{pace: c.pace}, httptest.NewRequestWithContext(ctx, http.MethodPost, reportsPath, nil))
				if got := <-held; got != c.held {
					t.Errorf("the slot was held for %s, want %s", got, c.held)
				}
			})
		})
	}
}
