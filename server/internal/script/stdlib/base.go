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
	L := m.L
	L.SetFuncs(m.Globals, vm.Functions{
		"assert": assert, "error": raise, "pcall": pcall, "xpcall": xpcall,
		"type": typeOf, "tonumber": tonumber, "tostring": tostring,
		"next": next, "pairs": iterate(L, next, lua.LNil), "ipairs": iterate(L, nextItem, lua.LNumber(0)),
		"select": selectArgs, "unpack": unpack,
		"getmetatable": getmetatable, "setmetatable": setmetatable,
		"rawequal": rawequal, "rawget": rawget, "rawset": rawset,
		"load": load, "loadstring": loadstring, "collectgarbage": collectgarbage, "gcinfo": heapKilobytes,
	})
	m.Globals.RawSetString("_VERSION", lua.LString(lua.LuaVersion))
	m.InstallStrings(vm.Library(L, stringFunctions))
	m.Install("table", vm.Library(L, tableFunctions))
	m.Install("math", mathLibrary(m, seed))
	m.Install("coroutine", vm.Library(L, m.Coroutines()))
	m.Install("os", vm.Library(L, vm.Functions{"clock": func(L *lua.LState) int {
		return vm.Return(L, lua.LNumber(m.Clock().Seconds()))
	}}))
}

func assert(L *lua.LState) int {
	switch {
	case lua.LVAsBool(L.CheckAny(1)):
		return L.GetTop()
	case L.Get(2) == lua.LNil:
		return vm.Raise(L, "assertion failed!")
	}
	vm.Weigh(L, L.Get(2))
	return vm.Raise(L, "%s", vm.String(L, 2))
}

func raise(L *lua.LState) int {
	value, level := L.Get(1), vm.OptInt(L, 2, 1)
	if s, ok := vm.ToString(value); ok && level > 0 {
		value, level = lua.LString(s), level+1 // gopher-lua counts this function too
	}
	vm.Weigh(L, value)
	L.Error(value, level)
	return 0
}

func pcall(L *lua.LState) int {
	L.CheckAny(1)
	vm.Protect(L)
	return L.GetTop()
}

func xpcall(L *lua.LState) int {
	handler := L.CheckAny(2)
	if L.SetTop(1); !vm.Protect(L) {
		L.Replace(1, handler)
		vm.Protect(L)
		L.Replace(1, lua.LFalse)
		L.SetTop(2)
	}
	return L.GetTop()
}

func typeOf(L *lua.LState) int { return vm.Return(L, lua.LString(L.CheckAny(1).Type().String())) }

func tonumber(L *lua.LState) int {
	base := vm.OptInt(L, 2, 10)
	if base == 10 {
		if f, ok := vm.ToNumber(L, L.CheckAny(1)); ok {
			return vm.Return(L, lua.LNumber(f))
		}
		return vm.Return(L, lua.LNil)
	}
	if base < 2 || base > 36 {
		L.ArgError(2, "base out of range")
	}
	vm.Weigh(L, L.Get(1))
	digits, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(vm.String(L, 1))), "-")
	if digits = strings.TrimPrefix(digits, "+"); base == 16 {
		digits = strings.TrimPrefix(digits, "0x")
	}
	n, err := strconv.ParseUint(digits, base, 64)
	if err != nil && n == 0 { // too large a number reads as the largest, as in C
		return vm.Return(L, lua.LNil)
	}
	if negative {
		n = -n
	}
	return vm.Return(L, lua.LNumber(n))
}

func tostring(L *lua.LState) int {
	v := L.CheckAny(1)
	vm.Charge(L, 4)
	if s, ok := vm.ToString(v); ok {
		return vm.Return(L, lua.LString(s))
	}
	return vm.Return(L, L.ToStringMeta(v))
}

func next(L *lua.LState) int {
	vm.Charge(L, 4)
	key, value := vm.Next(L.CheckTable(1), L.Get(2))
	if key == lua.LNil {
		return vm.Return(L, key)
	}
	return vm.Return(L, key, value)
}

func nextItem(L *lua.LState) int {
	vm.Charge(L, 3)
	i := vm.Int(L, 2) + 1
	if value := L.CheckTable(1).RawGetInt(i); value != lua.LNil {
		return vm.Return(L, lua.LNumber(i), value)
	}
	return 0
}

func iterate(L *lua.LState, step lua.LGFunction, start lua.LValue) lua.LGFunction {
	iterator := L.NewFunction(step)
	return func(L *lua.LState) int { return vm.Return(L, iterator, L.CheckTable(1), start) }
}

func selectArgs(L *lua.LState) int {
	top := L.GetTop()
	vm.Charge(L, top/4)
	if L.Get(1) == lua.LString("#") {
		return vm.Return(L, lua.LNumber(top-1))
	}
	i := min(vm.Int(L, 1), top)
	if i < 0 {
		i += top
	}
	if i < 1 {
		L.ArgError(1, "index out of range")
	}
	return top - i
}

func unpack(L *lua.LState) int {
	t := L.CheckTable(1)
	from, to := vm.OptInt(L, 2, 1), vm.OptInt(L, 3, t.Len())
	n := max(to-from+1, 0)
	if n+L.GetTop() > vm.MaxResults {
		return vm.Raise(L, "too many results to unpack")
	}
	vm.Charge(L, n)
	for i := from; i <= to; i++ {
		L.Push(item(t, i))
	}
	return n
}

func getmetatable(L *lua.LState) int { return vm.Return(L, L.GetMetatable(L.CheckAny(1))) }

func setmetatable(L *lua.LState) int {
	t := vm.Writable(L, L.CheckTable(1))
	L.CheckTypes(2, lua.LTNil, lua.LTTable)
	if L.GetMetaField(t, "__metatable") != lua.LNil {
		return vm.Raise(L, "cannot change a protected metatable")
	}
	t.Metatable = L.Get(2)
	return vm.Return(L, t)
}

func rawequal(L *lua.LState) int { return vm.Return(L, lua.LBool(L.CheckAny(1) == L.CheckAny(2))) }

func rawget(L *lua.LState) int { return vm.Return(L, L.CheckTable(1).RawGet(L.CheckAny(2))) }

func rawset(L *lua.LState) int {
	vm.RawSet(L, L.CheckTable(1), L.CheckAny(2), L.CheckAny(3))
	return vm.Return(L, L.Get(1))
}

func load(L *lua.LState) int {
	reader, source := L.CheckFunction(1), vm.Buffer{L: L}
	for {
		piece, _ := vm.ToString(vm.Apply(L, reader))
		if piece == "" {
			L.Replace(1, source.Value())
			return loadstring(L)
		}
		source.Add(piece)
	}
}

func loadstring(L *lua.LState) int {
	source := vm.String(L, 1)
	vm.Charge(L, 1000+32*min(len(source), vm.MaxString/8))
	proto, err := vm.Compile(source, L.OptString(2, "<string>"))
	if err != nil {
		return vm.Return(L, lua.LNil, lua.LString(err.Error()))
	}
	return vm.Return(L, L.NewFunctionFromProto(proto))
}

// collectgarbage leaves the collector alone: it is the whole process's.
func collectgarbage(L *lua.LState) int {
	switch L.OptString(1, "collect") {
	case "count":
		return heapKilobytes(L)
	case "step":
		return vm.Return(L, lua.LTrue)
	}
	return vm.Return(L, lua.LNumber(0))
}

func heapKilobytes(L *lua.LState) int {
	vm.Charge(L, 100)
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	metrics.Read(heap)
	return vm.Return(L, lua.LNumber(heap[0].Value.Uint64()/1024))
}
