package server

import "fmt"

// Evict moves a key's value to disk, so that the next command that needs it
// waits for a reload. It is an error if the key does not exist.
func (s *Server) Evict(key string) error {
	if err := s.engine.Evict(key); err != nil {
		return fmt.Errorf("evict %q: %w", key, err)
	}
	return nil
}
