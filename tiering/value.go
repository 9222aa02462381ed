package tiering

import (
	"encoding/binary"
	"fmt"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
	"github.com/fakestash/fakestash/store/hash"
	"github.com/fakestash/fakestash/store/jsondoc"
	"github.com/fakestash/fakestash/store/list"
	"github.com/fakestash/fakestash/store/set"
	"github.com/fakestash/fakestash/store/str"
	"github.com/fakestash/fakestash/store/stream"
	"github.com/fakestash/fakestash/store/zset"
)

// An encoded value is a version byte, a kind byte, the value's own encoding,
// and the XXH3 of all that.
const (
	valueVersion = 1
	headerSize   = 2
	checksumSize = 8
)

// Encode returns v as it is kept on disk and sent by DUMP.
func Encode(v store.Value) []byte {
	return appendValue(make([]byte, 0, encodedSize(v.Size(), v.Len())), v)
}

func appendValue(to []byte, v store.Value) []byte {
	w := codec.Writer{Buf: append(to, valueVersion, byte(v.Kind()))}
	v.Encode(&w)
	return binary.LittleEndian.AppendUint64(w.Buf, xxh3.Hash(w.Buf[len(to):]))
}

// encodedSize estimates the length of Encode's result, to size buffers by.
func encodedSize(size int64, elements int) int { return int(size) + 3*elements + 32 }

// Decode is the inverse of [Encode]. The value may share data's memory, so the
// caller must leave data unchanged.
func Decode(data []byte) (store.Value, error) {
	end := len(data) - checksumSize
	if end < headerSize || binary.LittleEndian.Uint64(data[end:]) != xxh3.Hash(data[:end]) {
		return nil, fmt.Errorf("%w: the checksum is wrong", codec.ErrMalformed)
	}
	if data[0] != valueVersion {
		return nil, fmt.Errorf("value format %d needs a newer fakestash", data[0])
	}
	r := codec.NewReader(dense.View(data[headerSize:end]))
	var v store.Value
	switch store.Kind(data[1]) {
	case store.String:
		v = str.Decode(r)
	case store.List:
		v = list.Decode(r)
	case store.Set:
		v = set.Decode(r)
	case store.SortedSet:
		v = zset.Decode(r)
	case store.Hash:
		v = hash.Decode(r)
	case store.Stream:
		v = stream.Decode(r)
	case store.JSON:
		v = jsondoc.Decode(r)
	default:
		r.Fail()
	}
	if err := r.Close(); err != nil {
		return nil, err
	}
	return v, nil
}

// Clone returns a copy of v that can change by itself.
func Clone(v store.Value) (store.Value, error) {
	switch v := v.(type) {
	case *str.String:
		return v.Clone(), nil
	case *list.List:
		return v.Clone(), nil
	case *set.Set:
		return v.Clone(), nil
	case *zset.Set:
		return v.Clone(), nil
	case *hash.Hash:
		return v.Clone(), nil
	case *stream.Stream:
		return v.Clone(), nil
	case *jsondoc.Doc:
		return v.Clone(), nil
	}
	return nil, fmt.Errorf("a value of type %T cannot be copied", v)
}
