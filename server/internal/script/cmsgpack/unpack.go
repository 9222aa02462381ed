package cmsgpack

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

const unpackDepth = 1000

type unpacker struct {
	L    *lua.LState
	rest string
}

func unpackAll(ls *lua.LState) int {
	u := unpacker{ls, vm.String(ls, 1)}
	return u.push(math.MaxInt)
}

func unpackOne(ls *lua.LState) int { return unpackFrom(ls, 1, vm.OptInt(ls, 2, 0)) }

func unpackLimit(ls *lua.LState) int { return unpackFrom(ls, vm.Int(ls, 2), vm.OptInt(ls, 3, 0)) }

// unpackFrom returns the offset to go on from, or -1 at the end, and then the values.
func unpackFrom(ls *lua.LState, limit, offset int) int {
	data := vm.String(ls, 1)
	switch {
	case limit == 0 && offset == 0:
		return unpackAll(ls)
	case limit < 0 || offset < 0:
		return vm.Raise(ls, "Invalid request to unpack with offset of %d and limit of %d.", offset, limit)
	case offset > len(data):
		return vm.Raise(ls, "Start offset %d greater than input length %d.", offset, len(data))
	}
	ls.SetTop(1)
	u := unpacker{ls, data[offset:]}
	n := u.push(limit)
	offset = len(data) - len(u.rest)
	if u.rest == "" {
		offset = -1
	}
	ls.Replace(1, lua.LNumber(offset))
	return 1 + n
}

func (u *unpacker) push(limit int) (n int) {
	for ; n < limit && u.rest != ""; n++ {
		if n == vm.MaxResults {
			vm.Raise(u.L, "too many return values at once; use unpack_one or unpack_limit instead.")
		}
		u.L.Push(u.value(0))
	}
	return n
}

func (u *unpacker) need(n uint64) int {
	if n > uint64(len(u.rest)) {
		vm.Raise(u.L, "Missing bytes in input.")
	}
	return int(n)
}

func (u *unpacker) take(n uint64) (s string) {
	u.need(n)
	s, u.rest = u.rest[:n], u.rest[n:]
	return s
}

func (u *unpacker) uint(size uint64) (n uint64) {
	for _, b := range []byte(u.take(size)) {
		n = n<<8 | uint64(b)
	}
	return n
}

func (u *unpacker) value(depth int) lua.LValue {
	vm.Charge(u.L, 3)
	if depth > unpackDepth {
		vm.Raise(u.L, "MessagePack data is nested too deeply")
	}
	code := u.uint(1)
	switch {
	case code < fixMap || code >= fixNegative:
		return lua.LNumber(int8(code))
	case code < fixArray:
		return u.pairs(code-fixMap, depth)
	case code < fixString:
		return u.items(code-fixArray, depth)
	case code < codeNil:
		return lua.LString(u.take(code - fixString))
	case code == codeNil:
		return lua.LNil
	case code == codeFalse || code == codeTrue:
		return lua.LBool(code == codeTrue)
	case code == codeFloat32:
		return lua.LNumber(math.Float32frombits(uint32(u.uint(4))))
	case code == codeFloat64:
		return lua.LNumber(math.Float64frombits(u.uint(8)))
	case code-codeUint8 < 4:
		return lua.LNumber(u.uint(1 << (code - codeUint8)))
	case code-codeInt8 < 4:
		size := uint64(1) << (code - codeInt8)
		return lua.LNumber(int64(u.uint(size)) << (64 - 8*size) >> (64 - 8*size))
	case code-codeString8 < 3:
		return lua.LString(u.take(u.uint(1 << (code - codeString8))))
	case code-codeArray16 < 2:
		return u.items(u.uint(2<<(code-codeArray16)), depth)
	case code-codeMap16 < 2:
		return u.pairs(u.uint(2<<(code-codeMap16)), depth)
	}
	vm.Raise(u.L, "Bad data format in input.")
	return nil
}

func (u *unpacker) items(count uint64, depth int) lua.LValue {
	n := u.need(count)
	vm.Charge(u.L, vm.TableSteps+n)
	t := vm.NewTable(u.L, n)
	for i := range n {
		t.RawSetInt(i+1, u.value(depth+1))
	}
	return t
}

func (u *unpacker) pairs(count uint64, depth int) lua.LValue {
	vm.Charge(u.L, vm.TableSteps)
	t := vm.NewTable(u.L, 0)
	for range count {
		vm.RawSet(u.L, t, u.value(depth+1), u.value(depth+1))
	}
	return t
}
