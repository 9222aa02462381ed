package server

// The helpers here have miniredis's names and signatures. Each is a call of Do.

import (
	"errors"
	"fmt"
	"slices"
	"time"
)

var (
	// ErrKeyNotFound is [ErrNoKey], under miniredis's name.
	ErrKeyNotFound = ErrNoKey
	// ErrWrongType is the error of [Server.Do], [Server.Get] and [Server.Set] for a key of another type.
	ErrWrongType = errors.New("WRONGTYPE Operation against a key holding the wrong kind of value")
)

// Get returns a string, or [ErrKeyNotFound] or [ErrWrongType].
func (s *Server) Get(key string) (string, error) {
	reply, err := s.Do("GET", key)
	if err == nil && reply == nil {
		err = ErrKeyNotFound
	}
	value, _ := reply.(string)
	return value, err
}

// Set stores a string with no TTL. A key of another type stays, and gives [ErrWrongType].
func (s *Server) Set(key, value string) error {
	_, err := s.Do("SET", key, value, "GET")
	return err
}

// HSet stores fields and values, which alternate.
func (s *Server) HSet(key string, fieldsAndValues ...string) {
	s.test().Helper()
	args := []any{"HSET", key}
	for _, word := range fieldsAndValues {
		args = append(args, word)
	}
	checked[int64](s, args...)
}

// HGet returns a field's value, or "" if there is no such hash or field.
func (s *Server) HGet(key, field string) string {
	s.test().Helper()
	reply, err := s.Do("HGET", key, field)
	if !errors.Is(err, ErrWrongType) {
		s.check(err)
	}
	value, _ := reply.(string)
	return value
}

// Exists reports whether a key exists.
func (s *Server) Exists(key string) bool {
	s.test().Helper()
	return checked[int64](s, "EXISTS", key) == 1
}

// Del removes a key, and reports whether there was one.
func (s *Server) Del(key string) bool {
	s.test().Helper()
	return checked[int64](s, "DEL", key) == 1
}

// Keys returns every key, sorted.
func (s *Server) Keys() []string {
	s.test().Helper()
	return sorted(checked[[]any](s, "KEYS", "*"))
}

// TTL returns the time that a key has left, or 0 if it has no TTL or does not
// exist. It counts down unless the server has [WithManualClock].
func (s *Server) TTL(key string) time.Duration {
	s.test().Helper()
	const longest = int64(1<<63-1) / int64(time.Millisecond)
	return time.Duration(min(max(checked[int64](s, "PTTL", key), 0), longest)) * time.Millisecond
}

// SetTTL makes a key expire after ttl, rounded up to a millisecond. The key must exist.
func (s *Server) SetTTL(key string, ttl time.Duration) {
	s.test().Helper()
	ms := ttl.Milliseconds()
	if ttl%time.Millisecond > 0 {
		ms++
	}
	reply, err := s.Do("PEXPIRE", key, ms)
	if reply == int64(0) {
		err = fmt.Errorf("SetTTL(%q): %w", key, ErrKeyNotFound)
	}
	s.check(err)
}

// FlushAll removes every key. [Server.Reset] removes all else too.
func (s *Server) FlushAll() {
	s.test().Helper()
	checked[string](s, "FLUSHALL")
}

// CheckGet fails the test unless key holds the expected string.
func (s *Server) CheckGet(t T, key, expected string) {
	t.Helper()
	got, err := s.Get(key)
	if err != nil {
		t.Errorf("GET %q: %v", key, err)
	} else if got != expected {
		t.Errorf("GET %q: got %q, want %q", key, got, expected)
	}
}

// checked is Do for a method that returns no error. It reports any error as misuse, and then returns the zero Reply.
func checked[Reply any](s *Server, args ...any) Reply {
	s.test().Helper()
	reply, err := s.Do(args...)
	if err != nil {
		s.check(fmt.Errorf("%.64q: %w", args[:min(len(args), 2)], err))
	}
	typed, _ := reply.(Reply)
	return typed
}

// sorted returns the strings of a reply in order.
func sorted(reply []any) []string {
	words := make([]string, len(reply))
	for i, word := range reply {
		words[i], _ = word.(string)
	}
	slices.Sort(words)
	return words
}
