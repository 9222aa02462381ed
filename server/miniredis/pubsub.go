package miniredis

import (
	"cmp"
	"context"
	"slices"

	"github.com/fakestash/fakestash/server/internal/pubsub"
)

// Publish sends a message, and returns how many subscriptions it matched.
func (m *Miniredis) Publish(channel, message string) int {
	return int(must[int64](&m.data, "PUBLISH", channel, message))
}

// PubSubChannels returns the channels that have subscribers and match a glob, sorted. "" matches all.
func (m *Miniredis) PubSubChannels(pattern string) []string {
	channels, err := sorted(do[[]any](&m.data, "PUBSUB", "CHANNELS", cmp.Or(pattern, "*")))
	m.report(err)
	return append([]string(nil), channels...) // nil if there are none
}

// PubSubNumSub returns how many subscribers each channel has.
func (m *Miniredis) PubSubNumSub(channels ...string) map[string]int {
	counts := map[string]int{}
	for _, channel := range channels {
		counts[channel] = partsOf(m).Service.Hub.Subscribers(channel)
	}
	return counts
}

// PubSubNumPat returns how many patterns have subscribers.
func (m *Miniredis) PubSubNumPat() int { return partsOf(m).Service.Hub.PatternCount() }

// PubsubMessage is a message on a channel.
type PubsubMessage struct {
	Channel string
	Message string
}

// PubsubPmessage is a message on a channel that a pattern matched.
type PubsubPmessage struct {
	Pattern string
	Channel string
	Message string
}

// Subscriber receives messages with no connection. A publisher does not wait for it to read.
type Subscriber struct {
	m         *Miniredis
	queue     pubsub.Subscriber
	messages  chan PubsubMessage
	pmessages chan PubsubPmessage
	stop      context.CancelFunc
}

// NewSubscriber returns a subscriber with no subscriptions. It lasts until its Close, or the server's.
func (m *Miniredis) NewSubscriber() *Subscriber {
	ctx, stop := context.WithCancel(partsOf(m).Service.Context())
	s := &Subscriber{m: m, messages: make(chan PubsubMessage), pmessages: make(chan PubsubPmessage), stop: stop}
	go s.deliver(ctx)
	m.lifecycle.Lock()
	defer m.lifecycle.Unlock()
	m.subscribers = append(m.subscribers, s)
	return s
}

func (s *Subscriber) deliver(ctx context.Context) {
	defer close(s.messages)
	defer close(s.pmessages)
	for {
		select {
		case <-s.queue.Ready():
		case <-s.queue.Overflowed():
			return
		case <-ctx.Done():
			return
		}
		for _, m := range s.queue.Take() {
			switch m.Kind {
			case pubsub.KindMessage:
				send(ctx, s.messages, PubsubMessage{m.Channel, m.Payload})
			case pubsub.KindPMessage:
				send(ctx, s.pmessages, PubsubPmessage{m.Pattern, m.Channel, m.Payload})
			}
		}
	}
}

func send[Message any](ctx context.Context, to chan<- Message, m Message) {
	select {
	case to <- m:
	case <-ctx.Done():
	}
}

// Close ends the subscriptions, and closes the Go channels.
func (s *Subscriber) Close() {
	partsOf(s.m).Service.Hub.Leave(&s.queue)
	s.stop()
}

// Messages receives what is published to the subscribed channels.
func (s *Subscriber) Messages() <-chan PubsubMessage { return s.messages }

// Pmessages receives what the subscribed patterns match.
func (s *Subscriber) Pmessages() <-chan PubsubPmessage { return s.pmessages }

// Count returns the number of channels and patterns.
func (s *Subscriber) Count() int { return s.queue.Count() }

// Subscribe adds a channel, and returns Count.
func (s *Subscriber) Subscribe(c string) int { return s.join(pubsub.Channels, c) }

// Psubscribe adds a pattern, and returns Count.
func (s *Subscriber) Psubscribe(pat string) int { return s.join(pubsub.Patterns, pat) }

// Unsubscribe removes a channel, and returns Count.
func (s *Subscriber) Unsubscribe(c string) int { return s.part(pubsub.Channels, c) }

// Punsubscribe removes a pattern, and returns Count.
func (s *Subscriber) Punsubscribe(pat string) int { return s.part(pubsub.Patterns, pat) }

func (s *Subscriber) join(scope pubsub.Scope, name string) int {
	_ = partsOf(s.m).Service.Hub.Subscribe(&s.queue, partsOf(s.m).Service.Users.Default(), scope, []string{name}) // the count shows a refusal
	return s.Count()
}

func (s *Subscriber) part(scope pubsub.Scope, name string) int {
	partsOf(s.m).Service.Hub.Unsubscribe(&s.queue, scope, []string{name})
	return s.Count()
}

// Channels returns the subscribed channels, sorted.
func (s *Subscriber) Channels() []string { return s.names(pubsub.Channels) }

// Patterns returns the subscribed patterns, sorted.
func (s *Subscriber) Patterns() []string { return s.names(pubsub.Patterns) }

func (s *Subscriber) names(scope pubsub.Scope) []string {
	return slices.Sorted(slices.Values(partsOf(s.m).Service.Hub.Subscriptions(&s.queue, scope)))
}

// Publish sends a message to this subscriber alone, and returns how many of its subscriptions matched.
func (s *Subscriber) Publish(c, msg string) int {
	return partsOf(s.m).Service.Hub.PublishTo(&s.queue, c, msg)
}
