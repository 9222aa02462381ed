// Package compare draws random commands from grammar files and checks that two
// servers answer them alike: fakestash and stock Redis, or fakestash with its
// keys in memory and on disk. docs/contributing/testing.md describes the files.
package compare

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/match"
)

// grammar is the content of one file, or of several together.
type grammar struct {
	lines []*line
	skip  []*regexp.Regexp // commands that are not sent to Redis
	allow []*regexp.Regexp // exchanges in which the servers may differ
}

// line is one way to make a command, or a few that run together.
type line struct {
	place    string
	commands []expr
	rule     match.Rule
	weight   int
	local    bool // is not for Redis
	resp2    bool // is not for Redis in RESP3
	intact   bool // gets no dropped, swapped or junk arguments
	forget   bool // leaves the servers with different data
}

func (g *grammar) add(other grammar) {
	g.lines = append(g.lines, other.lines...)
	g.skip = append(g.skip, other.skip...)
	g.allow = append(g.allow, other.allow...)
}

// reader reads one file.
type reader struct {
	grammar
	pools map[string]expr
	local bool
}

var (
	continuation = regexp.MustCompile(`^[ \t]+[^\s#]`)
	definition   = regexp.MustCompile(`^(\$[a-zA-Z][\w-]*)\s*=(.*)`)
)

// read parses a file, which may use and redefine the given pools.
func read(path string, pools map[string]expr) (*reader, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &reader{pools: map[string]expr{}}
	maps.Copy(r.pools, pools)
	lines := strings.Split(string(text), "\n")
	for i := 0; i < len(lines); i++ {
		place := fmt.Sprintf("%s:%d", filepath.Base(path), i+1)
		text := strings.TrimSpace(lines[i])
		for i+1 < len(lines) && text != "" && text[0] != '#' && continuation.MatchString(lines[i+1]) {
			i++
			text += " " + strings.TrimSpace(lines[i])
		}
		if err := r.parseLine(place, text); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		}
	}
	return r, nil
}

func (r *reader) parseLine(place, text string) error {
	word, rest, _ := strings.Cut(text, " ")
	m := definition.FindStringSubmatch(text)
	switch {
	case text == "" || text[0] == '#':
	case text == "local":
		r.local = true
	case word == "skip":
		return appendRegexp(&r.skip, rest)
	case word == "allow":
		return appendRegexp(&r.allow, rest)
	case m != nil:
		exprs, err := parse(m[2], r.pools)
		if err != nil {
			return err
		}
		if len(exprs) > 1 {
			return errors.New("a pool cannot hold `;`")
		}
		r.pools[m[1]] = exprs[0]
	default:
		return r.parseCommand(place, text)
	}
	return nil
}

func appendRegexp(list *[]*regexp.Regexp, text string) error {
	re, err := regexp.Compile("(?i)" + strings.TrimSpace(text))
	*list = append(*list, re)
	return err
}

func (r *reader) parseCommand(place, text string) (err error) {
	l := &line{place: place, weight: 1, local: r.local}
	flags := map[string]*bool{"local": &l.local, "resp2": &l.resp2, "intact": &l.intact, "forget": &l.forget}
	marks, text, _ := match.CutMarks(text)
	for _, mark := range marks {
		if flag, ok := flags[mark]; ok {
			*flag = true
		} else if n, ok := strings.CutPrefix(mark, "weight="); ok {
			l.weight, _ = strconv.Atoi(n)
			if l.weight < 1 {
				return errors.New("weight needs a count, as in weight=3")
			}
		} else if err := l.rule.Set(mark); err != nil {
			return err
		}
	}
	l.commands, err = parse(text, r.pools)
	r.lines = append(r.lines, l)
	return err
}
