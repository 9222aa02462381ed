//go:build unix

package main

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"io"
	"math"
	"net"
	"os/exec"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/fakestash/fakestash/conformance/internal/wire"
	"github.com/fakestash/fakestash/server"
)

const randomKeys = 100_000

// A pipelined workload is one command, in which # is a random number below randomKeys, and
// @ the SHA of the small script. Those on names that start with k find them set.
var (
	pipelined = []string{
		"SET k:# xxx", "SET k:# xxx EX 100", "GET k:#", "INCR n:#", "EXPIRE k:# 100", "HSET h:# field xxx", "ZADD z:# # member",
		"XADD x:# MAXLEN 10 * field xxx", "MGET k:# k:# k:# k:# k:#", "LPUSH l:# xxx", "SADD s:# member", "EVALSHA @ 1 n:#",
	}
	onOneKey = []string{"HSET h f:# xxx", "ZADD z # m:#", "XADD x MAXLEN 1000 * field xxx", "LPUSH l xxx", "SADD s m:#"}
)

// benchmark returns a sampler of redis-benchmark's rate, in thousands of commands a second.
// It adds the server's CPU time for each command, in microseconds, to cpu.
func benchmark(p process, command string, depth, requests int, cpu *[]float64) func() float64 {
	host, port, _ := net.SplitHostPort(p.Options().Addr)
	args := []string{"-h", host, "-p", port, "-r", strconv.Itoa(randomKeys), "--csv", "-P", strconv.Itoa(depth), "-n", strconv.Itoa(requests)}
	args = append(args, strings.Fields(strings.NewReplacer("#", "__rand_int__", "@", small.Hash()).Replace(command))...)
	must(small.Load(ctx, p).Result())
	return func() float64 {
		check(p.FlushAll(ctx).Err())
		if strings.Contains(command, " k:") {
			fillNames(p.Client, randomKeys, "k:%012d", "MSET")
		}
		before := p.status(false).CPU
		out := must(exec.Command("redis-benchmark", args...).Output())
		*cpu = append(*cpu, (p.status(false).CPU-before)/float64(requests))
		records := must(csv.NewReader(bytes.NewReader(out)).ReadAll())
		return must(strconv.ParseFloat(records[len(records)-1][1], 64)) / 1000
	}
}

func pipelines() {
	servers, stop := threeServers()
	defer stop()
	wanted := regexp.MustCompile("(?i)" + *only)
	for _, load := range []struct {
		title           string
		commands        []string
		depth, requests int
	}{{"depth 16", pipelined, 16, 600_000}, {"depth 16, one key", onOneKey, 16, 600_000}, {"depth 1", pipelined[:3], 1, 50_000}} {
		heading(load.title, "fakestash k/s", "vs miniredis", "vs Redis", "CPU µs", "Redis's")
		var logs, count float64
		for _, command := range load.commands {
			if !wanted.MatchString(command + ", " + load.title) {
				continue
			}
			var cpu [3][]float64
			rate := inTurns(
				benchmark(servers[0], command, load.depth, load.requests, &cpu[0]),
				benchmark(servers[1], command, load.depth, 20_000, &cpu[1]),
				benchmark(servers[2], command, load.depth, load.requests, &cpu[2]))
			row(fmt.Sprintf("%.26s", command), rate[0], rate[0]/rate[1], rate[0]/rate[2], quantile(cpu[0], 0.5), quantile(cpu[2], 0.5))
			logs, count = logs+math.Log(rate[0]/rate[2]), count+1
		}
		row("the geometric mean", math.NaN(), math.NaN(), math.Exp(logs/count))
	}
}

func watched() {
	plain, busy := child("fakestash", ""), child("watched", "")
	defer plain.stop()
	defer busy.stop()
	heading("thousand commands a second", "with", "without", "of that rate")
	for _, command := range pipelined[:3] {
		var cpu []float64
		rate := inTurns(benchmark(busy, command, 16, million, &cpu), benchmark(plain, command, 16, million, &cpu))
		row(command, rate[0], rate[1], rate[0]/rate[1])
	}
}

// parallel shows what clients with no key in common cost each other.
func parallel() {
	servers := []*server.Server{must(server.Start()), must(server.Start())}
	defer func() { check(servers[0].Close()); check(servers[1].Close()) }()
	heading("thousand commands a second", "one server", "one each", "of that rate")
	for _, command := range []string{"SET # xxx", "SET # xxx EX 100", "GET #", "HSET h# field xxx"} {
		rate := inTurns(together(command, servers[0], servers[0]), together(command, servers[0], servers[1]))
		row(command, rate[0], rate[1], rate[0]/rate[1])
	}
}

// together returns a sampler of the rate at which one client for each server pipelines a
// command through Dial, with # standing for its own keys.
func together(command string, servers ...*server.Server) func() float64 {
	const depth, pipelines = 1000, 300
	return func() float64 {
		var clients sync.WaitGroup
		began := time.Now()
		for client, s := range servers {
			clients.Go(func() {
				conn := must(s.Dial(ctx, "", ""))
				defer conn.Close()
				var pipeline []byte
				for i := range depth {
					pipeline = wire.AppendCommand(pipeline, strings.Fields(strings.ReplaceAll(command, "#", fmt.Sprint(client, ":", i)))...)
				}
				pipeline = wire.AppendCommand(pipeline, "PING")
				replies := make([]byte, 64*depth)
				for range pipelines {
					must(conn.Write(pipeline))
					for n := 0; !bytes.HasSuffix(replies[:n], []byte("+PONG\r\n")); {
						n += must(io.ReadAtLeast(conn, replies[n:], 1))
					}
				}
			})
		}
		clients.Wait()
		return float64(len(servers)*depth*pipelines) / time.Since(began).Seconds() / 1000
	}
}
