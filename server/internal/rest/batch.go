package rest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/fakestash/fakestash/server/internal/resp"
	"github.com/fakestash/fakestash/server/internal/session"
)

const (
	// maxKept bounds the memory of one request's commands, all of which are read before the first runs.
	maxKept = resp.MaxSize
	// Each argument and each command counts this much towards maxKept, beyond its bytes.
	// A command costs more because the list of commands is copied as it grows.
	argCost, commandCost = 32, 256
	// The lengths of the blocks that small commands share.
	textBlock, argBlock = 32 << 10, 4 << 10
	// keptItems is the largest slice that is kept for another request.
	keptItems = 64 << 10
)

var (
	errEmptyCommand = errors.New("ERR empty command")
	errNullArg      = errors.New("ERR null args are not supported")
	errTooMuch      = &session.StatusError{
		Status: http.StatusRequestEntityTooLarge,
		Text:   fmt.Sprintf("ERR the commands of this request are more than fakestash takes at once, which is %d bytes", maxKept),
	}
)

// batch collects the commands of a request. One that is over the size limit is
// measured to its end, but not kept.
type batch struct {
	limit    int64 // the most bytes in one command
	commands []parsed
	bytes    []byte   // the latest block of text
	args     [][]byte // the latest block of arguments
	kept     int64    // what has counted towards maxKept so far

	// The command being read.
	text    []byte // its arguments, end to end
	ends    []int  // where each argument ends in text
	size    int64
	count   int
	refusal error
}

// parsed is one command, or why it cannot run.
type parsed struct {
	args    [][]byte
	refusal error
}

func (b *batch) oversize() bool { return b.size > b.limit || b.count > resp.MaxArgs(b.limit) }

// write adds bytes to the argument being read.
func (b *batch) write(p []byte) {
	b.size += int64(len(p))
	if b.size > b.limit {
		return
	}
	if cap(b.text)-len(b.text) < len(p) {
		b.text = slices.Grow(b.text, max(len(p), len(b.text))) // append's 1.25x would copy a big value five times
	}
	b.text = append(b.text, p...)
}

func (b *batch) endArg() {
	b.count++
	if !b.oversize() {
		b.ends = append(b.ends, len(b.text))
	}
}

// add adds a whole argument.
func (b *batch) add(arg string) {
	b.write([]byte(arg))
	b.endArg()
}

// split cuts text, which is b.text or a copy, into arguments and appends them.
func (b *batch) split(args [][]byte, text []byte) [][]byte {
	from := 0
	for _, end := range b.ends {
		args = append(args, text[from:end:end])
		from = end
	}
	return args
}

func (b *batch) endCommand() error {
	c := parsed{refusal: b.refusal}
	b.kept += commandCost
	switch {
	case b.oversize():
		c.refusal = &resp.OversizeError{Size: b.size, Args: b.count}
	case c.refusal != nil:
	case b.count == 0:
		c.refusal = errEmptyCommand
	default:
		b.kept += b.size + argCost*int64(b.count)
	}
	if b.kept > maxKept {
		return errTooMuch
	}
	if c.refusal == nil {
		text := append(carve(&b.bytes, len(b.text), textBlock), b.text...)
		c.args = b.split(carve(&b.args, b.count, argBlock), text)
	}
	b.commands = append(b.commands, c)
	b.startCommand()
	return nil
}

// startCommand forgets the command that was being read, and keeps its buffers for the next.
func (b *batch) startCommand() {
	b.text, b.ends = b.text[:0], b.ends[:0]
	b.size, b.count = 0, 0
	b.refusal = nil
}

// carve returns an empty slice with room for n items. Small ones share a block.
func carve[T any](block *[]T, n, blockLen int) []T {
	if n > blockLen/8 {
		return make([]T, 0, n)
	}
	if n >= cap(*block)-len(*block) {
		*block = make([]T, 0, blockLen)
	}
	from := len(*block)
	*block = (*block)[:from+n]
	return (*block)[from : from : from+n]
}

func (b *batch) reset() {
	clear(b.commands)
	clear(b.args)
	*b = batch{commands: emptied(b.commands), bytes: b.bytes[:0], args: b.args[:0], text: emptied(b.text), ends: emptied(b.ends)}
}

// emptied returns s for use by another request, unless it has grown large.
func emptied[T any](s []T) []T {
	if cap(s) > keptItems {
		return nil
	}
	return s[:0]
}
