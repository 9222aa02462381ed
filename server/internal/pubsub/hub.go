// Package pubsub delivers published messages, keyspace notifications and MONITOR
// lines to subscribers.
//
// Everything that a subscriber gets, confirmations included, joins its one queue
// under the hub's lock. So no message overtakes the confirmation of its channel
// or follows that of its end, and all subscribers see messages in the same order.
package pubsub

import (
	"sync"
	"sync/atomic"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/glob"
)

// Scope tells subscriptions to channels from those to patterns.
type Scope int

// The scopes.
const (
	Channels Scope = iota
	Patterns
)

var scopes = [...]struct {
	joined, left Kind
	check        func(*acl.User, string) error
}{
	Channels: {KindSubscribe, KindUnsubscribe, (*acl.User).MayUseChannel},
	Patterns: {KindPSubscribe, KindPUnsubscribe, (*acl.User).MayUsePattern},
}

// Hub delivers messages, keyspace notifications and MONITOR lines. The zero Hub
// is ready. Nothing that sends through it ever waits for a subscriber.
type Hub struct {
	events    atomic.Uint32 // the classes of notification that are on
	monitored atomic.Bool
	stopped   atomic.Bool

	mu        sync.Mutex // guards what follows, and each subscriber's names
	audiences [len(scopes)]dense.Table[topic]
	monitors  audience
	listeners audience // all who subscribe or monitor
}

// topic is a channel or pattern that has subscribers.
type topic struct {
	audience
	pattern *glob.Pattern // nil for a channel
}

type audience map[*Subscriber]struct{}

func (a *audience) add(s *Subscriber) {
	if *a == nil {
		*a = audience{}
	}
	(*a)[s] = struct{}{}
}

func (a audience) send(m Message) {
	for s := range a {
		s.enqueue(m)
	}
}

// Stop ends delivery to patterns. A closing server calls it, because matching a channel against
// very many patterns could otherwise hold it up.
func (h *Hub) Stop() { h.stopped.Store(true) }

// Subscribe subscribes s to all the names and confirms each, or to none if one
// is a pattern past the limits or its user lacks permission for it.
func (h *Hub) Subscribe(s *Subscriber, user *acl.User, scope Scope, names []string) (err error) {
	patterns := make([]*glob.Pattern, len(names))
	if scope == Patterns {
		for i, name := range names {
			patterns[i], err = glob.Compile(name)
			if err != nil {
				return err
			}
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	// Permissions are checked under the lock, so that a change of rules either is seen here or is
	// followed by a DropForbidden that sees the subscription.
	for _, name := range names {
		if err := scopes[scope].check(user, name); err != nil {
			return err
		}
	}
	h.addListener(s, user)
	for i, name := range names {
		h.addSubscription(s, scope, name, patterns[i])
		s.enqueue(Message{Kind: scopes[scope].joined, Channel: name, Count: s.Count()})
	}
	return nil
}

// Unsubscribe ends and confirms the named subscriptions of s, or without names all in the scope.
func (h *Hub) Unsubscribe(s *Subscriber, scope Scope, names []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if len(names) == 0 {
		names = s.subscriptions(scope)
	}
	if len(names) == 0 {
		s.enqueue(Message{Kind: scopes[scope].left, NoChannel: true, Count: s.Count()})
	}
	for _, name := range names {
		h.removeSubscription(s, scope, name)
		s.enqueue(Message{Kind: scopes[scope].left, Channel: name, Count: s.Count()})
	}
	if !s.Listening() {
		delete(h.listeners, s)
	}
}

// Leave ends all of a subscriber's subscriptions and monitoring, without
// confirmations, and forgets what it has not taken.
func (h *Hub) Leave(s *Subscriber) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.leave(s)
	s.Take()
}

// DropForbidden drops the subscribers whose user is gone, or has lost a channel
// that they hold. Call it after any change to users.
func (h *Hub) DropForbidden() {
	h.mu.Lock()
	defer h.mu.Unlock()
	for s := range h.listeners {
		if !s.permitted() {
			h.leave(s)
			s.drop()
		}
	}
}

func (h *Hub) addListener(s *Subscriber, user *acl.User) {
	s.user = user
	h.listeners.add(s)
}

func (h *Hub) leave(s *Subscriber) {
	for scope := range Scope(len(scopes)) {
		for _, name := range s.subscriptions(scope) {
			h.removeSubscription(s, scope, name)
		}
	}
	delete(h.listeners, s)
	delete(h.monitors, s)
	s.monitoring.Store(false)
	h.monitored.Store(len(h.monitors) > 0)
}

func (h *Hub) addSubscription(s *Subscriber, scope Scope, name string, pattern *glob.Pattern) {
	if s.names[scope].Find(name) != nil {
		return
	}
	s.names[scope].Append(name, struct{}{})
	s.recount()
	if h.audiences[scope].Find(name) == nil {
		h.audiences[scope].Append(name, topic{pattern: pattern})
	}
	h.audiences[scope].Find(name).Value.add(s)
}

func (h *Hub) removeSubscription(s *Subscriber, scope Scope, name string) {
	pos := s.names[scope].Position(name)
	if pos < 0 {
		return
	}
	s.names[scope].Remove(pos)
	s.recount()
	rest := h.audiences[scope].Find(name).Value.audience
	delete(rest, s)
	if len(rest) == 0 {
		h.audiences[scope].Remove(h.audiences[scope].Position(name))
	}
}

// Publish queues a message, and returns the number of subscriptions that it matched.
func (h *Hub) Publish(channel, payload []byte) (matched int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	var m Message
	send := func(to audience, kind Kind, pattern string) {
		// The message is copied only once, and only if someone listens.
		if matched == 0 {
			m.Channel, m.Payload = string(channel), string(payload)
		}
		m.Kind = kind
		m.Pattern = pattern
		to.send(m)
		matched += len(to)
	}
	if exact := h.audiences[Channels].Find(dense.View(channel)); exact != nil {
		send(exact.Value.audience, KindMessage, "")
	}
	for _, item := range h.audiences[Patterns].Items() {
		if h.stopped.Load() {
			break
		}
		if item.Value.pattern.Match(dense.View(channel)) {
			send(item.Value.audience, KindPMessage, item.Key)
		}
	}
	return matched
}

// Active returns the channels that have subscribers.
func (h *Hub) Active() (channels []string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, channel := range h.audiences[Channels].Items() {
		channels = append(channels, channel.Key)
	}
	return channels
}

// Subscribers returns the number of subscribers to a channel, not counting patterns.
func (h *Hub) Subscribers(channel string) int {
	h.mu.Lock()
	defer h.mu.Unlock()
	if item := h.audiences[Channels].Find(channel); item != nil {
		return len(item.Value.audience)
	}
	return 0
}

// PatternCount returns the number of distinct patterns that have subscribers.
func (h *Hub) PatternCount() int {
	h.mu.Lock()
	defer h.mu.Unlock()
	return h.audiences[Patterns].Len()
}
