package miniredis

import (
	"reflect"
	"slices"
)

// T is the part of [testing.TB] that a check needs.
type T interface {
	Helper()
	Errorf(string, ...any)
}

// CheckGet fails the test unless key holds the expected string.
func (m *Miniredis) CheckGet(t T, key, expected string) {
	t.Helper()
	got, err := m.Get(key)
	check(t, key, got, expected, err)
}

// CheckList fails the test unless key holds a list of the expected items, in order.
func (m *Miniredis) CheckList(t T, key string, expected ...string) {
	t.Helper()
	got, err := m.List(key)
	check(t, key, got, expected, err)
}

// CheckSet fails the test unless key holds a set of the expected members, in any order.
func (m *Miniredis) CheckSet(t T, key string, expected ...string) {
	t.Helper()
	got, err := m.Members(key)
	check(t, key, got, slices.Sorted(slices.Values(expected)), err)
}

func check(t T, key string, got, expected any, err error) {
	t.Helper()
	if err != nil {
		t.Errorf("key %q: %v", key, err)
	} else if !reflect.DeepEqual(got, expected) {
		t.Errorf("key %q: got %q, want %q", key, got, expected)
	}
}
