package server

import "time"

// Now returns the server's time.
func (s *Server) Now() time.Time { return core(s).db.Clock.Time() }

// FastForward moves the server's clock forward by d, and with it TTLs, field
// TTLs, TIME, stream ids, idle times and blocking timeouts.
func (s *Server) FastForward(d time.Duration) {
	s.test().Helper()
	s.check(core(s).db.FastForward(d))
}

// SetTime moves the server's clock to t, in the years 1970 to 9998. Unless it is
// manual, it runs on from there. Going back does not bring expired keys back.
func (s *Server) SetTime(t time.Time) {
	s.test().Helper()
	s.check(core(s).db.SetTime(t))
}
