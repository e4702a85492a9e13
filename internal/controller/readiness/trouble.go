package readiness

import (
	"time"

	"github.com/chandler-io/chandler/internal/release/cause"
)

const (
	// grace is how long something may be wrong before its cause is looked for. Most waits end sooner, and cost nothing.
	grace = 5 * time.Second
	// servingGrace takes its place while the application still serves, as it does while one of several pods restarts.
	servingGrace = 15 * time.Second
	// A cause is looked for again after each of these: the first for a minute, the second for ten, and then the last.
	soon, later, seldom = 5 * time.Second, 10 * time.Second, time.Minute
)

// symptoms is what a pass sees to be wrong, before any search for a cause.
type symptoms struct {
	text string
	// ofHelm is set if it is Helm's own work that has failed or does not end, and not the workloads.
	ofHelm bool
	// wait is how long such symptoms may last before their cause is looked for.
	wait time.Duration
	// old is set if they may have been there for long, as when a cause is on record.
	old bool
}

// trouble is a time in which something is wrong with one generation of a release.
type trouble struct {
	generation int64
	since      time.Time
	// next is when to look for a cause again, and found what the last look found.
	next  time.Time
	found cause.Cause
	seen  symptoms
}

func (t *trouble) age(now time.Time) time.Duration { return now.Sub(t.since) }

// causeOfTrouble notes that something is wrong, calls look if that is due, and returns the latest finding.
func (p *pass) causeOfTrouble(seen symptoms, look func() (cause.Cause, error)) (cause.Cause, error) {
	if p.trouble == nil || p.trouble.generation != p.hr.Generation || p.trouble.seen.ofHelm != seen.ofHelm {
		p.trouble = &trouble{generation: p.hr.Generation, since: p.now, next: p.now.Add(seen.wait), seen: seen}
		// Neither a restart nor a new generation may clear what is broken for want of a look.
		if seen.old {
			p.trouble.since, p.trouble.next = p.now.Add(-tolerance), p.now
		}
	}
	t := p.trouble
	if seen.text != t.seen.text && t.next.Sub(p.now) > seen.wait {
		t.next = p.now.Add(seen.wait)
	}
	t.seen = seen
	if !p.now.Before(t.next) {
		found, err := look()
		if err != nil {
			return cause.Cause{}, err
		}
		t.found, t.next = found, p.now.Add(interval(t.age(p.now)))
	}
	p.repeatIn(t.next.Sub(p.now))
	return t.found, nil
}

func interval(age time.Duration) time.Duration {
	switch {
	case age < time.Minute:
		return soon
	case age < 10*time.Minute:
		return later
	}
	return seldom
}
