package search

import (
	"math"
	"strings"
)

// Mode is how two scores are joined.
type Mode uint8

// The modes.
const (
	Multiply Mode = iota
	Sum
	Replace
)

func (m Mode) join(a, b float64) float64 {
	switch m {
	case Sum:
		return a + b
	case Replace:
		return b
	}
	return a * b
}

// ScoreFunc is SCOREFUNC. Combine joins the fields, and Mode applies the result to the relevance.
type ScoreFunc struct {
	Fields        []FieldValue
	Combine, Mode Mode
}

// FieldValue is one field's part in a score.
type FieldValue struct {
	Field           string
	Modifier        func(float64) float64
	Factor, Missing float64
}

// Modifier returns the function with a name, or nil.
func Modifier(name string) func(float64) float64 {
	switch strings.ToUpper(name) {
	case "NONE":
		return func(v float64) float64 { return v }
	case "LOG":
		return math.Log10
	case "LOG1P":
		return func(v float64) float64 { return math.Log10(1 + v) }
	case "LOG2P":
		return func(v float64) float64 { return math.Log10(2 + v) }
	case "LN":
		return math.Log
	case "LN1P":
		return math.Log1p
	case "LN2P":
		return func(v float64) float64 { return math.Log(2 + v) }
	case "SQUARE":
		return func(v float64) float64 { return v * v }
	case "SQRT":
		return math.Sqrt
	case "RECIPROCAL":
		return func(v float64) float64 { return 1 / v }
	}
	return nil
}

func (r *request) checkScoreFunc(s *ScoreFunc) {
	if len(s.Fields) > maxFields {
		r.fail(tooMany("fields in SCOREFUNC", maxFields))
		return
	}
	for _, f := range s.Fields {
		switch c := r.column(f.Field); {
		case c == nil:
			r.failf("Field '%s' not found in schema", f.Field)
		case !c.Fast:
			r.failf("Field '%s' is not configured as fast field", f.Field)
		case !c.Type.Numeric():
			r.failf("Field '%s' has the unsupported type %s for score functions", f.Field, c.Type)
		}
	}
}

func (r *request) rescore(hits []hit, s *ScoreFunc) {
	const modifying = 5 // steps
	totals := make([]float64, len(hits))
	for n, f := range s.Fields {
		if !r.spend(modifying * len(hits)) {
			return
		}
		c, mode := r.column(f.Field), s.Combine
		if n == 0 {
			mode = Replace
		}
		missing := f.modified(f.Missing, f.Missing)
		for i, h := range hits {
			part := missing
			if codes := r.codesIn(c, h.doc); len(codes) > 0 {
				part = f.modified(number(c.Type, codes[0]), missing)
			}
			totals[i] = mode.join(totals[i], part*f.Factor)
		}
	}
	for i, total := range totals {
		hits[i].score = float32(s.Mode.join(float64(hits[i].score), total))
	}
}

// modified applies the modifier, unless v is outside its domain.
func (f *FieldValue) modified(v, otherwise float64) float64 {
	if result := f.Modifier(v); !math.IsNaN(result) && !math.IsInf(result, 0) {
		return result
	}
	return otherwise
}
