package jsondoc

import (
	"bytes"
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

func newInteger(i int64) value { return value{typ: Integer, bits: uint64(i)} }

// newNumber gives a Number the text that Go's and JavaScript's encoders would.
func newNumber(f float64) value {
	if f == math.Trunc(f) && math.Abs(f) < 1<<63 {
		return newInteger(int64(f))
	}
	format := byte('f')
	if size := math.Abs(f); size < 1e-6 || size >= 1e21 || f == math.MinInt64 {
		format = 'e'
	}
	text := strings.Replace(strconv.FormatFloat(f, format, -1, 64), "e-0", "e-", 1)
	return value{typ: Number, bits: math.Float64bits(f), text: text}
}

// parseNumber reads a well-formed number. A whole one beyond int64 keeps its digits.
func parseNumber(text []byte) (value, error) {
	whole := !bytes.ContainsAny(text, ".eE")
	if whole {
		if i, err := strconv.ParseInt(dense.View(text), 10, 64); err == nil {
			return newInteger(i), nil
		}
	}
	f, err := strconv.ParseFloat(dense.View(text), 64)
	switch {
	case err != nil:
		return value{}, fmt.Errorf("ERR number %.32s is out of range", text)
	case whole:
		return value{typ: Number, bits: math.Float64bits(f), text: string(text)}, nil
	}
	return newNumber(f), nil
}

func integerWidth(i int64) int {
	width := 1
	if i < 0 {
		width++
	}
	for i /= 10; i != 0; i /= 10 {
		width++
	}
	return width
}

// Numeric reports whether t is Integer or Number.
func (t Type) Numeric() bool { return t == Integer || t == Number }

func (n *Node) float() float64 {
	if n.typ == Integer {
		return float64(n.Int())
	}
	return math.Float64frombits(n.bits)
}

func compareNumbers(a, b *Node) int {
	if a.typ == Integer && b.typ == Integer {
		return cmp.Compare(a.Int(), b.Int())
	}
	return cmp.Compare(a.float(), b.float())
}

// Add adds the number by to the number n.
func (j *Job) Add(n, by *Node) {
	a, b := n.Int(), by.Int()
	j.calculate(n, by, a+b, (a+b > a) == (b > 0), n.float()+by.float())
}

// Multiply multiplies the number n by the number by.
func (j *Job) Multiply(n, by *Node) {
	a, b := n.Int(), by.Int()
	fits := b == 0 || a*b/b == a && (a != math.MinInt64 || b != -1)
	j.calculate(n, by, a*b, fits, n.float()*by.float())
}

// calculate stores the exact result if both operands are integers, and otherwise the rounded one.
func (j *Job) calculate(n, by *Node, exact int64, fits bool, rounded float64) {
	switch integers := n.typ == Integer && by.typ == Integer; {
	case integers && fits:
		j.assign(n, newInteger(exact))
	case integers:
		j.Fail(errOverflow)
	case math.IsInf(rounded, 0):
		j.Fail(errNotFinite)
	default:
		j.assign(n, newNumber(rounded))
	}
}
