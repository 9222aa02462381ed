package server

// A method that returns no error hands it to check. So that a test's failure names the
// line of the test, every function on the way there begins with s.test().Helper().

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"

	"github.com/fakestash/fakestash/server/internal/db"
)

// misuse collects the errors that methods cannot return, and knows which test to fail with them.
type misuse struct {
	mu       sync.Mutex // guards the rest
	tests    []*T       // those attached, oldest first
	failures []error    // those that no test heard, for Close
	unused   []*unusedTrigger
}

// unusedTrigger is a call of On that has yet to be given an effect.
type unusedTrigger struct {
	test *T    // the latest that was attached then, or nil
	err  error // what to say if it never gets one
}

// Attach makes misuse of the server fail t, until t ends. It is for a server that
// tests share, as from TestMain; [RunT] attaches its own test. Where several tests
// are attached, the latest fails.
func (s *Server) Attach(t TB) {
	t.Helper()
	attached := new(T(t))
	m := &s.misuse
	m.mu.Lock()
	defer m.mu.Unlock()
	m.tests = append(m.tests, attached)
	t.Cleanup(func() {
		t.Helper()
		m.mu.Lock()
		defer m.mu.Unlock()
		m.tests = slices.DeleteFunc(m.tests, func(other *T) bool { return other == attached })
		for _, err := range m.takeUnused(attached) {
			t.Errorf("fakestash: %v", err)
		}
	})
}

// test returns the test that misuse fails, or a stand-in.
func (s *Server) test() T {
	s.misuse.mu.Lock()
	defer s.misuse.mu.Unlock()
	if t := s.misuse.latest(); t != nil {
		return *t
	}
	return noTest{}
}

func (m *misuse) latest() *T {
	if len(m.tests) == 0 {
		return nil
	}
	return m.tests[len(m.tests)-1]
}

type noTest struct{}

func (noTest) Helper() {}

func (noTest) Errorf(string, ...any) {}

// check reports the error of a method that cannot return it: to the test, or else by
// Close. A call that Close cut short is no misuse, but one that came after it is.
func (s *Server) check(err error) {
	if err == nil || core(s).db.Context().Err() != nil && !errors.Is(err, db.ErrTooLate) {
		return
	}
	m := &s.misuse
	m.mu.Lock() // held while the test is told, since telling one that has ended panics
	defer m.mu.Unlock()
	if len(m.tests) == 0 {
		m.failures = append(m.failures, fmt.Errorf("%s: %w", callSite(), err))
		return
	}
	t := *m.latest()
	t.Helper()
	t.Errorf("fakestash: %v", err)
}

// stillOpen is the error of a method that would otherwise not notice Close.
func (s *Server) stillOpen() error {
	if core(s).db.Context().Err() != nil {
		return db.ErrTooLate
	}
	return nil
}

// expectEffect notes a new trigger, which is misuse unless used is called before its test ends.
func (m *misuse) expectEffect(name string) (used func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	trigger := &unusedTrigger{m.latest(),
		fmt.Errorf("%s: %s does nothing: give it an effect, such as Fail, Delay or DropBefore", callSite(), name)}
	m.unused = append(m.unused, trigger)
	return func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.unused = slices.DeleteFunc(m.unused, func(other *unusedTrigger) bool { return other == trigger })
	}
}

// takeUnused forgets the triggers that a test left with no effect, and returns their errors. m.mu is held.
func (m *misuse) takeUnused(test *T) (errs []error) {
	m.unused = slices.DeleteFunc(m.unused, func(trigger *unusedTrigger) bool {
		if trigger.test == test {
			errs = append(errs, trigger.err)
		}
		return trigger.test == test
	})
	return errs
}

// unheard returns the misuse that no test has heard of.
func (m *misuse) unheard() error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.failures = append(m.failures, m.takeUnused(nil)...)
	return errors.Join(m.failures...)
}

// callSite returns the file and line of the nearest caller outside this package and miniredis.
func callSite() string {
	const ours = "github.com/fakestash/fakestash/server"
	var stack [32]uintptr
	frames := runtime.CallersFrames(stack[:runtime.Callers(1, stack[:])])
	for {
		frame, more := frames.Next()
		if !more || !strings.HasPrefix(frame.Function, ours+".") && !strings.HasPrefix(frame.Function, ours+"/miniredis.") {
			return fmt.Sprintf("%s:%d", frame.File[strings.LastIndexByte(frame.File, '/')+1:], frame.Line)
		}
	}
}
