// Package rest serves Upstash's REST API: commands in a path or a JSON body,
// pipelines, transactions and event streams. Each request is one session.
package rest

import (
	"cmp"
	"errors"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fakestash/fakestash/server/internal/command"
	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/session"
)

const allowedMethods = "GET, HEAD, POST, PUT, OPTIONS"

var errUnauthorized = &session.StatusError{
	Status: http.StatusUnauthorized,
	Text: "WRONGPASS invalid or missing auth token. " +
		"See https://docs.upstash.com/redis/troubleshooting/http_unauthorized for details.",
}

// Handler answers REST requests.
type Handler struct {
	service *session.Service
	batches atomic.Int64 // pipelines and transactions so far
}

// NewHandler returns the REST API of a service.
func NewHandler(service *session.Service) *Handler { return &Handler{service: service} }

// exchange is one request and its answer.
type exchange struct {
	*Handler
	request *http.Request
	session *session.Session

	// These keep their buffers from one request to the next.
	body    scanner
	batch   batch
	replies resp.Reply
	out     output
}

var exchanges = sync.Pool{New: func() any { return new(exchange) }}

func (h *Handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if h.service.Down.Load() {
		panic(http.ErrAbortHandler) // net/http's way to close a connection with no reply
	}
	allowOrigin(w.Header(), r)
	switch r.Method {
	case http.MethodGet, http.MethodHead, http.MethodPost, http.MethodPut:
	case http.MethodOptions:
		allowPreflight(w.Header(), r)
		leaveUnread(w)
		return
	default:
		leaveUnread(w)
		w.Header().Set("Allow", allowedMethods)
		w.WriteHeader(http.StatusMethodNotAllowed)
		return
	}
	x := exchanges.Get().(*exchange)
	x.Handler = h
	x.request = r
	x.body.reset(r.Body)
	x.out.to = w
	x.out.exchange = x
	x.serve()
	x.recycle() // not deferred: a panic drops the connection, and may leave x half used
}

func (x *exchange) serve() {
	user, ok := x.service.Users.ByToken(Token(x.request))
	if !ok {
		leaveUnread(x.out.to)
		x.out.fail(errUnauthorized)
		return
	}
	client, err := x.service.Open(session.Origin{Kind: session.REST, Addr: x.request.RemoteAddr, User: user})
	if err != nil {
		x.out.fail(err)
		return
	}
	defer client.Close()
	x.session = client
	x.batch.limit = client.RequestLimit()
	client.Out = x.replies
	client.SetLabel(command.Label{Library: library(x.request.Header)})
	client.Pace.Arrive()
	if err := x.route(); err != nil {
		x.body.drain() // many clients read no reply until they have sent everything
		x.out.fail(err)
	} else {
		x.out.finish()
	}
	x.replies = client.Out
}

// library returns what sent a request, for the report.
func library(header http.Header) string {
	return cmp.Or(header.Get("Upstash-Telemetry-Sdk"), header.Get("User-Agent"))
}

func (x *exchange) recycle() {
	x.Handler, x.request, x.session = nil, nil, nil
	x.body.reset(nil)
	x.batch.reset()
	x.replies.Reset()
	x.replies.Shrink()
	x.out = output{buf: emptied(x.out.buf)}
	exchanges.Put(x)
}

// route answers the request, or returns the error that is its whole answer.
func (x *exchange) route() error {
	path := commandPath(x.request.URL)
	name, tail, _ := strings.Cut(path.text, "/")
	is := func(endpoint string) bool { return strings.EqualFold(name, endpoint) }
	if is("subscribe") || is("psubscribe") || is("monitor") {
		return x.stream(path)
	}
	if err := x.out.negotiate(x.request.Header, is("multi-exec")); err != nil {
		return err
	}
	var err error
	switch {
	case is("pipeline") && tail == "":
		return x.pipeline()
	case is("multi-exec") && tail == "":
		return x.transaction()
	case name == "":
		err = x.body.readCommand(&x.batch)
	default:
		err = x.readPathCommand(path)
	}
	if err != nil {
		return err
	}
	return x.single()
}

// run runs a command of the batch. Its reply is then all that the session's Out holds.
func (x *exchange) run(c parsed) error {
	x.session.Out.Reset()
	if c.refusal == nil {
		return x.session.Run(c.args)
	}
	if oversize, ok := errors.AsType[*resp.OversizeError](c.refusal); ok {
		return tooLarge{x.session.RefuseOversize(oversize)}
	}
	return c.refusal
}

// runSpecial is run for a command that only a path of its own can send.
func (x *exchange) runSpecial(args ...[]byte) error {
	x.session.Out.Reset()
	return x.session.RunSpecial(args)
}

func (x *exchange) single() error {
	err := x.run(x.batch.commands[0])
	if err == nil {
		x.out.reply(x.session.Out.Bytes())
	}
	return err
}

func (x *exchange) pipeline() error {
	if err := x.body.readCommands(&x.batch); err != nil {
		return err
	}
	x.batches.Add(1)
	for i, c := range x.batch.commands {
		err := x.run(c)
		if endsRequest(err) {
			return err
		}
		x.out.item(i)
		if err != nil {
			x.out.error(err.Error())
		} else {
			x.out.reply(x.session.Out.Bytes())
		}
	}
	x.out.endItems()
	return nil
}

func (x *exchange) transaction() error {
	if err := x.body.readCommands(&x.batch); err != nil {
		return err
	}
	x.batches.Add(1)
	if err := x.runSpecial([]byte("MULTI")); err != nil {
		return err
	}
	for _, c := range x.batch.commands {
		if err := x.run(c); err != nil {
			return err
		}
	}
	if err := x.runSpecial([]byte("EXEC")); err != nil {
		return err
	}
	var array resp.Element
	replies := array.Read(x.session.Out.Bytes())
	for i := range int(array.N) {
		x.out.item(i)
		replies = x.out.reply(replies)
	}
	x.out.endItems()
	return nil
}

// leaveUnread bounds the time for which net/http waits for a body that no one wants.
func leaveUnread(w http.ResponseWriter) {
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(headerTimeout)) // fails only if the client has left
}
