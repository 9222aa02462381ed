// Package hash is not built yet.
package hash

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

type Hash struct{}

func (*Hash) Kind() store.Kind     { return store.Hash }
func (*Hash) Len() int             { return 0 }
func (*Hash) Size() int64          { return 0 }
func (*Hash) Encode(*codec.Writer) {}
func Decode(r *codec.Reader) *Hash { r.Fail(); return nil }
