package server

// StartOutage cuts the server off until [Server.EndOutage] or [Server.Reset]. It
// drops every client, subscribers and blocked ones included. [Server.Dial] is then
// refused, and a new socket or REST request is closed with no reply.
//
// The server keeps its ports, data and scripts, and its clock goes on. The control
// API and the methods of Server still work. A second call does nothing.
func (s *Server) StartOutage() {
	s.test().Helper()
	s.check(s.startOutage())
}

// EndOutage lets clients connect again. Without an outage it does nothing.
func (s *Server) EndOutage() {
	s.test().Helper()
	s.check(s.endOutage())
}

func (s *Server) startOutage() error {
	return core(s).service.Disconnect(func() {
		core(s).service.Down.Store(true)
		s.dropConnections()
	})
}

func (s *Server) endOutage() error {
	core(s).service.Down.Store(false)
	return s.stillOpen()
}
