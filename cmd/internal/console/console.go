// Package console is the web page of a running server, and the page that
// `fakestash replay --html` writes. Both are one file, which loads nothing else.
// It uses the public API alone.
package console

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/fakestash/fakestash/internal/printable"
	"github.com/fakestash/fakestash/server"
)

const (
	home = "/_fakestash/"
	api  = home + "console/"

	longestQuestion = 256 << 10 // bytes: room for the longest name in base64
)

// Link returns the address that opens the console signed in. The token is in the
// fragment, which a browser does not send, and which the page removes at once.
func Link(s *server.Server) string {
	return s.RESTURL() + home + "#token=" + url.QueryEscape(s.Token())
}

// console has no goroutine of its own: all its work is done within a request, so it ends with
// the page or with the server. Pages poll, and hold no request open while they only watch,
// since a browser gives all its tabs six connections between them.
type console struct {
	server  *server.Server
	watch   watch
	lessons queue
	walking chan struct{} // full while the keys are being walked
}

// Handler serves the console of s. It fits [server.WithConsole]. The page holds no
// data, and all that it asks for needs the full token.
func Handler(s *server.Server) http.Handler {
	c := &console{server: s, walking: make(chan struct{}, 1)}
	mux := http.NewServeMux()
	mux.HandleFunc("GET "+home+"{$}", servePage)
	mux.Handle("GET "+api+"timeline", c.signedIn(c.serveTimeline))
	mux.Handle("GET "+api+"overview", c.signedIn(c.serveOverview))
	mux.Handle("POST "+api+"keys", c.signedIn(answer(c.findKeys)))
	mux.Handle("POST "+api+"value", c.signedIn(answer(c.readValue)))
	mux.Handle("POST "+api+"evict", c.signedIn(answer(c.evict)))
	mux.Handle("POST "+api+"command", c.signedIn(answer(c.runCommands)))
	mux.Handle("GET "+api+"lessons", c.signedIn(listLessons))
	mux.Handle("POST "+api+"lessons/{name}", c.signedIn(c.runLesson))
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		mux.ServeHTTP(w, r)
	})
}

// signedIn serves only requests with the full token. It must be percent-encoded, since a browser sends only Latin-1 in a header.
func (c *console) signedIn(serve http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		token, err := url.PathUnescape(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		if err != nil || subtle.ConstantTimeCompare([]byte(token), []byte(c.server.Token())) != 1 {
			w.Header().Set("WWW-Authenticate", "Bearer")
			http.Error(w, "The console needs the server's token. The read-only token will not do.", http.StatusUnauthorized)
			return
		}
		serve(w, r)
	}
}

// send writes one line of JSON. Names are spelled out first, since JSON would lose invalid UTF-8.
func send[T any](w http.ResponseWriter, data T) {
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(printable.Copy(data)) // it fails only if the page has gone
}

// answer serves a function whose question and answer are JSON, and whose error is a sentence for the page.
func answer[Q, A any](ask func(context.Context, Q) (A, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var question Q
		if err := json.NewDecoder(http.MaxBytesReader(w, r.Body, longestQuestion)).Decode(&question); err != nil {
			http.Error(w, "The request cannot be read: "+err.Error(), http.StatusBadRequest)
			return
		}
		reply, err := ask(r.Context(), question)
		switch {
		case errors.Is(err, server.ErrNoKey):
			http.Error(w, "That key no longer exists.", http.StatusNotFound)
		case err != nil:
			http.Error(w, printable.Text(err.Error()), http.StatusBadRequest)
		default:
			send(w, reply)
		}
	}
}
