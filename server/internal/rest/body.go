package rest

import (
	"errors"
	"fmt"
	"io"
	"strconv"
	"unicode/utf8"
)

const readSize = 32 << 10

// scanner reads a request's body through a fixed window. It takes the JSON that
// encoding/json takes, and gives strings the same bytes. That package cannot
// serve here, since it holds a whole string however long it is.
type scanner struct {
	src    io.Reader
	window []byte
	unread []byte // the end of what window holds
	total  int64  // bytes read from src
	err    error  // the error that ended src, such as io.EOF
	what   string // names what is being parsed, for error texts
}

func (s *scanner) reset(src io.Reader) { *s = scanner{src: src, window: s.window} }

// need reports whether n bytes are unread, after reading more if it must.
func (s *scanner) need(n int) bool { return len(s.unread) >= n || s.fill(n) }

func (s *scanner) fill(n int) bool {
	if s.window == nil {
		s.window = make([]byte, readSize)
	}
	held := copy(s.window, s.unread)
	for held < n && s.err == nil {
		var got int
		got, s.err = s.src.Read(s.window[held:])
		held += got
		s.total += int64(got)
	}
	s.unread = s.window[:held]
	return held >= n
}

func (s *scanner) skip(n int) { s.unread = s.unread[n:] }

// pass moves n bytes into the argument being read.
func (s *scanner) pass(b *batch, n int) {
	b.write(s.unread[:n])
	s.skip(n)
}

// at reports whether text comes next.
func (s *scanner) at(text string) bool {
	return s.need(len(text)) && string(s.unread[:len(text)]) == text
}

// peek returns the next byte that is no white space, or 0 at the end.
func (s *scanner) peek() byte {
	for ; s.need(1); s.skip(1) {
		if c := s.unread[0]; c != ' ' && c != '\n' && c != '\r' && c != '\t' {
			return c
		}
	}
	return 0
}

func (s *scanner) drain() {
	for s.need(1) {
		s.unread = nil
	}
}

// broken returns the error of a body that was cut short.
func (s *scanner) broken() error {
	if s.err == nil || errors.Is(s.err, io.EOF) {
		return nil
	}
	return fmt.Errorf("ERR failed to read the body: %w", s.err)
}

// expected returns the error of finding something else next.
func (s *scanner) expected(want string) error {
	found := "the end"
	s.need(utf8.UTFMax)
	if len(s.unread) > 0 {
		r, _ := utf8.DecodeRune(s.unread)
		found = strconv.QuoteRune(r)
	} else if err := s.broken(); err != nil {
		return err
	}
	return fmt.Errorf("ERR failed to parse %s: expected %s at byte %d, found %s",
		s.what, want, s.total-int64(len(s.unread))+1, found)
}

// readRaw adds the whole body as one argument, unless it is empty.
func (s *scanner) readRaw(b *batch) (added bool, err error) {
	for s.need(1) {
		s.pass(b, len(s.unread))
	}
	if s.total > 0 {
		b.endArg()
	}
	return s.total > 0, s.broken()
}
