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
	Library              string // that the script is from, if it is known
	Count, Figure, Limit int64
	Unit                 string
	Message, Ahead, Fix  string
	Allow                string // a rule that accepts it
	First                Cause
}

// Query says what to report.
type Query struct {
	Since Mark
	Allow []Rule
	Disk  error // the disk tier's latest failure, if it still fails
}

// Result is what has been found.
type Result struct {
	Findings []Finding // the most serious first
	Omitted  int       // findings left out to keep it short
	Accepted int       // findings that the rules accepted
}

// Findings answers a query. It fails only on account of the mark.
func (c *Collector) Findings(q Query) (r Result, err error) {
	found, err := c.since(q.Since)
	if err != nil {
		return r, err
	}
	if q.Disk != nil {
		found[diskFailure] = []*cases{{worst: sighting{topic: "disk", text: q.Disk.Error()}, count: 1}}
	}
	for f := range forms {
		var accepted, rest []*cases
		for _, c := range found[f] {
			if slices.ContainsFunc(q.Allow, func(rule Rule) bool { return rule.accepts(f, c) }) {
				accepted = append(accepted, c)
			} else {
				rest = append(rest, c)
			}
		}
		r.Accepted += len(groupsOf(f, accepted))
		groups := groupsOf(f, rest)
		shown := min(len(groups), perForm)
		r.Omitted += len(groups) - shown
		for _, g := range groups[:shown] {
			r.Findings = append(r.Findings, describe(f, g))
		}
	}
	return r, nil
}

func describe(f form, g *group) Finding {
	d := &descriptions[f]
	w := &g.worst
	out := Finding{
		Kind: d.kind, Failed: f <= cutRange, Group: printable.Text(strings.TrimSpace(g.id.topic + " " + g.id.shape)),
		Key: w.name(), Command: printable.Text(w.command), Library: w.library, Count: g.count, Figure: w.figure, Limit: w.limit,
		Unit: cmp.Or(d.unit, refusals[limits.Limit(w.topic)].unit), Allow: g.rule(f), First: g.first,
	}
	if d.unit == "runs" || d.unit == "uses" {
		out.Figure = g.count
	}
	out.Message, out.Ahead, out.Fix = d.words(w)
	like := printable.Text(g.id.shape)
	switch {
	case g.count == 1:
	case d.by == byKey && g.saturated():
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

// name returns the key as the report shows it.
func (s *sighting) name() string {
	if s.keySize > len(s.key) {
		return fmt.Sprintf("%s... (%s)", printable.Text(string(s.key)), Bytes(int64(s.keySize)))
	}
	return printable.Text(string(s.key))
}
