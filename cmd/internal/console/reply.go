package console

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/fakestash/fakestash/internal/printable"
)

const (
	linesShown  = 200
	stringShown = 8 << 10 // bytes of a reply that is one string; an item of an array gets cellShown
	depthShown  = 16
)

// replyLine is one value of a reply, laid out as redis-cli would.
type replyLine struct {
	Prefix string `json:"prefix"` // its numbers in the arrays that it is in
	Kind   string `json:"kind"`   // "string", "status", "error", "number" or "nil"
	Text   text   `json:"text"`
	More   int    `json:"more"` // bytes left out of Text
}

// read adds the next RESP value to the outcome, in bounded memory however long it is.
// Its first line starts with prefix, and the others with indent.
func (o *outcome) read(r *bufio.Reader, prefix, indent string, depth int) error {
	head, err := r.ReadString('\n')
	if err != nil {
		return err
	}
	kind, body := head[0], strings.TrimSuffix(head[1:], "\r\n")
	count, _ := strconv.Atoi(body) // 0 for the kinds that have no count
	room := cellShown
	if depth == 0 {
		room = stringShown
	}
	add := func(kind, start string, size int) {
		if len(o.Lines) == linesShown {
			o.Omitted++
			return
		}
		start = printable.Cut(start, room)
		o.Lines = append(o.Lines, replyLine{prefix, kind, spell(start), size - len(start)})
	}
	switch kind {
	case '+':
		add("status", body, len(body))
	case '-':
		add("error", body, len(body))
	case ':', ',', '(', '#':
		add("number", body, len(body))
	case '$', '=', '_':
		if kind == '_' || count < 0 {
			add("nil", "", 0)
			break
		}
		start := make([]byte, min(count, room+utf8.UTFMax))
		if _, err := io.ReadFull(r, start); err != nil {
			return err
		}
		add("string", string(start), count)
		_, err = r.Discard(count - len(start) + len("\r\n"))
	case '%':
		count *= 2
		fallthrough
	default:
		if count < 0 {
			add("nil", "", 0)
		} else if count == 0 {
			add("status", "(empty)", len("(empty)"))
		}
		err = o.readItems(r, count, prefix, indent, depth)
	}
	return err
}

func (o *outcome) readItems(r *bufio.Reader, count int, prefix, indent string, depth int) error {
	width := len(strconv.Itoa(min(count, linesShown)))
	for i := range count {
		var number string
		if len(o.Lines) < linesShown && depth < depthShown {
			number = fmt.Sprintf("%*d) ", width, i+1)
		}
		if err := o.read(r, prefix+number, indent+strings.Repeat(" ", len(number)), depth+1); err != nil {
			return err
		}
		prefix = indent
	}
	return nil
}
