package tiering

import "github.com/fakestash/fakestash/store"

// Shed moves the pages of a value that no key holds yet to disk, if they and the keys
// do not fit in memory together. If no key comes to hold it, the caller discards it.
func (t *Tier) Shed(v store.Paged) error {
	limit := t.Keys.MemoryLimit()
	if limit == 0 || t.Keys.Memory()+v.Memory() <= limit {
		return nil
	}
	var batch Batch
	for p := range v.Pages() {
		if _, id := p.Where(); id == 0 {
			batch.pages = append(batch.pages, p)
		}
	}
	err := t.Write(&batch)
	v.Shed()
	return err
}
