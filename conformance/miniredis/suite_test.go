package miniredis

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	theirs "github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	ours "github.com/fakestash/fakestash/server/miniredis"
)

var noon = time.Date(2020, 1, 1, 12, 0, 0, 0, time.UTC)

// mini is what the suite uses of either package's Miniredis.
type mini interface {
	Start() error
	StartTLS(*tls.Config) error
	Restart() error
	Close()
	Addr() string
	Host() string
	Port() string
	Dial() (net.Conn, error)
	RequireAuth(string)
	RequireUserAuth(string, string)
	SetError(string)
	Seed(int)
	SetTime(time.Time)
	FastForward(time.Duration)
	ClockTTL(bool)
	Set(k, v string) error
	Push(string, ...string) (int, error)
	Exists(string) bool
	TTL(string) time.Duration
	CommandCount() int
	CurrentConnectionCount() int
	TotalConnectionCount() int
	IsReadOnlyCommand(string) bool
}

var packages = map[string]func() mini{
	"miniredis": func() mini { return theirs.NewMiniRedis() },
	"fakestash": func() mini { return ours.NewMiniRedis() },
}

// onBoth runs a test on a started server of each package, with a client.
func onBoth(t *testing.T, test func(t *testing.T, m mini, c *redis.Client)) {
	for name, create := range packages {
		t.Run(name, func(t *testing.T) {
			m := create()
			require.NoError(t, m.Start())
			t.Cleanup(m.Close)
			test(t, m, connect(t, redis.Options{Addr: m.Addr()}))
		})
	}
}

// inBubbles runs a test in a synctest bubble, where a goroutine that outlives Close fails it.
func inBubbles(t *testing.T, test func(t *testing.T, m mini, c *redis.Client)) {
	for name, create := range packages {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				m := create()
				defer m.Close()
				dial := func(context.Context, string, string) (net.Conn, error) { return m.Dial() }
				test(t, m, connect(t, redis.Options{Addr: "127.0.0.1:0", Dialer: dial}))
			})
		})
	}
}

func connect(t *testing.T, options redis.Options) *redis.Client {
	options.MaxRetries, options.DialerRetries = -1, 1
	c := redis.NewClient(&options)
	t.Cleanup(func() { _ = c.Close() })
	return c
}

var ctx = context.Background()

func TestTTLsStandStillUntilFastForward(t *testing.T) {
	inBubbles(t, func(t *testing.T, m mini, c *redis.Client) {
		c.Set(ctx, "k", "v", time.Minute)
		time.Sleep(time.Hour)
		m.SetTime(time.Now().Add(time.Hour))
		assert.Equal(t, time.Minute, c.TTL(ctx, "k").Val())
		m.FastForward(time.Minute - time.Millisecond)
		assert.Equal(t, time.Millisecond, m.TTL("k"))
		m.FastForward(time.Millisecond)
		assert.False(t, m.Exists("k"))
	})
}

func TestDeadlinesCountFromTheTimeOfDay(t *testing.T) {
	inBubbles(t, func(t *testing.T, m mini, c *redis.Client) {
		m.FastForward(100 * time.Hour)
		for _, now := range []time.Time{time.Now(), noon, time.Unix(100, 0), noon.AddDate(200, 0, 0)} {
			if now != time.Now() {
				m.SetTime(now)
			}
			assert.Equal(t, now.UnixMicro(), c.Time(ctx).Val().UnixMicro())
			c.Set(ctx, "a", "v", 0)
			c.ExpireAt(ctx, "a", now.Add(time.Hour))
			c.SetArgs(ctx, "b", "v", redis.SetArgs{ExpireAt: now.Add(time.Minute)})
			assert.Equal(t, []time.Duration{time.Hour, time.Minute}, []time.Duration{m.TTL("a"), m.TTL("b")})
			assert.EqualValues(t, now.Add(time.Hour).Unix(), c.Do(ctx, "EXPIRETIME", "a").Val())
			c.ExpireAt(ctx, "a", now.Add(-time.Second))
			c.Do(ctx, "SET", "b", "v", "EXAT", 1)
			assert.False(t, m.Exists("a") || m.Exists("b"), now)
		}
	})
}

