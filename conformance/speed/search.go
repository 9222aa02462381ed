//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"runtime"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/conformance/internal/plain"
	"github.com/fakestash/fakestash/server"
)

const (
	searchDocuments  = 100_000
	wordsInDocument  = 50
	searchVocabulary = 50_000
)

// corpus returns a vocabulary of words of 3 to 9 letters, the commonest first, and texts that follow Zipf's law.
func corpus() (vocabulary, texts []string) {
	r := rand.New(rand.NewPCG(1, 1))
	for range searchVocabulary {
		word := make([]byte, 3+r.IntN(7))
		for i := range word {
			word[i] = byte('a' + r.IntN(26))
		}
		vocabulary = append(vocabulary, string(word))
	}
	zipf := rand.NewZipf(r, 1.05, 2, searchVocabulary-1)
	for range searchDocuments {
		words := make([]string, wordsInDocument)
		for i := range words {
			words[i] = vocabulary[zipf.Uint64()]
		}
		texts = append(texts, strings.Join(words, " "))
	}
	return vocabulary, texts
}

// worked returns a sampler that repeats op, and gives its mean CPU time in microseconds.
func worked(repeats int, op func()) func() float64 {
	return func() float64 {
		began := cpuMicros()
		for range repeats {
			op()
		}
		return (cpuMicros() - began) / float64(repeats)
	}
}

func liveBytes() float64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return float64(stats.HeapAlloc)
}

func searching() {
	vocabulary, texts := corpus()
	s := must(server.Start(server.WithLatency(server.LatencyOff)))
	defer s.Close()
	write := func() {
		for i, text := range texts {
			must(s.Do("HSET", "d:"+strconv.Itoa(i), "body", text))
		}
	}
	create := func() {
		must(s.Do("SEARCH.CREATE", "i", "ON", "HASH", "PREFIX", 1, "d:", "SCHEMA", "body", "TEXT"))
	}
	perSecond := func(before, during func()) func() float64 {
		return func() float64 {
			must(s.Do("FLUSHALL"))
			before()
			return searchDocuments * million / worked(1, func() {
				during()
				must(s.Do("SEARCH.WAITINDEXING", "i"))
			})()
		}
	}
	heading("", "writes", "first scan")
	row("documents a CPU second", inTurns(perSecond(create, write), perSecond(write, create))...)

	searchQueries(s, vocabulary, texts)

	with := liveBytes()
	must(s.Do("SEARCH.DROP", "i"))
	index, size := with-liveBytes(), 0.0
	for _, text := range texts {
		size += float64(len(text))
	}
	fmt.Println()
	heading("", "index", "texts", "ratio")
	row("MB", index/million, size/million, index/size)
	runtime.KeepAlive(vocabulary)
}

func searchQueries(s *server.Server, vocabulary, texts []string) {
	documents := make([]plain.Document, len(texts))
	for i, text := range texts {
		documents[i] = plain.Document{"body": {plain.Text(text)}}
	}
	fuzzy := func(word string, distance int) plain.Object {
		return plain.Object{"$fuzzy": plain.Object{"value": word, "distance": distance, "transpositionCostOne": true}}
	}
	fmt.Println()
	heading("top 10 with content", "matches", "index µs", "scan µs", "times faster")
	for _, q := range []struct {
		name      string
		operators plain.Object
	}{
		{"the commonest term", plain.Object{"$eq": vocabulary[0]}},
		{"the 100th term", plain.Object{"$eq": vocabulary[99]}},
		{"fuzzy, distance 1", fuzzy(vocabulary[99], 1)},
		{"fuzzy, distance 2", fuzzy(vocabulary[99], 2)},
	} {
		filter := plain.Object{"body": q.operators}
		text := must(json.Marshal(filter))
		scan := func() {
			for _, d := range documents {
				d.Matches(filter)
			}
		}
		times := inTurns(worked(50, func() { must(s.Do("SEARCH.QUERY", "i", text)) }), worked(1, scan))
		row(q.name, float64(must(s.Do("SEARCH.COUNT", "i", text)).(int64)), times[0], times[1], times[1]/times[0])
	}
}
