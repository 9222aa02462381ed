package durable

// The snapshot holds small values. Larger ones, and the pages of streams, are in files
// that are written once. A later checkpoint refers to a copy that is still current, so its
// work follows what has changed. A file that is mostly dead has its rest copied on.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
	"github.com/fakestash/fakestash/store/codec"
	"github.com/fakestash/fakestash/store/page"
	"github.com/fakestash/fakestash/tiering"
)

const (
	valuesPrefix = "values-"
	// A file is left once it has reached fullFile, and one below smallFile is merged into the next.
	fullFile  = 64 << 20
	smallFile = 256 << 10
	// checkedValues bounds the time to open. Copies in older files are checked as they load.
	checkedValues = 256 << 20

	// A copy starts with its length and its XXH3.
	copyHeader = 16
)

// An id is [tiering.Saved], a file's number, and an offset in the file.
func makeID(file uint32, offset int64) page.ID {
	return tiering.Saved | page.ID(file)<<32 | page.ID(offset)
}

func splitID(id page.ID) (file uint32, offset int64) {
	return uint32(id &^ tiering.Saved >> 32), int64(uint32(id))
}

func valuesName(number uint32) string { return fmt.Sprintf("%s%08d", valuesPrefix, number) }

// valueFile is what a checkpoint knows of a file. Weights are the bare bytes of values.
type valueFile struct {
	size         int64
	sum          uint64
	weight, live int64 // as written, and as of the latest checkpoint
}

// valueFiles is the files to which a checkpoint or a key in memory may refer.
type valueFiles struct {
	dir   string
	files map[uint32]*valueFile
	last  uint32 // the highest number that has been used
}

// Read returns a copy that a checkpoint has written. It is safe for concurrent use.
func (d *Directory) Read(id page.ID) ([]byte, error) {
	number, offset := splitID(id)
	if err := d.checkOurs(); err != nil {
		return nil, err
	}
	data, err := readCopy(d.file(valuesName(number)), offset)
	if err != nil {
		return nil, fmt.Errorf("%s at byte %d: %w", valuesName(number), offset, err)
	}
	return data, nil
}

func readCopy(path string, offset int64) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var header [copyHeader]byte
	if _, err := f.ReadAt(header[:], offset); err != nil {
		return nil, err
	}
	length := binary.LittleEndian.Uint64(header[:])
	if length > uint64(info.Size()) {
		return nil, errors.New("the length is wrong")
	}
	data := make([]byte, length)
	if _, err := f.ReadAt(data, offset+copyHeader); err != nil {
		return nil, err
	}
	if xxh3.Hash(data) != binary.LittleEndian.Uint64(header[8:]) {
		return nil, errors.New("the checksum is wrong")
	}
	return data, nil
}

// keeps reports whether the next checkpoint can refer to a copy where it is.
func (v *valueFiles) keeps(id page.ID) bool {
	number, _ := splitID(id)
	f := v.files[number]
	return id&tiering.Saved != 0 && f != nil && f.size >= smallFile && f.live > f.weight/2
}

// unneeded reports whether a name is that of a file to which nothing refers.
func (v *valueFiles) unneeded(name string) bool {
	number, err := strconv.ParseUint(strings.TrimPrefix(name, valuesPrefix), 10, 31)
	return err == nil && name == valuesName(uint32(number)) && v.files[uint32(number)] == nil
}

// write writes the table of the files that have a weight in live.
func (v *valueFiles) write(w *codec.Writer, live map[uint32]int64) {
	w.Count(len(live))
	for _, number := range slices.Sorted(maps.Keys(live)) {
		f := v.files[number]
		for _, n := range [...]uint64{uint64(number), uint64(f.size), f.sum, uint64(f.weight), uint64(live[number])} {
			w.Uint(n)
		}
	}
}

func (v *valueFiles) read(r *codec.Reader) {
	for range r.Count() {
		number := uint32(r.Uint())
		v.files[number] = &valueFile{int64(r.Uint()), r.Uint(), int64(r.Uint()), int64(r.Uint())}
		v.last = max(v.last, number)
	}
}

