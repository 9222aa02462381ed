package cases

import (
	"flag"
	"os"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/stock"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

var (
	family = flag.String("family", "", "use only the files whose names start with this")
	record = flag.Bool("record", false, "first rewrite missing and wrong replies from Redis 8")

	protocols = []int{2, 3}
)

// TestRedis comes first, so that the other tests read what it records.
func TestRedis(t *testing.T) {
	fresh := redisTargets(t)
	if *record {
		eachFile(t, func(t *testing.T, f *file) { assert.NoError(t, f.record(fresh)) })
		return
	}
	eachCase(t, (*testCase).likeRedis, func(t *testing.T, c *testCase, protocol int) {
		report(t, c.check(fresh(c), protocol))
	})
}

func TestFakestash(t *testing.T) {
	eachCase(t, func(*testCase) bool { return true }, func(t *testing.T, c *testCase, protocol int) {
		today := time.Now()
		synctest.Test(t, func(t *testing.T) { // a bubble can tell when a sent command has blocked
			time.Sleep(time.Until(today))
			s, err := fake.Start(c.plan)
			require.NoError(t, err)
			defer s.Close()
			report(t, c.check(target{s.Connect, s.FastForward, synctest.Wait}, protocol))
		})
	})
}

func TestUpstash(t *testing.T) {
	address := os.Getenv("FAKESTASH_UPSTASH_URL")
	if address == "" {
		t.Skip("set FAKESTASH_UPSTASH_URL to run the cases against an empty database of your own")
	}
	r, err := parseRemote(address)
	require.NoError(t, err)
	require.NoError(t, r.borrow(func(target) {}))
	eachCase(t, (*testCase).suitsRemote, func(t *testing.T, c *testCase, protocol int) {
		require.NoError(t, r.borrow(func(db target) { report(t, c.check(db, protocol)) }))
	})
}

// report fails the test with the bare text of err, from which a reply can be pasted.
func report(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func eachFile(t *testing.T, test func(*testing.T, *file)) {
	paths, err := filepath.Glob(filepath.Join("testdata", *family+"*.txt"))
	require.NoError(t, err)
	require.NotEmpty(t, paths, "no file in testdata starts with %q", *family)
	for _, path := range paths {
		f, err := load(path)
		if assert.NoError(t, err) {
			t.Run(f.name(), func(t *testing.T) { test(t, f) })
		}
	}
}

func eachCase(t *testing.T, wanted func(*testCase) bool, test func(t *testing.T, c *testCase, protocol int)) {
	eachFile(t, func(t *testing.T, f *file) {
		for _, c := range f.cases {
			if !wanted(c) {
				continue
			}
			t.Run(c.name, func(t *testing.T) {
				for _, protocol := range protocols {
					test(t, c, protocol)
				}
			})
		}
	})
}

// redisTargets returns a source of empty servers. Cases share one Redis where a flush is enough.
func redisTargets(t *testing.T) func(*testCase) target {
	start := func() string { return stock.Start(t, "--hz", "200") } // Blocked commands time out on a tick.
	shared := start()
	admin, err := wire.Dial(shared, 2)
	require.NoError(t, err)
	t.Cleanup(func() { admin.Close() })
	return func(c *testCase) target {
		addr := shared
		if c.touchesServer() {
			addr = start()
		}
		_, err := admin.Call("FLUSHALL")
		assert.NoError(t, err)
		return target{connect: remote{addr: addr}.connect, wait: time.Sleep}
	}
}
