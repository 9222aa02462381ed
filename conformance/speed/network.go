//go:build unix

package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"strconv"

	"github.com/alicebob/miniredis/v2"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

func hgetall() {
	servers, stop := threeServers()
	defer stop()
	var samplers []func() float64
	for _, s := range servers {
		check(fill(s.Client, "HSET h : f# 32-bytes-of-value-in-every-field", 100_000))
		samplers = append(samplers, func() float64 {
			const reads = 10
			before := s.status(false).CPU
			for range reads {
				check(s.HGetAll(ctx, "h").Err())
			}
			return (s.status(false).CPU - before) / reads / 1000
		})
	}
	ms := inTurns(samplers...)
	heading("", "fakestash", "miniredis", "Redis", "of miniredis", "of Redis")
	row("milliseconds", ms[0], ms[1], ms[2], ms[0]/ms[1], ms[0]/ms[2])
}

func start() {
	ping := func(addr string) {
		client := must(wire.Dial(addr, 2))
		must(client.Call("PING"))
		check(client.Close())
	}
	t := inTurns(timed(5*turn, func() {
		s := must(server.Start())
		ping(s.Addr())
		check(s.Close())
	}), timed(5*turn, func() {
		m := must(miniredis.Run())
		ping(m.Addr())
		m.Close()
	}))
	heading("", "fakestash", "miniredis", "vs miniredis")
	row("microseconds", t[0], t[1], t[1]/t[0])
}

// request sends one HTTP request, and reads its answer without parsing it.
func request(method, url string, body io.Reader) error {
	r := must(http.NewRequestWithContext(ctx, method, url, body))
	r.Header.Set("Authorization", "Bearer "+token)
	response, err := http.DefaultClient.Do(r)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if _, err := io.Copy(io.Discard, response.Body); err != nil || response.StatusCode == http.StatusOK {
		return err
	}
	return errors.New(response.Status)
}

func rest() {
	s := must(server.Start(server.WithToken(token)))
	defer func() { check(s.Close()) }()
	must(s.Do("SET", "key", "value"))
	empty := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) {}))
	defer empty.Close()
	get := func(url string) func() float64 {
		return timed(20*turn, func() { check(request(http.MethodGet, url+"/get/key", nil)) })
	}
	heading("microseconds", "REST", "baseline", "of its rate")
	t := inTurns(get(s.RESTURL()), get(empty.URL))
	row("GET; an empty handler", t[0], t[1], t[1]/t[0])

	var commands [][]string
	var pipeline []byte
	for i := range 500 {
		key := "key:" + strconv.Itoa(i)
		commands = append(commands, []string{"SET", key, "value"}, []string{"GET", key})
		pipeline = wire.AppendCommand(wire.AppendCommand(pipeline, "SET", key, "value"), "GET", key)
	}
	body, replies := must(json.Marshal(commands)), make([]byte, 500*len("+OK\r\n$5\r\nvalue\r\n"))
	conn := must(net.Dial("tcp", s.Addr()))
	defer conn.Close()
	t = inTurns(
		timed(20*turn, func() { check(request(http.MethodPost, s.RESTURL()+"/pipeline", bytes.NewReader(body))) }),
		timed(20*turn, func() {
			must(conn.Write(pipeline))
			must(io.ReadFull(conn, replies))
		}))
	row("1,000 commands; TCP", t[0], t[1], t[1]/t[0])
}
