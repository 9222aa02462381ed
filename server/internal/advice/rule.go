package advice

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/store/glob"
)

// Rule accepts the findings of a kind, or those of them that a glob matches.
type Rule struct {
	kind string
	glob *glob.Pattern // nil for the whole kind
	text string        // of the glob
}

// ParseRule reads KIND or KIND:GLOB.
func ParseRule(text string) (r Rule, err error) {
	kind, pattern, narrow := strings.Cut(text, ":")
	r.kind = strings.ToLower(strings.TrimSpace(kind))
	r.text = pattern
	switch {
	case !slices.Contains(kinds(), r.kind):
		return r, fmt.Errorf("%.64q is no kind of finding: give KIND or KIND:GLOB, where KIND is one of %s", kind, strings.Join(kinds(), ", "))
	case !narrow:
		return r, nil
	case pattern == "":
		return r, fmt.Errorf("%q has no glob after its colon: give one, or %s alone for the whole kind", text, r.kind)
	}
	r.glob, err = glob.Compile(pattern)
	if err != nil {
		return r, fmt.Errorf("%.64q: %s", text, strings.TrimPrefix(err.Error(), "ERR "))
	}
	return r, nil
}

func kinds() (names []string) {
	for _, d := range descriptions {
		names = append(names, d.kind)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// accepts reports whether the rule fits every one of the cases.
func (r Rule) accepts(f form, c *cases) bool {
	matches := func(name string) bool { return name != "" && r.glob.Match(name) }
	w := &c.worst
	switch {
	case r.kind != descriptions[f].kind:
		return false
	case r.glob == nil || matches(c.keys.text()):
		return true
	case c.focus == sameForm: // the cases may have nothing else in common
		return false
	case descriptions[f].unit == "runs" && (matches(printable.Text(w.topic)) || matches(w.library)):
		return true
	}
	// A glob is matched against the command in upper case only. Otherwise s*, which is meant for keys,
	// would accept all that SET did. A name spelled out in full matches in any case.
	return matches(printable.Text(w.command)) || strings.EqualFold(r.text, w.command) || strings.EqualFold(r.text, w.topic)
}

// rule returns a narrow rule that accepts the whole group, and is likely to do so in the next run too.
func (g *group) rule(f form) string {
	kind := descriptions[f].kind
	w := &g.worst
	var globs []string
	switch {
	case f == lacking:
		globs = []string{literal(w.command)}
	case descriptions[f].by == byTopic:
		globs = []string{literal(w.library), literal(w.topic)}
	default:
		if strings.Trim(g.id.shape, "*:") != "" {
			globs = []string{strings.ReplaceAll(literal(g.id.shape), `\*`, "*")}
		}
		globs = append(globs, literal(g.keys.start))
		if g.keys.start != "" {
			globs = append(globs, literal(strings.ToValidUTF8(g.keys.start, ""))+"*")
		}
		globs = append(globs, literal(w.topic), literal(w.command))
	}
	for _, pattern := range globs {
		rule, err := ParseRule(kind + ":" + pattern)
		if err == nil && !slices.ContainsFunc(g.members, func(c *cases) bool { return !rule.accepts(f, c) }) {
			return kind + ":" + pattern
		}
	}
	return kind
}

var quoteWildcards = strings.NewReplacer(`\`, `\\`, `*`, `\*`, `?`, `\?`, `[`, `\[`)

// literal returns the glob that matches one name, as the report spells it.
func literal(name string) string { return quoteWildcards.Replace(printable.Text(name)) }
