package advice

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/limits"
)

// perForm bounds the findings of one form, so that a flood of one hides no other.
const perForm = 10

// Finding is a group in words. All its text is printable.
type Finding struct {
	Kind                 string
	Failed               bool // a command failed, or gave a short answer
	Group, Key, Command  string
	Count, Figure, Limit int64
	Unit                 string
	Message, Ahead, Fix  string
}

// Findings returns what has been found, the most serious first, and the number
// left out. It leaves out, without counting them, the kinds to ignore.
func (c *Collector) Findings(plan *limits.Plan, disk error, ignore func(kind string) bool) (findings []Finding, omitted int) {
	for f := range forms {
		if ignore(descriptions[f].kind) {
			continue
		}
		t := &c.tallies[f]
		switch {
		case f == untrimmed:
			t = c.growth.judge(plan.RecordSize)
		case f == diskFailure && disk != nil:
			t = new(tally)
			t.add(f, 0, &sighting{topic: "disk", text: disk.Error(), limit: plan.Memory})
		}
		groups, dropped, saturated := t.snapshot()
		groups = mergeFamilies(groups)
		slices.SortFunc(groups, func(a, b group) int { return byGravity(&a, &b) })
		shown := min(len(groups), perForm)
		omitted += dropped + len(groups) - shown
		for _, g := range groups[:shown] {
			findings = append(findings, describe(f, &g, saturated))
		}
	}
	return findings, omitted
}

func describe(f form, g *group, saturated bool) Finding {
	d, w := &descriptions[f], &g.worst
	w.topic = g.id.topic
	out := Finding{
		Kind: d.kind, Failed: f <= cutRange, Group: printable.Text(strings.TrimSpace(g.id.topic + " " + g.id.shape)),
		Key: w.name(), Command: w.command, Count: g.count, Figure: w.figure, Limit: w.limit,
		Unit: cmp.Or(d.unit, refusals[limits.Limit(w.topic)].unit),
	}
	if d.unit == "runs" {
		out.Figure = g.count
	}
	out.Message, out.Ahead, out.Fix = d.words(w)
	switch like := printable.Text(g.id.shape); {
	case g.count == 1:
	case d.by == byKey && saturated:
		out.Message += fmt.Sprintf(` It is the worst of at least %s keys like "%s".`, humanize.Comma(g.count), like)
	case d.by == byKey:
		out.Message += fmt.Sprintf(` It is the worst of %s keys like "%s".`, humanize.Comma(g.count), like)
	case like != "" && like != out.Key:
		out.Message += fmt.Sprintf(` This happened %s times, to keys like "%s".`, humanize.Comma(g.count), like)
	default:
		out.Message += fmt.Sprintf(" This happened %s times.", humanize.Comma(g.count))
	}
	return out
}

func (s *sighting) name() string { return name{string(s.key), s.keySize}.String() }
