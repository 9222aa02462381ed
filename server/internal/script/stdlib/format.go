package stdlib

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	lua "github.com/yuin/gopher-lua"

	"github.com/fakestash/fakestash/server/internal/script/vm"
)

var quoter = strings.NewReplacer(`"`, `\"`, `\`, `\\`, "\n", "\\\n", "\r", `\r`, "\x00", `\000`)

// directive is one conversion of string.format, which follows C's printf.
type directive struct {
	flags            string
	width, precision int // precision is -1 if absent
	verb             byte
}

func format(ls *lua.LState) int {
	template := vm.String(ls, 1)
	out := vm.Buffer{L: ls}
	arg := 2
	for {
		text, rest, found := strings.Cut(template, "%")
		out.Add(text)
		if !found {
			return vm.Return(ls, out.Value())
		}
		template, found = strings.CutPrefix(rest, "%")
		if found {
			out.Add("%")
			continue
		}
		var d directive
		d, template = parseDirective(ls, rest)
		vm.Charge(ls, 8)
		out.Add(d.apply(ls, arg))
		arg++
	}
}

func parseDirective(ls *lua.LState, s string) (d directive, rest string) {
	rest = strings.TrimLeft(s, "-+ #0")
	d.flags = s[:len(s)-len(rest)]
	if len(d.flags) > 5 {
		vm.Raise(ls, "invalid format (repeated flags)")
	}
	number := func() (n int) {
		for digits := 0; rest != "" && escapes['d'].Has(rest[0]); digits++ {
			if digits == 2 {
				vm.Raise(ls, "invalid format (width or precision too long)")
			}
			n = n*10 + int(rest[0]-'0')
			rest = rest[1:]
		}
		return n
	}
	d.width = number()
	d.precision = -1
	if strings.HasPrefix(rest, ".") {
		rest = rest[1:]
		d.precision = number()
	}
	if rest == "" {
		vm.Raise(ls, "invalid option '%s' to 'format'", "%")
	}
	d.verb = rest[0]
	return d, rest[1:]
}

func (d directive) has(flag string) bool { return strings.Contains(d.flags, flag) }

func (d directive) apply(ls *lua.LState, arg int) string {
	switch d.verb {
	case 's':
		s := vm.String(ls, arg)
		if d.precision >= 0 {
			s = s[:min(len(s), d.precision)]
		}
		return d.pad("", s, false)
	case 'q':
		s := vm.String(ls, arg)
		vm.Reserve(ls, 4*len(s))
		return `"` + quoter.Replace(s) + `"`
	case 'c':
		return d.pad("", string([]byte{byte(vm.Int(ls, arg))}), false)
	case 'd', 'i':
		digits, negative := strings.CutPrefix(strconv.FormatInt(vm.Truncate(vm.Number(ls, arg)), 10), "-")
		return d.integer(d.sign(negative), digits)
	case 'u', 'o', 'x', 'X':
		return d.unsigned(vm.Unsigned(vm.Number(ls, arg)))
	case 'e', 'E', 'f', 'g', 'G':
		return d.float(vm.Number(ls, arg))
	}
	vm.Raise(ls, "invalid option '%%%c' to 'format'", d.verb)
	return ""
}

func (d directive) sign(negative bool) string {
	switch {
	case negative:
		return "-"
	case d.has("+"):
		return "+"
	case d.has(" "):
		return " "
	}
	return ""
}

func (d directive) unsigned(n uint64) string {
	base, prefix := 16, "0x"
	switch d.verb {
	case 'u':
		base, prefix = 10, ""
	case 'o':
		base, prefix = 8, "0"
	}
	if n == 0 || !d.has("#") {
		prefix = ""
	}
	return d.cased(d.integer(prefix, strconv.FormatUint(n, base)))
}

func (d directive) integer(prefix, digits string) string {
	if d.precision == 0 && digits == "0" {
		digits = ""
	}
	return d.pad(prefix, strings.Repeat("0", max(d.precision-len(digits), 0))+digits, d.precision < 0)
}

func (d directive) float(f float64) string {
	sign := d.sign(math.Signbit(f) && !math.IsNaN(f))
	f = math.Abs(f)
	if math.IsNaN(f) || math.IsInf(f, 0) {
		return d.cased(d.pad(sign, string(vm.AppendNumber(nil, f, 1)), false))
	}
	if d.precision < 0 {
		d.precision = 6
	}
	layout := "%.*"
	if d.has("#") {
		layout = "%#.*"
	}
	return d.pad(sign, fmt.Sprintf(layout+string(d.verb), d.precision, f), true)
}

func (d directive) cased(s string) string {
	if d.verb < 'a' {
		return strings.ToUpper(s)
	}
	return s
}

// pad fills the width, counting bytes where Go's fmt would count characters.
func (d directive) pad(prefix, body string, mayZero bool) string {
	room := max(d.width-len(prefix)-len(body), 0)
	switch {
	case d.has("-"):
		return prefix + body + strings.Repeat(" ", room)
	case mayZero && d.has("0"):
		return prefix + strings.Repeat("0", room) + body
	}
	return strings.Repeat(" ", room) + prefix + body
}
