// Package glob matches Redis's glob patterns, byte by byte. Compiling takes time
// in proportion to the pattern, and matching in proportion to the name.
package glob

import (
	"fmt"
	"math"
	"strings"
)

const (
	// maxWildcards bounds the memory of a pattern. A run of stars counts as one.
	maxWildcards = 1024
	// maxMiddleSegment bounds a segment that has wildcards and stands between two stars,
	// since a search for it pays for its length at each byte of the name.
	maxMiddleSegment = 256
)

var (
	errWildcards     = fmt.Errorf("ERR the pattern has more wildcards than fakestash handles, which is %d", maxWildcards)
	errMiddleSegment = fmt.Errorf("ERR the pattern has a longer stretch with ? or [] between two stars "+
		"than fakestash handles, which is %d bytes", maxMiddleSegment)
)

// Pattern is a compiled pattern, in which * is any run of bytes, ? is one byte,
// [a-z] and [^abc] are classes, and \ quotes the next byte. It is safe for
// concurrent use. The nil Pattern matches everything.
type Pattern struct {
	segments []segment // what the stars cut it into
	least    int       // the length of the shortest match
}

// Compile compiles a pattern, unless it is past a limit. The result may refer to text.
func Compile(text string) (*Pattern, error) {
	p := parse(text, maxWildcards)
	if p == nil {
		return nil, errWildcards
	}
	for i := 1; i < len(p.segments)-1; i++ {
		if g := &p.segments[i]; g.wild != nil && len(g.text) > maxMiddleSegment {
			return nil, errMiddleSegment
		}
	}
	return p, nil
}

// Stored compiles a pattern without checking the limits. It is for patterns that were accepted and
// saved earlier, which must keep working if the limits change.
func Stored(text string) *Pattern { return parse(text, math.MaxInt) }

// parse returns nil if text has more than the given number of wildcards.
func parse(text string, wildcards int) *Pattern {
	p := new(Pattern)
	for {
		g, rest := readSegment(text, wildcards)
		p.segments = append(p.segments, g)
		p.least += len(g.text)
		wildcards -= len(g.wild)
		switch {
		case wildcards < 0:
			return nil
		case rest == "":
			return p
		}
		text = strings.TrimLeft(rest, "*")
		wildcards--
	}
}

// Match reports whether s matches the pattern. The first segment must start s and
// the last must end it. Each of the others takes the first place where it fits,
// so nothing is ever retried.
func (p *Pattern) Match(s string) bool {
	if p == nil {
		return true
	}
	first, last := &p.segments[0], &p.segments[len(p.segments)-1]
	if len(s) < p.least || !first.starts(s) {
		return false
	}
	if first == last {
		return len(s) == p.least
	}
	end := len(s) - len(last.text)
	if !last.starts(s[end:]) {
		return false
	}
	s = s[len(first.text):end]
	for i := 1; i < len(p.segments)-1; i++ {
		g := &p.segments[i]
		at := g.index(s)
		if at < 0 {
			return false
		}
		s = s[at+len(g.text):]
	}
	return true
}
