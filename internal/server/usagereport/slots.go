package usagereport

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
)

const (
	// maxSlots reports are in memory at once. This bounds what billing can take from the application kinds
	// in the same process.
	maxSlots = 4
	// maxShare is how many slots one tenant may hold, which leaves one for the others.
	maxShare = maxSlots - 1
	// Other reports wait at most maxWait, and at most maxWaiting of them for each tenant.
	maxWait    = 10 * time.Second
	maxWaiting = 50
)

// slots limits the reports in memory, and shares the room among tenants. A free slot goes to the tenant that holds the
// fewest, and among equals to the one that has gone longest without a turn. The zero value is ready to use.
type slots struct {
	mu     sync.Mutex
	held   int
	shares []*share // those that hold or wait, the longest without a turn first
}

// share is one tenant's part of the slots.
type share struct {
	name    string
	held    int
	waiting []chan struct{} // each is closed when it is given a slot
}

// shareName returns whose share a report on a namespace counts against. A tenant can make sub-tenants at will,
// so they share its part: tenant-acme-dev counts as tenant-acme.
func shareName(namespace string) string {
	below, isTenant := strings.CutPrefix(namespace, "tenant-")
	if !isTenant {
		return namespace
	}
	top, _, _ := strings.Cut(below, "-")
	return "tenant-" + top
}

// acquire waits for a slot for a report on a namespace. The caller must call release once, unless there is an error.
func (s *slots) acquire(ctx context.Context, namespace string) (release func(), err error) {
	sh, granted := s.enqueue(shareName(namespace))
	if granted == nil {
		return nil, tooMany(fmt.Sprintf("%d usage reports on this tenant are waiting already", maxWaiting))
	}
	ctx, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	select {
	case <-granted:
		return func() { s.leave(sh, granted) }, nil
	case <-ctx.Done():
		s.leave(sh, granted)
		return nil, tooMany(fmt.Sprintf("a server works on %d usage reports at once, and on %d for one tenant", maxSlots, maxShare))
	}
}

func tooMany(why string) error { return refusal{apierrors.NewTooManyRequests(why+"; try again", 5)} }

// enqueue returns no channel if the share's queue is full.
func (s *slots) enqueue(name string) (*share, chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	i := slices.IndexFunc(s.shares, func(sh *share) bool { return sh.name == name })
	if i < 0 {
		i, s.shares = len(s.shares), append(s.shares, &share{name: name})
	}
	sh := s.shares[i]
	if len(sh.waiting) == maxWaiting {
		return nil, nil
	}
	granted := make(chan struct{})
	sh.waiting = append(sh.waiting, granted)
	s.grant()
	return sh, granted
}

// leave gives up a place in the queue, or the slot that it has become.
func (s *slots) leave(sh *share, granted chan struct{}) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(sh.waiting, granted); i >= 0 {
		sh.waiting = slices.Delete(sh.waiting, i, i+1)
	} else {
		sh.held--
		s.held--
		s.moveToBack(sh)
	}
	s.shares = slices.DeleteFunc(s.shares, func(sh *share) bool { return sh.held == 0 && len(sh.waiting) == 0 })
	s.grant()
}

func (s *slots) moveToBack(sh *share) {
	s.shares = append(slices.DeleteFunc(s.shares, func(other *share) bool { return other == sh }), sh)
}

// grant gives out a free slot, if anyone may take it. No change frees or claims more than one.
func (s *slots) grant() {
	var next *share
	for _, sh := range s.shares {
		if len(sh.waiting) > 0 && sh.held < maxShare && (next == nil || sh.held < next.held) {
			next = sh
		}
	}
	if next == nil || s.held == maxSlots {
		return
	}
	close(next.waiting[0])
	next.waiting = next.waiting[1:]
	next.held++
	s.held++
}
