// Package zset is not built yet.
package zset

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

type Set struct{}

func (*Set) Kind() store.Kind     { return store.SortedSet }
func (*Set) Len() int             { return 0 }
func (*Set) Size() int64          { return 0 }
func (*Set) Encode(*codec.Writer) {}
func Decode(r *codec.Reader) *Set { r.Fail(); return nil }
