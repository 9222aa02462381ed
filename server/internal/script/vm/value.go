package vm

import (
	"errors"
	"math"
	"slices"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/store/dense"
)

// Raise raises a Lua error at the calling line. It does not return.
func Raise(ls *lua.LState, format string, args ...any) int {
	ls.RaiseError(format, args...)
	return 0
}

// Return is how a library function returns values.
func Return(ls *lua.LState, values ...lua.LValue) int {
	for _, v := range values {
		ls.Push(v)
	}
	return len(values)
}

// ParseNumber reads a number as Lua 5.1 does: 010 is ten, and 0x10 and 1e3 are numbers.
func ParseNumber(s string) (float64, bool) {
	if n, ok := plainInteger(s); ok {
		return float64(n), true
	}
	s = strings.Trim(s, " \t\n\v\f\r")
	if strings.ContainsAny(s, "xX") && !strings.ContainsAny(s, "pP") {
		s += "p0"
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, (err == nil || errors.Is(err, strconv.ErrRange)) && !strings.Contains(s, "_")
}

// plainInteger reads the digits that most arguments are, without the cost of a general parser.
func plainInteger(s string) (n int64, ok bool) {
	const longest = 18
	if s == "" || len(s) > longest {
		return 0, false
	}
	for _, digit := range []byte(s) {
		if digit < '0' || digit > '9' {
			return 0, false
		}
		n = 10*n + int64(digit-'0')
	}
	return n, true
}

// AppendNumber appends f as C's %.*g does.
func AppendNumber(b []byte, f float64, digits int) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, "nan"...)
	case math.IsInf(f, 1):
		return append(b, "inf"...)
	case math.IsInf(f, -1):
		return append(b, "-inf"...)
	case f != 0 && f == math.Trunc(f) && math.Abs(f) < math.Pow10(min(digits, 18)):
		return strconv.AppendInt(b, int64(f), 10)
	}
	return strconv.AppendFloat(b, f, 'g', digits, 64)
}

// ToNumber converts a number, or a string that holds one.
func ToNumber(ls *lua.LState, v lua.LValue) (float64, bool) {
	switch v := v.(type) {
	case lua.LNumber:
		return float64(v), true
	case lua.LString:
		Charge(ls, 4+len(v)/4)
		return ParseNumber(string(v))
	}
	return 0, false
}

// ToString converts a string, or a number to 14 digits.
func ToString(v lua.LValue) (string, bool) {
	switch v := v.(type) {
	case lua.LString:
		return string(v), true
	case lua.LNumber:
		var scratch [24]byte
		return string(AppendNumber(scratch[:0], float64(v), 14)), true
	}
	return "", false
}

// Truncate drops the fraction of f. Out of range it gives what x86 gives Redis, on any machine.
func Truncate(f float64) int64 {
	if f >= -(1<<63) && f < 1<<63 {
		return int64(f)
	}
	return math.MinInt64
}

// Unsigned returns the bits of f as an integer, whether signed or not.
func Unsigned(f float64) uint64 {
	if f >= 1<<63 && f < 1<<64 {
		return uint64(f)
	}
	return uint64(Truncate(f))
}

// Number returns argument n as a number.
func Number(ls *lua.LState, n int) float64 {
	f, ok := ToNumber(ls, ls.Get(n))
	if !ok {
		ls.TypeError(n, lua.LTNumber)
	}
	return f
}

// Int returns argument n as an integer, clamped so that sums of a few cannot overflow.
func Int(ls *lua.LState, n int) int {
	const most = math.MaxInt / 4
	return int(max(-most, min(Truncate(min(Number(ls, n), most)), most)))
}

// OptInt returns argument n as an integer, or fallback if it is absent.
func OptInt(ls *lua.LState, n, fallback int) int {
	if ls.Get(n) == lua.LNil {
		return fallback
	}
	return Int(ls, n)
}

// String returns argument n as a string.
func String(ls *lua.LState, n int) string {
	s, ok := ToString(ls.Get(n))
	if !ok {
		ls.TypeError(n, lua.LTString)
	}
	return s
}

// Buffer builds a string, and charges for it as it grows.
type Buffer struct {
	L     *lua.LState
	bytes []byte
}

// Add appends s.
func (b *Buffer) Add(s string) {
	checkSize(b.L, len(b.bytes)+len(s))
	Charge(b.L, 1+2*len(s)/BytesPerStep)
	if cap(b.bytes)-len(b.bytes) < len(s) {
		b.bytes = slices.Grow(b.bytes, max(len(s), len(b.bytes), 32))
	}
	b.bytes = append(b.bytes, s...)
}

// AddBytes appends bytes.
func (b *Buffer) AddBytes(bytes ...byte) { b.Add(dense.View(bytes)) }

// Len returns the length so far.
func (b *Buffer) Len() int { return len(b.bytes) }

// Value returns the string so far.
func (b *Buffer) Value() lua.LValue { return lua.LString(dense.Freeze(b.bytes)) }
