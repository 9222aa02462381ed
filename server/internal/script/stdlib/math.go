package stdlib

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

func mathLibrary(m *vm.Machine, seed func() uint64) *lua.LTable {
	g := &generator{machine: m, seed: seed}
	functions := vm.Functions{
		"random": g.random, "randomseed": g.randomseed,
		"max": extreme(func(a, b float64) bool { return a > b }),
		"min": extreme(func(a, b float64) bool { return a < b }),
		"modf": func(ls *lua.LState) int {
			f := vm.Number(ls, 1)
			whole, fraction := math.Modf(f)
			if math.IsInf(f, 0) {
				fraction = math.Copysign(0, f)
			}
			return vm.Return(ls, lua.LNumber(whole), lua.LNumber(fraction))
		},
		"frexp": func(ls *lua.LState) int {
			fraction, exponent := math.Frexp(vm.Number(ls, 1))
			return vm.Return(ls, lua.LNumber(fraction), lua.LNumber(exponent))
		},
		"ldexp": func(ls *lua.LState) int {
			return vm.Return(ls, lua.LNumber(math.Ldexp(vm.Number(ls, 1), vm.Int(ls, 2))))
		},
	}
	const radian = math.Pi / 180
	for name, f := range map[string]func(float64) float64{
		"abs": math.Abs, "ceil": math.Ceil, "floor": math.Floor, "sqrt": math.Sqrt,
		"exp": math.Exp, "log": math.Log, "log10": log10,
		"sin": math.Sin, "cos": math.Cos, "tan": math.Tan, "asin": math.Asin, "acos": math.Acos, "atan": math.Atan,
		"sinh": math.Sinh, "cosh": math.Cosh, "tanh": math.Tanh,
		"deg": func(x float64) float64 { return x / radian },
		"rad": func(x float64) float64 { return x * radian },
	} {
		functions[name] = func(ls *lua.LState) int { return vm.Return(ls, lua.LNumber(f(vm.Number(ls, 1)))) }
	}
	for name, f := range map[string]func(a, b float64) float64{"pow": math.Pow, "atan2": math.Atan2, "fmod": math.Mod, "mod": math.Mod} {
		functions[name] = func(ls *lua.LState) int { return vm.Return(ls, lua.LNumber(f(vm.Number(ls, 1), vm.Number(ls, 2)))) }
	}
	library := vm.Library(m.L, functions)
	library.RawSetString("pi", lua.LNumber(math.Pi))
	library.RawSetString("huge", lua.LNumber(math.Inf(1)))
	return library
}

// log10 is exact on powers of ten. Go's gives 2.9999999999999996 for 1000,
// which would miscount digits.
func log10(x float64) float64 {
	result := math.Log10(x)
	if whole := math.Round(result); math.Abs(whole) < 300 && math.Pow10(int(whole)) == x {
		return whole
	}
	return result
}

func extreme(beats func(a, b float64) bool) lua.LGFunction {
	return func(ls *lua.LState) int {
		best := vm.Number(ls, 1)
		for i := 2; i <= ls.GetTop(); i++ {
			if f := vm.Number(ls, i); beats(f, best) {
				best = f
			}
		}
		return vm.Return(ls, lua.LNumber(best))
	}
}

// generator is POSIX's lrand48, so that a seed gives the numbers it gives in Redis.
type generator struct {
	machine *vm.Machine
	seed    func() uint64
	state   uint64
	seeded  bool
}

func (g *generator) start(seed uint32) {
	if !g.seeded {
		g.machine.Defer(func() { g.seeded = false })
	}
	g.state = uint64(seed)<<16 | 0x330e
	g.seeded = true
}

func (g *generator) randomseed(ls *lua.LState) int {
	g.start(uint32(vm.Truncate(vm.Number(ls, 1))))
	return 0
}

func (g *generator) random(ls *lua.LState) int {
	if !g.seeded {
		// The multiplication scatters the seeds, since seeds that are close would give first numbers that
		// are close.
		g.start(uint32(g.seed() * 0x9e3779b97f4a7c15 >> 32))
	}
	g.state = (g.state*0x5deece66d + 0xb) % (1 << 48)
	fraction := float64(g.state>>17%math.MaxInt32) / math.MaxInt32
	low := 1
	top := ls.GetTop()
	switch top {
	case 0:
		return vm.Return(ls, lua.LNumber(fraction))
	case 1:
	case 2:
		low = vm.Int(ls, 1)
	default:
		return vm.Raise(ls, "wrong number of arguments")
	}
	high := vm.Int(ls, top)
	if low > high {
		ls.ArgError(top, "interval is empty")
	}
	return vm.Return(ls, lua.LNumber(math.Floor(fraction*float64(high-low+1))+float64(low)))
}
