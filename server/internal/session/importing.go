package session

// OpenImport is Open for the commands of an imported file. They are those of the Go API,
// but their data raises no finding: it is where a test starts, and not what it does.
func (s *Service) OpenImport() (*Session, error) {
	session, err := s.Open(Origin{Kind: Direct})
	if err == nil {
		session.audit.importing = true
	}
	return session, err
}

// RunImported is Run for a session whose database may not have started, and so may have no time yet.
func (s *Session) RunImported(args [][]byte) error {
	if database := s.service.DB; !database.Started() {
		s.tx.At(database.Clock.Now())
	}
	s.Out.Reset()
	return s.Run(args)
}
