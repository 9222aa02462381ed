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
	hookGet
	hookSet
	hookTable
	hookKey
	hookModulo
	hookForNumber
	hookChargeOperand
	hookPass
)

var hooks = [...]*lua.LFunction{
	hookConcat:        {IsG: true, GFunction: concat},
	hookGet:           {IsG: true, GFunction: get},
	hookSet:           {IsG: true, GFunction: set},
	hookTable:         {IsG: true, GFunction: finishTable},
	hookKey:           {IsG: true, GFunction: constructorKey},
	hookModulo:        {IsG: true, GFunction: arithmetic("mod", Modulo)},
	hookForNumber:     {IsG: true, GFunction: forNumber},
	hookChargeOperand: {IsG: true, GFunction: chargeOperand},
	hookPass:          {IsG: true, GFunction: (*lua.LState).GetTop},
}

// concat joins its arguments from the right, as a chain of .. does.
func concat(ls *lua.LState) int {
	for top := ls.GetTop(); top > 1; top = ls.GetTop() {
		from := top + 1
		for from > 1 && lua.LVCanConvToString(ls.Get(from-1)) {
			from--
		}
		var joined lua.LValue
		if from < top {
			joined = join(ls, from, top)
		} else {
			from = top - 1
			joined = metamethod(ls, "concat", ls.Get(from), ls.Get(top))
		}
		ls.SetTop(from)
		ls.Replace(from, joined)
	}
	return 1
}

func join(ls *lua.LState, from, to int) lua.LValue {
	parts := make([]string, 0, 8)
	size := 0
	for i := from; i <= to; i++ {
		s, _ := ToString(ls.Get(i))
		parts = append(parts, s)
		size += len(s)
	}
	Reserve(ls, size)
	Charge(ls, 2*len(parts))
	return lua.LString(strings.Join(parts, ""))
}

// metamethod applies a binary operator through either operand's metatable.
func metamethod(ls *lua.LState, operator string, a, b lua.LValue) lua.LValue {
	for _, operand := range [...]lua.LValue{a, b} {
		if fn := ls.GetMetaField(operand, "__"+operator); fn != lua.LNil && operand.Type() != lua.LTString {
			return Apply(ls, fn, a, b)
		}
	}
	Raise(ls, "cannot perform %s operation between %s and %s", operator, a.Type(), b.Type())
	return nil
}

// Apply calls fn and returns its first result.
func Apply(ls *lua.LState, fn lua.LValue, args ...lua.LValue) lua.LValue {
	Charge(ls, 3)
	ls.Push(fn)
	ls.Call(Return(ls, args...), 1)
	result := ls.Get(-1)
	ls.Pop(1)
	return result
}

// Modulo is Lua 5.1's %, which rounds unlike gopher-lua's on large numbers.
func Modulo(a, b float64) float64 { return a - float64(math.Floor(a/b)*b) }

func arithmetic(operator string, apply func(a, b float64) float64) lua.LGFunction {
	return func(ls *lua.LState) int {
		Charge(ls, 2)
		a, aOK := ToNumber(ls, ls.Get(1))
		b, bOK := ToNumber(ls, ls.Get(2))
		if aOK && bOK {
			return Return(ls, lua.LNumber(apply(a, b)))
		}
		return Return(ls, metamethod(ls, operator, ls.Get(1), ls.Get(2)))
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
		"__unm": func(ls *lua.LState) int { return Return(ls, lua.LNumber(-Number(ls, 1))) },
	})
	meta.RawSetString("__index", methods)
	m.Install("string", methods)
	m.L.SetMetatable(lua.LString(""), m.Freeze(meta))
}

// get is object[key], where the key may be a far index.
func get(ls *lua.LState) int {
	const callSteps = 3
	// Upstash does not run the instructions that call this hook, so their steps are given back.
	Of(ls).Spend(-callSteps)
	object, key := ls.Get(1), ls.Get(2)
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			return Return(ls, ls.GetTable(object, key))
		}
		if value := RawGet(t, key); value != lua.LNil || t.Metatable == lua.LNil {
			return Return(ls, value)
		}
		object = ls.GetMetaField(t, "__index")
		switch object.Type() {
		case lua.LTNil:
			return Return(ls, lua.LNil)
		case lua.LTFunction:
			return Return(ls, Apply(ls, object, t, key))
		}
	}
	return Raise(ls, "too many recursions in gettable")
}

// set is object[key] = value.
func set(ls *lua.LState) int {
	object, key, value := ls.Get(1), ls.Get(2), ls.Get(3)
	for range lua.MaxTableGetLoop {
		t, ok := object.(*lua.LTable)
		if !ok {
			return Raise(ls, "attempt to index a non-table object(%s) with key '%s'", object.Type(), key.String())
		}
		if t.Metatable != lua.LNil && RawGet(t, key) == lua.LNil {
			object = ls.GetMetaField(t, "__newindex")
		}
		switch {
		case object == lua.LNil || object == t:
			RawSet(ls, t, key, value)
			return 0
		case object.Type() == lua.LTFunction:
			Apply(ls, object, t, key, value)
			return 0
		}
	}
	return Raise(ls, "too many recursions in settable")
}

// finishTable takes a table, the cost of its constructor, the number of its
// items, and the results of a final call or ..., which it appends.
func finishTable(ls *lua.LState) int {
	t := ls.CheckTable(1)
	items := ls.CheckInt(3)
	more := ls.GetTop() - 3
	Charge(ls, ls.CheckInt(2)+2*more)
	for i := 1; i <= more; i++ {
		t.RawSetInt(items+i, ls.Get(3+i))
	}
	absorbFar(t, 0, t.Len())
	return Return(ls, t)
}

func constructorKey(ls *lua.LState) int {
	index, ok := arrayIndex(ls.Get(1))
	if ok && index > nearIndex {
		return Return(ls, farIndex(index))
	}
	if ok {
		Charge(ls, 2*index)
	}
	return 1
}

// forNumber converts a bound of a numeric for, which is often a string from ARGV.
func forNumber(ls *lua.LState) int {
	if s, ok := ls.Get(1).(lua.LString); ok {
		if f, ok := ToNumber(ls, s); ok {
			ls.Push(lua.LNumber(f))
		}
	}
	return 1
}

// chargeOperand charges for an operand of <, which gopher-lua compares a byte at a time.
func chargeOperand(ls *lua.LState) int {
	ChargeScan(ls, ls.Get(1))
	return 1
}

// ChargeScan charges for reading v byte by byte, if it is a string.
func ChargeScan(ls *lua.LState, v lua.LValue) {
	if s, ok := v.(lua.LString); ok {
		Charge(ls, len(s)/16)
	}
}
