package replay

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"sync"
	"time"

	"github.com/fakestash/fakestash/server"
)

// lab is what one scenario works in. Like a test, a scenario does not handle
// errors: the first one ends its goroutines, and becomes the result's Error.
type lab struct {
	ctx    context.Context
	cancel context.CancelCauseFunc

	progress  func(step string)
	overrides []server.Option // for every server, after the scenario's own
	inMemory  bool            // clients use no sockets
	// yield lets the next scenario start. A scenario calls it when all that it
	// has left to do is wait, which disturbs no one's timings.
	yield func()

	// Only the scenario's own goroutine uses these.
	result    Result
	databases []*database
}

// play runs one scenario, and leaves no server behind.
func play(ctx context.Context, s Scenario, o Options, yield func()) Result {
	l := &lab{overrides: o.overrides, inMemory: o.inMemory, yield: yield}
	l.ctx, l.cancel = context.WithCancelCause(ctx)
	l.progress = func(step string) {
		if o.Progress != nil && l.ctx.Err() == nil {
			o.Progress(s.Name, step)
		}
	}
	l.result = Result{Scenario: s.Name, Title: s.Title, Tables: []Table{}, Timelines: []Timeline{}, Notes: []string{}}

	var running sync.WaitGroup
	running.Go(func() { s.run(l) })
	running.Wait()
	err := context.Cause(l.ctx)
	l.cancel(nil)
	for _, db := range l.databases {
		err = errors.Join(err, db.Close())
	}

	r := l.result
	if err != nil {
		r.Error = err.Error()
	}
	r.Reproduced = err == nil && !slices.ContainsFunc(r.Tables, func(t Table) bool { return !reproduced(t.Rows) })
	return r
}

// check ends the scenario if err is not nil, or if it has ended elsewhere.
func (l *lab) check(err error) {
	if err != nil {
		l.cancel(err)
	}
	if l.ctx.Err() != nil {
		runtime.Goexit()
	}
}

func (l *lab) step(format string, args ...any) { l.progress(fmt.Sprintf(format, args...)) }

func (l *lab) table(title, note string, rows ...Row) {
	l.result.Tables = append(l.result.Tables, Table{title, rows, note})
}

func (l *lab) note(format string, args ...any) {
	l.result.Notes = append(l.result.Notes, fmt.Sprintf(format, args...))
}

func (l *lab) sleep(d time.Duration) {
	select {
	case <-time.After(d):
	case <-l.ctx.Done():
	}
	l.check(nil)
}

// together runs jobs at once, and waits for them all.
func (l *lab) together(jobs ...func()) {
	var running sync.WaitGroup
	for _, job := range jobs {
		running.Go(job)
	}
	running.Wait()
	l.check(nil)
}

const (
	maxRetries = 4
	retryFor   = 15 * time.Second       // so that a long stall is tried only twice
	retryPause = 250 * time.Millisecond // for a burst of noise to pass
)

// retry takes timings again while any of them misses, and returns the last try.
func (l *lab) retry(measure func() []Row) []Row {
	began := time.Now()
	for retries := 0; ; retries++ {
		rows := measure()
		if reproduced(rows) || retries == maxRetries || time.Since(began) > retryFor {
			for i := range rows {
				rows[i].Retries = retries
			}
			return rows
		}
		l.step("a timing missed, so it is taken again")
		l.sleep(retryPause)
	}
}

func (l *lab) retryRow(measure func() Row) Row {
	return l.retry(func() []Row { return []Row{measure()} })[0]
}

// database is a scratch server, with one client connected.
type database struct {
	*server.Server
	*client
}

// start starts a server, which is closed with the scenario if not before.
func (l *lab) start(options ...server.Option) *database {
	s, err := server.Start(slices.Concat(options, l.overrides)...)
	l.check(err)
	db := &database{Server: s}
	l.databases = append(l.databases, db)
	db.client = l.connect(s, "replay")
	return db
}

func (db *database) evict(key string) { db.lab.check(db.Evict(key)) }
