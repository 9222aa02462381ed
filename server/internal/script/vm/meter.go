package vm

import (
	"context"
	"errors"
	"runtime/metrics"
	"time"

	lua "github.com/yuin/gopher-lua"
)

const (
	// stepTime is what one step stands for: about one instruction of gopher-lua.
	stepTime = 20 * time.Nanosecond
	// BytesPerStep is how much memory one step may allocate or copy.
	BytesPerStep = 32
	// MaxString bounds a string that a script builds.
	MaxString = 256 << 20

	windowSteps   = 256 // between two looks at the limits
	shortWindow   = 16  // the same, once one charge has been over largeCharge
	largeCharge   = 1 << 16
	heapSteps     = 1 << 16 // between two looks at the heap
	maxHeapGrowth = 1 << 30

	// Steps miss some work, such as comparing long strings, so real time can stop a script too. Each
	// step is allowed slowdown times stepTime, which is far more than the race detector or a busy
	// machine needs. The script is stopped once it has fallen behind that pace by more than grace and
	// its time limit. One pause counts as at most maxPause, because the goroutine may not have been
	// running, unless a command on big keys explains it.
	grace    = 750 * time.Millisecond
	slowdown = 50
	maxPause = 250 * time.Millisecond
	slowCall = 5 * time.Millisecond
)

// The reasons for which the meter stops a script.
var (
	ErrTimeout = errors.New("execution timed out")
	ErrMemory  = errors.New("not enough memory: fakestash allows a script 1 GiB")
)

// meter counts a script's steps. It is the context of every thread, because
// gopher-lua calls Done once an instruction and has no other hook.
type meter struct {
	window     int // steps left before the next look at the limits
	windowSize int // steps that the current window began with
	used       int64
	limit      time.Duration
	ctx        context.Context
	halted     error

	lookedAt time.Duration // since epoch
	lag      time.Duration
	heapAt   int64 // used, at the last look at the heap
	heapBase uint64
}

// epoch lets the meter read only the monotonic clock, which is half the cost of time.Now.
var epoch = time.Now()

var closed = func() chan struct{} {
	c := make(chan struct{})
	close(c)
	return c
}()

// Start begins a script, which stops when ctx ends or when it has used the
// steps that limit stands for. A limit of 0 is off.
func (m *meter) Start(ctx context.Context, limit time.Duration) {
	*m = meter{window: windowSteps, windowSize: windowSteps, limit: limit, ctx: ctx, lookedAt: time.Since(epoch)}
}

// Done counts one instruction.
func (m *meter) Done() <-chan struct{} {
	if m.Spend(1) {
		return nil
	}
	return closed
}

// Err returns why the script was stopped, or nil.
func (m *meter) Err() error { return m.halted }

// Deadline reports that there is none in real time.
func (m *meter) Deadline() (time.Time, bool) { return time.Time{}, false }

// Value returns nil.
func (m *meter) Value(any) any { return nil }

// Halt stops the script. Every later instruction fails, so pcall cannot catch it.
func (m *meter) Halt(reason error) {
	m.window = 0
	if m.halted == nil {
		m.halted = reason
	}
}

// Clock returns the time that the script's steps stand for.
func (m *meter) Clock() time.Duration {
	return time.Duration(m.used+int64(m.windowSize-m.window)) * stepTime
}

// Spend counts steps, and reports whether the script may go on.
func (m *meter) Spend(steps int) bool {
	m.window -= steps
	return m.window > 0 || m.checkLimits()
}

// CountCommand counts a command that has just run. worked is its modelled time, which is charged
// as steps. waited is the time that it spent on reloads, which is not held against the script.
// explained is the most real time that the sizes of its values can account for. Only a command
// that could have been slow, and was, has the limits checked at once, so that the others need not
// read the clock.
func (m *meter) CountCommand(worked, waited, explained time.Duration) {
	m.window -= int(worked / stepTime)
	m.lookedAt += waited
	if explained < slowCall {
		return
	}
	pause := time.Since(epoch) - m.lookedAt
	if pause > slowCall {
		m.lag += min(max(pause-maxPause, 0), explained)
		m.checkLimits()
	}
}

// checkLimits ends the current window of steps, and reports whether the script may go on.
func (m *meter) checkLimits() bool {
	if m.halted != nil {
		return false
	}
	steps := m.windowSize - m.window
	m.used += int64(steps)
	if steps > largeCharge {
		// The script may now hold a long string, which makes single instructions slow.
		m.windowSize = shortWindow
	}
	m.window = m.windowSize
	lagging := m.lagging(steps)
	switch {
	case m.limit > 0 && (m.Clock() > m.limit || lagging):
		m.Halt(ErrTimeout)
	case m.used-m.heapAt > heapSteps && m.heapOverLimit():
		m.Halt(ErrMemory)
	case m.ctx.Err() != nil:
		m.Halt(m.ctx.Err())
	}
	return m.halted == nil
}

func (m *meter) lagging(steps int) bool {
	now := time.Since(epoch)
	m.lag = max(0, m.lag+min(now-m.lookedAt, maxPause)-time.Duration(steps)*slowdown*stepTime)
	m.lookedAt = now
	return m.lag > max(m.limit, grace)
}

// heapOverLimit reports whether the heap has grown too much during the script. Steps bound memory
// too, but not when the time limit is high or off.
func (m *meter) heapOverLimit() bool {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	if m.heapAt == 0 {
		m.heapBase = live[0].Value.Uint64()
	}
	m.heapAt = m.used
	return live[0].Value.Uint64() > m.heapBase+maxHeapGrowth
}

// Charge counts steps, and raises an error if the script must stop.
func Charge(ls *lua.LState, steps int) {
	m := Of(ls)
	if !m.Spend(steps) {
		Raise(ls, "%v", m.halted)
	}
}

// Reserve charges for a string of the given size, before it is built.
func Reserve(ls *lua.LState, size int) {
	checkSize(ls, size)
	Charge(ls, 2+size/BytesPerStep)
}

func checkSize(ls *lua.LState, size int) {
	if size > MaxString {
		Raise(ls, "resulting string too large: fakestash allows %d bytes", MaxString)
	}
}
