//go:build unix

package main

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fakestash/fakestash/server"
)

const million = 1_000_000

// fillNames adds a million elements with 13-byte names and 25-byte values.
func fillNames(client *redis.Client, command ...any) {
	for from := 0; from < million; from += 1000 {
		args := command[:len(command):len(command)]
		for i := range 1000 {
			args = append(args, fmt.Sprintf("name:%08d", from+i), "a-value-of-25-bytes-each.")
		}
		check(client.Do(ctx, args...).Err())
	}
}

func memory() {
	heading("", "fakestash", "miniredis", "Redis", "of miniredis", "of Redis")
	for _, load := range []struct {
		name    string
		command []any
	}{{"1M keys", []any{"MSET"}}, {"1M fields", []any{"HSET", "h"}}} {
		servers, stop := threeServers()
		var mb, seconds []float64
		for _, s := range servers {
			before, began := s.status(true).Live, time.Now()
			fillNames(s.Client, load.command...)
			seconds = append(seconds, time.Since(began).Seconds())
			mb = append(mb, s.status(true).Live-before)
		}
		stop()
		row(load.name+", MB", mb[0], mb[1], mb[2], mb[0]/mb[1], mb[0]/mb[2])
		row(load.name+", seconds to fill", seconds[0], seconds[1], seconds[2], seconds[0]/seconds[1], seconds[0]/seconds[2])
	}
}

func refusal() {
	heading("", "extra MB", "seconds")
	for _, pieces := range []int{1, 400_000} {
		s := child("fakestash", "")
		args, piece := []any{"RPUSH", "l"}, strings.Repeat("x", 400*million/pieces)
		for range pieces {
			args = append(args, piece)
		}
		before, began := s.status(true).Peak, time.Now()
		if err := s.Do(ctx, args...).Err(); err == nil || !strings.Contains(err.Error(), "max request size") {
			panic(fmt.Sprint("the request was not refused for its size: ", err))
		}
		row(fmt.Sprintf("in %d arguments", pieces), s.status(false).Peak-before, time.Since(began).Seconds())
		s.stop()
	}
}

// reload runs with no modelled delay, whose idle time would flatter the result.
func reload() {
	s := must(server.Start(server.WithLatency(server.LatencyOff)))
	defer func() { check(s.Close()) }()
	client := connect(redis.Options{Addr: s.Addr()})
	fillNames(client, "HSET", "h")
	check(client.Set(ctx, "other", "v", 0).Err())
	var idle, busy []float64
	readDuring := func(samples *[]float64, work func()) {
		var done atomic.Bool
		go func() {
			work()
			done.Store(true)
		}()
		for !done.Load() {
			began := time.Now()
			check(client.Get(ctx, "other").Err())
			*samples = append(*samples, micros(time.Since(began)))
		}
	}
	for range 2 * *rounds {
		check(s.Evict("h"))
		readDuring(&idle, func() { time.Sleep(10 * turn) })
		readDuring(&busy, func() { must(s.Do("HLEN", "h")) })
	}
	heading("microseconds", "median", "p99", "slowest")
	row("idle", quantile(idle, 0.5), quantile(idle, 0.99), idle[len(idle)-1])
	row("during the reload", quantile(busy, 0.5), quantile(busy, 0.99), busy[len(busy)-1])
}

func durable() {
	dir := must(os.MkdirTemp("", "speed"))
	defer os.RemoveAll(dir)
	with, without := child("fakestash", dir), child("fakestash", "")
	heading("thousand commands a second", "with", "without", "of its rate")
	for _, test := range []string{"set", "hset"} {
		rate := inTurns(benchmark(with, test, 16, million), benchmark(without, test, 16, million))
		row(test+", depth 16", rate[0], rate[1], rate[0]/rate[1])
	}
	fillNames(with.Client, "MSET")
	without.stop()
	with.stop()
	began := time.Now()
	s := must(server.Start(server.WithDataDir(dir)))
	row("seconds to open 1M keys", time.Since(began).Seconds())
	check(s.Close())
}
