package mirror

import (
	"context"
	"sync"
)

// Turns is a lock for each key, whose waiters can give up. Its zero value is ready to use.
type Turns[K comparable] struct {
	mu    sync.Mutex
	lines map[K]*line
}

type line struct {
	turn    chan struct{}
	members int
}

// Contended reports whether someone has the key's turn.
func (t *Turns[K]) Contended(key K) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.lines[key] != nil
}

// Take waits for the key's turn, which lasts until done is called.
func (t *Turns[K]) Take(ctx context.Context, key K) (done func(), err error) {
	t.mu.Lock()
	if t.lines == nil {
		t.lines = map[K]*line{}
	}
	l := t.lines[key]
	if l == nil {
		l = &line{turn: make(chan struct{}, 1)}
		t.lines[key] = l
	}
	l.members++
	t.mu.Unlock()
	leave := func() {
		t.mu.Lock()
		defer t.mu.Unlock()
		l.members--
		if l.members == 0 {
			delete(t.lines, key)
		}
	}
	select {
	case l.turn <- struct{}{}:
		return func() { <-l.turn; leave() }, nil
	case <-ctx.Done():
		leave()
		return nil, ctx.Err()
	}
}
