//go:build ci

package clients

import (
	"testing"
	"time"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRedsync(t *testing.T) {
	t.Parallel()
	s := start(t)
	locks := redsync.New(goredis.NewPool(connect(t, &redis.Options{Addr: s.Addr()})))
	first, second := locks.NewMutex("lock", redsync.WithExpiry(time.Hour)), locks.NewMutex("lock", redsync.WithExpiry(time.Hour))
	require.NoError(t, first.Lock())

	s.FastForward(40 * time.Minute)
	extended, err := first.Extend()
	require.NoError(t, err)
	assert.True(t, extended)

	s.FastForward(40 * time.Minute)
	var taken *redsync.ErrTaken
	require.ErrorAs(t, second.TryLock(), &taken)

	s.FastForward(40 * time.Minute)
	require.NoError(t, second.TryLock(), "the first lock has expired")
	released, _ := first.Unlock()
	assert.False(t, released)
	released, err = second.Unlock()
	require.NoError(t, err)
	assert.True(t, released)
}
