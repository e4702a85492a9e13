package job

import (
	"context"
	"sync"

	"golang.org/x/sync/semaphore"
)

// Turns lets one job of each namespace run at a time, and a fixed number in all. Only the first of a namespace waits for
// a place among those, so a namespace with many jobs delays another by one job at most.
type Turns struct {
	places *semaphore.Weighted

	mu    sync.Mutex
	lines map[string]*line
}

// line is the jobs of one namespace. Semaphores serve in the order of arrival.
type line struct {
	front *semaphore.Weighted
	jobs  int
}

// NewTurns returns turns for so many jobs at a time.
func NewTurns(places int) *Turns {
	return &Turns{places: semaphore.NewWeighted(int64(places)), lines: map[string]*line{}}
}

// Do runs work when its turn has come, unless ctx ends first.
func (t *Turns) Do(ctx context.Context, namespace string, work func() error) error {
	l := t.join(namespace)
	defer t.leave(namespace, l)
	for _, gate := range []*semaphore.Weighted{l.front, t.places} {
		if err := gate.Acquire(ctx, 1); err != nil {
			return err
		}
		defer gate.Release(1)
	}
	return work()
}

func (t *Turns) join(namespace string) *line {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.lines[namespace] == nil {
		t.lines[namespace] = &line{front: semaphore.NewWeighted(1)}
	}
	t.lines[namespace].jobs++
	return t.lines[namespace]
}

func (t *Turns) leave(namespace string, l *line) {
	t.mu.Lock()
	defer t.mu.Unlock()
	l.jobs--
	if l.jobs == 0 {
		delete(t.lines, namespace)
	}
}
