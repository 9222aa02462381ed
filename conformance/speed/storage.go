//go:build unix

package main

import (
	"fmt"
	"io"
	"net"
	"os"
	"strconv"
	"strings"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

const million = 1_000_000

// fillNames adds n elements with numbered names and 25-byte values.
func fillNames(client *redis.Client, n int, name string, command ...any) {
	for from := 0; from < n; from += 1000 {
		args := command[:len(command):len(command)]
		for i := range 1000 {
			args = append(args, fmt.Sprintf(name, from+i), "a-value-of-25-bytes-each.")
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
			fillNames(s.Client, million, "name:%08d", load.command...)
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
	fillNames(client, million, "name:%08d", "HSET", "h")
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
	heading("thousand commands a second", "with", "without", "of its rate")
	for _, size := range []int{16, 100, 1000} {
		onDirectory(func(dir string) {
			with, without := child("fakestash", dir), child("fakestash", "")
			defer with.stop()
			defer without.stop()
			rate := inTurns(overwrite(with, size), overwrite(without, size))
			row(fmt.Sprintf("SET of %d bytes", size), rate[0], rate[1], rate[0]/rate[1])
		})
	}
	onDirectory(func(dir string) {
		with, without := child("fakestash", dir), child("fakestash", "")
		defer with.stop()
		defer without.stop()
		var cpu []float64
		rate := inTurns(benchmark(with, onOneKey[0], 16, million, &cpu), benchmark(without, onOneKey[0], 16, million, &cpu))
		row("HSET, 50 clients", rate[0], rate[1], rate[0]/rate[1])
	})
	heading("opening 1M keys", "seconds")
	for _, size := range []int{16, 400} {
		onDirectory(func(dir string) {
			writer := child("fakestash", dir)
			setKeys(writer, size, million, million)
			writer.stop()
			began := time.Now()
			s := must(server.Start(server.WithDataDir(dir)))
			defer func() { check(s.Close()) }()
			row(fmt.Sprintf("values of %d bytes", size), time.Since(began).Seconds())
			if keys := must(s.Do("DBSIZE")); keys != int64(million) {
				panic(fmt.Sprint("the directory opened with ", keys, " keys"))
			}
		})
	}
}

func onDirectory(use func(dir string)) {
	dir := must(os.MkdirTemp("", "speed"))
	defer os.RemoveAll(dir)
	use(dir)
}

// overwrite returns a sampler of the rate of SET, in thousands a second. A sample
// is long enough to take in checkpoints, and ends once the server is idle, so that
// a checkpoint is not charged to the rival whose turn is next.
func overwrite(p process, size int) func() float64 {
	const keys, writes = 100_000, 500_000
	return func() float64 {
		began := time.Now()
		setKeys(p, size, keys, writes)
		rate := writes / time.Since(began).Seconds() / 1000
		for busy := true; busy; {
			before := p.status(false).CPU
			time.Sleep(turn)
			busy = p.status(false).CPU-before > micros(turn)/10
		}
		return rate
	}
}

// setKeys writes so many keys in turn, from one client, in pipelines of 100.
func setKeys(p process, size, keys, writes int) {
	const depth = 100
	conn := must(net.Dial("tcp", p.Options().Addr))
	defer conn.Close()
	value, want := strings.Repeat("v", size), strings.Repeat("+OK\r\n", depth)
	var pipeline []byte
	replies := make([]byte, len(want))
	for first := 0; first < writes; first += depth {
		pipeline = pipeline[:0]
		for i := range depth {
			pipeline = wire.AppendCommand(pipeline, "SET", "key:"+strconv.Itoa((first+i)%keys), value)
		}
		must(conn.Write(pipeline))
		must(io.ReadFull(conn, replies))
		if string(replies) != want {
			panic(fmt.Sprintf("SET was answered with %q", replies))
		}
	}
}
