package command

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/big"
)

// Errors that several families give, in Redis's words.
var (
	errWrongType        = errors.New("WRONGTYPE Operation against a key holding the wrong kind of value")
	errSyntax           = errors.New("ERR syntax error")
	errNotInteger       = errors.New("ERR value is not an integer or out of range")
	errNotFloat         = errors.New("ERR value is not a valid float")
	errNotPositive      = errors.New("ERR value is out of range, must be positive")
	errNumKeys          = errors.New("ERR numkeys should be greater than 0")
	errTooFewKeys       = errors.New("ERR Number of keys can't be greater than number of args")
	errCountNotPositive = errors.New("ERR COUNT must be > 0")
	errNoSuchKey        = errors.New("ERR no such key")
	errOverflow         = errors.New("ERR increment or decrement would overflow")
	errNoOpposite       = fmt.Errorf("ERR value is out of range, value must between %d and %d", -math.MaxInt64, math.MaxInt64)

	errTimeoutNegative = errors.New("ERR timeout is negative")
	errTimeoutRange    = errors.New("ERR timeout is out of range")
)

// parser reads a command's arguments in order. It keeps its first error and
// then reads nothing more, so a handler checks err once, at the end.
type parser struct {
	rest [][]byte
	err  error
}

// parse returns a parser of the arguments from a position on.
func (c *Call) parse(from int) parser { return parser{rest: c.Args[from:]} }

// fail records err, if it is the first.
func (p *parser) fail(err error) {
	if err != nil && p.err == nil {
		p.rest, p.err = nil, err
	}
}

// more reports whether arguments remain.
func (p *parser) more() bool { return len(p.rest) > 0 }

// done returns the first error, or a syntax error if arguments remain.
func (p *parser) done() error {
	if p.more() {
		return errSyntax
	}
	return p.err
}

// flag consumes the next argument if it is the given upper-case word.
func (p *parser) flag(word string) bool { return p.option(word, 0) }

// option consumes the next argument if it is the given upper-case word and at
// least n more follow it.
func (p *parser) option(word string, n int) bool {
	if len(p.rest) <= n || !is(p.rest[0], word) {
		return false
	}
	p.rest = p.rest[1:]
	return true
}

// either reads one of two upper-case words, and reports whether it is the second.
func (p *parser) either(first, second string) bool {
	word := p.next()
	if !is(word, first) && !is(word, second) {
		p.fail(errSyntax)
	}
	return is(word, second)
}

// setIfFlag sets a flag if its word is next, and reports whether it was.
func (p *parser) setIfFlag(word string, flag *bool) bool {
	found := p.flag(word)
	*flag = *flag || found
	return found
}

// next returns the next argument. It is a syntax error if there is none.
func (p *parser) next() []byte {
	if !p.more() {
		p.fail(errSyntax)
		return nil
	}
	arg := p.rest[0]
	p.rest = p.rest[1:]
	return arg
}

// list reads n arguments, and fails with short if there are fewer.
func (p *parser) list(n int64, short error) [][]byte {
	if n > int64(len(p.rest)) {
		p.fail(short)
	}
	if p.err != nil {
		return nil
	}
	args := p.rest[:n]
	p.rest = p.rest[n:]
	return args
}

// int reads an integer.
func (p *parser) int() int64 {
	n, err := parseInt(p.next())
	p.fail(err)
	return n
}

// atLeast reads an integer of least or more, and fails with err on anything else.
func (p *parser) atLeast(least int64, err error) int64 {
	n, bad := parseInt(p.next())
	if bad != nil || n < least {
		p.fail(err)
	}
	return n
}

// negatable reads an integer whose sign picks a direction or a mode. It refuses the lowest int64,
// which cannot be negated.
func (p *parser) negatable() int64 {
	n := p.int()
	if n == math.MinInt64 {
		p.fail(errNoOpposite)
	}
	return n
}

// float reads a number, which may be infinite.
func (p *parser) float() float64 { return p.floatOr(errNotFloat) }

// floatOr reads a number, and fails with err on anything else.
func (p *parser) floatOr(err error) float64 {
	f, bad := parseFloat(p.next())
	if bad != nil {
		p.fail(err)
	}
	return f
}

// timeout reads the seconds that a blocking command may wait, as milliseconds.
func (p *parser) timeout(now int64) int64 {
	arg := p.next()
	seconds, err := parseFloat(arg)
	if err != nil { // Redis reads a long double, which has a wider range
		var wide *big.Float
		wide, err = parseLongDouble(arg)
		if err == nil {
			seconds, _ = wide.Float64()
		}
	}
	ms := math.Ceil(seconds * 1000)
	switch {
	case err != nil:
		p.fail(errors.New("ERR timeout is not a float or out of range"))
	case ms < 0:
		p.fail(errTimeoutNegative)
	case ms >= float64(math.MaxInt64-now):
		p.fail(errTimeoutRange)
	}
	return int64(ms)
}

// timeoutMillis is timeout for an argument in whole milliseconds.
func (p *parser) timeoutMillis(now int64) int64 {
	ms, err := parseInt(p.next())
	switch {
	case err != nil:
		p.fail(errors.New("ERR timeout is not an integer or out of range"))
	case ms < 0:
		p.fail(errTimeoutNegative)
	case ms > math.MaxInt64-max(now, 0):
		p.fail(errTimeoutRange)
	}
	return ms
}

// wordsFrom copies the arguments from a position on.
func (c *Call) wordsFrom(pos int) []string {
	words := make([]string, len(c.Args)-pos)
	for i, arg := range c.Args[pos:] {
		words[i] = string(arg)
	}
	return words
}

// errSubcommandSyntax is Redis's answer to a subcommand with too many optional arguments.
func (c *Call) errSubcommandSyntax() error {
	return fmt.Errorf("ERR unknown subcommand or wrong number of arguments for '%s'. Try %s HELP.",
		c.Args[1], bytes.ToUpper(c.Args[0]))
}

// is reports whether arg is the given upper-case word, in any case.
func is(arg []byte, word string) bool {
	if len(arg) != len(word) {
		return false
	}
	for i, b := range arg {
		if toUpper(b) != word[i] {
			return false
		}
	}
	return true
}

func toUpper(b byte) byte {
	if 'a' <= b && b <= 'z' {
		return b - 'a' + 'A'
	}
	return b
}

// clip shortens an argument that an error quotes.
func clip(arg []byte) string { return string(arg[:min(len(arg), 128)]) }