// keepOnly follows a checkpoint, and removes the files that have no weight in live.
func (v *valueFiles) keepOnly(live map[uint32]int64) (err error) {
	for number, f := range v.files {
		weight, needed := live[number]
		f.live = weight
		if !needed {
			delete(v.files, number)
			err = errors.Join(err, os.Remove(filepath.Join(v.dir, valuesName(number))))
		}
	}
	return err
}

// check looks for damage: in the length of every file, and in the bytes of the newest.
func (v *valueFiles) check() error {
	left := int64(checkedValues)
	for _, number := range slices.Backward(slices.Sorted(maps.Keys(v.files))) {
		f := v.files[number]
		left -= f.size
		if err := f.check(filepath.Join(v.dir, valuesName(number)), left >= 0); err != nil {
			return fmt.Errorf("%s: %w", valuesName(number), err)
		}
	}
	return nil
}

func (f *valueFile) check(path string, bytes bool) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() < f.size {
		return fmt.Errorf("the file is cut short, to %d bytes of %d", info.Size(), f.size)
	}
	if !bytes {
		return nil
	}
	hash := xxh3.New()
	if _, err := io.CopyN(hash, file, f.size); err != nil {
		return err
	}
	if hash.Sum64() != f.sum {
		return errors.New("the checksum is wrong")
	}
	return nil
}

// valueWriter adds copies to new files. A copy can be read once flush has succeeded.
type valueWriter struct {
	*valueFiles
	room   func(size int64) error
	out    *os.File // nil between files
	hash   *xxh3.Hasher
	buffer []byte
}

func (w *valueWriter) add(data []byte, weight int64) (page.ID, error) {
	if w.out != nil && w.files[w.last].size+int64(len(w.buffer)) >= fullFile {
		if err := w.finish(); err != nil {
			return 0, err
		}
	}
	if w.out == nil {
		out, err := os.OpenFile(filepath.Join(w.dir, valuesName(w.last+1)), os.O_WRONLY|os.O_CREATE|os.O_TRUNC, 0o600)
		if err != nil {
			return 0, err
		}
		w.last++
		w.out, w.hash, w.files[w.last] = out, xxh3.New(), new(valueFile)
	}
	f := w.files[w.last]
	id := makeID(w.last, f.size+int64(len(w.buffer)))
	f.weight += weight
	w.buffer = binary.LittleEndian.AppendUint64(w.buffer, uint64(len(data)))
	w.buffer = binary.LittleEndian.AppendUint64(w.buffer, xxh3.Hash(data))
	if len(data) < flushSize {
		w.buffer = append(w.buffer, data...)
		return id, nil
	}
	if err := w.flush(); err != nil {
		return 0, err
	}
	return id, w.put(data)
}

func (w *valueWriter) flush() error {
	buffer := w.buffer
	w.buffer = buffer[:0]
	return w.put(buffer)
}

func (w *valueWriter) put(data []byte) error {
	if len(data) == 0 {
		return nil
	}
	if err := writeHashed(w.out, w.hash, data, w.room); err != nil {
		return err
	}
	f := w.files[w.last]
	f.size, f.sum = f.size+int64(len(data)), w.hash.Sum64()
	return nil
}

// finish syncs and closes the file. A file that it has not finished has no live weight, so the
// next checkpoint copies from it whatever keys have come to refer to.
func (w *valueWriter) finish() error {
	if w.out == nil {
		return nil
	}
	err := errors.Join(w.flush(), disk.Sync(w.out), w.out.Close())
	w.out = nil
	return err
}

func writeHashed(out *os.File, hash *xxh3.Hasher, data []byte, room func(int64) error) error {
	if err := room(int64(len(data))); err != nil {
		return err
	}
	if _, err := out.Write(data); err != nil {
		return err
	}
	_, _ = hash.Write(data)
	return nil
}
