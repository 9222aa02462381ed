package stream

import (
	"bytes"
	"errors"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/page"
)

// disk fails its test if a copy is read or retired after its retirement.
type disk struct {
	t      *testing.T
	copies map[page.ID][]byte
	last   page.ID
	reads  int
	failAt int // the read that fails, counted as reads is
}

func newDisk(t *testing.T) *disk { return &disk{t: t, copies: map[page.ID][]byte{}} }

func (d *disk) Read(id page.ID, _ int) ([]byte, error) {
	require.NotNil(d.t, d.copies[id])
	d.reads++
	if d.reads == d.failAt {
		return nil, errors.New("broken")
	}
	return bytes.Clone(d.copies[id]), nil
}

func (d *disk) Retire(id page.ID) {
	require.NotNil(d.t, d.copies[id])
	delete(d.copies, id)
}

func (d *disk) save(p *page.Page) {
	if _, id := p.Where(); id == 0 {
		d.last++
		d.copies[d.last] = bytes.Clone(p.Bytes())
		p.SavedAs(d, d.last)
	}
}

func (d *disk) spill(s *Stream) {
	s.Seal()
	for p := range s.Pages() {
		d.save(p)
	}
	s.Shed()
}

// survives reports whether f ran without failing to read a page.
func survives(f func()) (ok bool) {
	defer func() {
		if cause := recover(); cause != nil {
			_ = cause.(page.ReadError)
		}
	}()
	f()
	return true
}

func TestReadsFromDisk(t *testing.T) {
	const length = 20_000
	middle := ID{Ms: length / 2}
	ten := func(r Range) {
		n := 0
		r.All(func(ID, Fields) bool {
			n++
			return n < 10
		})
	}
	capped := func(s *Stream, policy Policy) {
		for range 300 {
			s.Add(ID{Ms: s.LastID().Ms + 1}, [][]byte{{}, {}})
			require.EqualValues(t, 1, s.Trim(MaxID, 1, policy))
		}
	}
	for name, c := range map[string]struct {
		reads int
		run   func(*Stream)
	}{
		"head":         {0, func(s *Stream) { head(s) }},
		"bounds":       {0, func(s *Stream) { s.Below(s.Bounds().First); s.Above(s.Bounds().Last) }},
		"trim of all":  {0, func(s *Stream) { s.Trim(MaxID, length, DeleteRefs) }},
		"trim of half": {1, func(s *Stream) { s.Trim(MaxID, length/2, KeepRefs) }},
		"acked trim":   {1, func(s *Stream) { s.Trim(middle, length, OnlyAcked) }},
		"capped adds":  {1, func(s *Stream) { capped(s, KeepRefs) }},
		"forward":      {1, func(s *Stream) { ten(s.Range(After(middle))) }},
		"backward":     {1, func(s *Stream) { ten(s.Range(Span{Last: middle}).Backward()) }},
		"below":        {1, func(s *Stream) { s.Below(middle) }},
		"capped adds behind pending entries": {2, func(s *Stream) {
			c := s.AddGroup("g", MaxID).AddConsumer("c", 0)
			c.Assign(ID{Ms: 1}, 0, 1)
			c.Assign(ID{Ms: 3}, 0, 1)
			s.Trim(middle, length, OnlyAcked)
			capped(s, OnlyAcked)
		}},
		"deletes": {1, func(s *Stream) {
			for i := range uint64(20) {
				s.Delete(ID{Ms: 100 + i/2, Seq: 1 - i%2}, KeepRefs)
			}
		}},
		"look-ups in two pages by turns": {2, func(s *Stream) {
			f := s.Finder()
			for i := range uint64(20) {
				f.Get(ID{Ms: 100 + i})
				f.Has(ID{Ms: middle.Ms + i})
			}
		}},
	} {
		s := numbered(length)
		d := newDisk(t)
		d.spill(s)
		c.run(s)
		assert.Equal(t, c.reads, d.reads, name)
	}
}

func TestCappedAddsRewriteNoPageAndAllocateNothing(t *testing.T) {
	for length, pages := range map[int]int{10: 0, 5000: 1} {
		s := numbered(length)
		words := [][]byte{[]byte("name"), []byte("value")}
		add := func() {
			s.Add(ID{Ms: s.LastID().Ms + 1}, words)
			s.Trim(MaxID, 1, KeepRefs)
		}
		before := slices.Collect(s.Pages())
		add()
		assert.True(t, slices.Equal(before, slices.Collect(s.Pages())))
		assert.Zero(t, testing.AllocsPerRun(3000, add))
		assert.Equal(t, pages, min(len(slices.Collect(s.Pages())), 1))
	}
}
