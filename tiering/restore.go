package tiering

import (
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/store"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/dense"
)

// savedKey is one key of a checkpoint file. It shares the file's memory.
type savedKey struct {
	name     string
	cold     store.Entry // if Badger holds the value
	expireAt int64       // if not
	value    string
}

func readKey(r *codec.Reader) savedKey {
	k := savedKey{name: r.String()}
	if id := store.DiskID(r.Uint()); id != 0 {
		k.cold = store.DecodeCold(r, id)
	} else {
		k.expireAt, k.value = r.Int(), r.String()
	}
	return k
}

// restore reads the checkpoint into keys, and returns the copies that it needs.
// A directory that has had no checkpoint has no such file.
func (d *Directory) restore(keys *store.Keyspace) (ids []store.DiskID, err error) {
	data, err := os.ReadFile(d.file(checkpointFile))
	if errors.Is(err, fs.ErrNotExist) {
		d.first = 1
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	end := len(data) - checksumSize
	if end < 0 || binary.LittleEndian.Uint64(data[end:]) != xxh3.Hash(data[:end]) {
		return nil, errors.New("the checksum is wrong")
	}
	r := codec.NewReader(dense.View(data[:end]))
	d.first, d.Settings = r.Uint(), strings.Clone(r.String())
	count, ahead := 0, *r
	for ; ahead.More(); count++ {
		readKey(&ahead)
	}
	if err := ahead.Close(); err != nil {
		return nil, err
	}
	keys.Expect(count)
	for r.More() {
		k := readKey(r)
		if k.cold.Exists() {
			keys.Restore(k.name, k.cold)
			ids = append(ids, k.cold.Disk)
			continue
		}
		v, err := Decode([]byte(k.value))
		if err != nil {
			return nil, err
		}
		keys.Put([]byte(k.name), v, k.expireAt, 0)
	}
	return ids, r.Close()
}
