// Package hash holds the hash value: fields, their values and their deadlines.
package hash

import (
	"strings"
	"unsafe"

	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

// Hash maps fields to values. The zero Hash is empty and ready. It copies each
// field and value that it keeps.
type Hash struct {
	codec.Edits
	fields    dense.Table[string]
	deadlines *deadlines // nil while no field has one
	size      int64
	loan      codec.Loan
}

// Clone returns a copy that can change by itself.
func (h *Hash) Clone() *Hash {
	return &Hash{fields: h.fields.Clone(), deadlines: h.deadlines.clone(), size: h.size, loan: h.loan}
}

// Len returns the number of fields.
func (h *Hash) Len() int { return h.fields.Len() }

// Prefetch brings a small hash into the processor's cache.
func (h *Hash) Prefetch() byte { return byte(h.size) + h.fields.Prefetch() }

// Size returns the bytes of all fields and values.
func (h *Hash) Size() int64 { return h.size }

// Memory estimates the bytes of heap that the hash takes. A reload leaves it the same.
func (h *Hash) Memory() int64 {
	return int64(unsafe.Sizeof(*h)) + h.fields.Memory() + dense.StringsMemory(h.Len(), h.size) + h.deadlines.memory()
}

// Table returns the fields and their values, for reading only.
func (h *Hash) Table() *dense.Table[string] { return &h.fields }

// Get returns a field's value, and whether the field exists.
func (h *Hash) Get(field []byte) (string, bool) {
	if item := h.fields.Find(dense.View(field)); item != nil {
		return item.Value, true
	}
	return "", false
}

// Has reports whether a field exists.
func (h *Hash) Has(field []byte) bool { return h.fields.Position(dense.View(field)) >= 0 }

// Set stores a field with no deadline, and reports whether it is new.
func (h *Hash) Set(field, value []byte) bool {
	h.forgetDeadline(dense.View(field))
	return h.put(stepSet, field, value)
}

// Update is Set, but keeps the field's deadline.
func (h *Hash) Update(field, value []byte) bool { return h.put(stepUpdate, field, value) }

func (h *Hash) put(step uint64, field, value []byte) bool {
	if h.Recording() {
		w := h.Step(step)
		w.Bytes(field)
		w.Bytes(value)
	}
	item, added := h.fields.Ensure(dense.View(field))
	if !added && item.Value == dense.View(value) {
		return false
	}
	old := *item
	*item = copyOf(dense.View(field), dense.View(value))
	h.size += int64(len(field) + len(value))
	if !added {
		h.dropped(old)
	}
	return added
}

// Delete removes a field, and reports whether it was there.
func (h *Hash) Delete(field []byte) bool {
	found := h.remove(dense.View(field))
	if found && h.Recording() {
		h.Step(stepDelete).Bytes(field)
	}
	return found
}

func (h *Hash) remove(field string) bool {
	pos := h.fields.Position(field)
	if pos < 0 {
		return false
	}
	old := h.fields.Items()[pos]
	h.forgetDeadline(field)
	h.fields.Remove(pos)
	h.dropped(old)
	return true
}

// dropped takes a removed or replaced field out of the hash's size. When the loan
// ends, it copies the other fields so that the decoded data can be freed.
func (h *Hash) dropped(old dense.Item[string]) {
	size := len(old.Key) + len(old.Value)
	h.size -= int64(size)
	if h.loan.Drop(size) {
		items := h.fields.Items()
		for i, item := range items {
			items[i] = copyOf(item.Key, item.Value)
		}
	}
}

// copyOf copies a field and its value into one allocation.
func copyOf(field, value string) dense.Item[string] {
	var b strings.Builder
	b.Grow(len(field) + len(value))
	b.WriteString(field)
	b.WriteString(value)
	both := b.String()
	return dense.Item[string]{Key: both[:len(field)], Value: both[len(field):]}
}

// Encode writes the fields in order, and then the deadlines.
func (h *Hash) Encode(w *codec.Writer) {
	w.Count(h.Len())
	for _, item := range h.fields.Items() {
		w.String(item.Key)
		w.String(item.Value)
	}
	h.encodeDeadlines(w)
}

// Decode reads what [Hash.Encode] wrote.
func Decode(r *codec.Reader) *Hash {
	h := &Hash{loan: r.Borrow()}
	n := r.Count()
	h.fields.Grow(n)
	for range n {
		field, value := r.String(), r.String()
		item, added := h.fields.Ensure(field)
		if r.Failed() || !added {
			r.Fail()
			break
		}
		item.Value = value
		h.size += int64(len(field) + len(value))
	}
	h.decodeDeadlines(r)
	return h
}
