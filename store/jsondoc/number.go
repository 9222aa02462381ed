package jsondoc

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/store/dense"
)

var (
	errOverflow  = errors.New("ERR result does not fit in a 64-bit integer")
	errNotFinite = errors.New("ERR result is not a number")
)

func newInteger(i int64) value { return value{typ: Integer, body: strconv.FormatInt(i, 10)} }

// appendNumber appends the text that Go's and JavaScript's encoders would give f, and returns its type.
func appendNumber(text []byte, f float64) ([]byte, Type) {
	size := math.Abs(f)
	if f == math.Trunc(f) && size < 1<<63 {
		return strconv.AppendInt(text, int64(f), 10), Integer
	}
	if size >= 1e-6 && size < 1e21 && f != math.MinInt64 {
		return strconv.AppendFloat(text, f, 'f', -1, 64), Number
	}
	text = strconv.AppendFloat(text, f, 'e', -1, 64)
	end := len(text)
	if string(text[end-4:end-1]) == "e-0" {
		text = append(text[:end-2], text[end-1])
	}
	return text, Number
}

func newNumber(f float64) value {
	text, t := appendNumber(make([]byte, 0, 32), f)
	return value{typ: t, body: string(text)}
}

// number reads a well-formed number. A whole one beyond int64 keeps its digits.
// The result is good until the next token.
func (p *parser) number(text string) (value, error) {
	whole := text != "-0"
	for i := 0; whole && i < len(text); i++ {
		whole = text[i] != '.' && text[i] <= '9'
	}
	if whole && compareIntegers(text, "-9223372036854775808") >= 0 && compareIntegers(text, "9223372036854775807") <= 0 {
		return value{typ: Integer, body: text}, nil
	}
	f, err := strconv.ParseFloat(text, 64)
	switch {
	case err != nil:
		return value{}, fmt.Errorf("ERR number %.32s is out of range", text)
	case whole:
		return value{typ: Number, body: text}, nil
	}
	var t Type
	p.scratch, t = appendNumber(p.scratch[:0], f)
	return value{typ: t, body: dense.View(p.scratch)}, nil
}

// Numeric reports whether t is Integer or Number.
func (t Type) Numeric() bool { return t == Integer || t == Number }

func (v value) integer() int64 {
	if v.typ != Integer {
		return 0
	}
	i, _ := strconv.ParseInt(v.body, 10, 64)
	return i
}

func (v value) float() float64 {
	if v.typ == Integer {
		return float64(v.integer())
	}
	f, _ := strconv.ParseFloat(v.body, 64)
	return f
}

// compareIntegers compares the texts of two whole numbers.
func compareIntegers(a, b string) int {
	switch {
	case a[0] == '-' && b[0] == '-':
		a, b = b, a
	case a[0] == '-':
		return -1
	case b[0] == '-':
		return 1
	}
	if len(a) != len(b) {
		return cmp.Compare(len(a), len(b))
	}
	return strings.Compare(a, b)
}

// Add adds the number by to the number n.
func (j *Job) Add(n, by *Node) {
	a, b := n.Int(), by.Int()
	j.calculate(n, by, a+b, (a+b > a) == (b > 0), func(x, y float64) float64 { return x + y })
}

// Multiply multiplies the number n by the number by.
func (j *Job) Multiply(n, by *Node) {
	a, b := n.Int(), by.Int()
	fits := b == 0 || a*b/b == a && (a != math.MinInt64 || b != -1)
	j.calculate(n, by, a*b, fits, func(x, y float64) float64 { return x * y })
}

// calculate stores the exact result if both operands are integers, and otherwise the rounded one.
func (j *Job) calculate(n, by *Node, exact int64, fits bool, round func(x, y float64) float64) {
	if n.typ == Integer && by.typ == Integer {
		if fits {
			j.assign(n, newInteger(exact))
		} else {
			j.Fail(errOverflow)
		}
		return
	}
	if rounded := round(n.float(), by.float()); math.IsInf(rounded, 0) {
		j.Fail(errNotFinite)
	} else {
		j.assign(n, newNumber(rounded))
	}
}
