package jsondoc

import (
	"fmt"
	"strconv"
)

// maxText bounds the text of one reply.
const maxText = 512 << 20

// Format is the blank space in printed text. The zero Format is compact.
type Format struct{ Indent, Newline, Space string }

// Selection is what one path matched.
type Selection struct {
	Name    string
	Matches []Match
	Bare    bool // the first match stands alone, where there would be an array of all
}

// Print returns one selection as JSON text, or several as an object by their names.
func (j *Job) Print(format Format, selections ...Selection) []byte {
	p := printer{Format: format, limit: int(min(j.left()*bytesPerStep, maxText)) + 1}
	if len(selections) == 1 {
		p.selection(selections[0], 0)
	} else {
		p.write("{")
		for i, s := range selections {
			p.item(i, 1)
			p.name(s.Name)
			p.selection(s, 1)
		}
		p.close("}", len(selections), 0)
	}
	if p.full {
		j.Fail(errTooCostly)
	}
	j.spend(len(p.buf) / bytesPerStep)
	return p.buf
}

type printer struct {
	Format
	buf   []byte
	limit int // of the length of buf; 0 is none
	full  bool
}

func (p *printer) write(s string) {
	if p.full = p.full || p.limit > 0 && len(p.buf)+len(s) > p.limit; !p.full {
		p.buf = append(p.buf, s...)
	}
}

func (p *printer) selection(s Selection, depth int) {
	if s.Bare {
		p.value(s.Matches[0].Node, depth)
		return
	}
	p.write("[")
	for i, m := range s.Matches {
		p.item(i, depth+1)
		p.value(m.Node, depth+1)
	}
	p.close("]", len(s.Matches), depth)
}

func (p *printer) value(n *Node, depth int) {
	if p.full {
		return
	}
	switch n.typ {
	case Null:
		p.write("null")
	case Boolean:
		p.write(strconv.FormatBool(n.Bool()))
	case Integer:
		p.buf = strconv.AppendInt(p.buf, n.Int(), 10)
	case Number:
		p.write(n.text)
	case String:
		p.string(n.text)
	case Array:
		p.container(n, "[", "]", depth)
	case Object:
		p.container(n, "{", "}", depth)
	}
}

func (p *printer) container(n *Node, opener, closer string, depth int) {
	p.write(opener)
	i := 0
	for name, child := range n.Children() {
		p.item(i, depth+1)
		if n.typ == Object {
			p.name(name)
		}
		p.value(child, depth+1)
		i++
	}
	p.close(closer, i, depth)
}

func (p *printer) item(i, depth int) {
	if i > 0 {
		p.write(",")
	}
	p.line(depth)
}

func (p *printer) name(name string) {
	p.string(name)
	p.write(":")
	p.write(p.Space)
}

func (p *printer) close(closer string, items, depth int) {
	if items > 0 {
		p.line(depth)
	}
	p.write(closer)
}

func (p *printer) line(depth int) {
	p.write(p.Newline)
	for ; depth > 0 && p.Indent != "" && !p.full; depth-- {
		p.write(p.Indent)
	}
}

var escapes = func() [256]string {
	table := [256]string{'"': `\"`, '\\': `\\`, '\b': `\b`, '\f': `\f`, '\n': `\n`, '\r': `\r`, '\t': `\t`}
	for b := range ' ' {
		if table[b] == "" {
			table[b] = fmt.Sprintf(`\u%04x`, b)
		}
	}
	return table
}()

func (p *printer) string(s string) {
	p.write(`"`)
	from := 0
	for i := range len(s) {
		if escape := escapes[s[i]]; escape != "" {
			p.write(s[from:i])
			p.write(escape)
			from = i + 1
		}
	}
	p.write(s[from:])
	p.write(`"`)
}
