package rest

import (
	"errors"
	"fmt"
	"net/http"
	"slices"

	"github.com/fakestash/fakestash/server/internal/engine"
	"github.com/fakestash/fakestash/server/internal/resp"
)

const (
	// maxKept bounds the memory of one request's commands, all of which are read before the first runs.
	maxKept = resp.MaxSize
	// overhead is what an argument or a command counts towards maxKept, beyond its bytes.
	overhead  = 64
	blockSize = 32 << 10
	// keptItems is the largest slice that is kept for another request.
	keptItems = 64 << 10
)

var (
	errEmptyCommand = errors.New("ERR empty command")
	errNullArg      = errors.New("ERR null args are not supported")
	errTooMuch      = &engine.StatusError{
		Status: http.StatusRequestEntityTooLarge,
		Text:   fmt.Sprintf("ERR the commands of this request are more than fakestash takes at once, which is %d bytes", maxKept),
	}
)

// batch collects the commands of a request. One that is over the size limit is
// measured to its end, but not kept.
type batch struct {
	limit    int64 // of one command
	commands []parsed
	args     [][]byte // of all commands
	block    []byte   // where the latest small commands' bytes are
	kept     int64

	// The command being read.
	text    []byte // its arguments, end to end
	ends    []int
	size    int64
	count   int
	refusal error
}

// parsed is one command: a range of batch.args, or why it cannot run.
type parsed struct {
	from, to int
	refusal  error
}

func (b *batch) oversize() bool { return b.size > b.limit || b.count > resp.MaxArgs(b.limit) }

// write adds bytes to the argument being read.
func (b *batch) write(p []byte) {
	if b.size += int64(len(p)); b.size > b.limit {
		return
	}
	if cap(b.text)-len(b.text) < len(p) {
		b.text = slices.Grow(b.text, max(len(p), len(b.text))) // append's 1.25x would copy a big value five times
	}
	b.text = append(b.text, p...)
}

func (b *batch) endArg() {
	if b.count++; !b.oversize() {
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
		args, from = append(args, text[from:end:end]), end
	}
	return args
}

func (b *batch) endCommand() error {
	c := parsed{from: len(b.args), refusal: b.refusal}
	b.kept += overhead
	switch {
	case b.oversize():
		c.refusal = &resp.OversizeError{Size: b.size, Args: b.count}
	case c.refusal != nil:
	case b.count == 0:
		c.refusal = errEmptyCommand
	default:
		b.kept += b.size + overhead*int64(b.count)
	}
	if b.kept > maxKept {
		return errTooMuch
	}
	if c.refusal == nil {
		b.args = b.split(b.args, b.keepText())
	}
	c.to = len(b.args)
	b.commands = append(b.commands, c)
	b.text, b.ends, b.size, b.count, b.refusal = b.text[:0], b.ends[:0], 0, 0, nil
	return nil
}

// keepText returns a copy of b.text. Small ones share a block.
func (b *batch) keepText() []byte {
	if len(b.text) > blockSize/8 {
		return slices.Clone(b.text)
	}
	if len(b.text) >= cap(b.block)-len(b.block) {
		b.block = make([]byte, 0, blockSize)
	}
	b.block = append(b.block, b.text...)
	return b.block[len(b.block)-len(b.text):]
}

func (b *batch) reset() {
	clear(b.args)
	*b = batch{
		commands: emptied(b.commands), args: emptied(b.args), block: b.block[:0],
		text: emptied(b.text), ends: emptied(b.ends),
	}
}

// emptied returns s for use by another request, unless it has grown large.
func emptied[T any](s []T) []T {
	if cap(s) > keptItems {
		return nil
	}
	return s[:0]
}
