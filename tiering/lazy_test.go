package tiering

import (
	"fmt"
	"runtime"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/store/page"
)

func TestOneRecordTakesLittleMemory(t *testing.T) {
	privateTemp(t)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	s := newSpill()
	require.NoError(t, s.write([]record{{1, []byte("value")}}))
	runtime.ReadMemStats(&after)
	require.NoError(t, s.close())
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(1500<<10), "200 servers must stay under 300 MB")
}

func TestRecordsOutlastGrowingAndResting(t *testing.T) {
	privateTemp(t)
	s := newSpill()
	defer func() { assert.NoError(t, s.close()) }()
	data := func(id page.ID) []byte { return fmt.Appendf(nil, "%*d", int(id)%(2*leastLogged), id) }
	check := func(id page.ID) {
		got, err := s.read(id, 0)
		assert.NoError(t, err)
		assert.Equal(t, data(id), got)
	}
	var readers sync.WaitGroup
	const batch, last = 100, fewRecords + 200
	for first := page.ID(1); first <= last; first += batch {
		var records []record
		for id := first; id < first+batch; id++ {
			records = append(records, record{id, data(id)})
		}
		require.NoError(t, s.write(records))
		readers.Go(func() {
			for _, r := range records {
				check(r.id)
			}
		})
	}
	assert.EqualValues(t, largeMemTable, s.Load().memTable)
	require.NoError(t, s.rest())
	readers.Wait()
	require.NoError(t, s.rest())
	for id := page.ID(1); id <= last; id++ {
		check(id)
	}
}
