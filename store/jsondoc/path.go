package jsondoc

import (
	"bytes"
	"fmt"
	"strconv"
	"unicode/utf8"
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
	descend bool   // and among those of all its descendants
	picks   []pick // by name or index
	slice   *slice // by a range of indexes
	filter  *term  // by a test; with none of the three, every child is selected
}

// slice has nil for a part that is left out.
type slice struct{ start, end, stride *int }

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

// pathParser reads a path. It keeps its first error.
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
			s.picks = []pick{p.name(string(name))}
		}
		steps = append(steps, s)
	}
}

// bracket reads what follows a "[": a filter, "*", a slice, or names and indexes.
func (p *pathParser) bracket(s *step) {
	switch {
	case p.accept("?"):
		s.filter = p.or()
	case p.accept("*"):
	default:
		start := p.rest
		first := p.index()
		if p.accept(":") {
			s.slice = &slice{start: first, end: p.index()}
			if p.accept(":") {
				s.slice.stride = p.index()
			}
		} else if p.err == nil {
			p.rest = start
			s.picks = p.picks()
		}
	}
	p.expect("]")
}

func (p *pathParser) picks() (picks []pick) {
	for more := true; more; more = p.accept(",") {
		switch index := p.index(); {
		case index != nil:
			picks = append(picks, pick{index: *index})
		case len(p.rest) > 0 && isQuote(p.rest[0]):
			picks = append(picks, p.name(p.string()))
		default:
			p.fail("%.32q is not a quoted name, an index or a slice", p.word("]"))
		}
	}
	return picks
}

// index reads any blanks and then a whole number. It returns nil if there is none.
func (p *pathParser) index() *int {
	p.rest = bytes.TrimLeft(p.rest, blanks)
	digits := p.take(len(p.rest) - len(bytes.TrimLeft(p.rest, "-0123456789")))
	if len(digits) == 0 {
		return nil
	}
	n, err := strconv.Atoi(string(digits))
	if err != nil {
		p.fail("%.32q is not an index", digits)
	}
	return &n
}

func (p *pathParser) name(name string) pick {
	if !utf8.ValidString(name) {
		p.fail("a name is not UTF-8")
	}
	return pick{named: true, name: name}
}

func isQuote(b byte) bool { return b == '"' || b == '\'' }

// quoted reads quoted text, and returns what stands between the quotes.
func (p *pathParser) quoted() string {
	n := quotedLen(p.rest)
	if n == 0 {
		p.fail("%c is not closed", p.rest[0])
		return ""
	}
	return string(p.take(n)[1 : n-1])
}

// string is quoted with the escapes resolved.
func (p *pathParser) string() string {
	quoted := p.quoted()
	text, ok := appendUnescaped(nil, quoted)
	if !ok {
		p.fail("%.32q has a bad escape", quoted)
	}
	return string(text)
}
