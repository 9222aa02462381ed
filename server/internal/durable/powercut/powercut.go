// Package powercut shows tests what a power cut could leave of a folder.
//
// It takes over the syncs that package disk makes in a watched folder, and
// remembers each file's bytes and the folder's names as of their last sync. An
// image is a new folder that has all of that, and a seeded part of what has
// changed since. Subfolders are left out.
package powercut

import (
	"os"
	"path/filepath"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/durable/disk"
)

var watched sync.Map // from a folder's real path to its *Folder

func init() { disk.Intercept = intercept }

// Folder is a watched folder. It is safe for concurrent use, also while it is written to.
type Folder struct {
	t       testing.TB
	path    string
	scratch string // holds the images, and a link to each file

	mu      sync.Mutex // guards the rest, and keeps a sync from ending while an image is made
	files   []*file    // every file ever seen
	synced  names
	onSync  func()
	failure error
}

// Watch watches an existing folder until the test ends. What it holds now counts
// as synced. It must be on the file system of t.TempDir, and have no other watcher.
func Watch(t testing.TB, dir string) *Folder {
	t.Helper()
	path, err := realPath(dir)
	require.NoError(t, err)
	f := &Folder{t: t, path: path, scratch: t.TempDir()}
	f.synced, err = f.list()
	require.NoError(t, err)
	for _, file := range f.synced {
		require.NoError(t, file.sync())
	}
	_, taken := watched.LoadOrStore(path, f)
	require.False(t, taken, "%s is watched already", dir)
	t.Cleanup(func() { watched.Delete(path) })
	return f
}

// OnSync has call run just before and just after every sync, or with nil no
// longer. It runs on the goroutine that syncs, so calls can overlap. It may make images.
func (f *Folder) OnSync(call func()) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.onSync = call
}

// FailSyncs makes every sync save nothing and return err, or with nil work again.
func (f *Folder) FailSyncs(err error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.failure = err
}

func realPath(path string) (string, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// intercept spares a watched folder the real sync, which only takes time.
func intercept(target *os.File, sync func() error) error {
	info, err := target.Stat()
	if err != nil {
		return err
	}
	dir := target.Name()
	if !info.IsDir() {
		dir = filepath.Dir(dir)
	}
	dir, _ = realPath(dir) // a folder that is gone is not watched
	found, ok := watched.Load(dir)
	if !ok {
		return sync()
	}
	f := found.(*Folder)
	f.notify()
	defer f.notify()
	return f.sync(info)
}

func (f *Folder) notify() {
	f.mu.Lock()
	call := f.onSync
	f.mu.Unlock()
	if call != nil {
		call()
	}
}

func (f *Folder) sync(target os.FileInfo) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.failure != nil {
		return f.failure
	}
	current, err := f.list()
	if err != nil {
		return err
	}
	if target.IsDir() {
		f.synced = current
	} else if file := f.find(target); file != nil {
		return file.sync()
	}
	return nil
}
