package importer

import (
	"bytes"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"

	"github.com/zeebo/xxh3"
)

// smallFile is the size up to which a copy stays in memory.
const smallFile = 4 << 20

// Copy is a file as it was once, whatever has become of it since.
type Copy struct {
	// Digest tells one file's contents from another's.
	Digest string

	data     io.ReaderAt
	size     int64
	temp     *os.File // nil for a small file
	unlinked bool
}

// Open opens a file or a pipe. Its error leaves the path to the caller.
func Open(path string) (*os.File, error) {
	switch info, err := os.Stat(path); {
	case errors.Is(err, fs.ErrNotExist):
		return nil, errors.New("there is no such file")
	case err == nil && info.Mode()&(fs.ModeDir|fs.ModeDevice) != 0:
		return nil, errors.New("it is a folder or a device: give an RDB file, or a text file of commands")
	}
	file, err := os.Open(path)
	return file, errors.Unwrap(err)
}

// NewCopy copies a file. The caller must Close the copy.
func NewCopy(path string) (*Copy, error) {
	file, err := Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	hash := xxh3.New()
	source := io.TeeReader(file, hash)
	start, err := io.ReadAll(io.LimitReader(source, smallFile))
	c := &Copy{data: bytes.NewReader(start), size: int64(len(start))}
	if err == nil && len(start) == smallFile {
		err = c.spill(io.MultiReader(bytes.NewReader(start), source))
	}
	if err != nil {
		return nil, errors.Join(err, c.Close())
	}
	sum := hash.Sum128().Bytes()
	c.Digest = hex.EncodeToString(sum[:])
	return c, nil
}

func (c *Copy) spill(source io.Reader) (err error) {
	c.temp, err = os.CreateTemp("", "fakestash-import-")
	if err != nil {
		return err
	}
	// Where an open file can be removed, not even a kill leaves it behind.
	c.data, c.unlinked = c.temp, os.Remove(c.temp.Name()) == nil
	c.size, err = io.Copy(c.temp, source)
	return err
}

// Reader reads the copy from its start.
func (c *Copy) Reader() io.Reader { return io.NewSectionReader(c.data, 0, c.size) }

// Close frees the copy, which may be nil.
func (c *Copy) Close() error {
	switch {
	case c == nil || c.temp == nil:
		return nil
	case c.unlinked:
		return c.temp.Close()
	}
	return errors.Join(c.temp.Close(), os.Remove(c.temp.Name()))
}
