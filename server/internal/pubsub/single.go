package pubsub

// Subscriptions returns one subscriber's channels or patterns.
func (h *Hub) Subscriptions(s *Subscriber, scope Scope) []string {
	h.mu.Lock()
	defer h.mu.Unlock()
	return s.subscriptions(scope)
}

// PublishTo is Publish, as if there were no other subscriber.
func (h *Hub) PublishTo(s *Subscriber, channel, payload string) (matched int) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if s.names[Channels].Find(channel) != nil {
		s.enqueue(Message{Kind: KindMessage, Channel: channel, Payload: payload})
		matched++
	}
	for _, pattern := range s.subscriptions(Patterns) {
		if h.audiences[Patterns].Find(pattern).Value.pattern.Match(channel) {
			s.enqueue(Message{Kind: KindPMessage, Pattern: pattern, Channel: channel, Payload: payload})
			matched++
		}
	}
	return matched
}
