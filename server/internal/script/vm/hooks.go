package vm

import (
	"math"
	"strings"

	lua "github.com/yuin/gopher-lua"
)

// hook is a function that rewritten code calls in place of an instruction.
type hook int

const (
	hookConcat hook = iota
	hookSet
	hookTable
	hookKey
	hookModulo
	hookForNumber
	hookWeigh
	hookPass
)

var hooks = [...]*lua.LFunction{
	hookConcat:    {IsG: true, GFunction: concat},
	hookSet:       {IsG: true, GFunction: set},
	hookTable:     {IsG: true, GFunction: finishTable},
	hookKey:       {IsG: true, GFunction: constructorKey},
	hookModulo:    {IsG: true, GFunction: arithmetic("mod", Modulo)},
	hookForNumber: {IsG: true, GFunction: forNumber},
	hookWeigh:     {IsG: true, GFunction: weigh},
	hookPass:      {IsG: true, GFunction: (*lua.LState).GetTop},
}

// concat joins its arguments from the right, as a chain of .. does.
func concat(L *lua.LState) int {
	for top := L.GetTop(); top > 1; top = L.GetTop() {
		from := top + 1
		for from > 1 && lua.LVCanConvToString(L.Get(from-1)) {
			from--
		}
		var joined lua.LValue
		if from < top {
			joined = join(L, from, top)
		} else {
			from = top - 1
			joined = metamethod(L, "concat", L.Get(from), L.Get(top))
		}
		L.SetTop(from)
		L.Replace(from, joined)
	}
	return 1
}

func join(L *lua.LState, from, to int) lua.LValue {
	parts, size := make([]string, 0, 8), 0
	for i := from; i <= to; i++ {
		s, _ := ToString(L.Get(i))
		parts, size = append(parts, s), size+len(s)
	}
	Reserve(L, size)
	Charge(L, 2*len(parts))
	return lua.LString(strings.Join(parts, ""))
}

// metamethod applies a binary operator through either operand's metatable.
func metamethod(L *lua.LState, operator string, a, b lua.LValue) lua.LValue {
	for _, operand := range [...]lua.LValue{a, b} {
		if fn := L.GetMetaField(operand, "__"+operator); fn != lua.LNil && operand.Type() != lua.LTString {
			return Apply(L, fn, a, b)
		}
	}
	Raise(L, "cannot perform %s operation between %s and %s", operator, a.Type(), b.Type())
	return nil
}

// Apply calls fn and returns its first result.
func Apply(L *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	Charge(L, 3)
	L.Push(fn)
	L.Call(Return(L, args...), 1)
	result := L.Get(-1)
	L.Pop(1)
	return result
}

// Modulo is Lua 5.1's %, which rounds unlike gopher-lua's on large numbers.
func Modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

func arithmetic(operator string, apply func(a, b float64) float64) lua.LGFunction {
	return func(L *lua.LState) int {
		Charge(L, 2)
		a, aOK := ToNumber(L, L.Get(1))
		b, bOK := ToNumber(L, L.Get(2))
		if aOK && bOK {
			return Return(L, lua.LNumber(apply(a, b)))
		}
		return Return(L, metamethod(L, operator, L.Get(1), L.Get(2)))
	}
}

// InstallStrings gives strings their methods. It also takes over their
// arithmetic, where gopher-lua would read "010" as octal.
func (m *Machine) InstallStrings(methods *lua.LTable) {
	meta := Library(m.L, Functions{
		"__add": arithmetic("add", func(a, b float64) float64 { return a + b }),
		"__sub": arithmetic("sub", func(a, b float64) float64 { return a - b }),
		"__mul": arithmetic("mul", func(a, b float64) float64 { return a * b }),
		"__div": arithmetic("div", func(a, b float64) float64 { return a / b }),
		"__pow": arithmetic("pow", math.Pow),
		"__unm": func(L *lua.LState) int { return Return(L, lua.LNumber(-Number(L, 1))) },
	})
	meta.RawSetString("__index", methods)
	m.Install("string", methods)
	m.L.SetMetatable(lua.LString(""), m.Freeze(meta))
}

// set is object[key] = value.
func set(L *lua.LState) int {
	object, key, value := L.Get(1), L.Get(2), L.Get(3)
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			return Raise(L, "attempt to index a non-table object(%s) with key '%s'", object.Type(), key.String())
		}
		if t.Metatable != lua.LNil && t.RawGet(key) == lua.LNil {
			object = L.GetMetaField(t, "__newindex")
		}
		switch {
		case object == lua.LNil || object == t:
			RawSet(L, t, key, value)
			return 0
		case object.Type() == lua.LTFunction:
			Apply(L, object, t, key, value)
			return 0
		}
	}
	return Raise(L, "too many recursions in settable")
}

// finishTable takes a table, the cost of its constructor, the number of its
// items, and the results of a final call or ..., which it appends.
func finishTable(L *lua.LState) int {
	t, items, more := L.CheckTable(1), L.CheckInt(3), L.GetTop()-3
	Charge(L, L.CheckInt(2)+2*more)
	for i := 1; i <= more; i++ {
		t.RawSetInt(items+i, L.Get(3+i))
	}
	return Return(L, t)
}

func constructorKey(L *lua.LState) int {
	if index, ok := arrayIndex(L.Get(1)); ok {
		reserveGap(L, index, 0)
	}
	return 1
}

// forNumber converts a bound of a numeric for, which is often a string from ARGV.
func forNumber(L *lua.LState) int {
	if s, ok := L.Get(1).(lua.LString); ok {
		if f, ok := ToNumber(L, s); ok {
			L.Push(lua.LNumber(f))
		}
	}
	return 1
}

// weigh charges for an operand of <, which gopher-lua compares a byte at a time.
func weigh(L *lua.LState) int {
	Weigh(L, L.Get(1))
	return 1
}

// Weigh charges for reading v byte by byte, if it is a string.
func Weigh(L *lua.LState, v lua.LValue) {
	if s, ok := v.(lua.LString); ok {
		Charge(L, len(s)/16)
	}
}
