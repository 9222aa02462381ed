package rest

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/jsontext"
	"github.com/fakestash/fakestash/store/dense"
)

var (
	errNoBody  = errors.New("EOF")
	errNoArray = errors.New("expected JSON array")
	errUTF16   = errors.New("expected JSON array in UTF-8, but the body is UTF-16")
)

// readCommand reads a body that is one command.
func (s *scanner) readCommand(b *batch) error {
	s.what = "command"
	return s.document(func() error { return s.command(b) })
}

// readCommands reads a body that is an array of one or more commands.
func (s *scanner) readCommands(b *batch) error {
	s.what = "pipeline request"
	err := s.document(func() error { return s.array(func() error { return s.command(b) }) })
	if err == nil && len(b.commands) == 0 {
		return errEmptyCommand
	}
	return err
}

func (s *scanner) document(array func() error) error {
	if s.at("\uFEFF") {
		s.skip(len("\uFEFF"))
	}
	c := s.peek()
	switch {
	case s.broken() != nil:
		return s.broken()
	case len(s.unread) == 0:
		return errNoBody
	case s.at("\xff\xfe") || s.at("\xfe\xff") || s.at("[\x00") || s.at("\x00["):
		return errUTF16
	case c != '[':
		return errNoArray
	}
	if err := array(); err != nil {
		return err
	}
	s.peek() // skips white space
	if len(s.unread) > 0 {
		return s.expected("the end")
	}
	return s.broken()
}

func (s *scanner) array(element func() error) error {
	if s.peek() != '[' {
		return s.expected("a command's '['")
	}
	s.skip(1)
	if s.peek() != ']' {
		for {
			if err := element(); err != nil {
				return err
			}
			if s.peek() != ',' {
				break
			}
			s.skip(1)
		}
	}
	if s.peek() != ']' {
		return s.expected("',' or ']'")
	}
	s.skip(1)
	return nil
}

func (s *scanner) command(b *batch) error {
	if err := s.array(func() error { return s.argument(b) }); err != nil {
		return err
	}
	return b.endCommand()
}

func (s *scanner) argument(b *batch) (err error) {
	switch c := s.peek(); {
	case c == '"':
		err = s.text(b)
	case c == '-' || '0' <= c && c <= '9':
		err = s.number(b)
	case c == '[' || c == '{':
		err = fmt.Errorf(`ERR unsupported arg type: "%c": json.Delim`, c)
	case s.at("true"):
		s.pass(b, len("true"))
	case s.at("false"):
		s.pass(b, len("false"))
	case s.at("null"):
		s.skip(len("null"))
		b.refusal = errNullArg
	default:
		err = s.expected("a string in double quotes, a number or a boolean")
	}
	b.endArg()
	return err
}

// number keeps the literal text, so that no digit is lost.
func (s *scanner) number(b *batch) error {
	accept := func(oneOf string) bool {
		ok := s.need(1) && strings.IndexByte(oneOf, s.unread[0]) >= 0
		if ok {
			s.pass(b, 1)
		}
		return ok
	}
	accept("-")
	ok := accept("0") || s.digits(b)
	if ok && accept(".") {
		ok = s.digits(b)
	}
	if ok && accept("eE") {
		accept("+-")
		ok = s.digits(b)
	}
	if !ok {
		return s.expected("a digit")
	}
	return nil
}

func (s *scanner) digits(b *batch) (found bool) {
	for s.need(1) {
		n := len(s.unread) - len(bytes.TrimLeft(s.unread, "0123456789"))
		if n == 0 {
			break
		}
		s.pass(b, n)
		found = true
	}
	return found
}

func (s *scanner) text(b *batch) error {
	s.skip(1) // the opening quote
	for s.need(1) {
		plain, _, _ := jsontext.Unicode.Cut(dense.View(s.unread))
		s.pass(b, len(plain))
		if len(s.unread) == 0 {
			continue
		}
		var r rune
		switch c := s.unread[0]; {
		case c == '"':
			s.skip(1)
			return nil
		case c < ' ':
			return s.expected(`an escape such as \n`)
		case c == '\\':
			r = s.escape()
			if r < 0 {
				return s.expected(`a valid escape (write a backslash as \\)`)
			}
		default: // invalid UTF-8, or a character that the window cuts in two
			s.need(utf8.UTFMax)
			var size int
			r, size = utf8.DecodeRune(s.unread)
			s.skip(size)
		}
		var encoded [utf8.UTFMax]byte
		b.write(utf8.AppendRune(encoded[:0], r))
	}
	return s.expected(`a closing '"'`)
}

const unitSize = len(`\u0000`)

// escape reads what starts with a backslash. It returns -1 if that is no escape.
func (s *scanner) escape() rune {
	if s.need(2) {
		if i := strings.IndexByte(jsontext.Letters, s.unread[1]); i >= 0 {
			s.skip(2)
			return rune(jsontext.Escaped[i])
		}
	}
	r := s.unit()
	if r < 0 {
		return r
	}
	s.skip(unitSize)
	if utf16.IsSurrogate(r) {
		r = utf16.DecodeRune(r, s.unit())
		if r != utf8.RuneError {
			s.skip(unitSize)
		}
	}
	return r
}

// unit returns the value of the \u escape that comes next, or -1.
func (s *scanner) unit() rune {
	if s.at(`\u`) && s.need(unitSize) {
		if n, err := strconv.ParseUint(string(s.unread[2:unitSize]), 16, 16); err == nil {
			return rune(n)
		}
	}
	return -1
}
