package session

import (
	"slices"
	"sync"
	"sync/atomic"
)

// sharedList is a list that every command reads and that seldom changes, so a
// change makes a new copy. The zero sharedList is empty.
type sharedList[T comparable] struct {
	current atomic.Pointer[[]T] // nil while it is empty
	mu      sync.Mutex          // orders the changes
}

func (l *sharedList[T]) items() []T {
	if items := l.current.Load(); items != nil {
		return *items
	}
	return nil
}

func (l *sharedList[T]) add(item T) {
	l.change(func(items []T) []T { return append(items, item) })
}

func (l *sharedList[T]) remove(item T) {
	l.change(func(items []T) []T { return slices.DeleteFunc(items, func(other T) bool { return other == item }) })
}

func (l *sharedList[T]) change(edit func([]T) []T) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if items := edit(slices.Clone(l.items())); len(items) > 0 {
		l.current.Store(&items)
	} else {
		l.current.Store(nil)
	}
}
