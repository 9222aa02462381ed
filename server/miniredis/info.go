package miniredis

import (
	"github.com/fakestash/fakestash/server/internal/command"
)

// DumpMaxLineLen is the length past which [Miniredis.Dump] cuts a value short.
var DumpMaxLineLen = 60

// Dump returns every key and value as text.
func (m *Miniredis) Dump() string {
	defer m.restUnlessRunning()
	return partsOf(m).Dump(DumpMaxLineLen)
}

// CommandCount returns how many commands clients and their scripts have sent since the server last started.
func (m *Miniredis) CommandCount() int { return int(dialectOf(m).commands.Load()) }

// CurrentConnectionCount returns how many clients are connected.
func (m *Miniredis) CurrentConnectionCount() int { return int(m.stats().Clients) }

// TotalConnectionCount returns how many clients have connected since the server last started.
func (m *Miniredis) TotalConnectionCount() int {
	m.lifecycle.Lock()
	defer m.lifecycle.Unlock()
	return int(m.stats().Connections - m.pastConnections)
}

func (m *Miniredis) stats() command.Stats {
	return partsOf(m).Service.Stats(m.server.Now().UnixMilli())
}

// IsReadOnlyCommand reports whether a command, named in any case, only reads data.
func (m *Miniredis) IsReadOnlyCommand(cmd string) bool {
	specs := command.Called(cmd)
	for _, spec := range specs {
		if !spec.Is(command.Reads) {
			return false
		}
	}
	return len(specs) > 0
}

// Seed makes random commands, such as SPOP, repeat from run to run.
func (m *Miniredis) Seed(seed int) { partsOf(m).Service.SetSeed(uint64(seed)) }
