// Package jsondoc holds JSON documents: their tree, their text, the paths into
// them, and the changes that are made to them in place.
//
// Every container knows the size of all that it holds, and a change adjusts the
// containers above it, so it costs its own size plus its depth. A value that is
// taken out of a document loses its link upward. A later change inside it, as
// when a path matches both a value and its descendant, then affects nothing.
package jsondoc

import (
	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
)

// MaxDepth is how many arrays and objects may lie one inside another.
const MaxDepth = 128

// Doc is a JSON document. The zero Doc is null.
type Doc struct{ root Node }

// Clone returns a copy that can change by itself.
func (d *Doc) Clone() *Doc { return &Doc{Node{value: d.root.clone()}} }

// Kind returns [store.JSON].
func (*Doc) Kind() store.Kind { return store.JSON }

// Len returns the number of values at all levels, containers included.
func (d *Doc) Len() int { return int(d.root.weight().values) }

// Size returns the length of the compact text, without its commas and escapes.
func (d *Doc) Size() int64 { return d.root.weight().bytes }

// Encode writes the compact text.
func (d *Doc) Encode(w *codec.Writer) {
	p := printer{buf: make([]byte, 0, d.Size()+int64(d.Len()))}
	p.value(&d.root, 0)
	w.Bytes(p.buf)
}

// Decode reads what Encode wrote.
func Decode(r *codec.Reader) *Doc {
	text, err := Check([]byte(r.String()))
	if err != nil {
		r.Fail()
		return nil
	}
	root, err := text.Parse()
	if err != nil {
		r.Fail()
		return nil
	}
	return &Doc{*root}
}
