package compare

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/fake"
	"github.com/fakestash/fakestash/conformance/internal/wire"
)

// waiters runs commands that may block, each on a connection of its own.
type waiters struct {
	server   fake.Server
	protocol int
	blocked  []waiter
}

type waiter struct {
	client *wire.Client
	id     string
	reply  chan wire.Value // gets the zero Value if the connection closes first
}

// start returns once a command has been answered or has blocked.
func (ws *waiters) start(args []string) error {
	c, err := ws.server.Connect(ws.protocol)
	if err != nil {
		return err
	}
	id, err := c.Call("CLIENT", "ID")
	if err != nil {
		return errors.Join(err, c.Close())
	}
	w := waiter{c, id.Text, make(chan wire.Value, 1)}
	go func() {
		reply, _ := c.Do(args...)
		w.reply <- reply
	}()
	err = poll(func() bool { return len(w.reply) > 0 || ws.isBlocked(w) })
	if len(w.reply) > 0 {
		return c.Close()
	}
	ws.blocked = append(ws.blocked, w)
	return err
}

func (ws *waiters) isBlocked(w waiter) bool {
	clients, _ := ws.server.Do("CLIENT", "LIST")
	return regexp.MustCompile(`(?m)^id=` + w.id + ` .* flags=b `).MatchString(fmt.Sprint(clients))
}

// dismiss ends the commands that still wait, and returns the replies of those that had blocked.
func (ws *waiters) dismiss() (replies []wire.Value, err error) {
	for _, w := range ws.blocked {
		w.client.Close()
		replies = append(replies, <-w.reply)
		err = cmp.Or(err, poll(func() bool { return !ws.isBlocked(w) }))
	}
	return replies, err
}

// poll waits for what the server gives no signal of.
func poll(done func() bool) error {
	for deadline := time.Now().Add(20 * time.Second); !done(); time.Sleep(20 * time.Microsecond) {
		if time.Now().After(deadline) {
			return errors.New("a blocking command is stuck")
		}
	}
	return nil
}
