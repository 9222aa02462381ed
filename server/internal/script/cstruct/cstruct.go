// Package cstruct is the struct library of scripts, which packs values as C
// lays them out on a 64-bit little-endian machine.
package cstruct

import (
	"math"
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

const maxIntSize = 32

// Library returns the library's table.
func Library(ls *lua.LState) *lua.LTable {
	return vm.Library(ls, vm.Functions{"pack": pack, "unpack": unpack, "size": size})
}

// layout reads a format, one field at a time.
type layout struct {
	L         *lua.LState
	rest      string
	bigEndian bool
	alignment int

	kind byte // of the current field
	size int
}

func newLayout(ls *lua.LState) layout { return layout{L: ls, rest: vm.String(ls, 1), alignment: 1} }

// next moves to the next field, and reports whether there is one.
func (l *layout) next() bool {
	for l.rest != "" {
		vm.Charge(l.L, 2)
		l.kind, l.rest = l.rest[0], l.rest[1:]
		switch l.kind {
		case ' ':
			continue
		case '<', '>', '=':
			l.bigEndian = l.kind == '>'
			continue
		case '!':
			l.alignment = l.number(8)
			if l.alignment == 0 || l.alignment&(l.alignment-1) != 0 {
				vm.Raise(l.L, "alignment %d is not a power of 2", l.alignment)
			}
			continue
		case 's':
			l.size = 0
		case 'b', 'B', 'x':
			l.size = 1
		case 'h', 'H':
			l.size = 2
		case 'f':
			l.size = 4
		case 'l', 'L', 'T', 'd':
			l.size = 8
		case 'c':
			l.size = l.number(1)
		case 'i', 'I':
			l.size = l.number(4)
			if l.size > maxIntSize {
				vm.Raise(l.L, "integral size %d is larger than limit of %d", l.size, maxIntSize)
			}
		default:
			l.L.ArgError(1, "invalid format option '"+string(l.kind)+"'")
		}
		return true
	}
	return false
}

func (l *layout) number(fallback int) int {
	rest := strings.TrimLeft(l.rest, "0123456789")
	if len(rest) == len(l.rest) {
		return fallback
	}
	f, _ := vm.ToNumber(l.L, lua.LString(l.rest[:len(l.rest)-len(rest)]))
	l.rest = rest
	if f > math.MaxInt32 {
		vm.Raise(l.L, "integral size overflow")
	}
	return int(f)
}

// padding returns the bytes that align the current field at an offset.
func (l *layout) padding(offset int) int {
	if l.size == 0 || l.kind == 'c' {
		return 0
	}
	unit := min(l.size, l.alignment)
	return (unit - offset&(unit-1)) & (unit - 1)
}

// order turns little-endian bytes into the format's order, or back.
func (l *layout) order(b []byte) []byte {
	if l.bigEndian {
		slices.Reverse(b)
	}
	return b
}

func (l *layout) encode(f float64) []byte {
	bits := vm.Unsigned(f)
	switch l.kind {
	case 'f':
		bits = uint64(math.Float32bits(float32(f)))
	case 'd':
		bits = math.Float64bits(f)
	}
	b := make([]byte, l.size)
	for i := range b {
		b[i] = byte(bits >> (8 * i))
	}
	return l.order(b)
}

func (l *layout) decode(field string) float64 {
	var bits uint64
	for i, b := range l.order([]byte(field)) {
		bits |= uint64(b) << (8 * i)
	}
	spare := max(64-8*l.size, 0)
	switch {
	case l.kind == 'f':
		return float64(math.Float32frombits(uint32(bits)))
	case l.kind == 'd':
		return math.Float64frombits(bits)
	case l.kind >= 'a': // signed
		return float64(int64(bits) << spare >> spare)
	}
	return float64(bits)
}

func pack(ls *lua.LState) int {
	l := newLayout(ls)
	out := vm.Buffer{L: ls}
	for arg := 2; l.next(); {
		out.AddBytes(make([]byte, l.padding(out.Len()))...)
		switch l.kind {
		case 'x':
			out.AddBytes(0)
			continue
		case 'c', 's':
			s := vm.String(ls, arg)
			if len(s) < l.size {
				ls.ArgError(arg, "string too short")
			} else if l.size > 0 {
				s = s[:l.size]
			}
			out.Add(s)
			if l.kind == 's' {
				out.AddBytes(0)
			}
		default:
			out.AddBytes(l.encode(vm.Number(ls, arg))...)
		}
		arg++
	}
	return vm.Return(ls, out.Value())
}

func unpack(ls *lua.LState) int {
	l := newLayout(ls)
	data := vm.String(ls, 2)
	at := vm.OptInt(ls, 3, 1) - 1
	if at < 0 {
		ls.ArgError(3, "offset must be 1 or greater")
	}
	ls.SetTop(0)
	for ; l.next(); at += l.size {
		at += l.padding(at)
		if l.kind == 'c' && l.size == 0 {
			if _, ok := vm.ToNumber(ls, ls.Get(-1)); !ok {
				return vm.Raise(ls, "format 'c0' needs a previous size")
			}
			l.size = vm.Int(ls, -1)
			ls.Pop(1)
		}
		if l.size < 0 || l.size > len(data)-at {
			ls.ArgError(2, "data string too short")
		}
		if ls.GetTop() >= vm.MaxResults {
			return vm.Raise(ls, "too many results")
		}
		field := data[at : at+l.size]
		switch l.kind {
		case 'x':
		case 'c':
			ls.Push(lua.LString(field))
		case 's':
			text, _, ended := strings.Cut(data[at:], "\x00")
			vm.Charge(ls, len(text)/vm.BytesPerStep)
			if !ended {
				return vm.Raise(ls, "unfinished string in data")
			}
			ls.Push(lua.LString(text))
			l.size = len(text) + 1
		default:
			ls.Push(lua.LNumber(l.decode(field)))
		}
	}
	ls.Push(lua.LNumber(at + 1))
	return ls.GetTop()
}

func size(ls *lua.LState) int {
	l := newLayout(ls)
	total := 0
	for l.next() {
		if l.kind == 's' || l.kind == 'c' && l.size == 0 {
			ls.ArgError(1, "options 'c0' - 's' have undefined sizes")
		}
		total += l.padding(total) + l.size
	}
	return vm.Return(ls, lua.LNumber(total))
}
