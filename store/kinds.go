package store

import (
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store/array"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/store/schema"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/str"
	"github.com/fakestash/fakestash/store/stream"
	"github.com/fakestash/fakestash/store/vector"
	"github.com/fakestash/fakestash/store/zset"
)

// Kind is the type of a value. The numbers are stored on disk.
type Kind uint8

// The kinds. The zero Kind is that of a missing key.
const (
	None Kind = iota
	String
	List
	Set
	SortedSet
	Hash
	Stream
	JSON
	Array
	Vector
	Search
)

// kindRow is all that the rest of the server knows of a kind.
type kindRow struct {
	name          string // as TYPE gives it
	noun, element string // as the report says them
	goneWhenEmpty bool
	valueType
	decodeHead func(*codec.Reader, []*page.Page) Value // of a [Paged] kind
}

var kinds = [...]kindRow{
	None:      {name: "none"},
	String:    {"string", "string", "values", false, typeOf(str.Decode), nil},
	List:      {"list", "list", "items", true, typeOf(list.Decode), nil},
	Set:       {"set", "set", "members", true, typeOf(set.Decode), nil},
	SortedSet: {"zset", "sorted set", "members", true, typeOf(zset.Decode), nil},
	Hash:      {"hash", "hash", "fields", true, typeOf(hash.Decode), nil},
	Stream:    {"stream", "stream", "entries", false, typeOf(stream.Decode), headOf(stream.DecodeHead)},
	JSON:      {"json", "JSON document", "values", false, typeOf(jsondoc.Decode), nil},
	Array:     {"array", "array", "values", true, typeOf(array.Decode), nil},
	Vector:    {"vector", "vector index", "vectors", false, typeOf(vector.Decode), nil},
	Search:    {"search", "search index", "fields", false, typeOf(schema.Decode), nil},
}

type valueType struct {
	holds  func(Value) bool
	decode func(*codec.Reader) Value
	clone  func(Value) Value
}

func typeOf[V interface {
	Value
	Clone() V
}](decode func(*codec.Reader) V) valueType {
	return valueType{
		holds: func(v Value) bool {
			_, ok := v.(V)
			return ok
		},
		decode: func(r *codec.Reader) Value { return decode(r) },
		clone:  func(v Value) Value { return v.(V).Clone() },
	}
}

func headOf[V Paged](decode func(*codec.Reader, []*page.Page) V) func(*codec.Reader, []*page.Page) Value {
	return func(r *codec.Reader, pages []*page.Page) Value { return decode(r, pages) }
}

// KindOf returns the kind of a value, which may be a nil pointer.
func KindOf(v Value) Kind {
	for k := String; k.known(); k++ {
		if kinds[k].holds(v) {
			return k
		}
	}
	return None
}

func (k Kind) known() bool { return k != None && int(k) < len(kinds) }

// String returns the name that TYPE gives.
func (k Kind) String() string { return kinds[k].name }

// Noun returns what a value of this kind is called in a sentence.
func (k Kind) Noun() string { return kinds[k].noun }

// Elements returns what its elements are called.
func (k Kind) Elements() string { return kinds[k].element }

// Paged reports whether values of this kind are [Paged].
func (k Kind) Paged() bool { return kinds[k].decodeHead != nil }

// Empty reports whether v has lost its last element, and is of a kind whose key goes with that.
func Empty(v Value) bool { return v.Len() == 0 && kinds[KindOf(v)].goneWhenEmpty }

// Clone returns a copy of v that can change by itself.
func Clone(v Value) Value { return kinds[KindOf(v)].clone(v) }

// An encoded value is a version byte, a kind byte, the value's own encoding,
// and the XXH3 of all that.
const (
	valueVersion = 1
	headerSize   = 2
	checksumSize = 8
)

// Encode returns v as it is kept on disk.
func Encode(v Value) []byte { return AppendEncoded(make([]byte, 0, EncodedSize(v.Size(), v.Len())), v) }

// AppendEncoded appends what [Encode] returns.
func AppendEncoded(to []byte, v Value) []byte {
	w := codec.Writer{Buf: append(to, valueVersion)}
	WriteValue(&w, v)
	return binary.LittleEndian.AppendUint64(w.Buf, xxh3.Hash(w.Buf[len(to):]))
}

// EncodedSize estimates the length of Encode's result, to size buffers by.
func EncodedSize(size int64, elements int) int { return int(size) + 3*elements + 32 }

// Decode is the inverse of [Encode]. The value may share data's memory, so the
// caller must leave data unchanged.
func Decode(data []byte) (Value, error) {
	end := len(data) - checksumSize
	if end < headerSize || binary.LittleEndian.Uint64(data[end:]) != xxh3.Hash(data[:end]) {
		return nil, fmt.Errorf("%w: the checksum is wrong", codec.ErrMalformed)
	}
	if data[0] != valueVersion {
		return nil, fmt.Errorf("value format %d needs a newer fakestash", data[0])
	}
	return ReadValue(data[1:end])
}

// WriteValue writes a value's kind and its own encoding, for a file that has its own checksums.
func WriteValue(w *codec.Writer, v Value) {
	w.Uint(uint64(KindOf(v)))
	v.Encode(w)
}

// ReadValue reads all of data as what [WriteValue] wrote. The value may share
// data's memory, so the caller must leave data unchanged.
func ReadValue(data []byte) (Value, error) {
	r := codec.NewReader(dense.Freeze(data))
	var v Value
	if kind := readKind(r); kind != None {
		v = kinds[kind].decode(r)
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return v, nil
}

// WriteHead writes a value's kind and its head.
func WriteHead(w *codec.Writer, v Paged) {
	w.Uint(uint64(KindOf(v)))
	v.EncodeHead(w)
}

// ReadHead reads what [WriteHead] wrote, as a value with the given pages.
func ReadHead(r *codec.Reader, pages []*page.Page) Value {
	decode := kinds[readKind(r)].decodeHead
	if decode == nil {
		r.Fail()
		return nil
	}
	return decode(r, pages)
}

func readKind(r *codec.Reader) Kind {
	n := r.Uint()
	if n == 0 || n >= uint64(len(kinds)) {
		r.Fail()
		return None
	}
	return Kind(n)
}
