package resp

import (
	"bytes"
	"math"
	"strconv"
)

// AppendFloat appends f as Redis prints a score: the shortest digits that read
// back the same, with an exponent only where Redis uses one.
func AppendFloat(b []byte, f float64) []byte {
	switch {
	case math.IsNaN(f):
		return append(b, "nan"...)
	case math.IsInf(f, 1):
		return append(b, "inf"...)
	case math.IsInf(f, -1):
		return append(b, "-inf"...)
	case f == 0 && math.Signbit(f):
		return append(b, "-0"...)
	case f == math.Trunc(f) && math.Abs(f) <= math.MaxInt64/2:
		return strconv.AppendInt(b, int64(f), 10)
	}
	var scratch [32]byte
	mantissa, power, _ := bytes.Cut(strconv.AppendFloat(scratch[:0], f, 'e', -1, 64), []byte("e"))
	exponent, _ := strconv.Atoi(string(power))
	significant := max(1, len(bytes.TrimPrefix(mantissa, []byte("-")))-1)
	zeros := exponent - significant + 1 // after the digits; negative for decimal places
	if zeros >= 0 && zeros < 8 || zeros < 0 && (zeros > -7 || max(exponent, -exponent) < 4) {
		return strconv.AppendFloat(b, f, 'f', -1, 64)
	}
	b = append(append(b, mantissa...), 'e', power[0])
	return strconv.AppendInt(b, int64(max(exponent, -exponent)), 10)
}
