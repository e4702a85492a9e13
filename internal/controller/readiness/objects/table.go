package objects

import (
	"context"
	"fmt"
	"sync"
	"time"
	"unique"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/chandler-io/chandler/internal/kube/feed"
)

// table holds the state of the objects of one kind.
type table struct {
	kind    schema.GroupVersionKind
	changed func(release types.NamespacedName)
	started time.Time
	// known is closed at the first list, or when the kind turns out to be unreadable.
	known chan struct{}

	mu sync.RWMutex
	// rows is nil until the first list, and stays so for an unreadable kind.
	rows map[types.NamespacedName]row
}

type row struct {
	release unique.Handle[types.NamespacedName]
	state   State
}

type keyedRow struct {
	key types.NamespacedName
	row
}

func (t *table) get(ctx context.Context, key, release types.NamespacedName) (State, error) {
	if !t.await(ctx) {
		if time.Since(t.started) > listTime {
			return State{Unseen, "cannot be read from the cluster"}, nil
		}
		return State{}, fmt.Errorf("kind %s has not been listed yet", t.kind.Kind)
	}
	t.mu.RLock()
	defer t.mu.RUnlock()
	if t.rows == nil {
		return State{}, ErrUnreadable
	}
	if found, exists := t.rows[key]; exists && found.release.Value() == release {
		return found.state, nil
	}
	return State{}, nil
}

// await reports whether the kind is known. It waits only in the table's first moments.
func (t *table) await(ctx context.Context) bool {
	select {
	case <-t.known:
		return true
	default:
	}
	ctx, cancel := context.WithDeadline(ctx, t.started.Add(patience))
	defer cancel()
	select {
	case <-t.known:
		return true
	case <-ctx.Done():
		return false
	}
}

func (t *table) handler() feed.Handler[keyedRow] {
	return feed.Handler[keyedRow]{
		Reduce: func(o client.Object) keyedRow {
			return keyedRow{client.ObjectKeyFromObject(o), row{unique.Make(ReleaseOf(o)), stateOf(t.kind, o)}}
		},
		Replace: t.replace,
		Update:  func(r keyedRow, _ string) { t.set(r.key, r.row) },
		Delete:  func(r keyedRow, _ string) { t.set(r.key, row{}) },
	}
}

// set stores a row, or with the zero row removes one.
func (t *table) set(key types.NamespacedName, next row) {
	t.mu.Lock()
	before := t.rows[key]
	if next == (row{}) {
		delete(t.rows, key)
	} else {
		t.rows[key] = next
	}
	t.mu.Unlock()
	t.announce(before, next)
}

func (t *table) replace(listed []keyedRow, _ string) {
	rows := make(map[types.NamespacedName]row, len(listed))
	for _, r := range listed {
		rows[r.key] = r.row
	}
	t.mu.Lock()
	before := t.rows
	t.rows = rows
	t.mu.Unlock()
	if before == nil {
		close(t.known)
		return // whoever wants these is waiting, or will ask again
	}
	for key, r := range before {
		t.announce(r, rows[key])
	}
	for key, r := range rows {
		t.announce(before[key], r)
	}
}

func (t *table) announce(before, after row) {
	if before == after {
		return
	}
	if after != (row{}) {
		t.changed(after.release.Value())
	}
	if before != (row{}) && before.release != after.release {
		t.changed(before.release.Value())
	}
}
