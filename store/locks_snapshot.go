package store

import (
	"cmp"
	"slices"
)

// Party is a command that holds or waits for something.
type Party struct {
	Client    int64
	Command   string
	Exclusive bool
}

// LockState is one lock at one moment.
type LockState struct {
	Global  bool
	Tag     string
	Holders []Party // by client
	Waiters []Party // in the order in which they will be served
}

// Snapshot returns the locks in use: the global lock first, if it is held alone
// or waited for, and then the tags in order.
func (t *Locks) Snapshot() []LockState {
	t.mu.Lock()
	defer t.mu.Unlock()
	holders := map[*lock][]Party{}
	for _, o := range t.active {
		for i := range o.held {
			l := o.claims[i].lock
			holders[l] = append(holders[l], o.party(i))
		}
	}
	state := func(l *lock) LockState {
		s := LockState{Global: l == &t.global, Tag: string(l.tag), Holders: holders[l]}
		slices.SortFunc(s.Holders, func(a, b Party) int { return cmp.Compare(a.Client, b.Client) })
		s.Holders = slices.Compact(s.Holders) // one that named a tag twice
		for _, o := range l.queue {
			s.Waiters = append(s.Waiters, o.party(o.held))
		}
		return s
	}
	var states []LockState
	for l := range holders { // a lock that is waited for is held too
		if l != &t.global {
			states = append(states, state(l))
		}
	}
	slices.SortFunc(states, func(a, b LockState) int { return cmp.Compare(a.Tag, b.Tag) })
	if t.global.holders < 0 || len(t.global.queue) > 0 {
		states = slices.Insert(states, 0, state(&t.global))
	}
	return states
}

func (o *Owner) party(claim int) Party { return Party{o.Client, o.Command, o.claims[claim].exclusive} }
