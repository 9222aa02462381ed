package search

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/schema"
)

// datum is a value of a field's type. A scalar is a code, which sorts as the value does,
// and anything else is text.
type datum struct {
	text string
	code uint64
}

func (d datum) compare(other datum) int {
	return cmp.Or(cmp.Compare(d.code, other.code), strings.Compare(d.text, other.text))
}

// detached returns d with text of its own.
func (d datum) detached() datum { return datum{strings.Clone(d.text), d.code} }

const signBit = 1 << 63

func intCode(n int64) uint64 { return uint64(n) ^ signBit }

func codeInt(code uint64) int64 { return int64(code ^ signBit) }

func floatCode(f float64) uint64 {
	if f < 0 {
		return ^math.Float64bits(f)
	}
	return math.Float64bits(f) | signBit // which makes the two zeros one
}

func codeFloat(code uint64) float64 {
	if code&signBit == 0 {
		return math.Float64frombits(^code)
	}
	return math.Float64frombits(code ^ signBit)
}

// datumOfText converts text to a type. Dates keep whole seconds.
func datumOfText(t schema.Type, text string) (datum, bool) {
	switch t {
	case schema.U64:
		n, err := strconv.ParseUint(text, 10, 64)
		return datum{code: n}, err == nil
	case schema.I64:
		n, err := strconv.ParseInt(text, 10, 64)
		return datum{code: intCode(n)}, err == nil
	case schema.F64:
		f, err := strconv.ParseFloat(text, 64)
		return datum{code: floatCode(f)}, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
	case schema.Date:
		at, err := time.Parse(time.RFC3339, text)
		return datum{code: intCode(at.Unix())}, err == nil
	case schema.Bool:
		if text == "true" {
			return datum{code: 1}, true
		}
		return datum{}, text == "false"
	case schema.Facet:
		return datum{text: text}, strings.HasPrefix(text, "/")
	}
	return datum{text: text}, true
}

// datumOfJSON converts a JSON value, which must already be of the right sort.
func datumOfJSON(t schema.Type, node jsondoc.Node) (datum, bool) {
	fits := node.Type() == jsondoc.String
	switch {
	case t.Numeric():
		fits = node.Type().Numeric()
	case t == schema.Bool:
		fits = node.Type() == jsondoc.Boolean
	}
	if !fits {
		return datum{}, false
	}
	return datumOfText(t, node.Text())
}

// number returns a scalar as a number, which for a date is milliseconds.
func number(t schema.Type, code uint64) float64 {
	switch t {
	case schema.F64:
		return codeFloat(code)
	case schema.I64:
		return float64(codeInt(code))
	case schema.Date:
		return float64(codeInt(code)) * 1000
	}
	return float64(code)
}

// numberText is number as text, exact for every integer.
func numberText(t schema.Type, code uint64) string {
	switch t {
	case schema.U64:
		return strconv.FormatUint(code, 10)
	case schema.I64:
		return strconv.FormatInt(codeInt(code), 10)
	}
	return floatText(number(t, code))
}

func floatText(f float64) string { return strconv.FormatFloat(f, 'f', -1, 64) }

func dateText(millis float64) string {
	return time.UnixMilli(int64(millis)).UTC().Format(time.RFC3339Nano)
}
