//go:build ci

package clients

import (
	"testing"

	"github.com/redis/rueidis"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestRueidis(t *testing.T) {
	t.Parallel()
	// Upstash has no CLIENT TRACKING, so the cache has to be off there too.
	c, err := rueidis.NewClient(rueidis.ClientOption{InitAddress: []string{start(t).Addr()}, DisableCache: true})
	require.NoError(t, err)
	defer c.Close()
	ctx := t.Context()

	replies := c.DoMulti(ctx,
		c.B().Hset().Key("hash").FieldValue().FieldValue("a", "1").Build(),
		c.B().Hgetall().Key("hash").Build(),
		c.B().Get().Key("missing").Build())
	fields, err := replies[1].AsStrMap()
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"a": "1"}, fields)
	assert.True(t, rueidis.IsRedisNil(replies[2].Error()))

	n, err := rueidis.NewLuaScript(`return redis.call("HINCRBY", KEYS[1], "a", ARGV[1])`).Exec(ctx, c, []string{"hash"}, []string{"4"}).AsInt64()
	require.NoError(t, err)
	assert.EqualValues(t, 5, n)

	// Under RESP3 one connection both subscribes and publishes.
	dedicated, release := c.Dedicate()
	defer release()
	messages := make(chan string, 1)
	dedicated.SetPubSubHooks(rueidis.PubSubHooks{OnMessage: func(m rueidis.PubSubMessage) { messages <- m.Message }})
	require.NoError(t, dedicated.Do(ctx, c.B().Subscribe().Channel("news").Build()).Error())
	require.NoError(t, dedicated.Do(ctx, c.B().Publish().Channel("news").Message("hello").Build()).Error())
	assert.Equal(t, "hello", receive(t, messages))
}
