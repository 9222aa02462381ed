package rest

import (
	"bufio"
	"errors"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fakestash/fakestash/server/internal/pubsub"
)

// keepAlive is how often a stream of events gets a comment, which readers skip.
// Node's fetch drops a response that has been silent for five minutes.
const keepAlive = time.Minute

// stream answers /subscribe, /psubscribe and /monitor with events, until the client leaves.
func (x *exchange) stream(p path) error {
	// The body means nothing, but net/http notices that a client has left only once it is read.
	x.body.drain()
	p.addTo(&x.batch)
	if err := x.batch.endCommand(); err != nil {
		return err
	}
	c := x.batch.commands[0]
	if c.refusal != nil {
		return x.run(c)
	}
	if err := x.runSpecial(c.args...); err != nil {
		return err
	}
	x.session.Pace.Depart()
	w := x.out.to
	subscriber := &x.session.Subscriber
	w.Header().Set("Content-Type", "text/event-stream")
	w.Header().Set("Cache-Control", "no-cache")
	x.out.started = true
	if x.request.Method == http.MethodHead {
		return nil
	}

	control := http.NewResponseController(w)
	stopWatching := x.interruptOnOverflow(control)
	defer stopWatching()
	events := bufio.NewWriter(w)
	if subscriber.Monitoring() {
		writeEvent(events, `"OK"`)
	}
	ticker := time.NewTicker(keepAlive)
	defer ticker.Stop()
	for {
		for _, m := range subscriber.Take() {
			writeEvent(events, eventText(m))
		}
		if err := errors.Join(events.Flush(), control.Flush()); err != nil {
			return err
		}
		select {
		case <-subscriber.Ready():
		case <-ticker.C:
			_, _ = events.WriteString(":\n\n") // Flush has the error
		case <-subscriber.Overflowed():
			return http.ErrAbortHandler
		case <-x.request.Context().Done():
			return x.request.Context().Err()
		}
	}
}

// interruptOnOverflow ends a write that waits for a subscriber who has fallen too far behind.
func (x *exchange) interruptOnOverflow(control *http.ResponseController) (stop func()) {
	overflowed := x.session.Subscriber.Overflowed()
	stopped := make(chan struct{})
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-overflowed:
			x.service.CountDropped()
			_ = control.SetWriteDeadline(time.Now()) // fails only if the client has left
		case <-stopped:
		}
	})
	return func() {
		close(stopped)
		watcher.Wait()
	}
}

func eventText(m pubsub.Message) string {
	switch m.Kind {
	case pubsub.KindMonitor:
		return m.Payload
	case pubsub.KindMessage:
		return string(m.Kind) + "," + m.Channel + "," + m.Payload
	case pubsub.KindPMessage:
		return string(m.Kind) + "," + m.Pattern + "," + m.Channel + "," + m.Payload
	}
	return string(m.Kind) + "," + m.Channel + "," + strconv.Itoa(m.Count)
}

var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// writeEvent writes a data line for each line of text, so that none can end the event.
//
// Upstash's TypeScript SDK takes every line that starts with "data: " and has
// commas for an event of its own. So a later line with a comma goes without that
// space, which other readers do not need, unless it starts with a space itself
// and so names no kind of event.
func writeEvent(events *bufio.Writer, text string) {
	write := func(s string) { _, _ = events.WriteString(s) } // Flush has the error
	later := false
	for line := range strings.SplitSeq(lineBreaks.Replace(text), "\n") {
		if later && strings.Contains(line, ",") && line[0] != ' ' {
			write("data:")
		} else {
			write("data: ")
		}
		write(line)
		write("\n")
		later = true
	}
	write("\n")
}
