package jsondoc

// unindexed is the size of object up to which comparing names beats hashing one.
const unindexed = 8

// members is a linked list, so that a removal is O(1) and keeps the order.
type members struct {
	first, last *member
	count       int
	index       map[string]*member // nil while the object is small
}

type member struct {
	name       string
	node       Node
	prev, next *member
}

func (l *members) find(name string) *member {
	if l.index != nil {
		return l.index[name]
	}
	m := l.first
	for m != nil && m.name != name {
		m = m.next
	}
	return m
}

// link puts m between m.prev and m.next, which are neighbours.
func (l *members) link(m *member) {
	l.join(m.prev, m)
	l.join(m, m.next)
	l.count++
	switch {
	case l.index != nil:
		l.index[m.name] = m
	case l.count > unindexed:
		l.index = map[string]*member{}
		for m := l.first; m != nil; m = m.next {
			l.index[m.name] = m
		}
	}
}

// unlink takes m out, and leaves its own links as they were.
func (l *members) unlink(m *member) {
	l.join(m.prev, m.next)
	delete(l.index, m.name)
	if l.count--; l.count <= unindexed/2 {
		l.index = nil
	}
}

func (l *members) join(a, b *member) {
	if a == nil {
		l.first = b
	} else {
		a.next = b
	}
	if b == nil {
		l.last = a
	} else {
		b.prev = a
	}
}
