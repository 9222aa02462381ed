package powercut

import (
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
)

const pageSize = 4096

// Image returns a new folder with what a power cut could leave now. Seed 0 leaves
// only what was synced. The folder is removed when the test ends.
func (f *Folder) Image(seed uint64) string {
	f.mu.Lock()
	defer f.mu.Unlock()
	dir, err := os.MkdirTemp(f.scratch, "image")
	if err == nil {
		err = f.writeImage(dir, seed)
	}
	if err != nil {
		f.t.Errorf("making an image of %s: %v", f.path, err) // Fatal is for the test's own goroutine
	}
	return dir
}

func (f *Folder) writeImage(dir string, seed uint64) error {
	current, err := f.list()
	if err != nil {
		return err
	}
	rng := rand.New(rand.NewPCG(seed, 0))
	left := f.synced
	if seed != 0 {
		left = mixNames(f.synced, current, rng)
	}
	for _, name := range slices.Sorted(maps.Keys(left)) {
		data := left[name].synced
		if seed != 0 {
			written, err := os.ReadFile(left[name].link)
			if err != nil {
				return err
			}
			data = mixPages(data, written, rng)
		}
		if err := os.WriteFile(filepath.Join(dir, name), data, 0o600); err != nil {
			return err
		}
	}
	return nil
}

// mixNames keeps or undoes each creation, rename and removal. A rename is whole or not at all.
func mixNames(synced, current names, rng *rand.Rand) names {
	left := maps.Clone(synced)
	alive := slices.Collect(maps.Values(current))
	for _, name := range slices.Sorted(maps.Keys(synced)) {
		removed := current[name] == nil && !slices.Contains(alive, synced[name])
		if removed && rng.IntN(2) == 0 {
			delete(left, name)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(current)) {
		named := current[name]
		if synced[name] != named && rng.IntN(2) == 0 {
			maps.DeleteFunc(left, func(old string, f *file) bool { return f == named && current[old] != named })
			left[name] = named
		}
	}
	return left
}

// mixPages gives a file its old or new length, and none, some or all of its new pages.
func mixPages(synced, written []byte, rng *rand.Rand) []byte {
	size := len(written)
	if rng.IntN(3) == 0 {
		size = len(synced)
	}
	left := make([]byte, size)
	copy(left, synced)
	share := []float64{0, 0.5, 0.9, 1}[rng.IntN(4)]
	for at := 0; at < min(size, len(written)); at += pageSize {
		if rng.Float64() < share {
			page := left[at:min(at+pageSize, size)]
			clear(page)
			copy(page, written[at:])
		}
	}
	return left
}
