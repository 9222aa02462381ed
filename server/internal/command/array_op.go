package command

import (
	"errors"
	"iter"
	"math"
	"math/big"
	"strings"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/dense"
)

// AROP key start end SUM | MIN | MAX | AND | OR | XOR | USED | MATCH value
func arop(c *Call) error {
	p := c.parse(2)
	start := p.arrayIndex()
	end := p.arrayIndex()
	op := strings.ToUpper(clip(p.next()))
	switch op {
	case "MATCH":
		if len(p.rest) != 1 {
			p.fail(errors.New("ERR MATCH requires a value argument"))
		}
	case "SUM", "MIN", "MAX", "AND", "OR", "XOR", "USED":
		if p.more() {
			p.fail(c.Spec.errArity())
		}
	default:
		p.fail(errors.New("ERR unknown operation"))
	}
	a, err := c.openArray(&p)
	if err != nil {
		return err
	}
	switch op {
	case "USED":
		c.Out.Count(a.Count(start, end))
	case "MATCH":
		c.workOn(a.Count(start, end), compareTime)
		c.Out.Count(countEqual(a.Range(start, end), dense.View(p.next())))
	case "AND", "OR", "XOR":
		c.foldBits(op, c.numbersIn(a, start, end))
	default:
		c.foldNumbers(op, c.numbersIn(a, start, end))
	}
	return c.errIfClosing()
}

func countEqual(slots iter.Seq2[uint64, string], wanted string) (n int) {
	for _, value := range slots {
		if value == wanted {
			n++
		}
	}
	return n
}

// numbersIn yields the values of a range that are numbers, each valid until the next.
// It stops early if the server closes.
func (c *Call) numbersIn(a *array.Array, start, end uint64) iter.Seq[*big.Float] {
	c.workOn(a.Count(start, end), parseTime)
	return func(yield func(*big.Float) bool) {
		whole := new(big.Float).SetPrec(longDoubleBits)
		for _, value := range a.Range(start, end) {
			if len(value) > longDoubleMaxText {
				continue
			}
			f := whole
			n, err := parseInt([]byte(value))
			if err == nil {
				f.SetInt64(n)
			} else {
				f, err = parseLongDouble([]byte(value))
			}
			if err == nil && !yield(f) {
				return
			}
			if c.errIfClosing() != nil {
				return
			}
		}
	}
}

// foldBits answers with the AND, OR or XOR of the numbers that fit in 64 bits, without their fractions.
func (c *Call) foldBits(op string, numbers iter.Seq[*big.Float]) {
	var result int64
	found := false
	for f := range numbers {
		n, rounded := f.Int64()
		switch {
		case n == math.MaxInt64 && rounded == big.Below, n == math.MinInt64 && rounded == big.Above:
			continue
		case !found:
			result = n
		case op == "AND":
			result &= n
		case op == "OR":
			result |= n
		default:
			result ^= n
		}
		found = true
	}
	if found {
		c.Out.Int(result)
	} else {
		c.Out.Null()
	}
}

// foldNumbers answers with the SUM, MIN or MAX of the numbers.
func (c *Call) foldNumbers(op string, numbers iter.Seq[*big.Float]) {
	var result *big.Float
	for f := range numbers {
		switch {
		case result == nil, op == "MIN" && f.Cmp(result) < 0, op == "MAX" && f.Cmp(result) > 0:
			result = new(big.Float).SetPrec(longDoubleBits).Set(f)
		case op != "SUM":
		case f.IsInf() && result.IsInf() && f.Sign() != result.Sign():
			c.Out.String("nan")
			return
		default:
			result.Add(result, f)
		}
	}
	if result == nil {
		c.Out.Null()
		return
	}
	rounded, _ := result.Float64()
	_, exact := result.Int64()
	switch {
	case result.IsInt() && exact == big.Exact:
		c.Out.String(result.Text('f', 0))
	case math.IsInf(rounded, 0) && !result.IsInf():
		c.Out.String(result.Text('g', longDoubleDecimals))
	default:
		c.Out.Bulk(resp.AppendFloat(nil, rounded))
	}
}
