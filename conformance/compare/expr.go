package compare

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// expr draws a run of arguments.
type expr func(*rand.Rand) []string

const (
	punctuation = "()[]{}|;~"
	maxRepeats  = 4
)

var (
	poolName = regexp.MustCompile(`^\$[a-zA-Z][\w-]*$`)
	span     = regexp.MustCompile(`^(-?\d{1,18})\.\.(-?\d{1,18})$`)
)

// parser keeps its first error, and then acts as if the text had ended.
type parser struct {
	rest  string
	pools map[string]expr
	err   error
}

// parse reads expressions separated by semicolons.
func parse(text string, pools map[string]expr) ([]expr, error) {
	p := &parser{rest: text, pools: pools}
	exprs := []expr{p.choice()}
	for p.take(";") {
		exprs = append(exprs, p.choice())
	}
	if p.rest != "" {
		p.fail(fmt.Errorf("unexpected %q; quote it if it is an argument", p.rest[:1]))
	}
	return exprs, p.err
}

func (p *parser) fail(err error) {
	p.rest = ""
	if p.err == nil {
		p.err = err
	}
}

func (p *parser) take(token string) (found bool) {
	p.rest, found = strings.CutPrefix(strings.TrimSpace(p.rest), token)
	return found
}

func (p *parser) atEnd() bool {
	p.rest = strings.TrimSpace(p.rest)
	return p.rest == "" || strings.ContainsAny(p.rest[:1], ")]}|;~")
}

func (p *parser) choice() expr {
	options := []expr{p.sequence()}
	for p.take("|") {
		options = append(options, p.sequence())
	}
	return func(r *rand.Rand) []string { return options[r.IntN(len(options))](r) }
}

func (p *parser) sequence() expr {
	parts := []expr{p.joined()}
	for !p.atEnd() {
		parts = append(parts, p.joined())
	}
	return func(r *rand.Rand) (args []string) {
		for _, part := range parts {
			args = append(args, part(r)...)
		}
		return args
	}
}

func (p *parser) joined() expr {
	left := p.term()
	if !p.take("~") {
		return left
	}
	right := p.joined()
	return func(r *rand.Rand) []string { return []string{strings.Join(append(left(r), right(r)...), "")} }
}

func (p *parser) term() expr {
	switch {
	case p.atEnd():
		p.fail(errors.New(`an argument is missing; write "" for an empty one, and quote punctuation`))
		return nil
	case p.take("("):
		return p.group(")", 1, 1)
	case p.take("["):
		return p.group("]", 0, 1)
	case p.take("{"):
		return p.group("}", 1, maxRepeats)
	}
	return p.word()
}

func (p *parser) group(closer string, least, most int) expr {
	inner := p.choice()
	if !p.take(closer) {
		p.fail(fmt.Errorf("missing %q; quote punctuation that is part of an argument", closer))
	}
	return func(r *rand.Rand) (args []string) {
		for range least + r.IntN(most-least+1) {
			args = append(args, inner(r)...)
		}
		return args
	}
}

func (p *parser) word() expr {
	bare := p.rest[0] != '"' && p.rest[0] != '\''
	word, rest, err := wire.CutWord(p.rest, punctuation)
	p.rest = rest
	m := span.FindStringSubmatch(word)
	switch {
	case err != nil:
		p.fail(err)
	case bare && poolName.MatchString(word):
		if p.pools[word] == nil {
			p.fail(fmt.Errorf("pool %s is not defined above", word))
		}
		return p.pools[word]
	case bare && m != nil:
		low, _ := strconv.ParseInt(m[1], 10, 64)
		high, _ := strconv.ParseInt(m[2], 10, 64)
		if high < low {
			p.fail(fmt.Errorf("range %s is empty", word))
		}
		return func(r *rand.Rand) []string { return []string{strconv.FormatInt(low+r.Int64N(high-low+1), 10)} }
	}
	return func(*rand.Rand) []string { return []string{word} }
}
