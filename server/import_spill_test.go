package server

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/durable/powercut"
)

// manyKeys is a file of strings that is several times the memory of its plan.
type manyKeys struct {
	path   string
	plan   limits.Plan
	mget   []any
	values []any
}

func newManyKeys(t *testing.T, count int) manyKeys {
	m := manyKeys{plan: limits.Free(), mget: []any{"MGET"}}
	m.plan.Memory = int64(count) * 100
	var records strings.Builder
	for i := range count {
		name, value := fmt.Sprintf("%05d", i), fmt.Sprintf("%512d", i)
		records.WriteString("\x00\x05" + name + "\x42\x00" + value)
		m.mget, m.values = append(m.mget, name), append(m.values, value)
	}
	m.path = fileWith(t, rdbWith(records.String()))
	return m
}

func TestImportPastMemoryKeepsEveryKey(t *testing.T) {
	m := newManyKeys(t, 4000)
	s := importing(t, m.path, WithPlan(m.plan))
	assert.LessOrEqual(t, s.Footprint().Memory.Used, m.plan.Memory)
	assert.Equal(t, m.values, s.must(m.mget...))
	s.Reset()
	assert.Equal(t, m.values, s.must(m.mget...))
}

// What a power cut leaves at each sync includes all that a kill there would leave.
func TestImportCutAtAnySyncLeavesAllOrNothing(t *testing.T) {
	m, dir := newManyKeys(t, 100), t.TempDir()
	folder := powercut.Watch(t, dir)
	var mu sync.Mutex
	var images []string
	folder.OnSync(func() {
		mu.Lock()
		defer mu.Unlock()
		images = append(images, folder.Image(0), folder.Image(uint64(len(images)+1)))
	})
	s := openDir(t, dir, WithImport(m.path), WithPlan(m.plan))
	acknowledged := folder.Image(0)
	require.NoError(t, s.Close())

	sizeOf := func(image string) string {
		powercut.Watch(t, image) // which spares it real syncs
		plain := openDir(t, image)
		size := plain.line("DBSIZE")
		require.NoError(t, plain.Close())
		again := openDir(t, image, WithImport(m.path))
		assert.Equal(t, m.values, again.must(m.mget...), "the same command line works after the cut")
		require.NoError(t, again.Close())
		return size
	}
	sizes := map[string]bool{}
	for _, image := range images {
		sizes[sizeOf(image)] = true
	}
	assert.Equal(t, map[string]bool{"0": true, "100": true}, sizes)
	assert.Equal(t, "100", sizeOf(acknowledged))
}
