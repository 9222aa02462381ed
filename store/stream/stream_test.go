package stream

import (
	"bytes"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/page"
)

// model is a stream in plain maps. Its IDs are all 1-seq, and its names one byte long.
type model struct {
	entries map[uint64]string // the value of the field "f"
	groups  map[string]*modelGroup
}

type modelGroup struct {
	owners    map[uint64]string // the consumer of each pending entry
	consumers map[string]bool
	delivered uint64
}

func (m *model) remove(seq uint64, policy Policy) Outcome {
	for _, g := range m.groups {
		if policy == OnlyAcked && (g.owners[seq] != "" || seq > g.delivered) {
			return Referenced
		}
		if policy == DeleteRefs {
			delete(g.owners, seq)
		}
	}
	if _, ok := m.entries[seq]; !ok {
		return Missing
	}
	delete(m.entries, seq)
	return Deleted
}

func (m *model) trim(last uint64, most int64, policy Policy) (removed int64) {
	for _, seq := range slices.Sorted(maps.Keys(m.entries)) {
		if removed < most && seq <= last && m.remove(seq, policy) == Deleted {
			removed++
		}
	}
	return removed
}

// someID returns an ID near the entries.
func someID(r *rand.Rand, s *Stream) ID {
	first := max(s.Bounds().First.Seq, 3) - 3
	return ID{1, first + r.Uint64N(s.LastID().Seq+2-first)}
}

// step makes one random change to both s and m.
func (m *model) step(t *testing.T, r *rand.Rand, s *Stream, longest int) {
	id := someID(r, s)
	policy := Policy(r.IntN(3))
	switch n := r.IntN(100); {
	case n < 50:
		value := bytes.Repeat([]byte{byte(n)}, r.IntN(longest)>>r.IntN(4))
		seq := s.LastID().Seq + 1
		s.Add(ID{1, seq}, [][]byte{[]byte("f"), value})
		m.entries[seq] = string(value)
		clear(value) // the stream has its own copy
	case n < 58:
		require.Equal(t, m.remove(id.Seq, policy), s.Delete(id, policy))
	case n < 62:
		most := r.Int64N(1 << r.IntN(7))
		require.Equal(t, m.trim(id.Seq, most, policy), s.Trim(id, most, policy))
	default:
		m.stepGroup(t, r, s, id)
	}
}

func (m *model) stepGroup(t *testing.T, r *rand.Rand, s *Stream, id ID) {
	group, name := strconv.Itoa(r.IntN(2)), strconv.Itoa(r.IntN(3))
	g := s.Group(group)
	mg := m.groups[group]
	switch n := r.IntN(100); {
	case mg == nil:
		s.AddGroup(group, id)
		m.groups[group] = &modelGroup{map[uint64]string{}, map[string]bool{}, id.Seq}
	case !mg.consumers[name]:
		g.AddConsumer(name, r.Int64())
		mg.consumers[name] = true
	case n < 40:
		g.Consumer(name).Assign(id, r.Int64(), r.Int64())
		mg.owners[id.Seq] = name
	case n < 60:
		require.Equal(t, mg.owners[id.Seq] != "", g.Ack(id))
		delete(mg.owners, id.Seq)
	case n < 75:
		for next := range s.Range(After(g.LastID())).All {
			g.Advance(next)
			mg.delivered = next.Seq
		}
	case n < 80:
		g.MoveTo(id, r.Int64N(5)-1)
		mg.delivered = id.Seq
	case n < 88:
		g.Consumer(name).SetSeenAt(r.Int64())
	case n < 96:
		g.Consumer(name).SetActiveAt(r.Int64())
	case n < 99:
		g.DeleteConsumer(g.Consumer(name))
		delete(mg.consumers, name)
		maps.DeleteFunc(mg.owners, func(_ uint64, owner string) bool { return owner == name })
	default:
		s.DeleteGroup(g)
		delete(m.groups, group)
	}
}

