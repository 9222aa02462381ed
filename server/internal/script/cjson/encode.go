package cjson

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/internal/jsontext"
	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// arrayMark is the metatable field that makes a table an array, whatever its keys.
const arrayMark = "__is_cjson_array"

type encoder struct {
	*codec
	vm.Buffer
}

func (c *codec) encode(ls *lua.LState) int {
	if ls.GetTop() != 1 {
		ls.ArgError(1, "expected 1 argument")
	}
	e := encoder{c, vm.Buffer{L: ls}}
	e.value(ls.Get(1), 0)
	return vm.Return(ls, e.Value())
}

func (e *encoder) refuse(v lua.LValue, reason string) {
	vm.Raise(e.L, "Cannot serialise %s: %s", v.Type(), reason)
}

func (e *encoder) value(v lua.LValue, depth int) {
	switch v := v.(type) {
	case lua.LString:
		e.text(string(v))
	case lua.LNumber:
		e.number(v)
	case lua.LBool:
		e.Add(v.String())
	case *lua.LTable:
		depth++
		if depth > min(e.encodeDepth, maxDepth) {
			vm.Raise(e.L, "Cannot serialise, excessive nesting (%d)", depth)
		}
		if n, ok := e.arrayLength(v); ok {
			e.array(v, n, depth)
		} else {
			e.object(v, depth)
		}
	default:
		if v != lua.LNil {
			e.refuse(v, "type not supported")
		}
		e.Add("null")
	}
}

func (e *encoder) text(s string) {
	vm.Charge(e.L, len(s)/16)
	e.Add(`"`)
	for s != "" {
		plain, escape, rest := jsontext.CJSON.Cut(s)
		e.Add(plain)
		if escape != "" {
			e.Add(escape)
		}
		s = rest
	}
	e.Add(`"`)
}

func (e *encoder) number(n lua.LNumber) {
	if f := float64(n); math.IsInf(f, 0) || math.IsNaN(f) {
		switch e.encodeInvalid {
		case 0:
			e.refuse(n, "must not be NaN or Inf")
		case asNull:
			e.Add("null")
			return
		}
	}
	vm.Charge(e.L, 3)
	var scratch [24]byte
	e.AddBytes(vm.AppendNumber(scratch[:0], float64(n), e.precision)...)
}

func (e *encoder) arrayLength(t *lua.LTable) (int, bool) {
	if lua.LVAsBool(e.L.GetMetaField(t, arrayMark)) {
		return t.Len(), true
	}
	count, highest, isArray := vm.Sequence(e.L, t)
	if e.sparseRatio > 0 && highest > max(float64(count)*float64(e.sparseRatio), float64(e.sparseMax)) {
		if e.sparseConvert == 0 {
			e.refuse(t, "excessively sparse array")
		}
		return 0, false
	}
	return int(min(highest, math.MaxInt32)), isArray
}

func (e *encoder) array(t *lua.LTable, n, depth int) {
	e.Add("[")
	for i := range n {
		if i > 0 {
			e.Add(",")
		}
		e.value(vm.Item(t, i+1), depth)
	}
	e.Add("]")
}

func (e *encoder) object(t *lua.LTable, depth int) {
	e.Add("{")
	separator := ""
	for key, value := range vm.Pairs(e.L, t) {
		e.Add(separator)
		switch key := key.(type) {
		case lua.LString:
			e.text(string(key))
		case lua.LNumber:
			e.Add(`"`)
			e.number(key)
			e.Add(`"`)
		default:
			e.refuse(key, "table key must be a number or string")
		}
		e.Add(":")
		e.value(value, depth)
		separator = ","
	}
	e.Add("}")
}
