// Package jsondoc is not built yet.
package jsondoc

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

type Doc struct{}

func (*Doc) Kind() store.Kind     { return store.JSON }
func (*Doc) Len() int             { return 0 }
func (*Doc) Size() int64          { return 0 }
func (*Doc) Encode(*codec.Writer) {}
func Decode(r *codec.Reader) *Doc { r.Fail(); return nil }
