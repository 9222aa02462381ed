package rdb

import (
	"bytes"
	"encoding/binary"
	"errors"

	"github.com/fakestash/fakestash/store"
)

// A payload is a type, a value, two bytes of version and eight of checksum.
const versionSize, checksumSize = 2, 8

// The errors of [Restore] that are not about one value.
var (
	ErrUnsigned = errors.New("the version or the checksum is wrong")
	ErrTooBig   = errors.New("it unpacks to too much")
)

// Dump returns a value as DUMP gives it. It states the oldest version that has the value's
// type, so that as many servers as possible take it. A kind that Redis does not
// have is as [store.Encode] writes it.
func Dump(v store.Value) []byte {
	e := encoder{make([]byte, 0, store.EncodedSize(v.Size(), v.Len()))}
	version := e.value(v)
	if version == 0 {
		return store.AppendEncoded(e.buf, v)
	}
	e.buf = binary.LittleEndian.AppendUint16(e.buf, version)
	return binary.LittleEndian.AppendUint64(e.buf, checksum(0, e.buf))
}

// Restore reads a payload from Redis or [Dump], or from the first release, which gave every
// kind as [store.Encode] does. It stops once that has unpacked to about room bytes.
// The value shares no memory with the payload.
func Restore(payload []byte, room int64) (store.Value, error) {
	signedSize := len(payload) - checksumSize
	if signedSize < versionSize || littleEndian(payload[signedSize:]) != checksum(0, payload[:signedSize]) {
		v, err := store.Decode(bytes.Clone(payload))
		if err != nil {
			return nil, ErrUnsigned
		}
		return v, nil
	}
	end := signedSize - versionSize
	if littleEndian(payload[end:signedSize]) > newest {
		return nil, ErrUnsigned
	}
	d := decoder{buf: payload[:end], room: room}
	typ := d.byte()
	if typ == opKeyMetadata {
		d.skipKeyMetadata()
		typ = d.byte()
	}
	v := d.value(typ)
	if d.err != nil {
		return nil, d.err
	}
	return v, nil
}
