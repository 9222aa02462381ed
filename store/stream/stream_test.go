package stream

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
)

// model is a stream with one group, in plain maps. Its IDs are all 1-seq.
type model struct {
	entries   map[uint64]string // the value of the field "f"
	owners    map[uint64]string // the consumer of each pending entry
	consumers map[string]bool
	delivered uint64
}

func (m *model) remove(seq uint64, policy Policy) Outcome {
	if _, pending := m.owners[seq]; policy == OnlyAcked && (pending || seq > m.delivered) {
		return Referenced
	}
	if policy == DeleteRefs {
		delete(m.owners, seq)
	}
	if _, ok := m.entries[seq]; !ok {
		return Missing
	}
	delete(m.entries, seq)
	return Deleted
}

func (m *model) size() int64 {
	size := len("g") + idSize*len(m.owners) + len(m.consumers) // their names are one byte
	for _, value := range m.entries {
		size += idSize + len("f") + len(value)
	}
	return int64(size)
}

// step makes one random change to both s and m.
func (m *model) step(t *testing.T, r *rand.Rand, s *Stream) {
	g, last := s.Group("g"), s.LastID().Seq
	id, policy, name := ID{1, r.Uint64N(last + 2)}, Policy(r.IntN(3)), strconv.Itoa(r.IntN(3))
	switch n := r.IntN(100); {
	case n < 45:
		value := bytes.Repeat([]byte{'v'}, r.IntN(200))
		s.Add(ID{1, last + 1}, [][]byte{[]byte("f"), value})
		m.entries[last+1] = string(value)
		clear(value) // the stream has its own copy
	case n < 75:
		if next, _, ok := s.entries.first(After(g.LastID)); ok {
			g.Advance(next)
			m.delivered = next.Seq
		}
		if !m.consumers[name] {
			g.AddConsumer(name, r.Int64())
		}
		g.Assign(id, g.Consumer(name), r.Int64()).Repeat()
		m.owners[id.Seq], m.consumers[name] = name, true
	case n < 85:
		require.Equal(t, m.owners[id.Seq] != "", g.Ack(id))
		delete(m.owners, id.Seq)
	case n < 95:
		require.Equal(t, m.remove(id.Seq, policy), s.Delete(id, policy))
	case n < 99:
		var removed int64
		for _, seq := range slices.Sorted(maps.Keys(m.entries)) {
			if removed < 3 && seq <= id.Seq && m.remove(seq, policy) == Deleted {
				removed++
			}
		}
		require.Equal(t, removed, s.Trim(id, 3, policy))
	case m.consumers[name]:
		g.DeleteConsumer(g.Consumer(name))
		delete(m.consumers, name)
		maps.DeleteFunc(m.owners, func(_ uint64, owner string) bool { return owner == name })
	}
}

func (m *model) check(t *testing.T, r *rand.Rand, s *Stream) {
	require.Equal(t, len(m.entries), s.Len())
	require.Equal(t, m.size(), s.Size())

	span := Span{ID{1, r.Uint64N(s.LastID().Seq + 2)}, ID{1, r.Uint64N(s.LastID().Seq + 2)}}
	var want, ascending, descending []uint64
	var below, above int
	for _, seq := range slices.Sorted(maps.Keys(m.entries)) {
		if seq < span.First.Seq {
			below++
		} else if seq <= span.Last.Seq {
			want = append(want, seq)
		}
		if seq > span.Last.Seq {
			above++
		}
	}
	for id, fields := range s.Range(span).All {
		ascending = append(ascending, id.Seq)
		require.Equal(t, []string{"f", m.entries[id.Seq]}, slices.Collect(fields.All()))
	}
	for id := range s.Range(span).Backward().All {
		descending = slices.Insert(descending, 0, id.Seq)
	}
	require.Equal(t, want, ascending)
	require.Equal(t, want, descending)
	require.Equal(t, below, s.Below(span.First))
	require.Equal(t, above, s.Above(span.Last))

	g, owners := s.Group("g"), map[uint64]string{}
	for c := range g.Consumers() {
		for id, d := range c.Pending.Range(Everything).All {
			require.Same(t, d, g.Pending.Get(id))
			require.Same(t, c, d.Owner)
			owners[id.Seq] = c.Name
		}
	}
	require.Equal(t, m.owners, owners)
	require.Equal(t, len(owners), g.Pending.Len())
}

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