func (m *model) checkEntries(t *testing.T, r *rand.Rand, s *Stream) {
	span := Span{someID(r, s), someID(r, s)}
	var want, ascending, descending []uint64
	var below, above, size int
	for _, seq := range slices.Sorted(maps.Keys(m.entries)) {
		size += idSize + len("f") + len(m.entries[seq])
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
	require.Equal(t, []int{len(m.entries), below, above, size},
		[]int{s.Len(), s.Below(span.First), s.Above(span.Last), int(s.Size() - s.GroupsSize())})

	fields, exists := s.Get(span.First)
	value, wanted := m.entries[span.First.Seq]
	require.Equal(t, wanted, exists)
	if exists {
		require.Equal(t, []string{"f", value}, slices.Collect(fields.All()))
	}
}

func (m *model) checkGroups(t *testing.T, s *Stream) {
	size := 0
	for name, mg := range m.groups {
		g := s.Group(name)
		owners := map[uint64]string{}
		for c := range g.Consumers() {
			for id, d := range c.Pending.Range(Everything) {
				require.Same(t, d, g.Pending.Get(id))
				require.Same(t, c, d.Owner())
				owners[id.Seq] = c.Name
			}
		}
		require.Equal(t, mg.owners, owners)
		require.Equal(t, len(owners), g.Pending.Len())
		size += len(name) + len(mg.consumers) + idSize*len(owners)
	}
	require.EqualValues(t, size, s.GroupsSize())
}

// journal is a recorder that keeps each step apart.
type journal struct{ steps []*codec.Writer }

func (j *journal) Edit() *codec.Writer {
	w := new(codec.Writer)
	j.steps = append(j.steps, w)
	return w
}

// drain replays the steps so far on s.
func (j *journal) drain(t *testing.T, s *Stream) {
	for _, step := range j.steps {
		r := codec.NewReader(string(step.Buf))
		s.Replay(r)
		require.NoError(t, r.Close())
		clear(step.Buf) // the stream has its own copy
	}
	j.steps = nil
}

// stir moves some of the stream's entries towards the disk.
func stir(r *rand.Rand, s *Stream, d *disk) {
	if r.IntN(3) == 0 {
		s.Seal()
	}
	for p := range s.Pages() {
		if r.IntN(2) == 0 {
			d.save(p)
		}
	}
	if r.IntN(2) == 0 {
		s.Shed()
	}
}

// reopened returns the stream as its head and pages give it back.
func reopened(t *testing.T, s *Stream, d *disk) *Stream {
	pages := slices.Collect(s.Pages())
	for i, p := range pages {
		if _, id := p.Where(); id != 0 {
			pages[i] = page.OnDisk(d, id, p.Size())
		}
	}
	reads := d.reads
	r := codec.NewReader(head(s))
	s = DecodeHead(r, pages)
	require.NoError(t, r.Close())
	require.Equal(t, reads, d.reads)
	return s
}

func newModel() *model { return &model{map[uint64]string{}, map[string]*modelGroup{}} }

func TestAgainstModel(t *testing.T) {
	for seed, longest := range []int{10, 200, 1000, 3000, 8000, 40_000} {
		r := rand.New(rand.NewPCG(uint64(seed), 0))
		m := newModel()
		d := newDisk(t)
		log := new(journal)
		s := new(Stream)
		replica := new(Stream)
		for range 40 {
			s.Record(log)
			clone := s.Clone()
			before := encoded(s)
			for range 30 {
				m.step(t, r, s, longest)
			}
			require.True(t, before == encoded(clone))
			log.drain(t, replica)
			require.True(t, encoded(s) == encoded(replica))
			m.checkEntries(t, r, s)
			m.checkGroups(t, s)

			stir(r, s, d)
			switch r.IntN(8) {
			case 0, 1:
				s = reopened(t, s, d)
			case 2:
				replica = s.Clone()
			case 3:
				replica = Decode(codec.NewReader(encoded(s)))
			}
			m.checkEntries(t, r, s)
			m.checkEntries(t, r, replica)
			m.checkGroups(t, replica)
		}
		for g := range s.Clone().Groups() {
			s.DeleteGroup(s.Group(g.Name))
		}
		s.Trim(MaxID, int64(s.Len()), OnlyAcked)
		s.Seal()
		require.Zero(t, s.Size())
		require.Equal(t, new(Stream).Memory(), s.Memory())
		require.Empty(t, d.copies)
	}
}

func TestFailedReadLeavesTheStreamEqualToItsSteps(t *testing.T) {
	failures := 0
	for seed := range uint64(60) {
		r := rand.New(rand.NewPCG(seed, 1))
		m := newModel()
		d := newDisk(t)
		log := new(journal)
		s := new(Stream)
		for range 150 {
			m.step(t, r, s, 4000)
		}
		replica := s.Clone()
		s.Record(log)
		for range 5 {
			d.spill(s)
			d.failAt = d.reads + 1 + r.IntN(2)
			ok := survives(func() {
				s.Trim(someID(r, s), r.Int64N(30), Policy(r.IntN(3)))
				s.Delete(someID(r, s), Policy(r.IntN(3)))
			})
			if !ok {
				failures++
			}
			d.failAt = 0
			log.drain(t, replica)
			require.True(t, encoded(s) == encoded(replica))
			require.Equal(t, replica.Size(), s.Size())
		}
	}
	require.Greater(t, failures, 50)
}
