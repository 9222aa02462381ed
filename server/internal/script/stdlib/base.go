// Package stdlib is the part of Lua 5.1's standard library that Redis offers.
// It stands in for gopher-lua's, which follows Go's rules for numbers and
// text, does unmetered work, and reaches files.
package stdlib

import (
	"runtime/metrics"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// Open installs the libraries. A script's first math.random takes its seed from seed.
func Open(m *vm.Machine, seed func() uint64) {
	ls := m.L
	ls.SetFuncs(m.Globals, vm.Functions{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"type": typeOf, "tonumber": tonumber, "tostring": tostring,
		"next": next, "pairs": iterate(ls, next, lua.LNil), "ipairs": iterate(ls, nextItem, lua.LNumber(0)),
		"select": selectArgs, "unpack": unpack,
		"getmetatable": getmetatable, "setmetatable": setmetatable,
		"rawequal": rawequal, "rawget": rawget, "rawset": rawset,
		"load": load, "loadstring": loadstring, "collectgarbage": collectgarbage, "gcinfo": heapKilobytes,
	})
	m.Globals.RawSetString("_VERSION", lua.LString(lua.LuaVersion))
	m.InstallStrings(vm.Library(ls, stringFunctions))
	m.Install("table", vm.Library(ls, tableFunctions))
	m.Install("math", mathLibrary(m, seed))
	m.Install("coroutine", vm.Library(ls, m.Coroutines()))
	m.Install("os", vm.Library(ls, vm.Functions{"clock": func(ls *lua.LState) int {
		return vm.Return(ls, lua.LNumber(m.Clock().Seconds()))
	}}))
}

func assert(ls *lua.LState) int {
	switch {
	case lua.LVAsBool(ls.CheckAny(1)):
		return ls.GetTop()
	case ls.Get(2) == lua.LNil:
		return vm.Raise(ls, "assertion failed!")
	}
	vm.ChargeScan(ls, ls.Get(2))
	return vm.Raise(ls, "%s", vm.String(ls, 2))
}

func raise(ls *lua.LState) int {
	value := ls.Get(1)
	level := vm.OptInt(ls, 2, 1)
	if s, ok := vm.ToString(value); ok && level > 0 {
		value = lua.LString(s)
		level++ // gopher-lua counts this function too
	}
	vm.ChargeScan(ls, value)
	ls.Error(value, level)
	return 0
}

func pcall(ls *lua.LState) int {
	ls.CheckAny(1)
	vm.Protect(ls)
	return ls.GetTop()
}

func xpcall(ls *lua.LState) int {
	handler := ls.CheckAny(2)
	ls.SetTop(1)
	succeeded := vm.Protect(ls)
	if !succeeded {
		ls.Replace(1, handler)
		vm.Protect(ls)
		ls.Replace(1, lua.LFalse)
		ls.SetTop(2)
	}
	return ls.GetTop()
}

func typeOf(ls *lua.LState) int { return vm.Return(ls, lua.LString(ls.CheckAny(1).Type().String())) }

func tonumber(ls *lua.LState) int {
	base := vm.OptInt(ls, 2, 10)
	if base == 10 {
		if f, ok := vm.ToNumber(ls, ls.CheckAny(1)); ok {
			return vm.Return(ls, lua.LNumber(f))
		}
		return vm.Return(ls, lua.LNil)
	}
	if base < 2 || base > 36 {
		ls.ArgError(2, "base out of range")
	}
	vm.ChargeScan(ls, ls.Get(1))
	digits, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(vm.String(ls, 1))), "-")
	digits = strings.TrimPrefix(digits, "+")
	if base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil && n == 0 { // too large a number reads as the largest, as in C
		return vm.Return(ls, lua.LNil)
	}
	if negative {
		n = -n
	}
	return vm.Return(ls, lua.LNumber(n))
}

func tostring(ls *lua.LState) int {
	v := ls.CheckAny(1)
	vm.Charge(ls, 4)
	if s, ok := vm.ToString(v); ok {
		return vm.Return(ls, lua.LString(s))
	}
	return vm.Return(ls, ls.ToStringMeta(v))
}

