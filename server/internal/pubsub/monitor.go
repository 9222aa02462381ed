package pubsub

import (
	"fmt"
	"strings"

	"github.com/fakestash/fakestash/server/internal/acl"
)

// Monitor sends s a line for every command from now on.
func (h *Hub) Monitor(s *Subscriber, user *acl.User) error {
	h.mu.Lock()
	defer h.mu.Unlock()
	// The user may have been deleted since the command was authorized, and DropForbidden may already
	// have run.
	if user.Deleted() {
		return acl.ErrWrongPass
	}
	h.addListener(s, user)
	h.monitors.add(s)
	s.monitoring.Store(true)
	h.monitored.Store(true)
	return nil
}

// Monitored reports, with one atomic load, whether anyone runs MONITOR.
func (h *Hub) Monitored() bool { return h.monitored.Load() }

// Feed shows a command to the monitors. The source is an address, or "lua".
func (h *Hub) Feed(unixMicro int64, source string, args [][]byte) {
	line := fmt.Appendf(nil, "%d.%06d [0 %s]", unixMicro/1e6, unixMicro%1e6, source)
	for _, arg := range args {
		line = appendQuoted(append(line, ' '), arg)
	}
	m := Message{Kind: KindMonitor, Payload: string(line)}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.monitors.send(m)
}

// appendQuoted leaves only printable ASCII, so that an argument can neither end
// its line nor steer a terminal.
func appendQuoted(line, arg []byte) []byte {
	const special, letters, hex = "\\\"\n\r\t\a\b", `\"nrtab`, "0123456789abcdef"
	line = append(line, '"')
	for _, b := range arg {
		if len(line) > QueueLimit { // no queue will take it
			break
		}
		i := strings.IndexByte(special, b)
		switch {
		case i >= 0:
			line = append(line, '\\', letters[i])
		case b < ' ' || b > '~':
			line = append(line, '\\', 'x', hex[b>>4], hex[b&15])
		default:
			line = append(line, b)
		}
	}
	return append(line, '"')
}
