package stream

// Extrapolate estimates the sum, over all entries, of a figure that is about in proportion
// to their bytes. It reads a few evenly spaced blocks, and none that is far over a page.
func (s *Stream) Extrapolate(figure func(ID, Fields) int) float64 {
	const most = 48
	e := &s.entries
	n := min(e.blocks(), most)
	var sum, bytes int64
	for i := range n {
		b := e.block((2*i + 1) * e.blocks() / (2 * n))
		bytes += b.size
		if b.size > 4*pageSize { // one long entry, whose bytes are nearly all of its figure
			sum += b.size
			continue
		}
		r := b.read()
		for at := b.skip; at < b.end(); at++ {
			sum += int64(figure(r.id(at), r.fields(at)))
		}
	}
	return float64(sum) / float64(max(bytes, 1)) * float64(e.size)
}
