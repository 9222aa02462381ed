package stream

import (
	"iter"
	"slices"
	"sort"
)

// Delivery is an entry that a consumer was given and has not acknowledged.
type Delivery struct {
	owner     *Consumer
	at, count int64
}

// Owner returns the consumer that has the entry.
func (d *Delivery) Owner() *Consumer { return d.owner }

// At returns when the entry was last delivered.
func (d *Delivery) At() int64 { return d.at }

// Count returns how often the entry was delivered.
func (d *Delivery) Count() int64 { return d.count }

// Idle returns the milliseconds since the delivery.
func (d *Delivery) Idle(now int64) int64 { return max(now-d.at, 0) }

// PendingList is the deliveries of a group or of one consumer, in order of ID.
// Their entries may have been deleted since.
//
// They lie in sorted sheets, none of them empty, so that a change moves few others.
type PendingList struct {
	sheets [][]pending
	count  int
}

const sheetSize = 128

type pending struct {
	id       ID
	delivery *Delivery
}

// Len returns the number of deliveries.
func (l *PendingList) Len() int { return l.count }

// Bounds returns the first and last IDs, which are zero if there are none.
func (l *PendingList) Bounds() Span {
	if l.count == 0 {
		return Span{}
	}
	return Span{l.sheets[0][0].id, l.lastOf(len(l.sheets) - 1)}
}

func (l *PendingList) lastOf(sheet int) ID { return l.sheets[sheet][len(l.sheets[sheet])-1].id }

// find returns where the first delivery not before id is, and that delivery. If
// there is none, the place is past the last sheet.
func (l *PendingList) find(id ID) (sheet, pos int, first pending) {
	if l.count == 0 || l.lastOf(len(l.sheets)-1).Less(id) { // the usual case, since a new delivery comes last
		return len(l.sheets), 0, pending{}
	}
	sheet = sort.Search(len(l.sheets), func(i int) bool { return !l.lastOf(i).Less(id) })
	all := l.sheets[sheet]
	pos = sort.Search(len(all), func(i int) bool { return !all[i].id.Less(id) })
	return sheet, pos, all[pos]
}

// Get returns the delivery of an entry, or nil.
func (l *PendingList) Get(id ID) *Delivery {
	_, d := l.First(Span{id, id})
	return d
}

// First returns the first delivery in span, or the zero ID and nil. Unlike Range,
// it suits a loop that changes the list.
func (l *PendingList) First(span Span) (ID, *Delivery) {
	_, _, p := l.find(span.First)
	if span.Last.Less(p.id) {
		return ID{}, nil
	}
	return p.id, p.delivery
}

// Range yields the deliveries in span. The loop must not add or remove any.
func (l *PendingList) Range(span Span) iter.Seq2[ID, *Delivery] {
	return func(yield func(ID, *Delivery) bool) {
		for sheet, pos, _ := l.find(span.First); sheet < len(l.sheets); sheet, pos = sheet+1, 0 {
			for _, p := range l.sheets[sheet][pos:] {
				if span.Last.Less(p.id) || !yield(p.id, p.delivery) {
					return
				}
			}
		}
	}
}

// add adds the delivery of an entry that has none to a list of s.
func (l *PendingList) add(s *Stream, id ID, d *Delivery) {
	sheet, pos, _ := l.find(id)
	if sheet == len(l.sheets) {
		if sheet == 0 || len(l.sheets[sheet-1]) == sheetSize {
			l.sheets = append(l.sheets, nil)
		}
		sheet = len(l.sheets) - 1
		pos = len(l.sheets[sheet])
	}
	all := slices.Insert(l.sheets[sheet], pos, pending{id, d})
	l.sheets[sheet] = all
	if len(all) > sheetSize {
		l.sheets = slices.Replace(l.sheets, sheet, sheet+1, slices.Clone(all[:sheetSize/2]), slices.Clone(all[sheetSize/2:]))
	}
	l.tally(s, 1)
}

// delete removes a delivery from a list of s and returns it, or nil if there is none.
func (l *PendingList) delete(s *Stream, id ID) *Delivery {
	sheet, pos, p := l.find(id)
	if p.delivery == nil || p.id != id {
		return nil
	}
	rest := slices.Delete(l.sheets[sheet], pos, pos+1)
	switch {
	case len(rest) == 0:
		l.sheets = slices.Delete(l.sheets, sheet, sheet+1)
	case len(rest) < cap(rest)/4:
		l.sheets[sheet] = slices.Clone(rest)
	default:
		l.sheets[sheet] = rest
	}
	l.tally(s, -1)
	return p.delivery
}

func (l *PendingList) tally(s *Stream, n int) {
	l.count += n
	s.groupsOverhead += slotMemory * int64(n)
}

// memory returns the heap that the list takes, without its deliveries.
func (l *PendingList) memory() int64 { return slotMemory * int64(l.count) }
