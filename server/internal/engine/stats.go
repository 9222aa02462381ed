package engine

import (
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/command"
)

type stats struct {
	reads, writes, others atomic.Int64
	hits, misses          atomic.Int64
	connections, dropped  atomic.Int64
	expired, evicted      atomic.Int64

	// The sample from which the rate is taken, guarded by Engine.mu.
	sampledAt, sampled, rate int64
}

// account counts a command at any depth.
func (s *Session) account(f *frame, err error) {
	if s.kind == Direct {
		return
	}
	switch st := &s.e.stats; {
	case f.Spec == nil:
	case f.Spec.Is(command.Writes):
		st.writes.Add(1)
	case f.Spec.Is(command.Reads):
		st.reads.Add(1)
		if f.Notes.Hits > 0 {
			st.hits.Add(int64(f.Notes.Hits))
		}
		if f.Notes.Misses > 0 {
			st.misses.Add(int64(f.Notes.Misses))
		}
	default:
		st.others.Add(1)
	}
	s.observeCommand(f, err)
}

// Writes returns the number of write commands that clients have sent.
func (e *Engine) Writes() int64 { return e.stats.writes.Load() }

// CountDropped records that a transport dropped a client that did not read.
func (e *Engine) CountDropped() { e.stats.dropped.Add(1) }

// Stats implements [command.Engine]. The rate is the mean since an earlier call.
func (s *Session) Stats() command.Stats {
	st := &s.e.stats
	reads, writes := st.reads.Load(), st.writes.Load()
	commands := reads + writes + st.others.Load()
	s.e.mu.Lock()
	defer s.e.mu.Unlock()
	if elapsed := s.now() - st.sampledAt; elapsed >= 100 || elapsed < 0 {
		st.rate = max(0, (commands-st.sampled)*1000/elapsed)
		st.sampledAt, st.sampled = s.now(), commands
	}
	return command.Stats{
		Clients: int64(len(s.e.clients)), Connections: st.connections.Load(), DroppedClients: st.dropped.Load(),
		Commands: commands, Reads: reads, Writes: writes, OpsPerSecond: st.rate,
		Hits: st.hits.Load(), Misses: st.misses.Load(),
		ExpiredKeys: st.expired.Load(), EvictedKeys: st.evicted.Load(), Eviction: s.e.Eviction,
	}
}
