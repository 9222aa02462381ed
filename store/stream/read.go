package stream

import "github.com/fakestash/fakestash/store/page"

// Range is the entries in a span, oldest first. It is a struct and not an
// iterator function, so that walking it allocates nothing.
type Range struct {
	entries  *entries
	span     Span
	backward bool
}

// Range returns the entries in span.
func (s *Stream) Range(span Span) Range { return Range{entries: &s.entries, span: span} }

// Backward returns the range with its newest first.
func (r Range) Backward() Range {
	r.backward = true
	return r
}

// All yields each ID and its fields. The loop must not add or remove any entry.
func (r Range) All(yield func(ID, Fields) bool) {
	e, span := r.entries, r.span
	var k int
	step := 1
	if r.backward {
		step = -1
		k = min(e.find(span.Last), e.blocks()-1)
		if k >= 0 && span.Last.Less(e.block(k).First) {
			k--
		}
	} else {
		k = e.find(span.First)
	}
	for ; 0 <= k && k < e.blocks(); k += step {
		b := e.block(k)
		if span.Last.Less(b.First) || b.Last.Less(span.First) {
			return
		}
		run := b.read()
		i, j := b.from(&run, span.First), b.past(&run, span.Last)
		at := i
		if r.backward {
			at = j - 1
		}
		for range j - i {
			if !yield(run.id(at), run.fields(at)) {
				return
			}
			at += step
		}
	}
}

// Finder looks up many entries for one command. It remembers the pages that it
// read from disk, which the stream itself cannot do for a reader. The stream may
// change between look-ups.
type Finder struct {
	entries *entries
	runs    map[*page.Page]run
}

// finderPages bounds the memory of a Finder.
const finderPages = 256

// Finder returns a Finder of the stream's entries.
func (s *Stream) Finder() Finder { return Finder{entries: &s.entries} }

// Get returns the fields of an entry, and whether it exists.
func (s *Stream) Get(id ID) (Fields, bool) {
	f := s.Finder()
	return f.Get(id)
}

// Get returns the fields of an entry, and whether it exists.
func (f *Finder) Get(id ID) (Fields, bool) {
	b := f.blockAround(id)
	if b == nil {
		return Fields{}, false
	}
	r := f.read(b)
	i := b.from(&r, id)
	if r.id(i) != id {
		return Fields{}, false
	}
	return r.fields(i), true
}

// Has reports whether an entry exists. It never reads a page of one entry, which may be long.
func (f *Finder) Has(id ID) bool {
	_, count := f.oldest(Span{id, id}, 1)
	return count == 1
}

// blockAround returns the block whose span has id, or nil.
func (f *Finder) blockAround(id ID) *block {
	k := f.entries.find(id)
	if k == f.entries.blocks() || id.Less(f.entries.block(k).First) {
		return nil
	}
	return f.entries.block(k)
}

// oldest returns the bounds and the number of the first entries in span, up to
// most of them. It reads no block that it takes whole.
func (f *Finder) oldest(span Span, most int64) (bounds Span, count int64) {
	e := f.entries
	for k := e.find(span.First); k < e.blocks() && count < most; k++ {
		b := e.block(k)
		if span.Last.Less(b.First) {
			break
		}
		part, n := b.Span, int64(b.count)
		if !span.covers(part) || n > most-count {
			r := f.read(b)
			i := b.from(&r, span.First)
			n = min(int64(b.past(&r, span.Last)-i), most-count)
			if n <= 0 {
				break
			}
			part = Span{r.id(i), r.id(i + int(n) - 1)}
		}
		if count == 0 {
			bounds.First = part.First
		}
		bounds.Last = part.Last
		count += n
	}
	return bounds, count
}

func (f *Finder) read(b *block) run {
	if !b.onDisk() {
		return b.held
	}
	r, ok := f.runs[b.page]
	if ok {
		return r
	}
	r = b.read()
	if b.page.Size() > pageSize {
		return r
	}
	if f.runs == nil || len(f.runs) == finderPages {
		f.runs = map[*page.Page]run{}
	}
	f.runs[b.page] = r
	return r
}
