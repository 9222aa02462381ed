package script

import (
	"errors"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/script/vm"
	"github.com/fakestash/fakestash/store/dense"
)

const (
	maxReplyDepth = 1000
	textSteps     = 2 // a string of a reply, apart from its bytes
)

var (
	errReplyDepth = errors.New("reached lua stack limit")
	errReplySize  = errors.New("the reply is larger than fakestash handles")
	oneLine       = strings.NewReplacer("\r", " ", "\n", " ")
)

// tagged returns a table with one field, which is how Lua sees the replies that it has no type for.
func tagged(ls *lua.LState, field string, value lua.LValue) lua.LValue {
	vm.Charge(ls, vm.TableSteps)
	return newTagged(ls, field, value)
}

func newTagged(ls *lua.LState, field string, value lua.LValue) lua.LValue {
	t := ls.CreateTable(0, 1)
	t.RawSetString(field, value)
	return t
}

func errorText(v lua.LValue) (string, bool) {
	t, ok := v.(*lua.LTable)
	if !ok {
		return "", false
	}
	text, ok := t.RawGetString("err").(lua.LString)
	return string(text), ok
}

// replyReader turns a reply into Lua values.
type replyReader struct {
	L        *lua.LState
	statuses *statusTables
	rest     []byte
}

func (r *replyReader) value() lua.LValue {
	var e resp.Element
	r.rest = e.Read(r.rest)
	text := dense.View(e.Text)
	switch {
	case e.Kind == '_':
		return lua.LNil
	case e.Null():
		return lua.LFalse
	case e.Kind == '+' && text == "OK":
		vm.Charge(r.L, vm.TableSteps+textSteps)
		return r.statuses.next(r.L)
	}
	switch e.Kind {
	case '$':
		return r.text(text)
	case ':':
		return lua.LNumber(e.N)
	case '#':
		return lua.LBool(text == "t")
	case '+':
		return tagged(r.L, "ok", r.text(text))
	case '-':
		return tagged(r.L, "err", r.text(text))
	case '(':
		return tagged(r.L, "big_number", r.text(text))
	case ',':
		f, _ := vm.ParseNumber(text)
		return tagged(r.L, "double", lua.LNumber(f))
	case '=':
		verbatim := vm.NewTable(r.L, 0)
		verbatim.RawSetString("string", r.text(text[len("txt:"):]))
		verbatim.RawSetString("format", r.text(text[:len("txt")]))
		return tagged(r.L, "verbatim_string", verbatim)
	}
	return r.aggregate(e.Kind, int(e.N))
}

func (r *replyReader) text(s string) lua.LValue {
	vm.Charge(r.L, textSteps)
	return lua.LString(strings.Clone(s))
}

func (r *replyReader) aggregate(kind byte, n int) lua.LValue {
	vm.Charge(r.L, vm.TableSteps+3*n)
	t := vm.NewTable(r.L, n)
	for i := range n {
		v := r.value()
		switch kind {
		case '%':
			vm.RawSet(r.L, t, v, r.value())
		case '~':
			vm.RawSet(r.L, t, v, lua.LTrue)
		default:
			t.RawSetInt(i+1, v)
		}
	}
	switch kind {
	case '%':
		return tagged(r.L, "map", t)
	case '~':
		return tagged(r.L, "set", t)
	}
	return t
}

// write writes a script's result. It is metered, since a few tables that hold
// one another can stand for a huge reply, and stops when the script is halted.
func (s *sandbox) write(out *resp.Reply, v lua.LValue, depth int) {
	switch {
	case depth > maxReplyDepth:
		s.Halt(errReplyDepth)
	case out.Len() > resp.MaxSize:
		s.Halt(errReplySize)
	}
	if !s.Spend(2) {
		return
	}
	switch v := v.(type) {
	case lua.LString:
		out.String(string(v))
	case lua.LNumber:
		out.Int(vm.Truncate(float64(v)))
	case lua.LBool:
		switch {
		case s.reply.RESP3:
			out.Bool(bool(v))
		case bool(v):
			out.Int(1)
		default:
			out.Null()
		}
	case *lua.LTable:
		s.writeTable(out, v, depth+1)
	default:
		out.Null()
	}
}

func (s *sandbox) writeTable(out *resp.Reply, t *lua.LTable, depth int) {
	line := func(text string) string {
		s.Spend(len(text) / 8)
		return oneLine.Replace(text)
	}
	if text, ok := errorText(t); ok {
		out.Error(line(text))
	} else if text, ok := t.RawGetString("ok").(lua.LString); ok {
		out.Status(line(string(text)))
	} else if f, ok := t.RawGetString("double").(lua.LNumber); ok {
		out.Double(float64(f))
	} else if text, ok := t.RawGetString("big_number").(lua.LString); ok {
		out.Number('(', []byte(line(string(text))))
	} else if text, ok := verbatimText(t); ok {
		s.Spend(len(text) / vm.BytesPerStep)
		out.Verbatim(text)
	} else if pairs, ok := t.RawGetString("map").(*lua.LTable); ok {
		out.Later(out.Map, func() int { return s.writeKeys(out, pairs, true, depth) })
	} else if members, ok := t.RawGetString("set").(*lua.LTable); ok {
		out.Later(out.Set, func() int { return s.writeKeys(out, members, false, depth) })
	} else {
		n := 0
		for t.RawGetInt(n+1) != lua.LNil {
			n++
		}
		out.Array(n)
		for i := 1; i <= n && s.Err() == nil; i++ {
			s.write(out, t.RawGetInt(i), depth)
		}
	}
}

func (s *sandbox) writeKeys(out *resp.Reply, t *lua.LTable, values bool, depth int) (n int) {
	for key, value := vm.Next(t, lua.LNil); key != lua.LNil && s.Err() == nil; key, value = vm.Next(t, key) {
		s.write(out, key, depth)
		if values {
			s.write(out, value, depth)
		}
		n++
	}
	return n
}

func verbatimText(t *lua.LTable) (string, bool) {
	verbatim, ok := t.RawGetString("verbatim_string").(*lua.LTable)
	if !ok || verbatim.RawGetString("format").Type() != lua.LTString {
		return "", false
	}
	text, ok := verbatim.RawGetString("string").(lua.LString)
	return string(text), ok
}
