package engine

// Restart forgets what would not outlive the process: cached scripts, delayed
// commands and the connections, which dropConnections closes.
func (e *Engine) Restart(dropConnections func()) error {
	return e.maintain(func(s *Session) error {
		clients := s.Clients()
		e.Scripts.FlushScripts()
		dropConnections()
		e.Faults.abandoned.signal()
		// Their sessions close a moment later, and must not count until then.
		for _, c := range clients {
			e.Hub.Leave(&c.Subscriber)
			e.mu.Lock()
			delete(e.clients, c.ID)
			e.mu.Unlock()
		}
		return nil
	})
}

// ResetControls removes the faults and holds, and starts the random choices over.
func (e *Engine) ResetControls() {
	e.Faults.reset()
	e.Tier.ReleaseAll()
	e.mu.Lock()
	defer e.mu.Unlock()
	e.seeds.Seed(e.Seed, 0)
}