func TestStreamsFollowTheTimeOfDay(t *testing.T) {
	inBubbles(t, func(t *testing.T, m mini, c *redis.Client) {
		m.SetTime(noon)
		m.FastForward(time.Hour)
		assert.Equal(t, "1577880000000-0", c.XAdd(ctx, &redis.XAddArgs{Stream: "s", Values: []string{"f", "v"}}).Val())
		c.XGroupCreate(ctx, "s", "g", "0")
		c.XReadGroup(ctx, &redis.XReadGroupArgs{Group: "g", Consumer: "c", Streams: []string{"s", ">"}})
		m.SetTime(noon.Add(time.Minute))
		pending := c.XPendingExt(ctx, &redis.XPendingExtArgs{Stream: "s", Group: "g", Start: "-", End: "+", Count: 1}).Val()
		require.Len(t, pending, 1)
		assert.Equal(t, time.Minute, pending[0].Idle)
	})
}

func TestBlockingCommandsTimeOutByThemselves(t *testing.T) {
	inBubbles(t, func(t *testing.T, m mini, c *redis.Client) {
		m.SetTime(noon)
		began := time.Now()
		time.AfterFunc(time.Second, func() { m.FastForward(time.Hour) })
		assert.Equal(t, redis.Nil, c.BLPop(ctx, 5*time.Second, "q").Err())
		assert.Equal(t, redis.Nil, c.XRead(ctx, &redis.XReadArgs{Streams: []string{"s", "$"}, Block: time.Second}).Err())
		assert.Equal(t, 6*time.Second, time.Since(began))
		time.AfterFunc(time.Second, func() { _, _ = m.Push("q", "job") })
		assert.Equal(t, []string{"q", "job"}, c.BLPop(ctx, 5*time.Second, "q").Val())
	})
}

func TestClockTTL(t *testing.T) {
	inBubbles(t, func(t *testing.T, m mini, c *redis.Client) {
		c.Set(ctx, "k", "v", time.Hour)
		time.Sleep(time.Minute)
		m.ClockTTL(true)
		time.Sleep(time.Minute)
		assert.Equal(t, 59*time.Minute, c.TTL(ctx, "k").Val())
		m.FastForward(time.Minute)
		m.SetTime(time.Now().Add(8 * time.Minute))
		assert.Equal(t, 50*time.Minute, m.TTL("k"))
		m.SetTime(time.Now())
		assert.Equal(t, 50*time.Minute, m.TTL("k"))
		m.SetTime(time.Now().Add(10 * time.Minute))
		assert.Equal(t, 40*time.Minute, m.TTL("k"))
		m.ClockTTL(false)
		m.SetTime(time.Now().Add(time.Hour))
		assert.Equal(t, 40*time.Minute, m.TTL("k"))
	})
}

func TestCloseAndRestart(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		addr := m.Addr()
		assert.Equal(t, addr, m.Host()+":"+m.Port())
		assert.Error(t, m.Restart(), "while it is running")
		sha := c.ScriptLoad(ctx, "return 1").Val()
		subscription := c.Subscribe(ctx, "news")
		defer subscription.Close()
		_, err := subscription.Receive(ctx)
		require.NoError(t, err)
		assert.Equal(t, []int{2, 2}, []int{m.CurrentConnectionCount(), m.TotalConnectionCount()})

		m.Close()
		m.Close()
		_, err = subscription.Receive(ctx)
		assert.Error(t, err)
		assert.Error(t, c.Ping(ctx).Err())
		_, err = net.Dial("tcp", addr)
		assert.Error(t, err)
		require.NoError(t, m.Set("k", "v"))

		require.NoError(t, m.Restart())
		assert.Equal(t, addr, m.Addr())
		assert.Zero(t, m.CommandCount()+m.CurrentConnectionCount()+m.TotalConnectionCount())
		c = connect(t, redis.Options{Addr: addr})
		assert.Equal(t, "v", c.Get(ctx, "k").Val())
		assert.EqualValues(t, 1, c.EvalSha(ctx, sha, nil).Val())
	})
}

func TestTLS(t *testing.T) {
	certified := httptest.NewTLSServer(nil)
	defer certified.Close()
	for _, create := range packages {
		m := create()
		require.NoError(t, m.StartTLS(&tls.Config{Certificates: certified.TLS.Certificates}))
		defer m.Close()
		trust := certified.Client().Transport.(*http.Transport).TLSClientConfig
		assert.NoError(t, connect(t, redis.Options{Addr: m.Addr(), TLSConfig: trust}).Ping(ctx).Err())
	}
}

