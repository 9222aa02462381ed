package jsondoc

import (
	"bytes"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/ohler55/ojg/jp"
)

const (
	// maxPath bounds a path's bytes, and so the recursion that follows it.
	maxPath = 64 << 10

	blanks    = " \t\r\n"
	endOfWord = blanks + `[]()'"*?,=<>!&|~`
	endOfName = endOfWord + "."
)

// Path is a JSONPath, or a legacy path such as "." or "a.b[0]".
type Path struct {
	Legacy bool

	text  []byte // what follows the $ in its JSONPath form
	steps []step
}

// step selects among the children of a value.
type step struct {
	descend bool      // and among those of all its descendants
	picks   []pick    // by name or index
	slice   *jp.Slice // by a range of indexes
	filter  *term     // by a test; with none of the three, every child is selected
}

type pick struct {
	named bool
	name  string
	index int
}

// IsRoot reports whether path is the one that names a whole document.
func IsRoot(path []byte) bool { return string(path) == "$" || string(path) == "." }

// ParsePath parses a path. The result shares text's memory.
func ParsePath(text []byte) (Path, error) {
	if IsRoot(text) {
		return Path{Legacy: text[0] == '.'}, nil
	}
	p := Path{Legacy: true, text: text}
	switch {
	case bytes.HasPrefix(text, []byte("$.")), bytes.HasPrefix(text, []byte("$[")):
		p = Path{text: text[1:]}
	case len(text) == 0 || text[0] != '.' && text[0] != '[':
		p.text = append([]byte("."), text...)
	}
	parser := pathParser{rest: p.text}
	if len(text) > maxPath {
		parser.fail("it is longer than %d bytes", maxPath)
	}
	if p.steps = parser.steps(); len(parser.rest) > 0 {
		parser.unexpected()
	}
	if parser.err != nil {
		return p, fmt.Errorf("ERR invalid JSON path %.128q: %w", text, parser.err)
	}
	return p, nil
}

// Root reports whether the path names the whole document.
func (p Path) Root() bool { return len(p.steps) == 0 }

// Missing returns the error for a path that had to match and did not.
func (p Path) Missing() error { return fmt.Errorf("ERR Path '$%.128s' does not exist", p.text) }

// pathParser reads a path, and has jp read what is in plain brackets. It reads
// names and filters itself, because jp ends a name at "-" or "@", and
// evaluates a filter with no bound on the work. It keeps its first error.
type pathParser struct {
	rest  []byte
	depth int // of the filter terms that are open
	err   error
}

func (p *pathParser) fail(format string, args ...any) {
	if p.err == nil {
		p.rest, p.err = nil, fmt.Errorf(format, args...)
	}
}

func (p *pathParser) unexpected() {
	if len(p.rest) == 0 {
		p.fail("it ends too soon")
	} else {
		p.fail("unexpected %.16q", p.rest)
	}
}

func (p *pathParser) take(n int) []byte {
	token := p.rest[:n]
	p.rest = p.rest[n:]
	return token
}

func (p *pathParser) cut(token string) (found bool) {
	p.rest, found = bytes.CutPrefix(p.rest, []byte(token))
	return found
}

// accept is cut after any blanks.
func (p *pathParser) accept(token string) bool {
	p.rest = bytes.TrimLeft(p.rest, blanks)
	return p.cut(token)
}

func (p *pathParser) expect(token string) {
	if !p.accept(token) {
		p.unexpected()
	}
}

// word reads up to the next of the given bytes.
func (p *pathParser) word(punctuation string) []byte {
	if end := bytes.IndexAny(p.rest, punctuation); end >= 0 {
		return p.take(end)
	}
	return p.take(len(p.rest))
}

func (p *pathParser) steps() (steps []step) {
	for {
		s := step{descend: p.cut("..")}
		switch dotted := s.descend || p.cut("."); {
		case p.cut("["):
			p.bracket(&s)
		case !dotted:
			return steps
		case p.cut("*"):
		default:
			name := p.word(endOfName)
			if len(name) == 0 {
				p.unexpected()
			}
			s.picks = p.picks(string(name))
		}
		steps = append(steps, s)
	}
}

func (p *pathParser) bracket(s *step) {
	if p.accept("?") {
		s.filter = p.or()
		p.expect("]")
		return
	}
	end := 0
	for end < len(p.rest) && p.rest[end] != ']' {
		if isQuote(p.rest[end]) {
			end += p.quoted(end)
		} else {
			end++
		}
	}
	if end >= len(p.rest) {
		p.fail("[ is not closed")
		return
	}
	switch f := p.fragment(p.take(end)).(type) {
	case jp.Child:
		s.picks = p.picks(string(f))
	case jp.Nth:
		s.picks = p.picks(int64(f))
	case jp.Union:
		s.picks = p.picks(f...)
	case jp.Slice:
		s.slice = &f
	}
	p.expect("]")
}

// quoted returns the length of the quoted text at an offset.
func (p *pathParser) quoted(offset int) int {
	n := quotedLen(p.rest[offset:])
	if n == 0 {
		p.fail("%c is not closed", p.rest[offset])
	}
	return n
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// fragment reads what stands between brackets: names, indexes, a slice or "*".
func (p *pathParser) fragment(text []byte) jp.Frag {
	if len(text) > 0 && text[0] != '(' {
		if expr, err := jp.Parse(slices.Concat([]byte("["), text, []byte("]"))); err == nil && len(expr) == 1 {
			return expr[0]
		}
	}
	p.fail("%.32q is not a quoted name, an index or a slice", text)
	return nil
}

// picks takes names and indexes.
func (p *pathParser) picks(keys ...any) []pick {
	picks := make([]pick, len(keys))
	for i, key := range keys {
		switch key := key.(type) {
		case int64:
			picks[i].index = int(key)
		case string:
			if !utf8.ValidString(key) {
				p.fail("a name is not UTF-8")
			}
			picks[i] = pick{named: true, name: key}
		}
	}
	return picks
}
