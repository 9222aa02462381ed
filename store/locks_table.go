package store

import (
	"bytes"

	"github.com/zeebo/xxh3"
)

const (
	leastBuckets = 16
	spareLocks   = 4 << 10 // so that a command with this many keys allocates none
	spareTag     = 256     // the longest tag whose memory a spare lock keeps
)

// tagTable holds the locks in use. Every command adds and removes one, which a
// chain through the locks themselves does in a fraction of a map's time.
type tagTable struct {
	buckets []*lock
	used    int
	spare   *lock
	spares  int
}

func (t *tagTable) bucket(hash uint64) **lock { return &t.buckets[hash&uint64(len(t.buckets)-1)] }

// get returns a tag's lock, and adds one if there is none.
func (t *tagTable) get(tag []byte) *lock {
	if t.used >= len(t.buckets) {
		t.grow()
	}
	hash := xxh3.Hash(tag)
	head := t.bucket(hash)
	for l := *head; l != nil; l = l.next {
		if l.hash == hash && bytes.Equal(l.tag, tag) {
			return l
		}
	}
	l := t.spare
	if l == nil {
		l = new(lock)
	} else {
		t.spare, t.spares = l.next, t.spares-1
	}
	l.tag, l.hash, l.next = append(l.tag[:0], tag...), hash, *head
	*head = l
	t.used++
	return l
}

func (t *tagTable) remove(l *lock) {
	link := t.bucket(l.hash)
	for *link != l {
		link = &(*link).next
	}
	*link = l.next
	if t.spares < spareLocks && cap(l.tag) <= spareTag {
		l.next, t.spare, t.spares = t.spare, l, t.spares+1
	}
	if t.used--; t.used == 0 && len(t.buckets) > spareLocks {
		t.buckets = nil
	}
}

func (t *tagTable) grow() {
	old := t.buckets
	t.buckets = make([]*lock, max(leastBuckets, 2*len(old)))
	for _, l := range old {
		for l != nil {
			head := t.bucket(l.hash)
			l.next, *head, l = *head, l, l.next
		}
	}
}