func next(ls *lua.LState) int {
	vm.Charge(ls, 4)
	key, value := vm.Next(ls.CheckTable(1), ls.Get(2))
	if key == lua.LNil {
		return vm.Return(ls, key)
	}
	return vm.Return(ls, key, value)
}

func nextItem(ls *lua.LState) int {
	vm.Charge(ls, 3)
	i := vm.Int(ls, 2) + 1
	if value := ls.CheckTable(1).RawGetInt(i); value != lua.LNil {
		return vm.Return(ls, lua.LNumber(i), value)
	}
	return 0
}

func iterate(ls *lua.LState, step lua.LGFunction, start lua.LValue) lua.LGFunction {
	iterator := ls.NewFunction(step)
	return func(ls *lua.LState) int { return vm.Return(ls, iterator, ls.CheckTable(1), start) }
}

func selectArgs(ls *lua.LState) int {
	top := ls.GetTop()
	vm.Charge(ls, top/4)
	if ls.Get(1) == lua.LString("#") {
		return vm.Return(ls, lua.LNumber(top-1))
	}
	i := min(vm.Int(ls, 1), top)
	if i < 0 {
		i += top
	}
	if i < 1 {
		ls.ArgError(1, "index out of range")
	}
	return top - i
}

func unpack(ls *lua.LState) int {
	t := ls.CheckTable(1)
	from, to := vm.OptInt(ls, 2, 1), vm.OptInt(ls, 3, t.Len())
	n := max(to-from+1, 0)
	if n+ls.GetTop() > vm.MaxResults {
		return vm.Raise(ls, "too many results to unpack")
	}
	vm.Charge(ls, n)
	for i := from; i <= to; i++ {
		ls.Push(vm.Item(t, i))
	}
	return n
}

func getmetatable(ls *lua.LState) int { return vm.Return(ls, ls.GetMetatable(ls.CheckAny(1))) }

func setmetatable(ls *lua.LState) int {
	t := vm.Writable(ls, ls.CheckTable(1))
	ls.CheckTypes(2, lua.LTNil, lua.LTTable)
	if ls.GetMetaField(t, "__metatable") != lua.LNil {
		return vm.Raise(ls, "cannot change a protected metatable")
	}
	t.Metatable = ls.Get(2)
	return vm.Return(ls, t)
}

func rawequal(ls *lua.LState) int { return vm.Return(ls, lua.LBool(ls.CheckAny(1) == ls.CheckAny(2))) }

func rawget(ls *lua.LState) int { return vm.Return(ls, vm.RawGet(ls.CheckTable(1), ls.CheckAny(2))) }

func rawset(ls *lua.LState) int {
	vm.RawSet(ls, ls.CheckTable(1), ls.CheckAny(2), ls.CheckAny(3))
	return vm.Return(ls, ls.Get(1))
}

func load(ls *lua.LState) int {
	reader := ls.CheckFunction(1)
	source := vm.Buffer{L: ls}
	for {
		piece, _ := vm.ToString(vm.Apply(ls, reader))
		if piece == "" {
			ls.Replace(1, source.Value())
			return loadstring(ls)
		}
		source.Add(piece)
	}
}

func loadstring(ls *lua.LState) int {
	source := vm.String(ls, 1)
	vm.Charge(ls, 1000+32*min(len(source), vm.MaxString/8))
	chunk, err := vm.Compile(source, ls.OptString(2, "<string>"))
	if err != nil {
		return vm.Return(ls, lua.LNil, lua.LString(err.Error()))
	}
	return vm.Return(ls, ls.NewFunctionFromProto(chunk.Proto))
}

// collectgarbage leaves the collector alone: it is the whole process's.
func collectgarbage(ls *lua.LState) int {
	switch ls.OptString(1, "collect") {
	case "count":
		return heapKilobytes(ls)
	case "step":
		return vm.Return(ls, lua.LTrue)
	}
	return vm.Return(ls, lua.LNumber(0))
}

func heapKilobytes(ls *lua.LState) int {
	vm.Charge(ls, 100)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return vm.Return(ls, lua.LNumber(heap[0].Value.Uint64()/1024))
}
