package server

type httpState struct{}

func (s *Server) startHTTP() error { return nil }

func (s *Server) closeHTTP() error { return nil }
