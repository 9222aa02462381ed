// Package bit is the bit library of scripts: operations on 32-bit integers, as
// https://bitop.luajit.org/api.html describes them.
package bit

import (
	"fmt"
	"math"
	"math/bits"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// Library returns the library's table.
func Library(ls *lua.LState) *lua.LTable {
	return vm.Library(ls, vm.Functions{
		"tobit":   unary(func(x uint32) uint32 { return x }),
		"bnot":    unary(func(x uint32) uint32 { return ^x }),
		"bswap":   unary(bits.ReverseBytes32),
		"band":    fold(func(a, b uint32) uint32 { return a & b }),
		"bor":     fold(func(a, b uint32) uint32 { return a | b }),
		"bxor":    fold(func(a, b uint32) uint32 { return a ^ b }),
		"lshift":  shift(func(x uint32, n int) uint32 { return x << n }),
		"rshift":  shift(func(x uint32, n int) uint32 { return x >> n }),
		"arshift": shift(func(x uint32, n int) uint32 { return uint32(int32(x) >> n) }),
		"rol":     shift(bits.RotateLeft32),
		"ror":     shift(func(x uint32, n int) uint32 { return bits.RotateLeft32(x, -n) }),
		"tohex":   tohex,
	})
}

// arg rounds a number and returns its low 32 bits. Adding 2^52 + 2^51 does both, because it shifts
// the whole part to the low end of the mantissa.
func arg(ls *lua.LState, n int) uint32 {
	vm.Charge(ls, 1)
	return uint32(math.Float64bits(vm.Number(ls, n) + (1<<52 + 1<<51)))
}

func result(ls *lua.LState, x uint32) int { return vm.Return(ls, lua.LNumber(int32(x))) }

func unary(f func(uint32) uint32) lua.LGFunction {
	return func(ls *lua.LState) int { return result(ls, f(arg(ls, 1))) }
}

func shift(f func(x uint32, n int) uint32) lua.LGFunction {
	return func(ls *lua.LState) int { return result(ls, f(arg(ls, 1), int(arg(ls, 2)%32))) }
}

func fold(f func(a, b uint32) uint32) lua.LGFunction {
	return func(ls *lua.LState) int {
		x := arg(ls, 1)
		for i := 2; i <= ls.GetTop(); i++ {
			x = f(x, arg(ls, i))
		}
		return result(ls, x)
	}
}

func tohex(ls *lua.LState) int {
	layout := "%08x"
	digits := int64(8)
	if ls.GetTop() > 1 {
		digits = int64(int32(arg(ls, 2)))
	}
	if digits < 0 {
		layout = "%08X"
		digits = -digits
	}
	vm.Charge(ls, 8)
	return vm.Return(ls, lua.LString(fmt.Sprintf(layout, arg(ls, 1))[8-min(digits, 8):]))
}
