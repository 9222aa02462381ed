package store

import (
	"bytes"
	"runtime"
	"slices"
	"sync"
	"time"
)

// Locks is the lock table: one reader-writer lock for each hash tag, under one
// global lock. The zero Locks is ready.
//
// Invariants:
//
//   - A tag's lock exists only while someone holds or awaits it, and two tags
//     never share one. A fixed array of striped locks would be simpler, but then a
//     stalled key would stall the strangers on its stripe.
//   - An owner takes the global lock first, shared unless it wants the whole
//     database. If its tags are not all free at once, it takes them in byte order.
//     So there is no cycle of waiters.
//   - Each lock's queue is first come, first served, and no one gets past a queue.
//     So neither readers nor writers starve. It also means that one owner waiting
//     for the global lock holds up everyone behind it: whoever may be slow
//     (disk, modelled delays, sockets) lets go of its locks first.
//   - Waiters park on channels. A goroutine waiting for a sync.RWMutex would stop
//     the fake clock of testing/synctest.
type Locks struct {
	// Queued is told when an owner has joined a queue. It is set before first use.
	Queued func()

	mu     sync.Mutex // guards everything below, and every active Owner
	global lock
	tags   tagTable
	active []*Owner // holding or waiting
}

type lock struct {
	tag     []byte
	holders int // -1 when held alone
	queue   []*Owner

	hash uint64 // of tag
	next *lock  // in its bucket, or among the spare locks
}

type claim struct {
	tag       []byte
	exclusive bool
	lock      *lock // set from when the owner asks for it
}

// Owner is one command's set of locks. It is reused from command to command.
type Owner struct {
	// Client and Command label the owner in [Locks.Snapshot]. They do not change
	// between Acquire and Release.
	Client  int64
	Command string
	// BeforeWait, if set, is called when the owner has joined the queue of a tag,
	// or with a nil tag that of the global lock.
	BeforeWait func(tag []byte)

	claims  []claim // the global lock, then the tags
	held    int     // how many of claims
	slot    int     // in Locks.active
	granted chan struct{}
}

// keptClaims is how many an idle owner has room for.
const keptClaims = 4 << 10

// An owner yields so often, or so long, before it joins a queue. Most locks are
// held for nanoseconds. A queue hands over with a goroutine switch, and on a busy
// key it would never empty if everyone joined it at once.
const (
	patientYields = 200
	patientTime   = time.Millisecond
)

// Tag returns the part of a key that is locked: the text between the first {
// and the next }, or the whole key if there is no such text.
func Tag(key []byte) []byte {
	if open := bytes.IndexByte(key, '{'); open >= 0 {
		if n := bytes.IndexByte(key[open+1:], '}'); n > 0 {
			return key[open+1 : open+1+n]
		}
	}
	return key
}

// Want starts a new set of locks: the whole database, or the keys added by WantKey.
func (o *Owner) Want(global bool) {
	o.claims = append(o.claims[:0], claim{exclusive: global})
}

// WantKey adds a key, whose bytes must stay unchanged until Release.
func (o *Owner) WantKey(key []byte, exclusive bool) {
	if !o.Global() {
		o.claims = append(o.claims, claim{tag: Tag(key), exclusive: exclusive})
	}
}

// Global reports whether the owner wants or holds the whole database.
func (o *Owner) Global() bool { return o.claims[0].exclusive }

// Holding reports whether the owner is between Acquire and Release.
func (o *Owner) Holding() bool { return o.held > 0 }

func byTag(a, b claim) int { return bytes.Compare(a.tag, b.tag) }

// order sorts the claims, and merges those on one tag.
func (o *Owner) order() {
	slices.SortFunc(o.claims[1:], byTag)
	merged := o.claims[:2]
	for _, c := range o.claims[2:] {
		if last := &merged[len(merged)-1]; byTag(*last, c) == 0 {
			last.exclusive = last.exclusive || c.exclusive
		} else {
			merged = append(merged, c)
		}
	}
	clear(o.claims[len(merged):])
	o.claims = merged
}

