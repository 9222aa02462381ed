package server

// measureFullReads makes the keys' FullRead current. A key that is being written keeps its earlier estimate.
func (s *Server) measureFullReads(keys []KeyInfo) []KeyInfo {
	for i := range keys {
		if size, measured := core(s).db.FullRead(keys[i].Key); measured {
			keys[i].FullRead.Used = size
		}
	}
	return keys
}
