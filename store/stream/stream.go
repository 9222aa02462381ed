// Package stream is not built yet.
package stream

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

type Stream struct{}

func (*Stream) Kind() store.Kind     { return store.Stream }
func (*Stream) Len() int             { return 0 }
func (*Stream) Size() int64          { return 0 }
func (*Stream) Encode(*codec.Writer) {}
func Decode(r *codec.Reader) *Stream { r.Fail(); return nil }
