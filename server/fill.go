package server

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/fakestash/fakestash/limits"
	"github.com/fakestash/fakestash/server/internal/session"
)

// These bound one Fill, so that a mistyped number cannot exhaust memory.
const (
	maxFillCount = 2_000_000
	maxFillBytes = 256 * limits.MiB
)

// Shape describes a big key. Its defaults fit the sizes that Upstash published
// at https://upstash.com/kb/redis-big-keys.
type Shape struct {
	Type  string // "hash", the default, or "list", "set", "zset", "stream" or "string"
	Count int    // the number of elements; in a string, by default 1
	Size  int    // bytes in each value or member; by default 32, 40 in a list, and 1 in a string
}

// filler is how one type takes its elements.
type filler struct {
	command  string
	size     int
	distinct bool // equal values would merge
	single   bool // a command takes one element
	joined   bool // a command takes its elements as one argument
	// lead appends the arguments that come before the value of element i.
	lead func(b *batch, i int)
}

var fillers = map[string]filler{
	"hash":   {command: "HSET", size: 32, lead: func(b *batch, i int) { b.number("f", i) }},
	"list":   {command: "RPUSH", size: 40, lead: func(*batch, int) {}},
	"set":    {command: "SADD", size: 32, distinct: true, lead: func(*batch, int) {}},
	"zset":   {command: "ZADD", size: 32, distinct: true, lead: func(b *batch, i int) { b.number("", i) }},
	"stream": {command: "XADD", size: 32, single: true, lead: func(b *batch, _ int) { b.words("*", "f") }},
	"string": {command: "APPEND", size: 1, joined: true, lead: func(*batch, int) {}},
}

// Fill replaces key with a value of up to 2,000,000 elements and 256 MiB in
// all. Like Do, it skips limits, faults and the meter.
//
// Element i, from 0, has i as its value, padded with zeros to the size. In a hash
// its field is f0, f1 and so on, in a sorted set its score is i, and in a stream
// it has one field, f. A string is its elements end to end, so Shape{Type: "string",
// Size: n} has n bytes. Other clients can see the key while it grows.
func (s *Server) Fill(key string, shape Shape) error {
	if err := s.fill(key, shape); err != nil {
		return fmt.Errorf("fill %q: %w", key, err)
	}
	return nil
}

func (s *Server) fill(key string, shape Shape) error {
	const batchBytes = 64 * limits.KiB
	f, err := shape.filler()
	if err != nil {
		return err
	}
	client, err := core(s).service.Open(session.Origin{Kind: session.Direct})
	if err != nil {
		return err
	}
	defer client.Close()
	var b batch
	b.begin("DEL", key)
	err = client.Run(b.args)
	for i := 0; i < shape.Count && err == nil; {
		b.begin(f.command, key)
		for full := false; !full; i++ {
			f.lead(&b, i)
			b.padded(i, f.size)
			full = f.single || len(b.text) >= batchBytes || i+1 == shape.Count
		}
		if f.joined {
			b.args = append(b.args[:2], b.text[len(f.command)+len(key):])
		}
		client.Out.Reset()
		err = cmp.Or(core(s).service.Context().Err(), client.Run(b.args))
	}
	return err
}

// filler checks the shape, and fills in the count of a string that has only a size.
func (shape *Shape) filler() (filler, error) {
	f, known := fillers[cmp.Or(strings.ToLower(strings.TrimSpace(shape.Type)), "hash")]
	f.size = cmp.Or(shape.Size, f.size)
	if f.joined && shape.Size != 0 {
		shape.Count = cmp.Or(shape.Count, 1)
	}
	switch {
	case !known:
		return f, fmt.Errorf("unknown type %.64q: choose hash, list, set, zset, stream or string", shape.Type)
	case shape.Count < 1 || shape.Count > maxFillCount:
		return f, fmt.Errorf("the count is %d: it must be from 1 to %d", shape.Count, maxFillCount)
	case f.size < 1 || f.size > maxFillBytes/shape.Count:
		return f, fmt.Errorf("the size is %d: for this count it must be from 1 to %d", f.size, maxFillBytes/shape.Count)
	case f.distinct && f.size < len(strconv.Itoa(shape.Count-1)):
		return f, fmt.Errorf("a size of %d is too small for %d distinct members", f.size, shape.Count)
	}
	return f, nil
}

// batch builds one command after another in the same memory.
type batch struct {
	args [][]byte
	text []byte
}

func (b *batch) begin(command, key string) {
	b.args, b.text = b.args[:0], b.text[:0]
	b.words(command, key)
}

// add takes text, which is b.text with one more argument.
func (b *batch) add(text []byte) {
	b.args = append(b.args, text[len(b.text):])
	b.text = text
}

func (b *batch) words(words ...string) {
	for _, word := range words {
		b.add(append(b.text, word...))
	}
}

func (b *batch) number(prefix string, n int) {
	b.add(strconv.AppendInt(append(b.text, prefix...), int64(n), 10))
}

// padded adds the last size digits of n.
func (b *batch) padded(n, size int) {
	text := slices.Grow(b.text, size)[:len(b.text)+size]
	for i := len(text) - 1; i >= len(b.text); i-- {
		text[i] = '0' + byte(n%10)
		n /= 10
	}
	b.add(text)
}
