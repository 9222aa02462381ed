//go:build ci

package clients

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server"
)

func connect(t *testing.T, options *redis.Options) *redis.Client {
	client := redis.NewClient(options)
	t.Cleanup(func() { client.Close() })
	return client
}

var transports = map[string]func(*testing.T) *redis.Options{
	"Addr": func(t *testing.T) *redis.Options { return &redis.Options{Addr: start(t).Addr()} },
	"Dial": func(t *testing.T) *redis.Options { return &redis.Options{Addr: "127.0.0.1:0", Dialer: start(t).Dial} },
	"TLS": func(t *testing.T) *redis.Options {
		lender := httptest.NewTLSServer(nil) // of a certificate for 127.0.0.1
		lender.Close()
		s := start(t, server.WithRequireAuth(), server.WithTLS(&tls.Config{Certificates: lender.TLS.Certificates}))
		options, err := redis.ParseURL(strings.TrimPrefix(s.Env()[0], "REDIS_URL="))
		require.NoError(t, err)
		options.TLSConfig.RootCAs = x509.NewCertPool()
		options.TLSConfig.RootCAs.AddCert(lender.Certificate())
		return options
	},
}

func TestGoRedis(t *testing.T) {
	jobs := map[string]func(*testing.T, *redis.Client){
		"types": useTypes, "pipeline": usePipeline, "transactions": useTransactions,
		"pubsub": usePubSub, "blocking": useBlocking, "script": useScript, "limit": meetLimit,
	}
	for transport, start := range transports {
		for _, protocol := range []int{2, 3} {
			for name, job := range jobs {
				t.Run(fmt.Sprintf("%s/RESP%d/%s", transport, protocol, name), func(t *testing.T) {
					t.Parallel()
					options := start(t)
					if protocol == 2 { // 3 is the default
						options.Protocol = 2
					}
					job(t, connect(t, options))
				})
			}
		}
	}
}

// value returns a command's result, and fails the test on an error.
func value[T any](t *testing.T, cmd interface{ Result() (T, error) }) T {
	t.Helper()
	result, err := cmd.Result()
	require.NoError(t, err)
	return result
}

func useTypes(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	assert.Equal(t, c.Options().Protocol, value(t, c.ClientInfo(ctx)).Resp)
	require.ErrorIs(t, c.Get(ctx, "string").Err(), redis.Nil)
	value(t, c.Set(ctx, "string", "\x00\xff\r\n", time.Hour))
	assert.Equal(t, "\x00\xff\r\n", value(t, c.Get(ctx, "string")))
	assert.Positive(t, value(t, c.TTL(ctx, "string")))

	value(t, c.HSet(ctx, "hash", "a", 1, "b", 2))
	assert.Equal(t, map[string]string{"a": "1", "b": "2"}, value(t, c.HGetAll(ctx, "hash")))
	value(t, c.SAdd(ctx, "set", "a", "b"))
	assert.ElementsMatch(t, []string{"a", "b"}, value(t, c.SMembers(ctx, "set")))
	ranking := []redis.Z{{Score: 1.5, Member: "a"}, {Score: 2, Member: "b"}}
	value(t, c.ZAdd(ctx, "zset", ranking...))
	assert.Equal(t, ranking, value(t, c.ZRangeWithScores(ctx, "zset", 0, -1)))
	value(t, c.JSONSet(ctx, "json", "$", `{"a":[1]}`))
	assert.JSONEq(t, `[[1]]`, value(t, c.JSONGet(ctx, "json", "$.a")))

	value(t, c.XGroupCreateMkStream(ctx, "stream", "group", "$"))
	id := value(t, c.XAdd(ctx, &redis.XAddArgs{Stream: "stream", Values: []string{"a", "1"}}))
	read := value(t, c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "group", Consumer: "me", Streams: []string{"stream", ">"}}))
	assert.Equal(t, []redis.XStream{{Stream: "stream", Messages: []redis.XMessage{{ID: id, Values: map[string]any{"a": "1"}}}}}, read)
	assert.EqualValues(t, 1, value(t, c.XInfoGroups(ctx, "stream"))[0].Pending)
	assert.Equal(t, id, value(t, c.XInfoStream(ctx, "stream")).LastEntry.ID)
}

func usePipeline(t *testing.T, c *redis.Client) {
	const keys = 2000
	ctx := t.Context()
	pipe := c.Pipeline()
	for i := range keys {
		pipe.IncrBy(ctx, fmt.Sprint("key:", i), int64(i))
	}
	replies, err := pipe.Exec(ctx)
	require.NoError(t, err)
	for i, reply := range replies {
		require.EqualValues(t, i, reply.(*redis.IntCmd).Val())
	}
	seen := map[string]bool{}
	for key := range c.Scan(ctx, 0, "key:*", 100).Iterator().Vals(ctx) {
		seen[key] = true
	}
	assert.Len(t, seen, keys)
}

func useTransactions(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	double := func(meanwhile func()) error {
		return c.Watch(ctx, func(tx *redis.Tx) error {
			n, _ := tx.Get(ctx, "n").Int()
			meanwhile()
			_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Set(ctx, "n", 2*n, 0).Err() })
			return err
		}, "n")
	}
	require.ErrorIs(t, double(func() { value(t, c.Set(ctx, "n", 21, 0)) }), redis.TxFailedErr)
	require.NoError(t, double(func() {}))
	assert.Equal(t, "42", value(t, c.Get(ctx, "n")))
}

func usePubSub(t *testing.T, c *redis.Client) {
	ctx := t.Context()
	subscription := c.PSubscribe(ctx, "news.*")
	defer subscription.Close()
	_, err := subscription.Receive(ctx)
	require.NoError(t, err)
	require.NoError(t, subscription.Ping(ctx))
	assert.EqualValues(t, 1, value(t, c.Publish(ctx, "news.today", "hello")))
	message, err := subscription.ReceiveMessage(ctx)
	require.NoError(t, err)
	assert.Equal(t, &redis.Message{Channel: "news.today", Pattern: "news.*", Payload: "hello"}, message)
}

func useBlocking(t *testing.T, c *redis.Client) {
	var worker sync.WaitGroup
	worker.Go(func() { assert.Equal(t, []string{"jobs", "first"}, c.BLPop(t.Context(), time.Minute, "jobs").Val()) })
	assert.NoError(t, c.RPush(t.Context(), "jobs", "first").Err())
	worker.Wait()
}

func useScript(t *testing.T, c *redis.Client) {
	script := redis.NewScript(`return redis.call("INCRBY", KEYS[1], ARGV[1])`)
	assert.EqualValues(t, 2, value(t, script.Run(t.Context(), c, []string{"n"}, 2)), "by EVAL, after NOSCRIPT")
	assert.EqualValues(t, 5, value(t, script.EvalSha(t.Context(), c, []string{"n"}, 3)))
}

func meetLimit(t *testing.T, c *redis.Client) {
	require.ErrorContains(t, c.Set(t.Context(), "big", make([]byte, 11<<20), 0).Err(), "max request size exceeded")
	assert.Zero(t, value(t, c.Exists(t.Context(), "big")))
}
