package stdlib

import (
	"sort"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

var tableFunctions = vm.Functions{
	"concat": concat, "insert": insert, "remove": remove, "sort": sortItems,
	"maxn": maxn, "foreach": foreach, "foreachi": foreachi,
	"getn": func(ls *lua.LState) int { return vm.Return(ls, lua.LNumber(ls.CheckTable(1).Len())) },
	"setn": func(ls *lua.LState) int { return vm.Raise(ls, "'setn' is obsolete") },
}

func concat(ls *lua.LState) int {
	t := ls.CheckTable(1)
	separator := ""
	out := vm.Buffer{L: ls}
	if ls.Get(2) != lua.LNil {
		separator = vm.String(ls, 2)
	}
	first, last := vm.OptInt(ls, 3, 1), vm.OptInt(ls, 4, t.Len())
	for i := first; i <= last; i++ {
		s, ok := vm.ToString(vm.Item(t, i))
		if !ok {
			return vm.Raise(ls, "invalid value (%s) at index %d in table for 'concat'", vm.Item(t, i).Type(), i)
		}
		out.Add(s)
		if i < last {
			out.Add(separator)
		}
	}
	return vm.Return(ls, out.Value())
}

func insert(ls *lua.LState) int {
	t := vm.Writable(ls, ls.CheckTable(1))
	end := t.Len() + 1
	position := end
	value := ls.Get(-1)
	if ls.GetTop() == 3 {
		position = vm.Int(ls, 2)
	} else if ls.GetTop() != 2 {
		return vm.Raise(ls, "wrong number of arguments to 'insert'")
	}
	if position >= end {
		vm.RawSet(ls, t, lua.LNumber(position), value)
		return 0
	}
	vm.Charge(ls, 2+(end-position)/32)
	vm.Insert(t, max(position, 1), value)
	if position < 1 { // the items from there to 0 move up as well
		for i := 1; i > position; i-- {
			vm.Charge(ls, 4)
			vm.RawSet(ls, t, lua.LNumber(i), vm.Item(t, i-1))
		}
		vm.RawSet(ls, t, lua.LNumber(position), value)
	}
	return 0
}

func remove(ls *lua.LState) int {
	t := vm.Writable(ls, ls.CheckTable(1))
	n := t.Len()
	position := vm.OptInt(ls, 2, n)
	if position < 1 || position > n {
		return 0
	}
	vm.Charge(ls, 2+(n-position)/32)
	return vm.Return(ls, t.Remove(position))
}

// sortItems sorts a copy, since the comparison may change the table or fail.
func sortItems(ls *lua.LState) int {
	t := vm.Writable(ls, ls.CheckTable(1))
	less := ls.OptFunction(2, nil)
	vm.Charge(ls, t.Len())
	items := make([]lua.LValue, t.Len())
	for i := range items {
		items[i] = t.RawGetInt(i + 1)
	}
	sort.Slice(items, func(i, j int) bool {
		if less != nil {
			return lua.LVAsBool(vm.Apply(ls, less, items[i], items[j]))
		}
		vm.Charge(ls, 1)
		vm.ChargeScan(ls, items[i])
		return ls.LessThan(items[i], items[j])
	})
	for i, v := range items {
		t.RawSetInt(i+1, v)
	}
	return 0
}

func maxn(ls *lua.LState) int {
	var highest lua.LNumber
	for key := range vm.Pairs(ls, ls.CheckTable(1)) {
		if n, ok := key.(lua.LNumber); ok {
			highest = max(highest, n)
		}
	}
	return vm.Return(ls, highest)
}

func foreach(ls *lua.LState) int {
	visit := ls.CheckFunction(2)
	for key, value := range vm.Pairs(ls, ls.CheckTable(1)) {
		if result := vm.Apply(ls, visit, key, value); result != lua.LNil {
			return vm.Return(ls, result)
		}
	}
	return 0
}

func foreachi(ls *lua.LState) int {
	t := ls.CheckTable(1)
	visit := ls.CheckFunction(2)
	for i := range t.Len() {
		if result := vm.Apply(ls, visit, lua.LNumber(i+1), t.RawGetInt(i+1)); result != lua.LNil {
			return vm.Return(ls, result)
		}
	}
	return 0
}
