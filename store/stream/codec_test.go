package stream

import (
	"encoding/hex"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/page"
)

func encoded(s *Stream) string {
	var w codec.Writer
	s.Encode(&w)
	return string(w.Buf)
}

func decoded(data string) (*Stream, error) {
	r := codec.NewReader(data)
	s := Decode(r)
	return s, r.Close()
}

func head(s *Stream) string {
	var w codec.Writer
	s.EncodeHead(&w)
	return string(w.Buf)
}

// sample returns a small stream, and tells to of its steps.
func sample(to codec.Recorder) *Stream {
	s := new(Stream)
	s.Record(to)
	for seq := range uint64(3) {
		s.Add(ID{1, seq}, [][]byte{[]byte("f"), []byte("v")})
	}
	g := s.AddGroup("g", ID{})
	g.Advance(ID{1, 0})
	ann := g.AddConsumer("ann", 10)
	ann.SetActiveAt(20)
	ann.Assign(ID{1, 0}, 30, 4)
	g.AddConsumer("bob", 40).Assign(ID{1, 1}, 50, 1)
	s.Delete(ID{1, 2}, KeepRefs)
	return s
}

// everyStep returns a step of every kind.
func everyStep() *journal {
	log := new(journal)
	s := sample(log)
	g := s.Group("g")
	s.Trim(MaxID, 1, DeleteRefs)
	g.DeleteConsumer(g.Consumer("bob"))
	s.DeleteGroup(g)
	return log
}

func TestStoredBytesAreFrozen(t *testing.T) {
	s := sample(nil)
	assert.Equal(t, "020100050201660176010105020166017601020102060101670100020203616e6e14280101003c0803626f6250010101016402", hex.EncodeToString([]byte(encoded(s))))

	s.DeleteGroup(s.Group("g"))
	s.Seal()
	s.Trim(MaxID, 1, KeepRefs)
	const fields = "0201660176"
	assert.Equal(t, "01000000000000000000000000000000"+fields+"01000000000000000100000000000000"+fields+"00001500"+"0200",
		hex.EncodeToString(slices.Collect(s.Pages())[0].Bytes()))
	assert.Equal(t, "01"+"01010101"+"010112"+"00"+"0102010206"+"00", hex.EncodeToString([]byte(head(s))))

	var steps []string
	for _, step := range everyStep().steps {
		steps = append(steps, hex.EncodeToString(step.Buf))
	}
	assert.Equal(t, []string{
		"01010005" + fields + "02", "01010105" + fields + "04", "01010205" + fields + "06",
		"040167000001", "0500010002", "070003616e6e1401", "0800001428", "0a000001003c08",
		"070003626f625001", "0a000101016402", "0301020102", "0b000100", "0201000100", "090001", "0600",
	}, steps)
}

func TestDecodeRefusesBrokenInvariants(t *testing.T) {
	for name, spoil := range map[string]func(*Stream){
		"entry 0-0":              func(s *Stream) { *s = Stream{}; s.Add(ID{}, [][]byte{{}, {}}) },
		"name without value":     func(s *Stream) { s.Add(ID{2, 0}, [][]byte{{}}) },
		"entry past the last ID": func(s *Stream) { s.lastID, s.maxDeleted = ID{1, 0}, ID{} },
		"more entries than ever": func(s *Stream) { s.added = 1 },
		"no room to add":         func(s *Stream) { s.added = maxCounter + 1 },
		"no room to read":        func(s *Stream) { s.Group("g").read = maxCounter + 1 },
		"negative entries read":  func(s *Stream) { s.Group("g").read = -2 },
		"two groups of one name": func(s *Stream) { s.AddGroup("h", ID{}).Name = "g" },
		"two consumers alike":    func(s *Stream) { s.Group("g").Consumer("bob").Name = "ann" },
		"two owners":             func(s *Stream) { s.Group("g").Consumer("bob").Pending.add(s, ID{1, 0}, &Delivery{}) },
	} {
		s := sample(nil)
		spoil(s)
		_, err := decoded(encoded(s))
		assert.ErrorIs(t, err, codec.ErrMalformed, name)
	}
}

func TestDecodeKeepsNoneOfItsData(t *testing.T) {
	want := encoded(sample(nil))
	data := []byte(want)
	s := Decode(codec.NewReader(dense.View(data)))
	clear(data)
	assert.Equal(t, want, encoded(s))
}

// damaged returns data cut short at every length, and with each byte changed in several ways.
func damaged(data string) (all []string) {
	for i := range len(data) {
		all = append(all, data[:i])
		for _, b := range []byte{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 0x7f, 0x80, 0xff, data[i] - 1, data[i] + 1} {
			all = append(all, data[:i]+string([]byte{b})+data[i+1:])
		}
	}
	return all
}

func requireSound(t *testing.T, s *Stream) {
	again, err := decoded(encoded(s))
	require.NoError(t, err)
	require.Equal(t, s.Size(), again.Size())
}

func TestDamagedDataIsRefusedOrSound(t *testing.T) {
	whole := encoded(sample(nil))
	for _, data := range damaged(whole) {
		if s, err := decoded(data); err == nil {
			require.Len(t, data, len(whole))
			requireSound(t, s)
		}
	}
}

func TestDamagedStepIsRefusedOrSound(t *testing.T) {
	s := new(Stream)
	for _, step := range everyStep().steps {
		for _, data := range damaged(string(step.Buf)) {
			clone := s.Clone()
			r := codec.NewReader(data)
			clone.Replay(r)
			if r.Failed() {
				require.Equal(t, encoded(s), encoded(clone))
			}
			requireSound(t, clone)
		}
		s.Replay(codec.NewReader(string(step.Buf)))
	}
}

func TestDamagedHeadOrPageIsAnError(t *testing.T) {
	s := sample(nil)
	s.Seal()
	data := string(slices.Collect(s.Pages())[0].Bytes())
	try := func(head, data string) (ok bool) {
		d := newDisk(t)
		d.copies[1] = []byte(data)
		r := codec.NewReader(head)
		s := DecodeHead(r, []*page.Page{page.OnDisk(d, 1, len(data))})
		return r.Close() == nil && survives(func() {
			encoded(s)
			s.Delete(ID{1, 1}, KeepRefs)
			s.Trim(MaxID, 1, KeepRefs)
		})
	}
	require.True(t, try(head(s), data))
	for _, bad := range damaged(head(s)) {
		require.False(t, try(bad, data) && len(bad) < len(head(s)))
	}
	for _, bad := range damaged(data) {
		require.False(t, try(head(s), bad) && len(bad) < len(data))
	}
	r := codec.NewReader(head(s))
	DecodeHead(r, nil)
	require.True(t, r.Failed())
}
