// Package list is not built yet.
package list

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

type List struct{}

func (*List) Kind() store.Kind     { return store.List }
func (*List) Len() int             { return 0 }
func (*List) Size() int64          { return 0 }
func (*List) Encode(*codec.Writer) {}
func Decode(r *codec.Reader) *List { r.Fail(); return nil }
