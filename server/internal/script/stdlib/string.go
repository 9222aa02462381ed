package stdlib

import (
	"slices"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/internal/substring"
	"github.com/fakestash/fakestash/server/internal/script/vm"
	"github.com/fakestash/fakestash/store/dense"
)

var stringFunctions = vm.Functions{
	"byte": bytesOf, "char": char, "sub": sub, "rep": rep, "format": format,
	"find": find, "match": match, "gmatch": gmatch, "gfind": gmatch, "gsub": gsub,
	"lower": edit(shiftCase('A', 'a')), "upper": edit(shiftCase('a', 'A')), "reverse": edit(slices.Reverse[[]byte]),
	"len": func(ls *lua.LState) int { return vm.Return(ls, lua.LNumber(len(vm.String(ls, 1)))) },
}

// absolute turns a position that may count from the end into one from the start.
func absolute(position int, s string) int {
	if position < 0 {
		return max(len(s)+position+1, 0)
	}
	return position
}

func slice(s string, from, to int) string {
	from, to = max(absolute(from, s), 1), min(absolute(to, s), len(s))
	if from > to {
		return ""
	}
	return s[from-1 : to]
}

func sub(ls *lua.LState) int {
	vm.Charge(ls, 3)
	return vm.Return(ls, lua.LString(slice(vm.String(ls, 1), vm.Int(ls, 2), vm.OptInt(ls, 3, -1))))
}

func bytesOf(ls *lua.LState) int {
	from := vm.OptInt(ls, 2, 1)
	s := slice(vm.String(ls, 1), from, vm.OptInt(ls, 3, from))
	if len(s) > vm.MaxResults {
		return vm.Raise(ls, "string slice too long")
	}
	vm.Charge(ls, 1+len(s))
	for i := range len(s) {
		ls.Push(lua.LNumber(s[i]))
	}
	return len(s)
}

func char(ls *lua.LState) int {
	out := vm.Buffer{L: ls}
	for i := 1; i <= ls.GetTop(); i++ {
		code := vm.Int(ls, i)
		if code < 0 || code > 255 {
			ls.ArgError(i, "invalid value")
		}
		out.AddBytes(byte(code))
	}
	return vm.Return(ls, out.Value())
}

func rep(ls *lua.LState) int {
	s := vm.String(ls, 1)
	n := max(vm.Int(ls, 2), 0)
	vm.Reserve(ls, int(min(float64(len(s))*float64(n), vm.MaxString+1)))
	return vm.Return(ls, lua.LString(strings.Repeat(s, n)))
}

// edit returns a function that changes a copy of its argument.
func edit(change func([]byte)) lua.LGFunction {
	return func(ls *lua.LState) int {
		s := vm.String(ls, 1)
		vm.Charge(ls, 4+len(s)/16)
		b := []byte(s)
		change(b)
		return vm.Return(ls, lua.LString(dense.Freeze(b)))
	}
}

func shiftCase(from, to byte) func([]byte) {
	return func(b []byte) {
		for i, c := range b {
			if c-from < 26 {
				b[i] = c - from + to
			}
		}
	}
}

func searchStart(ls *lua.LState, s string) int {
	return min(max(absolute(vm.OptInt(ls, 3, 1), s)-1, 0), len(s))
}

func find(ls *lua.LState) int {
	s, pattern := vm.String(ls, 1), vm.String(ls, 2)
	from := searchStart(ls, s)
	if ls.ToBool(4) || !strings.ContainsAny(pattern, "^$*+?.([%-") {
		i := substring.Index(s[from:], pattern)
		if i < 0 {
			vm.Charge(ls, 4+(len(s)-from+len(pattern))/vm.BytesPerStep)
			return vm.Return(ls, lua.LNil)
		}
		vm.Charge(ls, 4+(i+len(pattern))/vm.BytesPerStep)
		return vm.Return(ls, lua.LNumber(from+i+1), lua.LNumber(from+i+len(pattern)))
	}
	m := newMatcher(ls, s, pattern, true)
	if !m.search(from) {
		return vm.Return(ls, lua.LNil)
	}
	return vm.Return(ls, lua.LNumber(m.start+1), lua.LNumber(m.end)) + m.pushCaptures(0)
}

func match(ls *lua.LState) int {
	s := vm.String(ls, 1)
	m := newMatcher(ls, s, vm.String(ls, 2), true)
	if m.search(searchStart(ls, s)) {
		return m.pushCaptures(1)
	}
	return vm.Return(ls, lua.LNil)
}

func gmatch(ls *lua.LState) int {
	m := newMatcher(ls, vm.String(ls, 1), vm.String(ls, 2), false)
	from := 0
	return vm.Return(ls, ls.NewFunction(func(ls *lua.LState) int {
		m.L = ls
		if !m.search(from) {
			return 0
		}
		from = m.following()
		return m.pushCaptures(1)
	}))
}

func gsub(ls *lua.LState) int {
	s := vm.String(ls, 1)
	m := newMatcher(ls, s, vm.String(ls, 2), true)
	out := vm.Buffer{L: ls}
	ls.CheckTypes(3, lua.LTString, lua.LTNumber, lua.LTTable, lua.LTFunction)
	most := vm.OptInt(ls, 4, len(s)+1)
	n := 0
	copied := 0
	if m.anchored {
		most = min(most, 1)
	}
	for from := 0; n < most && m.search(from); from = m.following() {
		out.Add(s[copied:m.start])
		replace(m, &out, ls.Get(3))
		n++
		copied = m.end
	}
	out.Add(s[copied:])
	return vm.Return(ls, out.Value(), lua.LNumber(n))
}

func replace(m *matcher, out *vm.Buffer, with lua.LValue) {
	var value lua.LValue
	switch with.(type) {
	case *lua.LTable:
		value = m.L.GetTable(with, m.capture(0))
	case *lua.LFunction:
		m.L.Push(with)
		m.L.Call(m.pushCaptures(1), 1)
		value = m.L.Get(-1)
		m.L.Pop(1)
	default:
		template, _ := vm.ToString(with)
		expand(m, out, template)
		return
	}
	s, ok := vm.ToString(value)
	if lua.LVIsFalse(value) {
		s = m.subject[m.start:m.end]
	} else if !ok {
		vm.Raise(m.L, "invalid replacement value (a %s)", value.Type())
	}
	out.Add(s)
}

func expand(m *matcher, out *vm.Buffer, template string) {
	for {
		text, rest, escaped := strings.Cut(template, "%")
		out.Add(text)
		switch {
		case !escaped:
			return
		case rest == "":
			out.AddBytes(0) // Lua 5.1 escapes the string's terminator
			return
		case rest[0] == '0':
			out.Add(m.subject[m.start:m.end])
		case '1' <= rest[0] && rest[0] <= '9':
			s, _ := vm.ToString(m.capture(int(rest[0] - '1')))
			out.Add(s)
		default:
			out.Add(rest[:1])
		}
		template = rest[1:]
	}
}
