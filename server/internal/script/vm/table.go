package vm

// gopher-lua keeps every integer key below 2^26 in a slice, and fills the slice
// up to it, so one id such as 20270104 would take 324 MB. Here a key that is far
// beyond a table's length goes in the table's map instead, as a farIndex.
//
// Invariants:
//
//   - A far index is above nearIndex, and above the table's length plus one. So a
//     sequence is always whole in the slice, where # and ipairs find it.
//   - No script sees a farIndex or a vacancy. Whatever may meet one goes through
//     RawGet, RawSet and Next.

import (
	"math"
	"strconv"

	lua "github.com/yuin/gopher-lua"
)

const (
	// TableSteps is the cost of a new table.
	TableSteps = 16
	keySteps   = 30 // a new key outside the slice

	// nearIndex is the highest index that is in the slice whatever the table's length.
	nearIndex = 1024
)

type farIndex int

func (i farIndex) String() string     { return strconv.Itoa(int(i)) }
func (farIndex) Type() lua.LValueType { return lua.LTNumber }

// vacancy is the value of a far index that was removed. It tells Next where a
// loop that removed its current key stands.
var vacancy lua.LValue = new(lua.LUserData)

// NewTable returns a table with room for n items. Without a size for each
// part, gopher-lua allocates 32 slots at its first use.
func NewTable(ls *lua.LState, n int) *lua.LTable { return ls.CreateTable(max(n, 1), 1) }

// arrayIndex returns key as an index, if gopher-lua would keep it in the slice.
func arrayIndex(key lua.LValue) (int, bool) {
	f, ok := key.(lua.LNumber)
	if !ok || !(f >= 1 && f < lua.LNumber(lua.MaxArrayIndex)) {
		return 0, false
	}
	return int(f), lua.LNumber(int(f)) == f
}

// far returns the value of a far index, or nil.
func far(t *lua.LTable, index int) lua.LValue {
	if index <= nearIndex {
		return lua.LNil
	}
	if value := t.RawGetH(farIndex(index)); value != vacancy {
		return value
	}
	return lua.LNil
}

// hasFar reports whether t's map has the index, even as a vacancy.
func hasFar(t *lua.LTable, index int) bool {
	return index > nearIndex && t.RawGetH(farIndex(index)) != lua.LNil
}

// absorbFar restores the invariants once t's slice has grown from one length to another.
func absorbFar(t *lua.LTable, from, to int) {
	for index := max(from, nearIndex) + 1; index <= to; index++ {
		takeFar(t, index)
	}
	for index := to + 1; hasFar(t, index); index++ {
		value := takeFar(t, index)
		if value == lua.LNil {
			return
		}
		t.RawSetInt(index, value)
	}
}

// takeFar removes a far index, with no vacancy, and returns its value.
func takeFar(t *lua.LTable, index int) lua.LValue {
	value := far(t, index)
	if hasFar(t, index) {
		t.RawSetH(farIndex(index), lua.LNil)
	}
	return value
}

func checkKey(ls *lua.LState, key lua.LValue) {
	if key == lua.LNil {
		Raise(ls, "table index is nil")
	}
	if f, ok := key.(lua.LNumber); ok && math.IsNaN(float64(f)) {
		Raise(ls, "table index is NaN")
	}
}

// RawGet is t[key] without metamethods.
func RawGet(t *lua.LTable, key lua.LValue) lua.LValue {
	value := t.RawGet(key)
	if value != lua.LNil {
		return value
	}
	if index, ok := arrayIndex(key); ok {
		return far(t, index)
	}
	return value
}

// Item is t[i] without metamethods.
func Item(t *lua.LTable, i int) lua.LValue {
	if value := t.RawGetInt(i); value != lua.LNil {
		return value
	}
	return RawGet(t, lua.LNumber(i))
}

// RawSet is t[key] = value without metamethods.
func RawSet(ls *lua.LState, t *lua.LTable, key, value lua.LValue) {
	Writable(ls, t)
	checkKey(ls, key)
	Charge(ls, 3)
	index, isIndex := arrayIndex(key)
	present := RawGet(t, key) != lua.LNil
	switch {
	case !present && value == lua.LNil:
	case !present && isIndex:
		addItem(ls, t, index, value)
	case !present:
		Charge(ls, keySteps)
		t.RawSet(key, value)
	case isIndex:
		replaceItem(t, index, value)
	default:
		t.RawSet(key, value)
	}
}

func addItem(ls *lua.LState, t *lua.LTable, index int, value lua.LValue) {
	length := t.Len()
	if index > max(length+1, nearIndex) {
		Charge(ls, keySteps)
		t.RawSetH(farIndex(index), value)
		return
	}
	Charge(ls, 2*max(index-length, 0))
	t.RawSetInt(index, value)
	absorbFar(t, length, max(length, index))
}

func replaceItem(t *lua.LTable, index int, value lua.LValue) {
	switch {
	case hasFar(t, index) && value == lua.LNil:
		t.RawSetH(farIndex(index), vacancy)
	case hasFar(t, index):
		t.RawSetH(farIndex(index), value)
	case value == lua.LNil && index == t.Len():
		t.Remove(index) // a nil left at the end would make every # search past it
	default:
		t.RawSetInt(index, value)
	}
}

// Insert puts value at an index from 1 to t's length, and moves the items from there up.
func Insert(t *lua.LTable, index int, value lua.LValue) {
	length := t.Len()
	t.Insert(index, value)
	absorbFar(t, length, length+1)
}

// Next returns the key and value that follow key, or nil after the last.
func Next(t *lua.LTable, key lua.LValue) (lua.LValue, lua.LValue) {
	key, value := t.Next(position(t, key))
	for value == vacancy {
		key, value = t.Next(key)
	}
	if index, ok := key.(farIndex); ok {
		return lua.LNumber(index), value
	}
	return key, value
}

// position returns the key from which gopher-lua finds what follows key.
func position(t *lua.LTable, key lua.LValue) lua.LValue {
	index, ok := arrayIndex(key)
	switch {
	case !ok || t.RawGetInt(index) != lua.LNil:
		return key
	case hasFar(t, index):
		return farIndex(index)
	case index <= t.Len():
		return key
	case t.Len() > 0: // gopher-lua would skip a key, since the slice has shrunk below the index
		return lua.LNumber(t.Len())
	}
	return lua.LNil
}

// Pairs yields the keys and values of t, items first and the rest in the order
// they were added, and charges for each.
func Pairs(ls *lua.LState, t *lua.LTable) func(yield func(key, value lua.LValue) bool) {
	return func(yield func(key, value lua.LValue) bool) {
		for key, value := Next(t, lua.LNil); key != lua.LNil; key, value = Next(t, key) {
			if !yield(key, value) {
				return
			}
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
		count++
		highest = max(highest, float64(f))
	}
	return count, highest, true
}
