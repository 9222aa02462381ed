package stdlib

import (
	"sort"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

var tableFunctions = vm.Functions{
	"concat": concat, "insert": insert, "remove": remove, "sort": sortItems,
	"maxn": maxn, "foreach": foreach, "foreachi": foreachi,
	"getn": func(L *lua.LState) int { return vm.Return(L, lua.LNumber(L.CheckTable(1).Len())) },
	"setn": func(L *lua.LState) int { return vm.Raise(L, "'setn' is obsolete") },
}

// item is t[i]. RawGetInt alone would miss 0 and negative indexes.
func item(t *lua.LTable, i int) lua.LValue { return t.RawGet(lua.LNumber(i)) }

func concat(L *lua.LState) int {
	t, separator, out := L.CheckTable(1), "", vm.Buffer{L: L}
	if L.Get(2) != lua.LNil {
		separator = vm.String(L, 2)
	}
	for i, last := vm.OptInt(L, 3, 1), vm.OptInt(L, 4, t.Len()); i <= last; i++ {
		s, ok := vm.ToString(item(t, i))
		if !ok {
			return vm.Raise(L, "invalid value (%s) at index %d in table for 'concat'", item(t, i).Type(), i)
		}
		if out.Add(s); i < last {
			out.Add(separator)
		}
	}
	return vm.Return(L, out.Value())
}

func insert(L *lua.LState) int {
	t := vm.Writable(L, L.CheckTable(1))
	end := t.Len() + 1
	position, value := end, L.Get(-1)
	if L.GetTop() == 3 {
		position = vm.Int(L, 2)
	} else if L.GetTop() != 2 {
		return vm.Raise(L, "wrong number of arguments to 'insert'")
	}
	if position >= end {
		vm.RawSet(L, t, lua.LNumber(position), value)
		return 0
	}
	vm.Charge(L, 2+(end-position)/32)
	t.Insert(max(position, 1), value)
	if position < 1 { // the items from there to 0 move up as well
		for i := 1; i > position; i-- {
			vm.Charge(L, 4)
			vm.RawSet(L, t, lua.LNumber(i), item(t, i-1))
		}
		vm.RawSet(L, t, lua.LNumber(position), value)
	}
	return 0
}

func remove(L *lua.LState) int {
	t := vm.Writable(L, L.CheckTable(1))
	n := t.Len()
	position := vm.OptInt(L, 2, n)
	if position < 1 || position > n {
		return 0
	}
	vm.Charge(L, 2+(n-position)/32)
	return vm.Return(L, t.Remove(position))
}

// sortItems sorts a copy, since the comparison may change the table or fail.
func sortItems(L *lua.LState) int {
	t, less := vm.Writable(L, L.CheckTable(1)), L.OptFunction(2, nil)
	vm.Charge(L, t.Len())
	items := make([]lua.LValue, t.Len())
	for i := range items {
		items[i] = t.RawGetInt(i + 1)
	}
	sort.Slice(items, func(i, j int) bool {
		if less != nil {
			return lua.LVAsBool(vm.Apply(L, less, items[i], items[j]))
		}
		vm.Charge(L, 1)
		vm.Weigh(L, items[i])
		return L.LessThan(items[i], items[j])
	})
	for i, v := range items {
		t.RawSetInt(i+1, v)
	}
	return 0
}

func maxn(L *lua.LState) int {
	var highest lua.LNumber
	for key := range vm.Pairs(L, L.CheckTable(1)) {
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return vm.Return(L, highest)
}

func foreach(L *lua.LState) int {
	visit := L.CheckFunction(2)
	for key, value := range vm.Pairs(L, L.CheckTable(1)) {
		if result := vm.Apply(L, visit, key, value); result != lua.LNil {
			return vm.Return(L, result)
		}
	}
	return 0
}

func foreachi(L *lua.LState) int {
	t, visit := L.CheckTable(1), L.CheckFunction(2)
	for i := range t.Len() {
		if result := vm.Apply(L, visit, lua.LNumber(i+1), t.RawGetInt(i+1)); result != lua.LNil {
			return vm.Return(L, result)
		}
	}
	return 0
}
