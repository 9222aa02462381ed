package tiering

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/page"
)

// ReadCopy reads the value of a cold key from disk, and leaves the key cold.
func (t *Tier) ReadCopy(e *store.Entry) (store.Value, error) {
	v, err := t.decode(e)
	if err != nil {
		return nil, page.ReadError{Cause: err}
	}
	return v, nil
}
