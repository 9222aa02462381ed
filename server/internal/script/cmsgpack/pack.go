// Package cmsgpack is the MessagePack library of scripts. Like Redis's, it
// knows the format without its binary and extension types.
package cmsgpack

import (
	"encoding/binary"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// The first bytes of values. Each sized code is followed by its wider forms.
const (
	fixMap      = 0x80
	fixArray    = 0x90
	fixString   = 0xa0
	codeNil     = 0xc0
	codeFalse   = 0xc2
	codeTrue    = 0xc3
	codeFloat32 = 0xca
	codeFloat64 = 0xcb
	codeUint8   = 0xcc
	codeInt8    = 0xd0
	codeString8 = 0xd9
	codeArray16 = 0xdc
	codeMap16   = 0xde
	fixNegative = 0xe0
)

// packDepth is the depth from which a table is packed as nil, as in Redis.
const packDepth = 16

// Library returns the library's table.
func Library(ls *lua.LState) *lua.LTable {
	return vm.Library(ls, vm.Functions{"pack": pack, "unpack": unpackAll, "unpack_one": unpackOne, "unpack_limit": unpackLimit})
}

type packer struct{ vm.Buffer }

func pack(ls *lua.LState) int {
	if ls.GetTop() == 0 {
		ls.ArgError(0, "MessagePack pack needs input.")
	}
	p := packer{vm.Buffer{L: ls}}
	for i := 1; i <= ls.GetTop(); i++ {
		p.value(ls.Get(i), 0)
	}
	return vm.Return(ls, p.Value())
}

func (p *packer) value(v lua.LValue, depth int) {
	switch v := v.(type) {
	case lua.LBool:
		if v {
			p.AddBytes(codeTrue)
		} else {
			p.AddBytes(codeFalse)
		}
	case lua.LNumber:
		p.number(float64(v))
	case lua.LString:
		p.length(len(v), fixString, 32, codeString8, 1)
		p.Add(string(v))
	case *lua.LTable:
		p.table(v, depth)
	default:
		p.AddBytes(codeNil)
	}
}

// sized writes n in the narrowest form that holds the given number of bits. The
// first form has the given code and size, and each next one is twice as wide.
func (p *packer) sized(code byte, size int, n uint64, needed int) {
	for ; needed > 8*size; size *= 2 {
		code++
	}
	var b [8]byte
	binary.BigEndian.PutUint64(b[:], n)
	p.AddBytes(code)
	p.AddBytes(b[8-size:]...)
}

func (p *packer) length(n int, fixed byte, fixedBelow int, code byte, size int) {
	if n < fixedBelow {
		p.AddBytes(fixed | byte(n))
	} else {
		p.sized(code, size, uint64(n), bits.Len(uint(n)))
	}
}

func (p *packer) number(f float64) {
	n := vm.Truncate(f)
	switch {
	case float64(n) != f && float64(float32(f)) == f:
		p.sized(codeFloat32, 4, uint64(math.Float32bits(float32(f))), 32)
	case float64(n) != f:
		p.sized(codeFloat64, 8, math.Float64bits(f), 64)
	case n < -32:
		p.sized(codeInt8, 1, uint64(n), bits.Len64(uint64(^n))+1)
	case n < 128:
		p.AddBytes(byte(n))
	default:
		p.sized(codeUint8, 1, uint64(n), bits.Len64(uint64(n)))
	}
}

func (p *packer) table(t *lua.LTable, depth int) {
	if depth == packDepth {
		p.AddBytes(codeNil)
		return
	}
	if n, highest, ok := vm.Sequence(p.L, t); ok && float64(n) == highest {
		p.length(n, fixArray, 16, codeArray16, 2)
		for i := range n {
			p.value(t.RawGetInt(i+1), depth+1)
		}
		return
	}
	n := 0
	for range vm.Pairs(p.L, t) {
		n++
	}
	p.length(n, fixMap, 16, codeMap16, 2)
	for key, value := range vm.Pairs(p.L, t) {
		p.value(key, depth+1)
		p.value(value, depth+1)
	}
}
