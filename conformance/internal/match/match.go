// Package match decides when two replies agree, under the marks that case and
// grammar files put before a command.
package match

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// Rule says how replies may differ. The zero Rule allows no difference, and no
// rule allows one in an error.
type Rule struct {
	Unordered bool  // the items come in any order
	Pairs     bool  // the items come two by two, in any order
	Scan      bool  // the reply is a walk: see [Rule.Do]
	Shape     bool  // only kinds and lengths count
	Kind      bool  // only the outermost kind counts
	Approx    bool  // fractions may differ in their last digits
	Near      int64 // integers that are not negative may differ by this much
}

var marked = regexp.MustCompile(`^([a-z][a-z0-9= ]*)?>`)

// CutMarks splits a line such as "unordered> SMEMBERS s" into marks and command.
func CutMarks(line string) (marks []string, command string, found bool) {
	m := marked.FindStringSubmatch(line)
	if m == nil {
		return nil, line, false
	}
	return strings.Fields(m[1]), strings.TrimSpace(line[len(m[0]):]), true
}

// Set applies one mark.
func (r *Rule) Set(mark string) (err error) {
	flags := map[string]*bool{
		"unordered": &r.Unordered, "pairs": &r.Pairs, "scan": &r.Scan,
		"shape": &r.Shape, "kind": &r.Kind, "approx": &r.Approx,
	}
	if flag, ok := flags[mark]; ok {
		*flag = true
		return nil
	}
	if n, ok := strings.CutPrefix(mark, "near="); ok {
		r.Near, err = strconv.ParseInt(n, 10, 64)
		return err
	}
	return fmt.Errorf("unknown mark %q", mark)
}

// Agree reports whether got is a reply that want, which may be a pattern, allows.
func (r Rule) Agree(want, got wire.Value) bool {
	switch {
	case want.Kind == wire.Any:
		return got.Kind != wire.Error
	case want.Kind == wire.Between:
		return got.Kind == wire.Int && number(want.Items[0]) <= number(got) && number(got) <= number(want.Items[1])
	case want.Kind == wire.Regexp:
		return strings.ContainsRune("+:$,(=", rune(got.Kind)) && regexp.MustCompile("(?s)^(?:"+want.Text+")$").MatchString(got.Text)
	case want.Kind != got.Kind:
		return false
	case want.Prefix:
		return strings.HasPrefix(got.Text, want.Text)
	case want.Kind == wire.Error:
		return want.Text == got.Text
	case r.Kind:
		return true
	case len(want.Items) != len(got.Items):
		return false
	case len(want.Items) == 0:
		return r.Shape || want.Text == got.Text || r.close(want, got)
	}
	inner := Rule{Shape: r.Shape, Approx: r.Approx, Near: r.Near}
	same := func(a, b []wire.Value) bool { return slices.EqualFunc(a, b, inner.Agree) }
	if !r.shuffles() {
		return same(want.Items, got.Items)
	}
	left := r.sortedUnits(got)
	for _, unit := range r.sortedUnits(want) {
		i := slices.IndexFunc(left, func(other []wire.Value) bool { return same(unit, other) })
		if i < 0 {
			return false
		}
		left[i] = left[0]
		left = left[1:]
	}
	return true
}

func number(v wire.Value) int64 {
	n, _ := strconv.ParseInt(v.Text, 10, 64)
	return n
}

func (r Rule) close(want, got wire.Value) bool {
	if want.Kind == wire.Int {
		a, b := number(want), number(got)
		return a >= 0 && b >= 0 && max(a-b, b-a) <= r.Near && r.Near > 0
	}
	a, errA := strconv.ParseFloat(want.Text, 64)
	b, errB := strconv.ParseFloat(got.Text, 64)
	return r.Approx && errA == nil && errB == nil && !math.IsInf(a, 0) && math.Abs(a-b) <= 1e-12*max(1, min(math.Abs(a), math.Abs(b)))
}

func (r Rule) shuffles() bool { return r.Unordered || r.Pairs }

// Sorted puts the items of v in a fixed order, if the rule leaves theirs open.
func (r Rule) Sorted(v wire.Value) wire.Value {
	if r.shuffles() {
		v.Items = slices.Concat(r.sortedUnits(v)...)
	}
	return v
}

// sortedUnits returns the runs of items that move together. Patterns come last,
// so that they do not take an item that an exact unit needs.
func (r Rule) sortedUnits(v wire.Value) [][]wire.Value {
	size := 1
	nested := len(v.Items) > 0 && v.Items[0].Kind == wire.Array // RESP3 wraps each pair
	if v.Kind == wire.Map || r.Pairs && !nested {
		size = 2
	}
	units := slices.Collect(slices.Chunk(v.Items, size))
	order := func(unit []wire.Value) string {
		v := wire.Value{Kind: wire.Array, Items: unit}
		return fmt.Sprint(v.IsPattern(), v)
	}
	slices.SortFunc(units, func(a, b []wire.Value) int { return strings.Compare(order(a), order(b)) })
	return units
}
