package pubsub

import (
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/server/internal/acl"
	"github.com/fakestash/fakestash/server/internal/event"
)

var anyone = acl.NewUsers("token", "").Default()

// listen returns a subscriber whose confirmations have been taken.
func listen(t *testing.T, h *Hub, user *acl.User, names ...string) *Subscriber {
	t.Helper()
	s := new(Subscriber)
	require.NoError(t, h.Subscribe(s, user, Channels, names))
	require.Len(t, s.Take(), len(names))
	return s
}

func isDropped(s *Subscriber) bool {
	select {
	case <-s.Overflowed():
		return true
	default:
		return false
	}
}

func TestMessagesArriveOnlyBetweenConfirmations(t *testing.T) {
	var h Hub
	var s Subscriber
	var publisher sync.WaitGroup
	publisher.Go(func() {
		for range 20_000 {
			h.Publish([]byte("c"), nil)
		}
	})
	for range 2000 {
		require.NoError(t, h.Subscribe(&s, anyone, Channels, []string{"c"}))
		h.Unsubscribe(&s, Channels, nil)
		got := s.Take()
		require.Equal(t, Message{Kind: KindSubscribe, Channel: "c", Count: 1}, got[0])
		require.Equal(t, Message{Kind: KindUnsubscribe, Channel: "c"}, got[len(got)-1])
	}
	publisher.Wait()
	assert.Empty(t, h.listeners)
}

func TestSubscribersAgreeOnOrder(t *testing.T) {
	var h Hub
	a, b := listen(t, &h, anyone, "c"), listen(t, &h, anyone, "c")
	var publishers sync.WaitGroup
	for p := range 4 {
		publishers.Go(func() {
			for range 500 {
				h.Publish([]byte("c"), []byte(strconv.Itoa(p)))
			}
		})
	}
	publishers.Wait()
	<-a.Ready()
	got := a.Take()
	assert.Len(t, got, 2000)
	assert.Equal(t, got, b.Take())
}

func TestLeaveForgetsEverything(t *testing.T) {
	var h Hub
	s := listen(t, &h, anyone, "a", "b", "a")
	require.NoError(t, h.Subscribe(s, anyone, Patterns, []string{"*"}))
	require.NoError(t, h.Monitor(s, anyone))
	assert.Equal(t, 3, s.Count())
	assert.Equal(t, 2, h.Publish([]byte("a"), nil))

	h.Leave(s)
	assert.False(t, s.Listening())
	assert.False(t, h.Monitored())
	assert.Empty(t, s.Take())
	assert.Empty(t, h.Active())
	assert.Zero(t, h.PatternCount())
	assert.Empty(t, h.listeners)
}

func TestOverflowDropsOnlyTheSlowSubscriber(t *testing.T) {
	var h Hub
	slow, quick := listen(t, &h, anyone, "c"), listen(t, &h, anyone, "c")
	payload := make([]byte, QueueLimit/4)
	for sent := 1; sent <= 5; sent++ {
		h.Publish([]byte("c"), payload)
		require.Len(t, quick.Take(), 1)
		require.Equal(t, sent >= 4, isDropped(slow))
	}
	assert.Empty(t, slow.Take())
	assert.False(t, isDropped(quick))
}

func TestLosingPermissionDropsASubscriber(t *testing.T) {
	var h Hub
	users := acl.NewUsers("token", "")
	require.NoError(t, users.Set("ann", []string{"&a", "&b"}, nil))
	ann := users.Find("ann")
	monitor := new(Subscriber)
	onA, onB := listen(t, &h, ann, "a"), listen(t, &h, ann, "b")
	require.NoError(t, h.Monitor(monitor, ann))
	require.ErrorContains(t, h.Subscribe(onA, ann, Channels, []string{"b", "c"}), "NOPERM")

	require.NoError(t, users.Set("ann", []string{"resetchannels", "&a"}, nil))
	h.DropForbidden()
	assert.Equal(t, []bool{false, true, false}, []bool{isDropped(onA), isDropped(onB), isDropped(monitor)})
	assert.Equal(t, []string{"a"}, h.Active())
	assert.True(t, onB.Listening(), "or a busy transport would never look at Overflowed")

	users.Reset()
	h.DropForbidden()
	assert.True(t, isDropped(onA))
	assert.True(t, isDropped(monitor))
}

func TestEachEventHasOneClass(t *testing.T) {
	classes := map[string][]event.Event{
		"g": {event.Del, event.Expire, event.RenameTo, event.CopyTo, event.Restore},
		"$": {event.Set, event.SetBit, event.PFAdd},
		"l": {event.LPush, event.RPop},
		"s": {event.SAdd, event.SDiffStore},
		"h": {event.HSet, event.HExpired},
		"z": {event.ZAdd, event.GeoSearchStore},
		"t": {event.XAdd, event.XGroupCreate},
		"d": {event.JSONSet},
		"x": {event.Expired}, "e": {event.Evicted}, "n": {event.New}, "m": {event.KeyMiss},
	}
	var h Hub
	s := listen(t, &h, anyone, "__keyspace@0__:k")
	for class, want := range classes {
		require.NoError(t, h.SetEvents("K"+class))
		for _, events := range classes {
			for _, what := range events {
				h.Notify(what, []byte("k"))
			}
		}
		got := s.Take()
		require.Len(t, got, len(want), class)
		for i, m := range got {
			assert.Equal(t, want[i].Name, m.Payload)
		}
	}
}

func TestMonitorLinesArePlainText(t *testing.T) {
	var h Hub
	var s Subscriber
	require.NoError(t, h.Monitor(&s, anyone))
	h.Feed(1721284005_002090, "lua", [][]byte{[]byte("SET"), nil, []byte("a \"b\"\\\r\n\t\a\b\x1b[2J\x00é")})
	assert.Equal(t, []Message{{
		Kind:    KindMonitor,
		Payload: `1721284005.002090 [0 lua] "SET" "" "a \"b\"\\\r\n\t\a\b\x1b[2J\x00\xc3\xa9"`,
	}}, s.Take())
}
