package resp

import (
	"errors"
	"io"
	"runtime"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// readAll returns each command with its arguments joined by |, and each error's text.
func readAll(src io.Reader, limit int64) (out []string) {
	r := NewReader(src)
	for {
		commands, err := r.Next(func() int64 { return limit })
		_, oversize := errors.AsType[*OversizeError](err)
		switch {
		case oversize:
			out = append(out, "oversize")
		case errors.Is(err, io.EOF):
			return out
		case err != nil:
			return append(out, strings.TrimPrefix(err.Error(), "ERR Protocol error: "))
		}
		for _, args := range commands {
			words := make([]string, len(args))
			for i, arg := range args {
				words[i] = string(arg)
			}
			out = append(out, strings.Join(words, "|"))
		}
	}
}

var requests = map[string][]string{
	"*2\r\n$3\r\nGET\r\n$0\r\n\r\n*0\r\n*-1\r\n\r\nPING\n":   {"GET|", "PING"},
	"*1\r\n$4\r\na\r\nb\r\n*1\r\n$5\r\nab":                   {"a\r\nb"},
	"*2\r\n$5\r\n12345\r\n$5\r\n12345\r\n":                   {"12345|12345"},
	"*2\r\n$5\r\n12345\r\n$6\r\n123456\r\nPING\r\n":          {"oversize", "PING"},
	` set  "a b\x41\n\"" 'it\'s \n' ""` + "\r\n":             {"set|a bA\n\"|it's \\n|"},
	"PING\r\n*x\r\nPING\r\n":                                 {"PING", "invalid multibulk length"},
	"*9223372036854775807\r\n":                               {"invalid multibulk length"},
	"*1\r\n$9223372036854775807\r\n":                         {"invalid bulk length"},
	"*1\r\n$536870913\r\n":                                   {"invalid bulk length"},
	"*1\r\n$-2\r\n":                                          {"invalid bulk length"},
	"*1\r\n:1\r\n":                                           {"expected '$', got ':'"},
	"*1\r\n$1\r\nabc\r\n":                                    {"a bulk string is longer than its stated length"},
	"get \"a\n":                                              {"unbalanced quotes in request"},
	"get 'a'b\n":                                             {"unbalanced quotes in request"},
	strings.Repeat("a", 70_000) + "\n":                       {"too big inline request"},
	"POST / HTTP/1.1\r\nHost: localhost\r\n\r\nFLUSHALL\r\n": {string(errHTTP)},
	"GET /get/k HTTP/1.1\r\n":                                {string(errHTTP)},
	"\x16\x03\x01":                                           {string(errTLS)},
}

func TestReader(t *testing.T) {
	for input, want := range requests {
		assert.Equal(t, want, readAll(strings.NewReader(input), 10), "%.60q", input)
	}
}

// How the input is cut into reads must not matter.
func FuzzReader(f *testing.F) {
	for input := range requests {
		f.Add(input)
	}
	f.Fuzz(func(t *testing.T, input string) {
		whole := readAll(strings.NewReader(input), 10)
		require.Equal(t, whole, readAll(iotest.OneByteReader(strings.NewReader(input)), 10))
	})
}

// repeated is text over and over.
type repeated struct {
	text string
	pos  int
}

func (r *repeated) Read(p []byte) (int, error) {
	n := copy(p, r.text[r.pos:])
	r.pos = (r.pos + n) % len(r.text)
	return n, nil
}

func TestOversizeCommandsAreMeasuredNotKept(t *testing.T) {
	for _, c := range []struct {
		header, arg string
		want        OversizeError
	}{
		{"*1\r\n$400000000\r\n", strings.Repeat("x", 1<<16), OversizeError{400_000_000, 1}},
		{"*100000\r\n", "$1000\r\n" + strings.Repeat("x", 1000) + "\r\n", OversizeError{100_000_000, 100_000}},
		{"*2000000\r\n", strings.Repeat("$0\r\n\r\n", 1000), OversizeError{0, 2_000_000}},
	} {
		r := NewReader(io.MultiReader(strings.NewReader(c.header), &repeated{text: c.arg}))
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := r.Next(func() int64 { return 10 << 20 })
		runtime.ReadMemStats(&after)
		require.Equal(t, &c.want, err)
		require.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(40<<20))
	}
}
