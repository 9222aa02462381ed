package search

import (
	"math"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/store/schema"
)

func (s *spec) metric() aggregation {
	switch s.operator {
	case "$avg", "$min", "$max", "$sum", "$stats":
		return s.simpleMetric()
	case "$extendedStats":
		numbers, sigma := s.numbers(s.column(measurable...)), s.number("sigma", 2)
		return func(docs []docID) Object { return extendedStats(numbers(docs), sigma) }
	case "$percentiles":
		return s.percentiles()
	case "$count", "$cardinality":
		return s.counting()
	}
	s.r.failf("%s has an unknown operator '%s'", s.owner, s.operator)
	return nil
}

// measure returns a scalar as metrics and ranges take it, which for a date is in nanoseconds.
func measure(t schema.Type, code uint64) float64 {
	if t == schema.Date {
		return number(t, code) * 1e6
	}
	return number(t, code)
}

// numbers returns a function that lists the values of some documents.
func (s *spec) numbers(c *column) func([]docID) []float64 {
	var missing []float64
	if s.has("missing") {
		missing = []float64{s.measureOf(c, "missing", 0)}
	}
	return func(docs []docID) (values []float64) {
		for i := 0; i < len(docs) && s.r.spend(2); i++ {
			codes := s.r.codesIn(c, docs[i])
			if len(codes) == 0 {
				values = append(values, missing...)
			}
			for _, code := range codes {
				values = append(values, measure(c.Type, code))
			}
		}
		return values
	}
}

// measureOf reads a number, or a value of a column's type as one.
func (o options) measureOf(c *column, name string, otherwise float64) float64 {
	node, ok := o.get(name)
	if ok && !node.Type().Numeric() {
		return measure(c.Type, o.r.datumFor(c, node).code)
	}
	return o.number(name, otherwise)
}

func (s *spec) simpleMetric() aggregation {
	numbers, nullIfNone := s.numbers(s.column(summable...)), s.flag("nullIfNoMatch", false)
	return func(docs []docID) Object {
		values := numbers(docs)
		all := stats(values)
		switch {
		case s.operator == "$stats":
			return all
		case nullIfNone && len(values) == 0:
			return Object{{"value", nil}}
		}
		return Object{{"value", all.get(strings.TrimPrefix(s.operator, "$"))}}
	}
}

func (o Object) get(name string) any {
	for _, m := range o {
		if m.Name == name {
			return m.Value
		}
	}
	return nil
}

// known returns f, or nil if it is undefined.
func known(f float64) any {
	if math.IsNaN(f) {
		return nil
	}
	return f
}

func sumOf(values []float64, each func(float64) float64) (sum float64) {
	for _, v := range values {
		sum += each(v)
	}
	return sum
}

func itself(v float64) float64 { return v }

func stats(values []float64) Object {
	least, most, sum := math.NaN(), math.NaN(), sumOf(values, itself)
	if len(values) > 0 {
		least, most = slices.Min(values), slices.Max(values)
	}
	return Object{
		{"count", int64(len(values))}, {"sum", known(sum)},
		{"min", known(least)}, {"max", known(most)}, {"avg", known(sum / float64(len(values)))},
	}
}

func extendedStats(values []float64, sigma float64) Object {
	n := float64(len(values))
	mean := sumOf(values, itself) / n
	squares, spread := math.NaN(), math.NaN()
	if n > 0 {
		squares = sumOf(values, func(v float64) float64 { return v * v })
	}
	if n > 1 {
		spread = sumOf(values, func(v float64) float64 { return (v - mean) * (v - mean) })
	}
	population, sampling := math.Sqrt(spread/n), math.Sqrt(spread/(n-1))
	var bounds any
	if n > 1 {
		away := func(deviation float64) any { return known(mean + sigma*deviation) }
		bounds = Object{
			{"upper", away(population)}, {"lower", away(-population)},
			{"upperSampling", away(sampling)}, {"lowerSampling", away(-sampling)},
			{"upperPopulation", away(population)}, {"lowerPopulation", away(-population)},
		}
	}
	return append(stats(values), Object{
		{"sumOfSquares", known(squares)},
		{"variance", known(spread / n)}, {"variancePopulation", known(spread / n)}, {"varianceSampling", known(spread / (n - 1))},
		{"stdDeviation", known(population)}, {"stdDeviationPopulation", known(population)}, {"stdDeviationSampling", known(sampling)},
		{"stdDeviationBounds", bounds},
	}...)
}

func (s *spec) counting() aggregation {
	valuesOf := s.values(s.column(countable...))
	return func(docs []docID) Object {
		if s.operator == "$cardinality" {
			distinct, _ := s.r.split(docs, valuesOf)
			return Object{{"value", int64(len(distinct))}}
		}
		var count int64
		var values []datum
		for i := 0; i < len(docs) && s.r.err == nil; i++ {
			values = valuesOf(values[:0], docs[i])
			count += int64(len(values))
		}
		return Object{{"value", count}}
	}
}

func (s *spec) percentiles() aggregation {
	const sorting, reporting = 30, 100 // steps for each value, and for each percentile
	numbers, keyed := s.numbers(s.column(measurable...)), s.flag("keyed", true)
	percents := []float64{1, 5, 25, 50, 75, 95, 99}
	if s.has("percents") {
		percents = nil
	}
	for _, node := range s.list("percents", maxAggregations) {
		p := s.r.numberIn(node, "A percent")
		if p < 0 || p > 100 {
			s.wrong("percents", "from 0 to 100")
		}
		percents = append(percents, p)
	}
	return func(docs []docID) Object {
		values := numbers(docs)
		if !s.r.spend(sorting*len(values) + reporting*len(percents)) {
			return nil
		}
		slices.Sort(values)
		byKey, list := Object{}, []Object{}
		for _, p := range percents {
			name, value := floatText(p), known(percentile(values, p))
			if p == math.Trunc(p) {
				name += ".0"
			}
			byKey, list = append(byKey, Member{name, value}), append(list, Object{{"key", p}, {"value", value}})
		}
		if keyed {
			return Object{{"values", byKey}}
		}
		return Object{{"values", list}}
	}
}

// percentile returns what a DDSketch with an error of 1% gives for sorted values, as Upstash's engine does.
func percentile(values []float64, percent float64) float64 {
	const gamma = 1.01 / 0.99
	if len(values) == 0 {
		return math.NaN()
	}
	v := values[int(percent/100*float64(len(values)-1))]
	if v == 0 || percent == 0 || percent == 100 {
		return v
	}
	bin := math.Ceil(math.Log(math.Abs(v)) / math.Log(gamma))
	return math.Copysign(math.Pow(gamma, bin)*2/(1+gamma), v)
}
