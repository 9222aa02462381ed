package vm

import (
	"math"

	lua "github.com/yuin/gopher-lua"
)

const (
	// TableSteps is the cost of a new table.
	TableSteps = 16
	keySteps   = 30 // a new key outside the array part
	slotSize   = 16 // bytes in one slot of the array part
)

// NewTable returns a table with room for n items. Without a size for each
// part, gopher-lua allocates 32 slots at its first use.
func NewTable(ls *lua.LState, n int) *lua.LTable { return ls.CreateTable(max(n, 1), 1) }

// arrayIndex returns key as an index, if gopher-lua keeps it in the array part.
func arrayIndex(key lua.LValue) (int, bool) {
	f, ok := key.(lua.LNumber)
	if !ok || !(f >= 1 && f < lua.LNumber(lua.MaxArrayIndex)) {
		return 0, false
	}
	return int(f), lua.LNumber(int(f)) == f
}

// reserveGap charges for the slots that gopher-lua fills to reach an index.
func reserveGap(ls *lua.LState, index, length int) {
	if index-length > MaxString/slotSize/4 {
		Raise(ls, "table index %d is too far beyond the table's length: use a string as the key", index)
	}
	Charge(ls, 2*max(index-length, 0))
}

func checkKey(ls *lua.LState, key lua.LValue) {
	if f, ok := key.(lua.LNumber); key == lua.LNil {
		Raise(ls, "table index is nil")
	} else if ok && math.IsNaN(float64(f)) {
		Raise(ls, "table index is NaN")
	}
}

// RawSet is t[key] = value without metamethods.
func RawSet(ls *lua.LState, t *lua.LTable, key, value lua.LValue) {
	Writable(ls, t)
	checkKey(ls, key)
	Charge(ls, 3)
	index, inArray := arrayIndex(key)
	switch present := t.RawGet(key) != lua.LNil; {
	case !present && value == lua.LNil:
		return
	case !present && inArray:
		reserveGap(ls, index, t.Len())
	case !present:
		Charge(ls, keySteps)
	case value == lua.LNil && inArray && index == t.Len():
		t.Remove(index) // a nil left at the end would make every # search past it
		return
	}
	t.RawSet(key, value)
}

// Next returns the key and value that follow key, or nil after the last.
func Next(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	// gopher-lua skips a key if the array part has shrunk below the current index.
	if index, ok := arrayIndex(key); ok && t.RawGetInt(index) == lua.LNil && index > t.Len() {
		if key = lua.LNil; t.Len() > 0 {
			key = lua.LNumber(t.Len())
		}
	}
	return t.Next(key)
}

// Pairs yields the keys and values of t, items first and the rest in the order
// they were added, and charges for each.
func Pairs(ls *lua.LState, t *lua.LTable) func(yield func(key, value lua.LValue) bool) {
	return func(yield func(key, value lua.LValue) bool) {
		for key, value := Next(t, lua.LNil); key != lua.LNil && yield(key, value); key, value = Next(t, key) {
			Charge(ls, 3)
		}
	}
}

// Sequence reports whether every key of t is a positive integer, and if so
// returns their number and the highest.
func Sequence(ls *lua.LState, t *lua.LTable) (count int, highest float64, ok bool) {
	for key := range Pairs(ls, t) {
		f, _ := key.(lua.LNumber)
		if f < 1 || float64(f) != math.Floor(float64(f)) {
			return 0, 0, false
		}
		count, highest = count+1, max(highest, float64(f))
	}
	return count, highest, true
}
