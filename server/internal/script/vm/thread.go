package vm

import (
	"errors"
	"iter"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

const (
	maxDepth    = 100  // protected calls and coroutines inside one another
	threadSteps = 2000 // a new coroutine
	errorSteps  = 150  // unwinding after an error
)

func (m *Machine) newThread() *lua.LState {
	thread, _ := m.L.NewThread()
	thread.SetContext(m) // in place of a child context, which would count nothing
	return thread
}

func (m *Machine) enter(L *lua.LState) {
	if m.depth == maxDepth {
		Raise(L, "stack overflow")
	}
	m.depth++
}

// Protect is pcall: it calls the function at the bottom of L's stack with the
// values above it, and leaves true and the results, or false and the error.
//
// An error in gopher-lua detaches every closure on its thread from the locals
// that it shares, even below the pcall. So the call gets a thread of its own.
func Protect(L *lua.LState) bool {
	m := Of(L)
	Charge(L, 8+L.GetTop())
	m.enter(L)
	defer func() { m.depth-- }()
	if len(m.idle) == 0 {
		m.idle = append(m.idle, m.newThread())
	}
	thread := m.idle[len(m.idle)-1]
	m.idle = m.idle[:len(m.idle)-1]

	L.XMoveTo(thread, L.GetTop())
	ok := m.protect(thread)
	L.Push(lua.LBool(ok))
	thread.XMoveTo(L, thread.GetTop())
	m.idle = append(m.idle, thread)
	return ok
}

// protect replaces a function and its arguments by its results or its error.
func (m *Machine) protect(thread *lua.LState) bool {
	fn, _ := thread.Get(1).(*lua.LFunction)
	thread.Insert(guard, 1)
	raised, failed := errors.AsType[*lua.ApiError](thread.PCall(thread.GetTop()-1, lua.MultRet, nil))
	if !failed {
		return true
	}
	m.Spend(errorSteps)
	if s, ok := raised.Object.(lua.LString); ok && (fn == nil || fn.IsG) {
		raised.Object = lua.LString(strings.TrimPrefix(string(s), " ")) // it followed an empty position
	}
	thread.Push(raised.Object)
	return false
}

// guard calls its first argument, and turns any panic into a Lua error, which
// closes the thread's upvalues.
var guard = &lua.LFunction{IsG: true, GFunction: func(L *lua.LState) int {
	L.Panic = unwind
	defer func() {
		if cause := recover(); cause != nil {
			L.Error(asLuaError(cause).Object, 0)
		}
	}()
	L.Call(L.GetTop()-1, lua.MultRet)
	return L.GetTop()
}}

// coroutine runs on a Go iterator. gopher-lua's own coroutines leave registers
// unset when a resume passes fewer values than the yield expects.
type coroutine struct {
	thread *lua.LState
	status string
	failed bool
	next   func() (struct{}, bool)
	yield  func(struct{}) bool
}

// Coroutines returns the coroutine library.
func (m *Machine) Coroutines() Functions {
	return Functions{
		"create": func(L *lua.LState) int { return Return(L, m.create(L).thread) },
		"resume": func(L *lua.LState) int {
			co := m.coroutines[L.CheckThread(1)]
			L.Remove(1)
			L.Insert(lua.LBool(m.resume(L, co)), 1)
			return L.GetTop()
		},
		"wrap": func(L *lua.LState) int {
			co := m.create(L)
			return Return(L, L.NewFunction(func(L *lua.LState) int {
				if !m.resume(L, co) {
					L.Error(L.Get(1), 0)
				}
				return L.GetTop()
			}))
		},
		"yield": func(L *lua.LState) int {
			if m.running == nil || m.running.thread != L {
				return Raise(L, "attempt to yield across metamethod/C-call boundary")
			}
			if !m.running.yield(struct{}{}) {
				return Raise(L, "%v", errFinished)
			}
			return L.GetTop()
		},
		"status": func(L *lua.LState) int { return Return(L, lua.LString(m.coroutines[L.CheckThread(1)].status)) },
		"running": func(L *lua.LState) int {
			if m.running == nil {
				return Return(L, lua.LNil)
			}
			return Return(L, m.running.thread)
		},
	}
}

func (m *Machine) create(L *lua.LState) *coroutine {
	fn := L.CheckFunction(1)
	Charge(L, threadSteps)
	co := &coroutine{thread: m.newThread(), status: "suspended"}
	co.thread.Push(fn)
	var stop func()
	co.next, stop = iter.Pull(func(yield func(struct{}) bool) {
		co.yield = yield
		co.failed = !m.protect(co.thread)
	})
	m.Defer(stop)
	if m.coroutines == nil {
		m.coroutines = map[*lua.LState]*coroutine{}
		m.Defer(func() { m.coroutines = nil })
	}
	m.coroutines[co.thread] = co
	return co
}

// resume replaces the values on L's stack by what co yields, returns or raises.
func (m *Machine) resume(L *lua.LState, co *coroutine) bool {
	if co.status != "suspended" {
		L.SetTop(0)
		L.Push(lua.LString("cannot resume " + co.status + " coroutine"))
		return false
	}
	Charge(L, 16+L.GetTop())
	L.XMoveTo(co.thread, L.GetTop())
	m.enter(L)
	caller := m.running
	if caller != nil {
		caller.status = "normal"
	}
	m.running, co.status = co, "running"
	_, yielded := co.next()
	if m.running, co.status = caller, "dead"; yielded {
		co.status = "suspended"
	}
	if m.depth--; caller != nil {
		caller.status = "running"
	}
	co.thread.XMoveTo(L, co.thread.GetTop())
	return !co.failed
}
