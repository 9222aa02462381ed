//go:build unix

// Command speed runs fakestash, miniredis and Redis side by side, in turns, and
// prints their medians and ratios. It needs redis-server and redis-benchmark.
//
//	go run ./conformance/speed [flags] [section...]
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"runtime/pprof"
	"slices"
)

type section struct {
	name, title string
	run         func()
}

var sections = []section{
	{"commands", "One go-redis client, one command at a time", commands},
	{"pipelines", "redis-benchmark, 50 clients, 100,000 random keys", pipelines},
	{"watched", "The same with 5,000 keys on disk and a recording, as when the console is open", watched},
	{"parallel", "Two clients that pipeline through Dial, each on its own keys", parallel},
	{"hgetall", "Server CPU for HGETALL of 100,000 fields", hgetall},
	{"start", "Start, PING over TCP, stop", start},
	{"memory", "Live memory, with 13-byte names and 25-byte values", memory},
	{"refusal", "A 400 MB request", refusal},
	{"reload", "Another key's reads while a 1M-field hash reloads", reload},
	{"durable", "The data directory", durable},
	{"vectors", "The top 10 of 100,000 vectors of 384 dimensions", vectors},
	{"arrays", "An array with one value at index 10^12", sparseArrays},
	{"rest", "REST against its baselines", rest},
	{"search", "Search on 100,000 documents of 50 words", searching},
}

var (
	rounds     = flag.Int("rounds", 5, "turns that each server gets; the median counts")
	only       = flag.String("only", "", "run the workloads or commands that match this regular expression")
	sizes      = flag.String("sizes", "10,10000,100000,1000000", "elements in each collection")
	cpuProfile = flag.String("cpuprofile", "", "profile into this file, and the fakestash child process into FILE.child")
	serve      = flag.String("serve", "", "be a child process that runs this server")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	var names []string
	for _, s := range sections {
		names = append(names, s.name)
	}
	for _, name := range flag.Args() {
		if *serve == "" && !slices.Contains(names, name) {
			log.Fatalf("unknown section %q: choose among %v", name, names)
		}
	}
	if *cpuProfile != "" {
		check(pprof.StartCPUProfile(must(os.Create(*cpuProfile))))
		defer pprof.StopCPUProfile()
	}
	if *serve != "" {
		beChild(*serve, flag.Arg(0))
		return
	}
	for _, s := range sections {
		if flag.NArg() == 0 || slices.Contains(flag.Args(), s.name) {
			fmt.Printf("\n## %s\n\n", s.title)
			s.run()
		}
	}
}

// check panics, so that deferred calls stop the child processes.
func check(err error) {
	if err != nil {
		panic(err)
	}
}

func must[T any](v T, err error) T {
	check(err)
	return v
}
