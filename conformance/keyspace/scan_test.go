package keyspace

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/limits"
)

// database is a server on the default plan, and one connection to it.
type database struct {
	fake.Server
	t      *testing.T
	client *wire.Client
}

func start(t *testing.T) database {
	s, err := fake.Start(limits.PayAsYouGo())
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	client, err := s.Connect(2)
	require.NoError(t, err)
	t.Cleanup(func() { client.Close() })
	return database{s, t, client}
}

// run fills each @ of a command with the next value, and needs it to succeed.
func (d database) run(command string, values ...string) wire.Value {
	d.t.Helper()
	for _, value := range values {
		command = strings.Replace(command, "@", value, 1)
	}
	reply, err := d.client.Call(strings.Fields(command)...)
	require.NoError(d.t, err, "%.60s", command)
	return reply
}

func (d database) fill(keys int) {
	var pairs strings.Builder
	for i := range keys {
		pairs.WriteString(" k:" + strconv.Itoa(i) + " v")
	}
	d.run("MSET @", pairs.String())
}

// scan gives each page to visit, and returns the number of pages.
func (d database) scan(command string, visit func(page []string)) (pages int) {
	for cursor := "0"; pages == 0 || cursor != "0"; pages++ {
		reply := d.run(command, cursor)
		cursor = reply.Items[0].Text
		visit(reply.Items[1].Texts())
	}
	return pages
}

// https://github.com/alicebob/miniredis/issues/413
func TestScanWhileDeleting(t *testing.T) {
	d := start(t)
	d.fill(200)
	seen := 0
	pages := d.scan("SCAN @ COUNT 10", func(page []string) {
		seen += len(page)
		d.run("DEL @", strings.Join(page, " "))
	})
	assert.Equal(t, 200, seen)
	assert.Equal(t, 20, pages)
	assert.Equal(t, "0", d.run("DBSIZE").Text)
}

// https://github.com/igorkasyanchuk/rails_performance/issues/54
func TestKeysIsRefusedOnceTheDataGrows(t *testing.T) {
	d := start(t)
	d.fill(5000)
	assert.Len(t, d.run("KEYS k:*").Items, 5000)
	d.fill(6000)
	_, err := d.client.Call("KEYS", "k:*")
	require.ErrorContains(t, err, "ERR too many keys to fetch, please use SCAN")
	assert.Equal(t, []string{"k:5999"}, d.run("KEYS k:5999").Texts())
}

func TestAPageOfScanIsBounded(t *testing.T) {
	d := start(t)
	d.fill(25_000)
	assert.Len(t, d.run("SCAN 0 COUNT 5000").Items[1].Items, 1000)
	var found []string
	pages := d.scan("SCAN @ MATCH *:12345", func(page []string) { found = append(found, page...) })
	assert.Equal(t, []string{"k:12345"}, found)
	assert.Equal(t, 3, pages)
}

func TestScansMissNothingThatStays(t *testing.T) {
	for _, c := range []struct{ scan, add, remove string }{
		{"SCAN @", "SET @ 1", "DEL @"},
		{"HSCAN big @", "HSET big @ 1", "HDEL big @"},
		{"SSCAN big @", "SADD big @", "SREM big @"},
		{"ZSCAN big @", "ZADD big 1 @", "ZREM big @"},
	} {
		t.Run(c.scan, func(t *testing.T) {
			d := start(t)
			rng := rand.New(rand.NewPCG(1, 2))
			var present []string
			unseen := map[string]bool{}
			for i := range 600 {
				present = append(present, "old"+strconv.Itoa(i))
				unseen[present[i]] = true
				d.run(c.add, present[i])
			}
			pages := d.scan(c.scan+" COUNT 20", func(page []string) {
				require.LessOrEqual(t, len(page), 2*20)
				for _, name := range page {
					delete(unseen, name)
				}
				for range 8 {
					i := rng.IntN(len(present))
					d.run(c.remove, present[i])
					delete(unseen, present[i])
					present = slices.Delete(present, i, i+1)
				}
				for range rng.IntN(12) {
					name := "new" + strconv.Itoa(rng.Int())
					present = append(present, name)
					d.run(c.add, name)
				}
				require.NoError(t, d.Evict(d.run("RANDOMKEY").Text))
			})
			assert.Empty(t, unseen)
			assert.Greater(t, pages, 15)
		})
	}
}
