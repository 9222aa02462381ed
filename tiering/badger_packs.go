package tiering

// Badger spends more on an entry than on a kilobyte of its value. So the small records
// of one write share entries: a pack holds those whose ids are in the same group, and lies
// under the id of the first. It stays whole on disk until the last of them is removed.

import (
	"cmp"
	"encoding/binary"
	"slices"
	"sync"

	"github.com/fakestash/fakestash/store/page"
)

const (
	groupSize     = 16 // ids, and so the bits of a pack's masks
	largestPacked = 1 << 10
	packedHeader  = 3 // a record's place in its group, and its length
)

// pack has a bit for each id of its group.
type pack struct {
	id         page.ID
	held, live uint16
}

func groupOf(id page.ID) page.ID { return id / groupSize }

func bitOf(id page.ID) uint16 { return 1 << (id % groupSize) }

// packs knows which records are in packs. A group has one at most.
type packs struct {
	mu      sync.RWMutex // guards byGroup
	byGroup map[page.ID]pack
}

// packings holds the buffers in which packs are made.
var packings = sync.Pool{New: func() any { return new([]byte) }}

// pack returns what to store for some records. The new packs lie in buffer.
func (ps *packs) pack(records []record, buffer *[]byte) (stored []record) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	if ps.byGroup == nil {
		ps.byGroup = map[page.ID]pack{}
	}
	*buffer = (*buffer)[:0]
	for len(records) > 0 {
		group, start := groupOf(records[0].id), len(*buffer)
		_, taken := ps.byGroup[group]
		alone := len(records) == 1 || groupOf(records[1].id) != group
		var p pack
		for ; len(records) > 0 && groupOf(records[0].id) == group; records = records[1:] {
			r := records[0]
			if taken || alone || len(r.data) > largestPacked {
				stored = append(stored, r)
				continue
			}
			p.id, p.held = cmp.Or(p.id, r.id), p.held|bitOf(r.id)
			*buffer = appendPacked(*buffer, r)
		}
		if p.held != 0 {
			p.live = p.held
			ps.byGroup[group] = p
			stored = append(stored, record{p.id, (*buffer)[start:]})
		}
	}
	return stored
}

func appendPacked(data []byte, r record) []byte {
	data = append(data, byte(r.id%groupSize))
	data = binary.LittleEndian.AppendUint16(data, uint16(len(r.data)))
	return append(data, r.data...)
}

// unpack returns a record's part of a pack, or nil if the pack is damaged.
func unpack(data []byte, id page.ID) []byte {
	for len(data) >= packedHeader {
		end := packedHeader + int(binary.LittleEndian.Uint16(data[1:]))
		if end > len(data) {
			break
		}
		if data[0] == byte(id%groupSize) {
			return data[packedHeader:end]
		}
		data = data[end:]
	}
	return nil
}

// locate returns the id under which a record is stored, and whether that is a pack's.
func (ps *packs) locate(id page.ID) (stored page.ID, packed bool) {
	ps.mu.RLock()
	defer ps.mu.RUnlock()
	if p := ps.byGroup[groupOf(id)]; p.held&bitOf(id) != 0 {
		return p.id, true
	}
	return id, false
}

// release marks records as dead, and returns what to delete. If that fails, the same ids may come again.
func (ps *packs) release(ids []page.ID) (dead []page.ID) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, id := range ids {
		p := ps.byGroup[groupOf(id)]
		if p.held&bitOf(id) == 0 {
			dead = append(dead, id)
			continue
		}
		p.live &^= bitOf(id)
		ps.byGroup[groupOf(id)] = p
		if p.live == 0 {
			dead = append(dead, p.id)
		}
	}
	slices.Sort(dead)
	return slices.Compact(dead)
}

// forget follows the deletion of what release returned.
func (ps *packs) forget(dead []page.ID) {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	for _, id := range dead {
		if ps.byGroup[groupOf(id)].id == id {
			delete(ps.byGroup, groupOf(id))
		}
	}
}
