package list

import "github.com/fakestash/fakestash/store/codec"

// The steps, with their operands. They are stored, so they never change.
const (
	stepPush   = 1 // end, element: it is added at that end
	stepPop    = 2 // end: the element at that end is gone
	stepSet    = 3 // index, element: it replaces the one at that index
	stepInsert = 4 // index, element: it is added, and has that index
	stepTrim   = 5 // from, to: only the indexes in [from, to) remain
	stepRemove = 6 // end, element, count: so many occurrences, the nearest to that end, are gone
)

// recordAt starts a step whose first operands are an end or an index, and an element.
func (l *List) recordAt(step uint64, place int, element string) *codec.Writer {
	w := l.Step(step)
	w.Uint(uint64(place))
	w.String(element)
	return w
}

// Replay reads one step and applies it. It fails r if the step is malformed or
// does not fit the list.
func (l *List) Replay(r *codec.Reader) {
	step, place := r.Uint(), r.Uint()
	n := uint64(l.n)
	isEnd := place <= uint64(Right)
	switch step {
	case stepPush:
		element := r.String()
		if !r.Failed() && isEnd {
			l.Push(End(place), element)
			return
		}
	case stepPop:
		if !r.Failed() && isEnd && n > 0 {
			l.Pop(End(place))
			return
		}
	case stepSet:
		element := r.String()
		if !r.Failed() && place < n {
			l.Set(int(place), element)
			return
		}
	case stepInsert:
		element := r.String()
		if !r.Failed() && place <= n {
			l.Insert(int(place), element)
			return
		}
	case stepTrim:
		to := r.Uint()
		if !r.Failed() && place <= to && to <= n {
			l.Trim(int(place), int(to))
			return
		}
	case stepRemove:
		element, count := r.String(), r.Uint()
		if isEnd && 0 < count && count <= n && l.Remove(End(place), element, int(count)) == int(count) {
			return
		}
	}
	r.Fail()
}
