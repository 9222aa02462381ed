package tiering

// Badger is no judge of its own files. Opening them repairs what it can, by
// truncating a log at its first bad entry and deleting the tables that its
// manifest lacks, and a bad table can panic in a goroutine that no one recovers.
// Its read-only mode refuses any folder that was not closed. So we look first.

import (
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"slices"

	"github.com/dgraph-io/badger/v4"
	"github.com/dgraph-io/badger/v4/options"
	"github.com/dgraph-io/badger/v4/table"
	"github.com/dgraph-io/badger/v4/y"
	"github.com/dgraph-io/ristretto/v2/z"

	"github.com/fakestash/fakestash/tiering/fault"
)

const (
	logHeaderSize = 20
	// checkedLogs bounds the time to open. Values in older logs are checked as they load.
	checkedLogs = 16
)

// checkBadger looks for damage in a Badger folder, and changes nothing.
func checkBadger(dir string) error {
	files, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	byType := map[string][]string{}
	for _, file := range files {
		byType[filepath.Ext(file.Name())] = append(byType[filepath.Ext(file.Name())], file.Name())
	}
	closed, logs := len(byType[".mem"]) == 0, byType[".vlog"]
	var tables []string
	err = checkFile(dir, badger.ManifestFilename, func(f *z.MmapFile) error {
		manifest, _, err := badger.ReplayManifestFile(f.Fd, 0, badgerOptions(dir))
		for id := range manifest.Tables {
			tables = append(tables, table.IDToFilename(id))
		}
		if err == nil && closed && len(tables) < len(byType[".sst"]) {
			return errors.New("it lacks a table")
		}
		return err
	})
	for _, name := range tables {
		if err == nil {
			err = checkFile(dir, name, checkTable)
		}
	}
	if len(logs) == 0 {
		return errors.Join(err, errors.New(badgerFolder+" has no value log"))
	}
	if !closed {
		logs = logs[:len(logs)-1] // it may have a torn tail
	}
	for _, name := range logs[max(0, len(logs)-checkedLogs):] {
		if err == nil && (closed || !isEmpty(filepath.Join(dir, name))) {
			err = checkFile(dir, name, checkLog)
		}
	}
	return err
}

func isEmpty(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.Size() == 0
}

func checkFile(dir, name string, check func(*z.MmapFile) error) (err error) {
	defer func() {
		if err != nil {
			err = fmt.Errorf("%s: %w", filepath.Join(badgerFolder, name), err)
		}
	}()
	f, err := os.Open(filepath.Join(dir, name))
	if err != nil {
		return err
	}
	defer f.Close()
	if isEmpty(f.Name()) {
		return errors.New("it is empty")
	}
	mapped, err := z.OpenMmapFileUsing(f, 0, false)
	if err != nil {
		return err
	}
	defer func() { _ = z.Munmap(mapped.Data) }()
	return fault.Contain(func() error { return check(mapped) })
}

func checkTable(f *z.MmapFile) error {
	// Not OpenTable's own check, which unmaps the file when it fails.
	t, err := table.OpenTable(f, table.Options{ReadOnly: true, BlockSize: 1, ChkMode: options.NoVerification})
	if err != nil {
		return err
	}
	return t.VerifyChecksum()
}

// checkLog walks a value log. An entry is two bytes of flags, three varints (the
// key's length, the value's, and an expiry), the key, the value, and a CRC.
func checkLog(f *z.MmapFile) error {
	if slices.Max(f.Data[:8]) != 0 { // the id of an encryption key
		return errors.New("the header is wrong")
	}
	for rest := f.Data[logHeaderSize:]; len(rest) > 0; {
		end, size := 2, uint64(0)
		for range 3 {
			n, width := binary.Uvarint(rest[end:])
			end, size = end+max(width, 1), size+n // we set no expiry
		}
		end += int(size)
		if binary.BigEndian.Uint32(rest[end:]) != crc32.Checksum(rest[:end], y.CastagnoliCrcTable) {
			return fmt.Errorf("the entry at byte %d has a wrong checksum", len(f.Data)-len(rest))
		}
		rest = rest[end+crc32.Size:]
	}
	return nil
}