func TestAgainstModel(t *testing.T) {
	for seed := range uint64(5) {
		r, s := rand.New(rand.NewPCG(seed, 0)), new(Stream)
		m := model{entries: map[uint64]string{}, owners: map[uint64]string{}, consumers: map[string]bool{}}
		s.AddGroup("g").LastID = ID{1, 0}
		for range 30 {
			for range 50 {
				m.step(t, r, s)
			}
			m.check(t, r, s)
			var err error
			s, err = decoded(encoded(s))
			require.NoError(t, err)
			m.check(t, r, s)
		}
		s.DeleteGroup(s.Group("g"))
		s.Trim(MaxID, int64(s.Len()), OnlyAcked)
		assert.Zero(t, s.Size())
	}
}

func sample() *Stream {
	s := new(Stream)
	for seq := range uint64(3) {
		s.Add(ID{1, seq}, [][]byte{[]byte("f"), []byte("v")})
	}
	g := s.AddGroup("g")
	g.Advance(ID{1, 0})
	ann := g.AddConsumer("ann", 10)
	ann.ActiveAt = 20
	g.Assign(ID{1, 0}, ann, 30).Count = 4
	g.Assign(ID{1, 1}, g.AddConsumer("bob", 40), 50)
	s.Delete(ID{1, 2}, KeepRefs)
	return s
}

func TestCodecKeepsCountersAndTimes(t *testing.T) {
	s, err := decoded(encoded(sample()))
	require.NoError(t, err)
	assert.Equal(t, []ID{{1, 2}, {1, 2}}, []ID{s.LastID(), s.MaxDeleted()})
	g := s.Group("g")
	assert.Equal(t, ID{1, 0}, g.LastID)
	ann, d := g.Consumer("ann"), g.Pending.Get(ID{1, 0})
	assert.Equal(t, []int64{3, 1, 10, 20, 30, 4}, []int64{s.Added(), g.Read, ann.SeenAt, ann.ActiveAt, d.At, d.Count})
	assert.EqualValues(t, Unknown, g.Consumer("bob").ActiveAt)
}

func TestDecodeRefusesBrokenInvariants(t *testing.T) {
	for name, spoil := range map[string]func(*Stream){
		"entry 0-0":              func(s *Stream) { s.entries.set(ID{}, pack([][]byte{{}, {}})) },
		"name without value":     func(s *Stream) { s.Add(ID{2, 0}, [][]byte{{}}) },
		"entry past the last ID": func(s *Stream) { s.lastID, s.maxDeleted = ID{1, 0}, ID{} },
		"more entries than ever": func(s *Stream) { s.added = 1 },
		"negative entries read":  func(s *Stream) { s.Group("g").Read = -2 },
		"two groups of one name": func(s *Stream) { s.AddGroup("h").Name = "g" },
		"two consumers alike":    func(s *Stream) { s.Group("g").Consumer("bob").Name = "ann" },
		"two owners":             func(s *Stream) { s.Group("g").Consumer("bob").Pending.index.set(ID{1, 0}, &Delivery{}) },
	} {
		s := sample()
		spoil(s)
		_, err := decoded(encoded(s))
		assert.ErrorIs(t, err, codec.ErrMalformed, name)
	}
}

func TestDamagedDataIsRefusedOrSound(t *testing.T) {
	data := encoded(sample())
	for i := range len(data) {
		_, err := decoded(data[:i])
		require.Error(t, err)
		for b := range 256 {
			s, err := decoded(data[:i] + string([]byte{byte(b)}) + data[i+1:])
			if err != nil {
				continue
			}
			again, err := decoded(encoded(s))
			require.NoError(t, err)
			require.Equal(t, s.Size(), again.Size())
		}
	}
}

func TestAddAllocatesOnce(t *testing.T) {
	s, words := new(Stream), [][]byte{[]byte("field"), make([]byte, 300)}
	assert.InDelta(t, 1, testing.AllocsPerRun(1000, func() { s.Add(ID{1, s.LastID().Seq + 1}, words) }), 0)
}
