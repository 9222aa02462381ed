package concurrency

import (
	"bufio"
	"fmt"
	"io"
	"math/rand/v2"
	"net"
	"slices"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// tally collects the elements that consumers took.
type tally struct {
	want int
	all  chan struct{} // closed when want have been taken

	mu    sync.Mutex // guards taken
	taken []int
}

// add counts the element at the end of a pop's reply, if it has one.
func (y *tally) add(reply wire.Value) {
	for len(reply.Items) > 0 {
		reply = reply.Items[len(reply.Items)-1]
	}
	n, err := strconv.Atoi(reply.Text)
	if err != nil {
		return
	}
	y.mu.Lock()
	defer y.mu.Unlock()
	y.taken = append(y.taken, n)
	if len(y.taken) == y.want {
		close(y.all)
	}
}

// popAndLeave blocks on the lists and hangs up at once. It closes only its
// sending half, so that it still learns of an element that was popped for it.
func popAndLeave(t *testing.T, s fake.Server, y *tally) {
	conn, err := net.Dial("tcp", s.Addr())
	if !assert.NoError(t, err) {
		return
	}
	defer conn.Close()
	_, err = conn.Write(wire.AppendCommand(nil, "BLPOP", "p", "q", "0"))
	assert.NoError(t, err)
	assert.NoError(t, conn.(*net.TCPConn).CloseWrite())
	reply, err := wire.Read(bufio.NewReader(conn))
	y.add(reply)
	if err != nil {
		assert.ErrorIs(t, err, io.EOF)
	}
}

func TestBlockingPopsLoseAndDoubleNothing(t *testing.T) {
	const producers = 3
	s := start(t, 0)
	y := &tally{want: producers * scaled(600), all: make(chan struct{})}

	// Those who wait for ever turn a lost wake-up into a reply that never comes.
	var consumers sync.WaitGroup
	for _, pop := range [][]string{
		{"BLPOP", "p", "q", "stop", "0"},
		{"BRPOP", "q", "stop", "0"},
		{"BLMPOP", "0", "3", "q", "p", "stop", "LEFT"},
	} {
		c := connect(t, s)
		consumers.Go(func() {
			for {
				reply, err := c.Call(pop...)
				if !assert.NoError(t, err) || reply.Items[0].Text == "stop" {
					return
				}
				y.add(reply)
			}
		})
	}
	hasty, mover := connect(t, s), connect(t, s)
	stop := repeat(
		evictor(t, s, "p", "q"),
		func() { popAndLeave(t, s, y) },
		func() { do(t, mover, "BLMOVE", "p", "q", "LEFT", "RIGHT", "0.002") },
		func() {
			reply, err := hasty.Call("BLPOP", "p", "q", "0.001")
			y.add(reply)
			assert.NoError(t, err)
		},
	)

	var producing sync.WaitGroup
	for id := range producers {
		c := connect(t, s)
		producing.Go(func() {
			for n := id; n < y.want; n += producers {
				push(t, c, []string{"p", "q"}[rand.IntN(2)], strconv.Itoa(n))
			}
		})
	}
	producing.Wait()
	gaveUp := make(chan struct{})
	go func() { consumers.Wait(); close(gaveUp) }()
	select {
	case <-y.all:
	case <-gaveUp:
	}
	stop()
	c := connect(t, s)
	do(t, c, "RPUSH", "stop", "x", "x", "x")
	<-gaveUp

	assert.Equal(t, "0", do(t, c, "EXISTS", "p", "q"))
	slices.Sort(y.taken)
	require.Len(t, y.taken, y.want)
	for i, n := range y.taken {
		require.Equal(t, i, n)
	}
}

// push adds an element by one of the paths that must wake a waiter.
func push(t *testing.T, c *wire.Client, key, element string) {
	switch rand.IntN(3) {
	case 0:
		do(t, c, "RPUSH", key, element)
	case 1:
		do(t, c, "EVAL", "return redis.call('RPUSH', KEYS[1], ARGV[1])", "1", key, element)
	default:
		do(t, c, "MULTI")
		do(t, c, "LPUSH", key, element)
		do(t, c, "EXEC")
	}
}

func TestWaitersAreServedOldestFirstWhenSomeLeave(t *testing.T) {
	for name, c := range map[string]struct{ wait, add []string }{
		"list":       {[]string{"BLPOP", "k", "0"}, []string{"RPUSH", "k"}},
		"sorted set": {[]string{"BZPOPMIN", "k", "0"}, []string{"ZADD", "k", "1"}},
		"stream": {
			[]string{"XREADGROUP", "GROUP", "g", "NAME", "COUNT", "1", "BLOCK", "0", "STREAMS", "s", ">"},
			[]string{"XADD", "s", "*", "f"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := start(t, 0)
				writer := connect(t, s)
				do(t, writer, "XGROUP", "CREATE", "s", "g", "$", "MKSTREAM")
				var stayers, leavers []*wire.Client
				for i := range 30 {
					waiter := connect(t, s)
					wait := slices.Clone(c.wait)
					if at := slices.Index(wait, "NAME"); at >= 0 {
						wait[at] = fmt.Sprint("consumer", 100-i)
					}
					require.NoError(t, waiter.Send(wait...))
					synctest.Wait()
					if i%3 == 0 {
						leavers = append(leavers, waiter)
					} else {
						stayers = append(stayers, waiter)
					}
				}
				for _, waiter := range leavers {
					require.NoError(t, waiter.Close())
				}
				// Half arrive one by one, and the rest all at once.
				for i := range stayers {
					if i == len(stayers)/2 {
						do(t, writer, "MULTI")
					}
					do(t, writer, append(c.add, fmt.Sprintf("element%02d", i))...)
				}
				do(t, writer, "EXEC")
				for i, waiter := range stayers {
					reply, err := waiter.Receive()
					require.NoError(t, err)
					require.Contains(t, show(reply), fmt.Sprintf("element%02d", i))
				}
			})
		})
	}
}
