//go:build unix

package main

import (
	"bufio"
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/fakestash/fakestash/conformance/internal/stock"
	"github.com/fakestash/fakestash/server"
)

const token = "speed"

var ctx = context.Background()

// process is a server in a process of its own, as Redis must be.
type process struct {
	*redis.Client
	status func(collect bool) status // after a garbage collection, if asked
	stop   func()
}

type status struct {
	Addr, RESTURL string
	CPU           float64 // microseconds so far
	Live, Peak    float64 // megabytes: in use, and taken from the system
}

func connect(options redis.Options) *redis.Client {
	options.ReadTimeout, options.MaxRetries = time.Minute, -1
	return redis.NewClient(&options)
}

// threeServers starts fakestash, miniredis and Redis.
func threeServers() (servers []process, stop func()) {
	servers = []process{child("fakestash", ""), child("miniredis", ""), stockRedis()}
	return servers, func() {
		for _, s := range servers {
			s.stop()
		}
	}
}

func stockRedis() process {
	addr, stop, err := stock.Launch(os.TempDir())
	check(err)
	client := connect(redis.Options{Addr: addr})
	return process{client, func(bool) status {
		info := must(client.InfoMap(ctx, "cpu", "memory").Result())
		read := func(section, name string) float64 { return must(strconv.ParseFloat(info[section][name], 64)) }
		cpu := read("CPU", "used_cpu_sys") + read("CPU", "used_cpu_user")
		return status{Addr: addr, CPU: cpu * 1e6, Live: read("Memory", "used_memory") / 1e6}
	}, func() { _ = client.Close(); stop() }}
}

func child(name, dataDir string) process {
	args := []string{"-serve", name, dataDir}
	if *cpuProfile != "" && name == "fakestash" {
		args = append([]string{"-cpuprofile", *cpuProfile + ".child"}, args...)
	}
	cmd := exec.Command(must(os.Executable()), args...)
	cmd.Stderr = os.Stderr
	ask, answers := must(cmd.StdinPipe()), json.NewDecoder(must(cmd.StdoutPipe()))
	check(cmd.Start())
	status := func(collect bool) (s status) {
		must(ask.Write([]byte(strconv.FormatBool(collect) + "\n")))
		check(answers.Decode(&s))
		return s
	}
	client := connect(redis.Options{Addr: status(false).Addr})
	return process{client, status, func() {
		_, _ = client.Close(), ask.Close()
		check(cmd.Wait())
	}}
}

// beChild runs a server with its default settings, and answers each line of input with its status.
func beChild(name, dataDir string) {
	var s status
	prepare := func() {}
	if name == "miniredis" {
		s.Addr = must(miniredis.Run()).Addr()
	} else {
		ours := must(server.Start(server.WithToken(token), server.WithDataDir(dataDir)))
		defer func() { check(ours.Close()) }()
		s.Addr, s.RESTURL = ours.Addr(), ours.RESTURL()
		if name == "watched" {
			go watch(ours)
			prepare = func() { keepColdKeys(ours) }
		}
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		prepare()
		var heap runtime.MemStats
		s.CPU = cpuMicros()
		if lines.Text() == "true" {
			runtime.GC()
			runtime.GC() // and what sync.Pool held
		}
		runtime.ReadMemStats(&heap)
		s.Live, s.Peak = float64(heap.HeapAlloc)/1e6, float64(heap.Sys)/1e6
		check(json.NewEncoder(os.Stdout).Encode(s))
	}
}

// watch does to a server what an open console does: it records, and reads the recording.
func watch(s *server.Server) {
	recording := s.Record()
	for range time.Tick(time.Second / 4) {
		recording.Timeline()
	}
}

// keepColdKeys puts keys on disk, unless they are still there.
func keepColdKeys(s *server.Server) {
	if must(s.Do("EXISTS", "cold:0")) == int64(1) {
		return
	}
	for i := range 5000 {
		key := "cold:" + strconv.Itoa(i)
		must(s.Do("SET", key, "value"))
		check(s.Evict(key))
	}
}

// cpuMicros returns the CPU time that this process has used.
func cpuMicros() float64 {
	var usage syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
	return float64(usage.Utime.Nano()+usage.Stime.Nano()) / 1e3
}
