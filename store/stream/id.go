package stream

import (
	"math"
	"strconv"
)

// ID names an entry: a time in milliseconds, and a place among the entries of that time.
type ID struct{ Ms, Seq uint64 }

// MaxID is the last possible ID. The first is the zero ID, which no entry has.
var MaxID = ID{math.MaxUint64, math.MaxUint64}

// MaxIDText is the length of the longest text of an ID.
const MaxIDText = 41

// Less reports whether id comes before other.
func (id ID) Less(other ID) bool { return id.Ms < other.Ms || id.Ms == other.Ms && id.Seq < other.Seq }

// Next returns the ID after id, and false if there is none.
func (id ID) Next() (ID, bool) {
	if id.Seq == math.MaxUint64 {
		return ID{id.Ms + 1, 0}, id != MaxID
	}
	return ID{id.Ms, id.Seq + 1}, true
}

// Prev returns the ID before id, and false if there is none.
func (id ID) Prev() (ID, bool) {
	if id.Seq == 0 {
		return ID{id.Ms - 1, math.MaxUint64}, id != ID{}
	}
	return ID{id.Ms, id.Seq - 1}, true
}

// Append appends the text of id, such as "1700000000000-3".
func (id ID) Append(text []byte) []byte {
	return strconv.AppendUint(append(strconv.AppendUint(text, id.Ms, 10), '-'), id.Seq, 10)
}

// Span is the IDs from First to Last, both included. It is empty if Last comes first.
type Span struct{ First, Last ID }

// Everything is the span of all IDs.
var Everything = Span{Last: MaxID}

func (s Span) covers(other Span) bool { return !other.First.Less(s.First) && !s.Last.Less(other.Last) }

// After returns the span of the IDs greater than id.
func After(id ID) Span {
	if next, ok := id.Next(); ok {
		return Span{next, MaxID}
	}
	return Span{First: MaxID}
}

// after returns the part of s after id, which is in s.
func (s Span) after(id ID) Span {
	if id == s.Last {
		return Span{First: MaxID}
	}
	return Span{After(id).First, s.Last}
}
