package stream

import (
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/page"
)

// EncodeHead writes everything but the bytes of the sealed pages. It reads none of them.
//
// A head is stored, so its layout is frozen. It starts with the number of pages.
// For each come the first and last IDs that remain in it, the number of entries at
// its start that are gone, the number that remain, and their bare bytes. The rest
// is as Encode writes it, with only the entries that are in no page.
func (s *Stream) EncodeHead(w *codec.Writer) {
	e := &s.entries
	w.Count(len(e.sealed))
	for _, b := range e.sealed {
		b.encode(w)
		w.Uint(uint64(b.skip))
		w.Uint(uint64(b.count))
		w.Uint(uint64(b.size))
	}
	s.encodeLast(w, e.tail.count, e.tail.Span)
}

// DecodeHead reads what EncodeHead wrote, for a stream whose Pages were these. It
// reads nothing from disk, and the stream shares no memory with r.
func DecodeHead(r *codec.Reader, pages []*page.Page) *Stream {
	s := new(Stream)
	expect(r, r.Count() == len(pages))
	for _, p := range pages {
		b := decodeBlock(r, p)
		if !expect(r, s.lastID.Less(b.First)) {
			break
		}
		s.entries.appendSealed(b)
		s.lastID = b.Last
	}
	s.decodeLast(r)
	return s
}

func decodeBlock(r *codec.Reader, p *page.Page) *block {
	span := decodeSpan(r)
	skip, count, size := r.Uint(), r.Uint(), r.Uint()
	b := &block{Span: span, skip: int(skip), count: int(count), size: int64(size), page: p}
	length := uint64(p.Size())
	most := length / (idSize + offsetSize)
	expect(r, skip < most && count <= most-skip && count*idSize <= size && size < length)
	expect(r, count == 1 && span.First == span.Last || count > 1 && span.First.Less(span.Last))
	if inMemory, _ := p.Where(); inMemory && !r.Failed() {
		held, ok := b.parse(p.Bytes())
		b.held = held
		expect(r, ok)
	}
	return b
}
