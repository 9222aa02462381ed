package command

import (
	"bytes"
	"errors"
	"math/big"
	"strings"
)

// This file holds the arithmetic of counters, in strings and in hashes.

// Redis adds floats as x86-64 long doubles, which is why 0.1 + 0.2 is 0.3 there.
const (
	longDoubleBits     = 64
	longDoubleMaxExp   = 16384
	longDoubleMinExp   = -16445
	longDoubleMaxText  = 5*1024 - 1
	longDoubleDecimals = 17
)

var errNotFinite = errors.New("ERR increment would produce NaN or Infinity")

// addInts returns a + b, unless that overflows.
func addInts(a, b int64) (int64, error) {
	sum := a + b
	if (sum > a) != (b > 0) {
		return 0, errOverflow
	}
	return sum, nil
}

// parseLongDouble accepts decimal and hexadecimal numbers and infinities, but
// not NaN or a number beyond the range of a long double.
func parseLongDouble(text []byte) (*big.Float, error) {
	if len(text) == 0 || len(text) > longDoubleMaxText {
		return nil, errNotFloat
	}
	unsigned := text
	if text[0] == '+' || text[0] == '-' {
		unsigned = text[1:]
	}
	if is(unsigned, "INF") || is(unsigned, "INFINITY") {
		return new(big.Float).SetInf(text[0] == '-'), nil
	}
	s := strings.ToLower(string(unsigned))
	base := 10
	foreign := "_p" // what Go's syntax has and C's lacks
	exponent := "e"
	if strings.HasPrefix(s, "0x") {
		base = 0
		foreign = "_"
		exponent = "p"
	}
	f, _, err := big.ParseFloat(string(text), base, longDoubleBits, big.ToNearestEven)
	if err != nil || strings.ContainsAny(s, foreign) || tooBigForLongDouble(f) || f.MantExp(nil) < longDoubleMinExp {
		return nil, errNotFloat
	}
	digits, _, _ := strings.Cut(s, exponent)
	if f.Sign() == 0 && strings.Trim(digits, "0.x") != "" {
		return nil, errNotFloat // too small even for a big.Float
	}
	return f, nil
}

// addLongDoubles returns the text of a + b, unless that is not finite.
func addLongDoubles(a, b *big.Float) ([]byte, error) {
	if a.IsInf() || b.IsInf() {
		return nil, errNotFinite
	}
	sum := new(big.Float).SetPrec(longDoubleBits).Add(a, b)
	if tooBigForLongDouble(sum) {
		return nil, errNotFinite
	}
	text := bytes.TrimSuffix(bytes.TrimRight(sum.Append(nil, 'f', longDoubleDecimals), "0"), []byte("."))
	if string(text) == "-0" {
		text = text[1:]
	}
	return text, nil
}

func tooBigForLongDouble(f *big.Float) bool { return f.IsInf() || f.MantExp(nil) > longDoubleMaxExp }