func TestPasswords(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		logIn := func(user, password string) error {
			return connect(t, redis.Options{Addr: m.Addr(), Username: user, Password: password}).Set(ctx, "k", "v", 0).Err()
		}
		const noAuth, wrongPass = "NOAUTH Authentication required.", "WRONGPASS invalid username-password pair"
		assert.ErrorContains(t, c.Do(ctx, "AUTH", "any").Err(), "called without any password configured")
		assert.NoError(t, logIn("", "any"))
		assert.EqualError(t, logIn("ann", "any"), wrongPass)

		m.RequireAuth("secret")
		assert.EqualError(t, c.Ping(ctx).Err(), noAuth, "on a connection that was open")
		assert.NoError(t, logIn("", "secret"))
		assert.EqualError(t, logIn("", "wrong"), wrongPass)

		m.RequireAuth("")
		m.RequireUserAuth("ann", "pw")
		assert.NoError(t, logIn("ann", "pw"))
		assert.EqualError(t, logIn("", ""), noAuth)
		assert.EqualError(t, logIn("", "secret"), wrongPass)
		assert.EqualError(t, c.Do(ctx, "AUTH", "bob", "").Err(), wrongPass)

		m.RequireUserAuth("ann", "")
		assert.NoError(t, c.Ping(ctx).Err())
	})
}

func TestSetError(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		require.NoError(t, c.Ping(ctx).Err())
		m.SetError("no code")
		for _, name := range []string{"PING", "GET", "NOSUCH"} {
			assert.EqualError(t, c.Do(ctx, name).Err(), "no code")
		}
		assert.EqualError(t, connect(t, redis.Options{Addr: m.Addr()}).Ping(ctx).Err(), "no code")
		assert.NoError(t, m.Set("k", "v"))
		m.SetError("")
		assert.Equal(t, "v", c.Get(ctx, "k").Val())
	})
}

func TestClusterClient(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		slots := c.ClusterSlots(ctx).Val() //nolint:staticcheck // cluster clients still send it
		require.Len(t, slots, 1)
		assert.Equal(t, []any{0, 16383, m.Addr()}, []any{slots[0].Start, slots[0].End, slots[0].Nodes[0].Addr})
		assert.Contains(t, c.ClusterNodes(ctx).Val(), "myself,master")
		assert.Len(t, c.ClusterShards(ctx).Val(), 1)

		cluster := redis.NewClusterClient(&redis.ClusterOptions{Addrs: []string{m.Addr()}})
		defer cluster.Close()
		require.NoError(t, cluster.Set(ctx, "k", "v", 0).Err())
		assert.Equal(t, "v", cluster.Eval(ctx, "return redis.call('GET', KEYS[1])", []string{"k"}).Val())
	})
}

func TestCommandCount(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		counted := func(use func()) int {
			before := m.CommandCount()
			use()
			return m.CommandCount() - before
		}
		c.Ping(ctx)
		assert.Equal(t, 0, counted(func() { m.Exists("k") }))
		assert.Equal(t, 0, counted(func() { c.Do(ctx, "NOSUCH") }))
		assert.Equal(t, 1, counted(func() { c.Get(ctx, "k") }))
		assert.Equal(t, 2, counted(func() { c.Eval(ctx, "return redis.call('GET', 'k')", nil) }))
		assert.Equal(t, 3, counted(func() {
			for _, command := range []string{"MULTI", "PING", "EXEC"} {
				c.Do(ctx, command)
			}
		}))
		for name, want := range map[string]bool{"GET": true, "hgetall": true, "SET": false, "NOSUCH": false} {
			assert.Equal(t, want, m.IsReadOnlyCommand(name), name)
		}
	})
}

func TestSeed(t *testing.T) {
	onBoth(t, func(t *testing.T, m mini, c *redis.Client) {
		c.SAdd(ctx, "s", 1, 2, 3, 4, 5, 6, 7, 8, 9)
		draw := func(seed int) []string {
			m.Seed(seed)
			return c.SRandMemberN(ctx, "s", -20).Val()
		}
		assert.Equal(t, draw(1), draw(1))
		assert.NotEqual(t, draw(1), draw(2))
	})
}
