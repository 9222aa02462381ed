package pubsub

import (
	"unsafe"

	"github.com/fakestash/fakestash/server/internal/resp"
)

// Kind is the first word of a message on the wire. A MONITOR line has none there.
type Kind string

// The kinds of message.
const (
	KindMessage      Kind = "message"
	KindPMessage     Kind = "pmessage"
	KindSubscribe    Kind = "subscribe"
	KindPSubscribe   Kind = "psubscribe"
	KindUnsubscribe  Kind = "unsubscribe"
	KindPUnsubscribe Kind = "punsubscribe"
	KindMonitor      Kind = "monitor"
)

// Message is one item of a subscriber's queue.
type Message struct {
	Kind      Kind
	Pattern   string // the pattern that a pmessage matched
	Channel   string // in a confirmation, the channel or pattern confirmed
	Payload   string // what was published, or the MONITOR line
	Count     int    // in a confirmation, the subscriptions that the client now has
	NoChannel bool   // confirms that there was nothing to unsubscribe from
}

func (m *Message) size() int {
	return int(unsafe.Sizeof(*m)) + len(m.Pattern) + len(m.Channel) + len(m.Payload)
}

func (m *Message) write(out *resp.Reply) {
	push := func(words ...string) {
		out.Push(len(words))
		for _, word := range words {
			out.String(word)
		}
	}
	switch m.Kind {
	case KindMonitor:
		out.String(m.Payload) // Redis sends a status, and Upstash a bulk string
	case KindMessage:
		push(string(m.Kind), m.Channel, m.Payload)
	case KindPMessage:
		push(string(m.Kind), m.Pattern, m.Channel, m.Payload)
	default:
		out.Push(3)
		out.String(string(m.Kind))
		out.StringOrNull(m.Channel, !m.NoChannel)
		out.Count(m.Count)
	}
}
