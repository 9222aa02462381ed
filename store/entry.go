package store

// The memory estimate is deterministic, so the same data spills at the same
// point on every machine. The costs are about what the Go heap spends.
const (
	keyCost     = 128
	elementCost = 48
)

// Entry is what the keyspace knows of a key. All but the value stays in memory.
type Entry struct {
	Value Value // nil while the key is cold
	Size  int64 // the value's bare bytes
	Disk  DiskID

	times  *times // nil for a key with nothing that expires; never changed in place
	usedAt int64
	turn   uint64 // orders uses, which usedAt cannot do under a manual clock
	len    uint32
	Kind   Kind
	era    bool // differs from the keyspace's until a snapshot has claimed the entry
}

// times holds a key's deadlines. Zero is never.
type times struct {
	key          int64
	firstElement int64
	lastElement  int64
}

// Exists reports whether e belongs to a key, as the zero Entry does not.
func (e *Entry) Exists() bool { return e.Kind != None }

// Cold reports whether the value is only on disk.
func (e *Entry) Cold() bool { return e.Value == nil && e.Exists() }

// Len returns the number of elements in the value.
func (e *Entry) Len() int { return int(e.len) }

// Memory estimates the heap that the key takes while its value is in memory.
func (e *Entry) Memory() int64 { return keyCost + e.Size + elementCost*int64(e.len) }

// ExpireAt returns when the key's TTL ends, or 0 if it has none.
func (e *Entry) ExpireAt() int64 { return e.deadlines().key }

// Expired reports whether the key reads as absent: its TTL has ended, or that
// of its every element has.
func (e *Entry) Expired(now int64) bool {
	return e.times != nil && (passed(e.times.key, now) || passed(e.times.lastElement, now))
}

// Stale reports whether some of the value's elements have expired.
func (e *Entry) Stale(now int64) bool { return e.times != nil && passed(e.times.firstElement, now) }

// due returns when the reaper next has work on the key, or 0. It leaves the
// elements of a cold value alone until the last one expires.
func (e *Entry) due() int64 {
	t := e.deadlines()
	if e.Value == nil {
		return earlier(t.key, t.lastElement)
	}
	return earlier(t.key, t.firstElement)
}

func (e *Entry) deadlines() times {
	if e.times == nil {
		return times{}
	}
	return *e.times
}

func (e *Entry) setDeadlines(t times) {
	switch t {
	case e.deadlines():
	case times{}:
		e.times = nil
	default:
		e.times = new(t)
	}
}

// hold makes v the entry's value, and forgets the copy on disk.
func (e *Entry) hold(v Value, expireAt int64) {
	e.Value, e.Kind, e.Size, e.len, e.Disk = v, v.Kind(), v.Size(), uint32(v.Len()), 0
	t := times{key: expireAt}
	if x, ok := v.(Expiring); ok {
		t.firstElement, t.lastElement = x.Deadlines()
	}
	e.setDeadlines(t)
}

func passed(deadline, now int64) bool { return deadline != 0 && deadline <= now }

func earlier(a, b int64) int64 {
	if a == 0 || b == 0 {
		return max(a, b)
	}
	return min(a, b)
}
