package server

import (
	"strconv"

	"github.com/fakestash/fakestash/store"
)

// fullRead adds to a value's bytes the framing of its strings, as if all were of one length.
func fullRead(e *store.Entry) int64 {
	count := int64(max(e.Len(), 1))
	switch e.Kind {
	case store.Hash, store.SortedSet, store.Stream, store.Array, store.Vector:
		count *= 2
	case store.JSON:
		count = 1
	}
	return e.Size + count*int64(len("$\r\n\r\n")+len(strconv.FormatInt(e.Size/count, 10)))
}
