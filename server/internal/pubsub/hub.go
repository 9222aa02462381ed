// Package pubsub is not built yet.
package pubsub

import "github.com/fakestash/fakestash/server/internal/resp"

// Hub delivers messages, keyspace notifications and MONITOR lines. The zero Hub
// is ready. Nothing that sends through it ever waits for a subscriber.
type Hub struct{}

// Notify publishes a keyspace event, such as "hset", "expired", "evicted", "new" or
// "keymiss", if its class is turned on. Otherwise it costs one atomic load.
func (h *Hub) Notify(event string, key []byte) {}

// Monitored reports, with one atomic load, whether anyone runs MONITOR.
func (h *Hub) Monitored() bool { return false }

// Feed shows a command to the monitors. The source is an address, or "lua".
func (h *Hub) Feed(unixMicro int64, source string, args [][]byte) {}

// Leave ends all of a subscriber's subscriptions and monitoring, without confirmations.
func (h *Hub) Leave(s *Subscriber) {}

// Subscriber is one client's subscriptions, and its queue of messages, among
// which are the confirmations. The zero Subscriber is ready.
type Subscriber struct{}

// Count returns, with one atomic load, the number of channels and patterns.
func (s *Subscriber) Count() int { return 0 }

// Listening reports, with one atomic load, whether it has subscriptions or runs MONITOR.
func (s *Subscriber) Listening() bool { return false }

// Ready receives after messages were queued. Overflowed is closed when the
// queue passes its limit; the transport then drops the client.
func (s *Subscriber) Ready() <-chan struct{} { return nil }

// Overflowed is closed when the queue passes its limit.
func (s *Subscriber) Overflowed() <-chan struct{} { return nil }

// Drain empties the queue into out.
func (s *Subscriber) Drain(out *resp.Reply) {}
