package cjson

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/internal/jsontext"
	"github.com/fakestash/fakestash/server/internal/script/vm"
)

// The tokens, by the names that errors give them.
const (
	objectBegin = "T_OBJ_BEGIN"
	objectEnd   = "T_OBJ_END"
	arrayBegin  = "T_ARR_BEGIN"
	arrayEnd    = "T_ARR_END"
	colon       = "T_COLON"
	comma       = "T_COMMA"
	text        = "T_STRING"
	end         = "T_END"
)

var punctuation = [256]string{'{': objectBegin, '}': objectEnd, '[': arrayBegin, ']': arrayEnd, ':': colon, ',': comma}

// beyondJSON matches the numbers that C's strtod reads and JSON forbids.
var beyondJSON = regexp.MustCompile(`^(?i)(\+|-?(0[x\d]|inf|nan))`)

type decoder struct {
	*codec
	L    *lua.LState
	data string
	at   int

	token   string     // the current token's name, or what is wrong with it
	start   int        // its offset
	literal lua.LValue // its value, if it is a whole one
}

func (c *codec) decode(ls *lua.LState) int {
	if ls.GetTop() != 1 {
		ls.ArgError(1, "expected 1 argument")
	}
	d := decoder{codec: c, L: ls, data: vm.String(ls, 1)}
	vm.Charge(ls, len(d.data)/16)
	d.next()
	v := d.value(0)
	d.expect(end, "the end")
	return vm.Return(ls, v)
}

func (d *decoder) fail(wanted string) {
	vm.Raise(d.L, "Expected %s but found %s at character %d", wanted, d.token, d.start+1)
}

func (d *decoder) expect(token, wanted string) {
	if d.token != token {
		d.fail(wanted)
	}
	d.next()
}

// value reads the value that starts with the current token.
func (d *decoder) value(depth int) lua.LValue {
	if v := d.literal; v != nil {
		d.next()
		return v
	}
	if d.token != objectBegin && d.token != arrayBegin {
		d.fail("value")
	}
	depth++
	if depth > min(d.decodeDepth, maxDepth) {
		vm.Raise(d.L, "Found too many nested data structures (%d) at character %d", depth, d.at)
	}
	vm.Charge(d.L, vm.TableSteps)
	t := vm.NewTable(d.L, 0)
	if d.token == objectBegin {
		d.elements(objectEnd, "comma or object end", func() { d.member(t, depth) })
		return t
	}
	index := 0
	d.elements(arrayEnd, "comma or array end", func() {
		index++
		v := d.value(depth)
		if v != lua.LNil {
			t.RawSetInt(index, v)
		}
	})
	if d.markArrays == 1 {
		vm.Charge(d.L, vm.TableSteps)
		meta := vm.NewTable(d.L, 0)
		meta.RawSetString(arrayMark, lua.LTrue)
		t.Metatable = meta
	}
	return t
}

func (d *decoder) elements(closer, wanted string, element func()) {
	d.next()
	if d.token != closer {
		element()
		for d.token == comma {
			d.next()
			element()
		}
	}
	d.expect(closer, wanted)
}

func (d *decoder) member(t *lua.LTable, depth int) {
	key := d.literal
	d.expect(text, "object key string")
	d.expect(colon, "colon")
	vm.RawSet(d.L, t, key, d.value(depth))
}

// next reads a token.
func (d *decoder) next() {
	vm.Charge(d.L, 2)
	for d.at < len(d.data) && strings.IndexByte(" \t\r\n", d.data[d.at]) >= 0 {
		d.at++
	}
	d.start = d.at
	d.literal = nil
	switch rest := d.data[d.at:]; {
	case rest == "" || rest[0] == 0:
		d.token = end
	case punctuation[rest[0]] != "":
		d.accept(punctuation[rest[0]], 1, nil)
	case rest[0] == '"':
		d.text()
	case strings.HasPrefix(rest, "true"):
		d.accept("T_BOOLEAN", len("true"), lua.LTrue)
	case strings.HasPrefix(rest, "false"):
		d.accept("T_BOOLEAN", len("false"), lua.LFalse)
	case strings.HasPrefix(rest, "null"):
		d.accept("T_NULL", len("null"), lua.LNil)
	default:
		d.number(rest)
	}
}

func (d *decoder) accept(token string, size int, literal lua.LValue) {
	d.token = token
	d.at += size
	d.literal = literal
}

// number reads the longest prefix that is a number.
func (d *decoder) number(rest string) {
	size := 0
	for size < len(rest) && strings.IndexByte(",]} \t\r\n", rest[size]) < 0 {
		size++
	}
	f, ok := vm.ToNumber(d.L, lua.LString(rest[:size]))
	for !ok && size > 1 {
		// The text is already known to be invalid, and this search only finds the position for the error,
		// so it may be cut short.
		const longest = 64
		size = min(size-1, longest)
		f, ok = vm.ParseNumber(rest[:size])
	}
	switch {
	case ok && rest[0] != '.' && (d.decodeInvalid == 1 || !beyondJSON.MatchString(rest[:size])):
		d.accept("T_NUMBER", size, lua.LNumber(f))
	case rest[0] == '-' || '0' <= rest[0] && rest[0] <= '9':
		d.token = "invalid number"
	default:
		d.token = "invalid token"
	}
}

func (d *decoder) text() {
	out := vm.Buffer{L: d.L}
	d.at++ // the opening quote
	for {
		rest := d.data[d.at:]
		i := strings.IndexAny(rest, "\"\\\x00")
		if i < 0 {
			i = len(rest)
		}
		d.at += i
		if i == len(rest) || rest[i] == 0 {
			d.token = "unexpected end of string"
			d.start = d.at
			return
		}
		out.Add(rest[:i])
		if rest[i] == '"' {
			d.accept(text, 1, out.Value())
			return
		}
		r, size, problem := unescape(rest[i:])
		if problem != "" {
			d.token = problem
			d.start = d.at
			return
		}
		var scratch [utf8.UTFMax]byte
		out.AddBytes(utf8.AppendRune(scratch[:0], r)...)
		d.at += size
	}
}

// unescape reads the escape that s starts with.
func unescape(s string) (r rune, size int, problem string) {
	if !strings.HasPrefix(s, `\u`) {
		if i := strings.Index(jsontext.Letters, s[1:min(2, len(s))]); i >= 0 && len(s) > 1 {
			return rune(jsontext.Escaped[i]), 2, ""
		}
		return 0, 0, "invalid escape code"
	}
	const unitSize = len(`\u0000`)
	r = codeUnit(s)
	size = unitSize
	if utf16.IsSurrogate(r) {
		r = utf16.DecodeRune(r, codeUnit(s[unitSize:]))
		size += unitSize
		if r == utf8.RuneError {
			r = -1
		}
	}
	if r < 0 {
		problem = "invalid unicode escape code"
	}
	return r, size, problem
}

// codeUnit reads \uXXXX, or returns -1.
func codeUnit(s string) rune {
	if digits, ok := strings.CutPrefix(s, `\u`); ok && len(digits) >= 4 {
		if n, err := strconv.ParseUint(digits[:4], 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
