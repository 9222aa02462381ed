// Package cjson is the JSON library of scripts. It follows Redis's, except that
// as on Upstash null is nil, and an empty table is an array.
package cjson

import (
	"math"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// maxDepth bounds nesting whatever a script sets.
const maxDepth = 10_000

// settings are what a script may change. Switches are 0 or 1.
type settings struct {
	encodeDepth, decodeDepth, precision   int
	sparseConvert, sparseRatio, sparseMax int
	encodeInvalid, decodeInvalid          int // infinities and NaN; encodeInvalid may be asNull
	keepBuffer, markArrays                int
}

const asNull = 2

var defaults = settings{
	encodeDepth: 1000, decodeDepth: 1000, precision: 14, sparseRatio: 2, sparseMax: 10, decodeInvalid: 1, keepBuffer: 1,
}

// codec is one instance of the library.
type codec struct {
	settings
	changed bool // since the script began
}

// Library returns the library's table. Its settings last until the script ends.
func Library(ls *lua.LState) *lua.LTable {
	c := &codec{settings: defaults}
	t := vm.Library(ls, vm.Functions{
		"encode": c.encode, "decode": c.decode,
		"encode_max_depth":           c.setter(number(&c.encodeDepth, 1, math.MaxInt32)),
		"decode_max_depth":           c.setter(number(&c.decodeDepth, 1, math.MaxInt32)),
		"encode_number_precision":    c.setter(number(&c.precision, 1, 14)),
		"encode_keep_buffer":         c.setter(toggle(&c.keepBuffer)),
		"encode_invalid_numbers":     c.setter(toggle(&c.encodeInvalid, "null")),
		"decode_invalid_numbers":     c.setter(toggle(&c.decodeInvalid)),
		"decode_array_with_array_mt": c.setter(toggle(&c.markArrays)),
		"encode_sparse_array": c.setter(toggle(&c.sparseConvert),
			number(&c.sparseRatio, 0, math.MaxInt32), number(&c.sparseMax, 0, math.MaxInt32)),
		"new": func(ls *lua.LState) int {
			vm.Charge(ls, 200)
			return vm.Return(ls, Library(ls))
		},
	})
	t.RawSetString("_NAME", lua.LString("cjson"))
	t.RawSetString("_VERSION", lua.LString("2.1.0"))
	return t
}

// option sets one setting from an argument, if that is given, and returns its value.
type option func(ls *lua.LState, arg int) lua.LValue

func (c *codec) setter(options ...option) lua.LGFunction {
	return func(ls *lua.LState) int {
		if !c.changed {
			c.changed = true
			vm.Of(ls).Defer(func() {
				c.settings = defaults
				c.changed = false
			})
		}
		ls.SetTop(len(options))
		for i, apply := range options {
			ls.Replace(i+1, apply(ls, i+1))
		}
		return len(options)
	}
}

func number(setting *int, least, most int) option {
	return func(ls *lua.LState, arg int) lua.LValue {
		n := vm.OptInt(ls, arg, *setting)
		if n < least || n > most {
			vm.Raise(ls, "expected integer between %d and %d", least, most)
		}
		*setting = n
		return lua.LNumber(n)
	}
}

func toggle(setting *int, more ...string) option {
	names := append([]string{"off", "on"}, more...)
	return func(ls *lua.LState, arg int) lua.LValue {
		switch ls.Get(arg) {
		case lua.LNil:
		case lua.LFalse:
			*setting = 0
		case lua.LTrue:
			*setting = 1
		default:
			*setting = ls.CheckOption(arg, names)
		}
		if *setting > 1 {
			return lua.LString(names[*setting])
		}
		return lua.LBool(*setting == 1)
	}
}