// Acquire takes all the locks that o wants, waiting as long as it must.
func (t *Locks) Acquire(o *Owner) {
	if !t.enter(o) {
		t.contend(o)
	}
	t.mu.Unlock()
}

// contend takes the rest of o's locks. t.mu is held before and after.
func (t *Locks) contend(o *Owner) {
	began := time.Now()
	for yields := 0; !t.advance(o); yields++ {
		if yields < patientYields && time.Since(began) < patientTime {
			t.mu.Unlock()
			runtime.Gosched()
		} else {
			t.wait(o)
		}
		t.mu.Lock()
	}
}

// TryAcquire takes all the locks that o wants if it can without waiting, or else none.
func (t *Locks) TryAcquire(o *Owner) bool {
	has := t.enter(o)
	if !has {
		t.leave(o)
	}
	t.mu.Unlock()
	return has
}

// Release lets go of all of o's locks.
func (t *Locks) Release(o *Owner) {
	t.mu.Lock()
	t.leave(o)
	t.mu.Unlock()
}

// enter lists o as active, takes what it can, and reports whether that is all.
// It returns with t.mu held.
func (t *Locks) enter(o *Owner) bool {
	t.mu.Lock()
	o.slot = len(t.active)
	t.active = append(t.active, o)
	if has := t.advance(o); has || len(o.claims) <= 2 {
		return has
	}
	t.drop(o)
	t.mu.Unlock() // sorting many tags takes a while
	o.order()
	t.mu.Lock()
	return t.advance(o)
}

// advance takes o's next locks while they are free, and reports whether it has them all.
func (t *Locks) advance(o *Owner) bool {
	for o.held < len(o.claims) {
		c := &o.claims[o.held]
		if c.lock = &t.global; o.held > 0 {
			c.lock = t.tags.get(c.tag)
		}
		if len(c.lock.queue) > 0 || !c.lock.grant(o) {
			return false
		}
	}
	return true
}

// wait queues o for the lock that advance could not take. It unlocks t.mu.
func (t *Locks) wait(o *Owner) {
	if o.granted == nil {
		o.granted = make(chan struct{}, 1)
	}
	c := o.claims[o.held]
	if c.tag == nil && o.held > 0 {
		c.tag = []byte{}
	}
	c.lock.queue = append(c.lock.queue, o)
	t.mu.Unlock()
	if t.Queued != nil {
		t.Queued()
	}
	if o.BeforeWait != nil {
		o.BeforeWait(c.tag)
	}
	<-o.granted
}

// drop lets go of the locks that o holds.
func (t *Locks) drop(o *Owner) {
	for _, c := range o.claims[:o.held] {
		if c.lock.release(); c.lock.holders == 0 && c.lock != &t.global {
			t.tags.remove(c.lock)
		}
	}
	o.held = 0
}

func (t *Locks) leave(o *Owner) {
	t.drop(o)
	clear(o.claims) // they point into the request
	if cap(o.claims) > keptClaims {
		o.claims = make([]claim, 1)
	}
	last := len(t.active) - 1
	t.active[o.slot], t.active[last].slot = t.active[last], o.slot
	t.active[last] = nil
	t.active = t.active[:last]
}

// grant gives o its next lock, which is l, if the holders allow it.
func (l *lock) grant(o *Owner) bool {
	switch exclusive := o.claims[o.held].exclusive; {
	case exclusive && l.holders == 0:
		l.holders = -1
	case !exclusive && l.holders >= 0:
		l.holders++
	default:
		return false
	}
	o.held++
	return true
}

func (l *lock) release() {
	l.holders = max(l.holders-1, 0)
	for len(l.queue) > 0 && l.grant(l.queue[0]) {
		l.queue[0].granted <- struct{}{}
		l.queue[0], l.queue = nil, l.queue[1:]
	}
}
