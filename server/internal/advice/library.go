package advice

// library returns the published library that a script is from, or "".
func (s *sighting) library() string { return "" }
