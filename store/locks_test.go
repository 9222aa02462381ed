package store

import (
	"strconv"
	"sync/atomic"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTag(t *testing.T) {
	for key, tag := range map[string]string{
		"plain": "plain", "": "", "a{b}c": "b", "{a}{b}": "a", "a{}b": "a{}b",
		"a{}{b}": "a{}{b}", "{{a}}": "{a", "a{b": "a{b", "a}b{": "a}b{",
	} {
		assert.Equal(t, tag, string(Tag([]byte(key))), key)
	}
}

func owner(client int64, exclusive bool, keys ...string) *Owner {
	o := &Owner{Client: client}
	o.Want(exclusive && len(keys) == 0)
	for _, key := range keys {
		o.WantKey([]byte(key), exclusive)
	}
	return o
}

// ask acquires in the background, and returns once o has its locks or is queued.
func ask(locks *Locks, o *Owner) *atomic.Bool {
	var has atomic.Bool
	go func() {
		locks.Acquire(o)
		has.Store(true)
	}()
	synctest.Wait()
	return &has
}

func TestNoOneGetsPastAQueue(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		first, second := owner(1, false, "k"), owner(2, false, "{k}:sibling")
		writer, late := owner(3, true, "k"), owner(4, false, "k")
		require.True(t, ask(&locks, first).Load())
		require.True(t, ask(&locks, second).Load(), "readers share")
		writing, reading := ask(&locks, writer), ask(&locks, late)
		require.Equal(t, []LockState{{
			Tag:     "k",
			Holders: []Party{{Client: 1}, {Client: 2}},
			Waiters: []Party{{Client: 3, Exclusive: true}, {Client: 4}},
		}}, locks.Snapshot())

		locks.Release(first)
		locks.Release(second)
		synctest.Wait()
		require.True(t, writing.Load())
		require.False(t, reading.Load())
		locks.Release(writer)
		synctest.Wait()
		require.True(t, reading.Load())
		locks.Release(late)
		require.Empty(t, locks.Snapshot())
	})
}

func TestTagsNeverShareALock(t *testing.T) {
	var locks Locks
	for i := range 5000 {
		require.True(t, locks.TryAcquire(owner(1, true, strconv.Itoa(i))))
	}
	require.False(t, locks.TryAcquire(owner(2, false, "a", "77")))
	require.True(t, locks.TryAcquire(owner(3, true, "a")), "a failed try keeps nothing")
}

func TestWaitingGlobalLockHoldsUpEveryone(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var locks Locks
		slow, flush, other := owner(1, false, "a"), owner(2, true), owner(3, false, "b")
		ask(&locks, slow)
		flushing, reading := ask(&locks, flush), ask(&locks, other)
		require.False(t, flushing.Load() || reading.Load())
		require.True(t, locks.Snapshot()[0].Global)

		locks.Release(slow)
		synctest.Wait()
		require.True(t, flushing.Load() && !reading.Load())
		locks.Release(flush)
		synctest.Wait()
		require.True(t, reading.Load())
	})
}

func TestOneTagWantedTwiceIsHeldAlone(t *testing.T) {
	var locks Locks
	o := owner(1, false, "z", "{t}a")
	o.WantKey([]byte("{t}b"), true)
	require.True(t, locks.TryAcquire(o))
	assert.False(t, locks.TryAcquire(owner(2, false, "t")))
	assert.True(t, locks.TryAcquire(owner(2, false, "z")))
}
